package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// responses is OpenAI's Responses API.
type responses struct{ openAI }

func (responses) name() string { return "responses" }

// responsePrefix is how the id of a Response begins.
const responsePrefix = "resp_"

// responseItem is one member of a request's input, or of an answer's output.
type responseItem struct {
	Type, Role, Name string
	CallID           string `json:"call_id"`
	// Items of the types that are not read here have other things under these keys.
	Content, Output, Summary, Arguments, Input json.RawMessage
}

// text returns the text of one of an item's members, which is a string or a list of blocks.
func (responseItem) text(member json.RawMessage) string {
	var c content
	_ = json.Unmarshal(member, &c) // Anything else has no text.
	return c.text()
}

// message returns an item as a message, and reports whether it is one.
func (item responseItem) message() (message, bool) {
	switch item.Type {
	case "", "message":
		return message{role: item.Role, text: item.text(item.Content)}, item.Role != ""
	case "function_call", "custom_tool_call":
		args := item.text(item.Arguments) + item.text(item.Input)
		return message{role: roleAssistant, calls: []toolCall{{item.CallID, item.Name, args}}}, true
	case "function_call_output", "custom_tool_call_output":
		return message{role: roleTool, text: item.text(item.Output), callID: item.CallID}, true
	}
	return message{}, false
}

// responseTool is a tool, a namespace of tools, or an MCP server.
type responseTool struct {
	Type, Name string
	Tools      []responseTool
	Allowed    json.RawMessage `json:"allowed_tools"` // a list of names, or a filter that has one
}

// addTo adds the tool's name to a request, and those of the tools inside it.
func (t responseTool) addTo(req *request) {
	var allowed struct {
		Names []string `json:"tool_names"`
	}
	if json.Unmarshal(t.Allowed, &allowed.Names) != nil {
		_ = json.Unmarshal(t.Allowed, &allowed) // Anything else names no tool.
	}
	req.tools = append(append(req.tools, cmp.Or(t.Name, t.Type)), allowed.Names...)
	if t.Type == "custom" {
		req.customTools = append(req.customTools, t.Name)
	}
	for _, inner := range t.Tools {
		inner.addTo(req)
		req.namespaces[inner.Name] = t.Name
	}
}

