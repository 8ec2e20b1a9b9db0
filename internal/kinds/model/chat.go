package model

import (
	"cmp"
	"encoding/json"
	"errors"
)

// chat is OpenAI's chat completions, which many other servers speak too.
type chat struct{ openAI }

func (chat) name() string { return "chat" }

// chatMessage is a message, or in a stream a piece of one.
type chatMessage struct {
	Role       string
	Content    content
	Refusal    string
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		Index    int
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
	// These are from the older API of functions, whose calls have no ids.
	Name         string
	FunctionCall *struct{ Name, Arguments string } `json:"function_call"`
	// OpenAI sends no reasoning in this format. Other servers use one of these two names.
	Reasoning        string
	ReasoningContent string `json:"reasoning_content"`
}

func (chat) readRequest(_ string, body []byte) (*request, error) {
	var wire struct {
		Model         string
		Stream        bool
		StreamOptions struct {
			IncludeUsage bool `json:"include_usage"`
		} `json:"stream_options"`
		Messages []chatMessage
		Tools    []struct {
			Type             string
			Function, Custom struct{ Name string }
		}
		Functions []struct{ Name string }
		WebSearch *struct{} `json:"web_search_options"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	req := &request{model: wire.Model, stream: wire.Stream, wantsUsage: wire.StreamOptions.IncludeUsage}
	for _, tool := range wire.Tools {
		req.tools = append(req.tools, cmp.Or(tool.Function.Name, tool.Custom.Name, tool.Type))
	}
	for _, function := range wire.Functions {
		req.tools = append(req.tools, function.Name)
	}
	if wire.WebSearch != nil {
		req.tools = append(req.tools, "web_search")
	}
	for _, given := range wire.Messages {
		m := message{role: given.Role, text: given.Content.text(), callID: given.ToolCallID}
		if m.role == roleTool && m.callID == "" {
			return nil, errors.New("a tool's message has no tool_call_id")
		}
		for _, c := range given.ToolCalls {
			m.calls = append(m.calls, toolCall{c.ID, c.Function.Name, c.Function.Arguments})
		}
		if c := given.FunctionCall; c != nil {
			m.calls = append(m.calls, toolCall{name: c.Name, args: c.Arguments})
		}
		if m.role == "function" {
			m.role, m.tool = roleTool, given.Name
		}
		req.add(m)
	}
	return req, nil
}

func chatStops() map[string]string {
	return map[string]string{stopLength: "length", stopFilter: "content_filter"}
}

func chatFinishReason(r *reply) string {
	if len(r.calls) > 0 {
		return cmp.Or(chatStops()[r.stop], "tool_calls")
	}
	return cmp.Or(chatStops()[r.stop], "stop")
}

func chatUsage(u Usage) object {
	return object{
		"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output,
		"prompt_tokens_details": object{"cached_tokens": 0}, "completion_tokens_details": object{"reasoning_tokens": 0},
	}
}

func chatCall(c toolCall, args string) object {
	return object{"id": c.id, "type": "function", "function": object{"name": c.name, "arguments": args}}
}

func (chat) whole(req *request, r *reply) object {
	m := object{"role": roleAssistant, "content": nil, "refusal": nil, "annotations": []any{}}
	if r.hasText() {
		m["content"] = r.say
	}
	if r.think != "" {
		m["reasoning_content"] = r.think
	}
	var calls []object
	for _, c := range r.calls {
		calls = append(calls, chatCall(c, c.args))
	}
	if calls != nil {
		m["tool_calls"] = calls
	}
	return object{
		"id": "chatcmpl-" + r.id, "object": "chat.completion", "created": created, "model": req.model, "usage": chatUsage(r.usage),
		"choices": []object{{"index": 0, "message": m, "logprobs": nil, "finish_reason": chatFinishReason(r)}},
	}
}

func (chat) stream(req *request, r *reply) (content, ending []event) {
	chunk := func(choices []object, usage any) event {
		data := object{"id": "chatcmpl-" + r.id, "object": "chat.completion.chunk", "created": created, "model": req.model, "choices": choices}
		if req.wantsUsage {
			data["usage"] = usage
		}
		return event{data: data}
	}
	choice := func(delta object, finishReason any) event {
		return chunk([]object{{"index": 0, "delta": delta, "logprobs": nil, "finish_reason": finishReason}}, nil)
	}
	add := func(delta object) { content = append(content, choice(delta, nil)) }

	first := object{"role": roleAssistant, "content": nil, "refusal": nil}
	if r.hasText() {
		first["content"] = ""
	}
	add(first)
	for _, piece := range pieces(r.think) {
		add(object{"reasoning_content": piece})
	}
	for _, piece := range pieces(r.say) {
		add(object{"content": piece})
	}
	for i, c := range r.calls {
		start := chatCall(c, "")
		start["index"] = i
		add(object{"tool_calls": []object{start}})
		for _, piece := range pieces(c.args) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	ending = append(ending, choice(object{}, chatFinishReason(r)))
	if req.wantsUsage {
		ending = append(ending, chunk([]object{}, chatUsage(r.usage)))
	}
	return content, append(ending, event{data: endOfStream})
}

// endOfStream is the data of the last event of a chat completion.
const endOfStream = "[DONE]"

func (chat) readReply(documents [][]byte, streamed bool) (*reply, error) {
	r := &reply{}
	finishReason := ""
	for _, document := range documents {
		var wire struct {
			Choices []struct {
				Index          int
				Message, Delta chatMessage
				FinishReason   string `json:"finish_reason"`
			}
			Usage *struct {
				Input  int `json:"prompt_tokens"`
				Output int `json:"completion_tokens"`
			}
		}
		if err := json.Unmarshal(document, &wire); err != nil {
			return nil, err
		}
		if wire.Usage != nil {
			r.usage = Usage(*wire.Usage)
		}
		for _, choice := range wire.Choices {
			if choice.Index != 0 {
				return nil, errors.New("it has more than one choice")
			}
			m := choice.Message
			if streamed {
				m = choice.Delta
			}
			if err := m.addTo(r); err != nil {
				return nil, err
			}
			finishReason = cmp.Or(choice.FinishReason, finishReason)
		}
	}
	if finishReason == "" {
		return nil, errUnfinished
	}
	r.stop = keyOf(chatStops(), finishReason)
	return r, nil
}

// addTo adds a message, or a piece of one, to a reply.
func (m chatMessage) addTo(r *reply) error {
	r.say += m.Content.text() + m.Refusal
	r.think += cmp.Or(m.ReasoningContent, m.Reasoning)
	for _, c := range m.ToolCalls {
		switch {
		case c.Function.Name != "":
			r.calls = append(r.calls, toolCall{c.ID, c.Function.Name, c.Function.Arguments})
		case c.Index >= 0 && c.Index < len(r.calls):
			r.calls[c.Index].args += c.Function.Arguments
		default:
			return errors.New("it has a call that names no function")
		}
	}
	return nil
}
