package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// anthropic is Anthropic's messages API.
type anthropic struct{}

func (anthropic) name() string { return "anthropic" }

func (anthropic) callPrefix() string { return "toolu_" }

func (anthropic) readRequest(_ string, body []byte) (*request, error) {
	var wire struct {
		Model    string
		Stream   bool
		System   content
		Messages []struct {
			Role    string
			Content content
		}
		Tools []struct {
			Type, Name string
			Configs    map[string]struct{ Enabled *bool } // the tools of an MCP server
		}
		Servers []struct {
			Tools struct {
				Allowed []string `json:"allowed_tools"`
			} `json:"tool_configuration"`
		} `json:"mcp_servers"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	req := &request{model: wire.Model, stream: wire.Stream}
	for _, b := range wire.System {
		req.system = append(req.system, b.Text)
	}
	for _, tool := range wire.Tools {
		req.tools = append(req.tools, cmp.Or(tool.Name, tool.Type))
		for _, name := range slices.Sorted(maps.Keys(tool.Configs)) {
			if !isFalse(tool.Configs[name].Enabled) {
				req.tools = append(req.tools, name)
			}
		}
	}
	for _, server := range wire.Servers {
		req.tools = append(req.tools, server.Tools.Allowed...)
	}
	for _, given := range wire.Messages {
		m := message{role: given.Role, text: given.Content.text()}
		for _, b := range given.Content {
			switch b.Type {
			case "tool_use":
				m.calls = append(m.calls, toolCall{b.ID, b.Name, string(b.Input)})
			case "tool_result":
				var result content
				if b.ToolUseID == "" || b.Content != nil && json.Unmarshal(b.Content, &result) != nil {
					return nil, errors.New("a tool_result needs a tool_use_id, and a string or a list of blocks as its content")
				}
				req.add(message{role: roleTool, text: result.text(), callID: b.ToolUseID})
			}
		}
		if slices.ContainsFunc(given.Content, func(b block) bool { return b.Type != "tool_result" }) {
			req.add(m)
		}
	}
	return req, nil
}

func anthropicStops() map[string]string {
	return map[string]string{stopLength: "max_tokens", stopFilter: "refusal"}
}

// anthropicEnd returns the members of a message that say why it ended.
func anthropicEnd(r *reply) object {
	reason := "end_turn"
	if len(r.calls) > 0 {
		reason = "tool_use"
	}
	return object{"stop_reason": cmp.Or(anthropicStops()[r.stop], reason), "stop_sequence": nil, "stop_details": nil, "container": nil}
}

func anthropicUsage(input, output int) object {
	return object{"input_tokens": input, "output_tokens": output, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0, "service_tier": "standard"}
}

// contentBlock is one block of an answer: how it starts, the deltas that fill it, and how it ends.
type contentBlock struct {
	empty, full object
	deltas      []object
}

func contentBlocks(r *reply) []contentBlock {
	deltas := func(kind, key, text string) (all []object) {
		for _, piece := range pieces(text) {
			all = append(all, object{"type": kind, key: piece})
		}
		return all
	}
	var blocks []contentBlock
	if r.think != "" {
		blocks = append(blocks, contentBlock{
			object{"type": "thinking", "thinking": "", "signature": ""},
			object{"type": "thinking", "thinking": r.think, "signature": signature},
			append(deltas("thinking_delta", "thinking", r.think), object{"type": "signature_delta", "signature": signature}),
		})
	}
	if r.say != "" {
		blocks = append(blocks, contentBlock{object{"type": "text", "text": ""}, object{"type": "text", "text": r.say}, deltas("text_delta", "text", r.say)})
	}
	for _, c := range r.calls {
		empty := object{"type": "tool_use", "id": c.id, "name": c.name, "input": object{}, "caller": object{"type": "direct"}}
		blocks = append(blocks, contentBlock{empty, with(empty, object{"input": c.value()}), deltas("input_json_delta", "partial_json", c.args)})
	}
	return blocks
}

// startedMessage returns a message that has no content yet.
func startedMessage(req *request, r *reply) object {
	return with(anthropicEnd(r), object{
		"id": "msg_" + r.id, "type": "message", "role": roleAssistant, "model": req.model,
		"content": []object{}, "stop_reason": nil, "usage": anthropicUsage(r.usage.Input, min(1, r.usage.Output)),
	})
}

func (anthropic) whole(req *request, r *reply) object {
	blocks := []object{}
	for _, b := range contentBlocks(r) {
		blocks = append(blocks, b.full)
	}
	ended := with(startedMessage(req, r), anthropicEnd(r))
	return with(ended, object{"content": blocks, "usage": anthropicUsage(r.usage.Input, r.usage.Output)})
}

func (anthropic) stream(req *request, r *reply) (content, ending []event) {
	content = []event{typed("message_start", object{"message": startedMessage(req, r)}), typed("ping", object{})}
	for i, b := range contentBlocks(r) {
		content = append(content, ending...) // A block ends when the next one starts.
		content = append(content, typed("content_block_start", object{"index": i, "content_block": b.empty}))
		for _, delta := range b.deltas {
			content = append(content, typed("content_block_delta", object{"index": i, "delta": delta}))
		}
		ending = []event{typed("content_block_stop", object{"index": i})}
	}
	return content, append(ending,
		typed("message_delta", object{"delta": anthropicEnd(r), "usage": anthropicUsage(r.usage.Input, r.usage.Output)}),
		typed("message_stop", object{}))
}

// anthropicMessage is an answer as it is read. Its members are also those of the events that add to it.
type anthropicMessage struct {
	Content    []block
	StopReason string `json:"stop_reason"`
	Usage      struct {
		Input      int `json:"input_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
		Output     int `json:"output_tokens"`
	}
}