func (responses) readRequest(_ string, body []byte) (*request, error) {
	var wire struct {
		Model, Instructions string
		Stream              bool
		Previous            string `json:"previous_response_id"`
		Conversation        any
		Input               json.RawMessage
		Tools               []responseTool
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	req := &request{model: wire.Model, stream: wire.Stream, previous: wire.Previous, partial: wire.Conversation != nil, namespaces: map[string]string{}}
	if wire.Instructions != "" {
		req.system = []string{wire.Instructions}
	}
	for _, tool := range wire.Tools {
		tool.addTo(req)
	}
	var items []responseItem
	if strings.HasPrefix(string(wire.Input), `"`) {
		items = []responseItem{{Role: roleUser, Content: wire.Input}}
	} else if wire.Input != nil {
		if err := json.Unmarshal(wire.Input, &items); err != nil {
			return nil, err
		}
	}
	for _, item := range items {
		m, isMessage := item.message()
		switch {
		case m.role == roleTool && m.callID == "":
			return nil, errors.New("a tool's output has no call_id")
		case isMessage:
			req.add(m)
		case item.Type == "item_reference" || item.Type == "":
			req.partial = true
			req.add(message{role: roleAssistant})
		}
	}
	return req, nil
}

func responseStops() map[string]string {
	return map[string]string{stopLength: "max_output_tokens", stopFilter: "content_filter"}
}

// outputItem is one item of an answer: how it starts, the events that fill it, and how it ends.
type outputItem struct {
	empty, full object
	events      []event
}

// with returns a copy of an object with more members.
func with(base, more object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}

// textEvents returns the events that stream one text: name.delta for each piece, and name.done with all of it under key.
func textEvents(name, key, text string, common, done object) []event {
	var events []event
	for _, piece := range pieces(text) {
		events = append(events, typed(name+".delta", with(common, object{"delta": piece})))
	}
	return append(events, typed(name+".done", with(with(common, done), object{key: text})))
}

func reasoningItem(r *reply) outputItem {
	at := object{"summary_index": 0}
	part := func(text string) object { return object{"type": "summary_text", "text": text} }
	empty := object{"id": "rs_" + r.id, "type": "reasoning", "summary": []object{}}
	return outputItem{empty, with(empty, object{"summary": []object{part(r.think)}, "encrypted_content": signature}), slices.Concat(
		[]event{typed("response.reasoning_summary_part.added", with(at, object{"part": part("")}))},
		textEvents("response.reasoning_summary_text", "text", r.think, at, nil),
		[]event{typed("response.reasoning_summary_part.done", with(at, object{"part": part(r.think)}))},
	)}
}

func messageItem(r *reply) outputItem {
	at := object{"content_index": 0}
	part := func(text string) object {
		return object{"type": "output_text", "text": text, "annotations": []any{}, "logprobs": []any{}}
	}
	empty := object{"id": "msg_" + r.id, "type": "message", "role": roleAssistant, "status": "in_progress", "content": []object{}}
	return outputItem{empty, with(empty, object{"status": "completed", "content": []object{part(r.say)}}), slices.Concat(
		[]event{typed("response.content_part.added", with(at, object{"part": part("")}))},
		textEvents("response.output_text", "text", r.say, with(at, object{"logprobs": []any{}}), nil),
		[]event{typed("response.content_part.done", with(at, object{"part": part(r.say)}))},
	)}
}

func callItem(c toolCall, custom bool) outputItem {
	kind, prefix, key := "function_call", "fc_", "arguments"
	if custom {
		kind, prefix, key = "custom_tool_call", "ctc_", "input"
	}
	empty := object{"id": prefix + c.id, "type": kind, "status": "in_progress", "call_id": c.id, "name": c.name, key: ""}
	events := textEvents("response."+kind+"_"+key, key, c.args, object{}, object{"name": c.name})
	return outputItem{empty, with(empty, object{"status": "completed", key: c.args}), events}
}

func outputItems(req *request, r *reply) []outputItem {
	var items []outputItem
	if r.think != "" {
		items = append(items, reasoningItem(r))
	}
	if r.hasText() {
		items = append(items, messageItem(r))
	}
	for _, c := range r.calls {
		item := callItem(c, slices.Contains(req.customTools, c.name))
		if namespace := req.namespaces[c.name]; namespace != "" {
			item.empty["namespace"], item.full["namespace"] = namespace, namespace
		}
		items = append(items, item)
	}
	return items
}

// startedResponse returns a Response that has no output yet.
func startedResponse(req *request, r *reply) object {
	return object{
		"id": responsePrefix + r.id, "object": "response", "created_at": created, "model": req.model, "status": "in_progress",
		"output": []object{}, "usage": nil, "error": nil, "incomplete_details": nil, "previous_response_id": orNull(req.previous),
		"instructions": nil, "metadata": object{}, "parallel_tool_calls": true, "temperature": 1, "top_p": 1, "tool_choice": "auto", "tools": []any{},
	}
}

func (responses) whole(req *request, r *reply) object {
	output := []object{}
	for _, item := range outputItems(req, r) {
		output = append(output, item.full)
	}
	response := with(startedResponse(req, r), object{"status": "completed", "output": output, "usage": object{
		"input_tokens": r.usage.Input, "output_tokens": r.usage.Output, "total_tokens": r.usage.Input + r.usage.Output,
		"input_tokens_details": object{"cached_tokens": 0, "cache_write_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
	}})
	if r.stop != "" {
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": responseStops()[r.stop]}
	}
	return response
}

func (f responses) stream(req *request, r *reply) (content, ending []event) {
	events := []event{
		typed("response.created", object{"response": startedResponse(req, r)}),
		typed("response.in_progress", object{"response": startedResponse(req, r)}),
	}
	contentEnd := len(events)
	for i, item := range outputItems(req, r) {
		events = append(events, typed("response.output_item.added", object{"output_index": i, "item": item.empty}))
		for _, e := range item.events {
			events = append(events, event{e.name, with(e.data.(object), object{"output_index": i, "item_id": item.empty["id"]})})
			if strings.HasSuffix(e.name, ".delta") {
				contentEnd = len(events)
			}
		}
		events = append(events, typed("response.output_item.done", object{"output_index": i, "item": item.full}))
	}
	response := f.whole(req, r)
	events = append(events, typed(fmt.Sprint("response.", response["status"]), object{"response": response}))
	for i, e := range events {
		e.data.(object)["sequence_number"] = i
	}
	return events[:contentEnd], events[contentEnd:]
}

// responseBody is a Response as it is read.
type responseBody struct {
	ID, Status string
	Output     []responseItem
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func (responses) readReply(documents [][]byte, streamed bool) (*reply, error) {
	var last struct{ Response responseBody }
	var into any = &last.Response
	if streamed {
		into = &last // The last event repeats the whole answer.
	}
	if err := json.Unmarshal(documents[len(documents)-1], into); err != nil {
		return nil, err
	}
	body := last.Response
	if body.Status != "completed" && body.Status != "incomplete" {
		return nil, errUnfinished
	}
	r := &reply{id: strings.TrimPrefix(body.ID, responsePrefix), stop: keyOf(responseStops(), body.Incomplete.Reason), usage: Usage(body.Usage)}
	for _, item := range body.Output {
		m, isMessage := item.message()
		if !isMessage && item.Type != "reasoning" {
			return nil, fmt.Errorf("it has an item of type %s", item.Type)
		}
		r.think += item.text(item.Summary)
		r.say += m.text
		r.calls = append(r.calls, m.calls...)
	}
	return r, nil
}