// addEvent adds one event of a stream to the message.
func (m *anthropicMessage) addEvent(data []byte) error {
	wire := struct {
		Type    string
		Index   int
		Message *anthropicMessage
		Usage   any
		Block   block `json:"content_block"`
		Delta   struct {
			Text, Thinking string
			PartialJSON    string `json:"partial_json"`
			StopReason     string `json:"stop_reason"`
		}
	}{Message: m, Usage: &m.Usage}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	switch wire.Type {
	case "content_block_start":
		wire.Block.Input = nil
		m.Content = append(m.Content, wire.Block)
	case "content_block_delta":
		if wire.Index < 0 || wire.Index >= len(m.Content) {
			return errors.New("it adds to a block that never started")
		}
		b := &m.Content[wire.Index]
		b.Text += wire.Delta.Text
		b.Thinking += wire.Delta.Thinking
		b.Input = append(b.Input, wire.Delta.PartialJSON...)
	case "message_delta":
		m.StopReason = wire.Delta.StopReason
	}
	return nil
}

func (anthropic) readReply(documents [][]byte, streamed bool) (*reply, error) {
	var m anthropicMessage
	read := m.addEvent
	if !streamed {
		read = func(body []byte) error { return json.Unmarshal(body, &m) }
	}
	for _, document := range documents {
		if err := read(document); err != nil {
			return nil, err
		}
	}
	if m.StopReason == "" {
		return nil, errUnfinished
	}
	r := &reply{stop: keyOf(anthropicStops(), m.StopReason), usage: Usage{m.Usage.Input + m.Usage.CacheRead + m.Usage.CacheWrite, m.Usage.Output}}
	for _, b := range m.Content {
		switch b.Type {
		case "text", "thinking", "redacted_thinking":
			r.say += b.Text
			r.think += b.Thinking
		case "tool_use":
			r.calls = append(r.calls, toolCall{b.ID, b.Name, cmp.Or(string(b.Input), "{}")})
		default:
			return nil, fmt.Errorf("it has a block of type %s", b.Type)
		}
	}
	return r, nil
}

func (anthropic) errorBody(status int, message string, _ time.Duration) object {
	kinds := map[int]string{
		401: "authentication_error", 402: "billing_error", 403: "permission_error", 404: "not_found_error",
		413: "request_too_large", 429: "rate_limit_error", 504: "timeout_error", 529: "overloaded_error",
	}
	other := "invalid_request_error"
	if status >= 500 {
		other = "api_error"
	}
	return object{"type": "error", "error": object{"type": cmp.Or(kinds[status], other), "message": message}, "request_id": requestID}
}

func (anthropic) modelInfo(name string) object {
	return object{
		"id": name, "type": "model", "display_name": name, "created_at": time.Unix(created, 0).UTC().Format(time.RFC3339),
		"max_input_tokens": maxInputTokens, "max_tokens": maxOutputTokens, "capabilities": nil,
	}
}

func (anthropic) modelList(infos []object) object {
	return object{"data": infos, "has_more": false, "first_id": infos[0]["id"], "last_id": infos[len(infos)-1]["id"]}
}

func (anthropic) tokenCount(tokens int) object { return object{"input_tokens": tokens} }
