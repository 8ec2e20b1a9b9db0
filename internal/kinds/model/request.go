package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

// The roles of a message.
const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"
)

// request is a request for an answer, whatever its format.
type request struct {
	model    string
	stream   bool
	system   []string
	messages []message
	tools    []string
	size     int // of its body, in bytes
	// keepsHistory is true if it repeats an earlier request's messages and the calls in their answer.
	keepsHistory bool

	// These are for one format each.
	wantsUsage  bool              // a chat completion's stream ends with its usage
	previous    string            // the earlier Response that it continues
	partial     bool              // it refers to messages that it does not contain
	customTools []string          // the tools of a Response that take text, and not JSON
	namespaces  map[string]string // the namespace of each tool of a Response that has one
}

// message is one message of a conversation. Each result of a tool is a message of its own.
type message struct {
	role  string
	text  string
	calls []toolCall // an assistant's

	callID, tool string // a result's; a format may give only one of the two
}

// toolCall is a call as it is on the wire.
type toolCall struct{ id, name, args string }

// add appends a message. It joins an assistant's to one just before it, as some formats split one answer into several.
func (r *request) add(m message) {
	last := len(r.messages) - 1
	switch {
	case m.role == "system" || m.role == "developer":
		r.system = append(r.system, m.text)
	case m.role == roleAssistant && last >= 0 && r.messages[last].role == roleAssistant:
		r.messages[last].text += m.text
		r.messages[last].calls = slices.Concat(r.messages[last].calls, m.calls)
	default:
		r.messages = append(r.messages, m)
	}
}

// unanswered returns the messages that follow the assistant's last answer. An assistant's message at the very
// end is no answer, but the start that the agent has written for one.
func (r *request) unanswered() []message {
	for i, m := range slices.Backward(r.messages) {
		if m.role == roleAssistant && i < len(r.messages)-1 {
			return r.messages[i+1:]
		}
	}
	return r.messages
}

// answeredCalls returns, for each result that follows the assistant's last message, the number of its call there, or 0.
// Calls that are alike have one number, since either may run first. It returns nil unless there are several calls.
func (r *request) answeredCalls() (numbers []int) {
	rest := r.unanswered()
	if len(rest) == len(r.messages) {
		return nil
	}
	calls := r.messages[len(r.messages)-len(rest)-1].calls
	if len(calls) < 2 {
		return nil
	}
	open := slices.Clone(calls)
	for _, m := range rest {
		if m.role != roleTool {
			continue
		}
		// A result that has no id is for the first open call of its tool.
		answers := func(c toolCall) bool { return m.callID != "" && c.id == m.callID || m.callID == "" && c.name == m.tool }
		number := 0
		if i := slices.IndexFunc(open, answers); i >= 0 {
			number = 1 + slices.IndexFunc(calls, func(c toolCall) bool { return c.name == open[i].name && values.Equal(c.value(), open[i].value()) })
			open = slices.Delete(open, i, i+1)
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// texts returns the text of each message that has the role.
func texts(messages []message, role string) []string {
	var found []string
	for _, m := range messages {
		if m.role == role {
			found = append(found, m.text)
		}
	}
	return found
}

// prompt returns the user's last text. A message without any may carry a file.
func (r *request) prompt() string {
	for _, text := range slices.Backward(texts(r.messages, roleUser)) {
		if text != "" {
			return text
		}
	}
	return ""
}

// outline returns a conversation without its ids and the assistant's words, which agents write back in ways of their own.
func outline(messages []message) (parts []any) {
	for _, m := range messages {
		if m.role != roleAssistant {
			parts = append(parts, []any{m.role, m.text})
		}
		for _, c := range m.calls {
			parts = append(parts, []any{"call", c.name, c.value()})
		}
	}
	return parts
}

// mentions reports whether the conversation has a call or a result with that id.
func (r *request) mentions(id string) bool {
	return slices.ContainsFunc(r.messages, func(m message) bool {
		return m.callID == id || slices.ContainsFunc(m.calls, func(c toolCall) bool { return c.id == id })
	})
}

// check returns an error for a request that a real provider would refuse.
func (r *request) check() error {
	for _, m := range r.messages {
		if !slices.Contains([]string{roleUser, roleAssistant, roleTool, "ipython"}, m.role) { // The last is Llama's.
			return fmt.Errorf("it has a message with the role %q", m.role)
		}
	}
	switch repeated := r.answeredTwice(); {
	case repeated != "":
		return fmt.Errorf("it has two results for one call, %s", repeated)
	case r.model == "":
		return errors.New("it names no model")
	case r.partial:
		return nil
	case len(r.messages) == 0 && len(r.system) == 0:
		return errors.New("it has no message")
	}
	called := map[string]bool{}
	for _, m := range r.messages {
		if m.callID != "" && !called[m.callID] {
			return fmt.Errorf("it has a result for %s, but not the message with that call", m.callID)
		}
		for _, c := range m.calls {
			called[c.id] = true
		}
	}
	return nil
}

// answeredTwice returns the id of a call that has more than one result, or "". For results with no id, it returns the tool's name.
func (r *request) answeredTwice() string {
	calls, results := map[string]int{}, map[string]int{} // by id, and by tool
	for _, m := range r.messages {
		for _, c := range m.calls {
			calls[c.id]++
			calls[c.name]++
		}
		if key := cmp.Or(m.callID, m.tool); key != "" {
			results[key]++
			if results[key] > max(1, calls[key]) {
				return key
			}
		}
	}
	return ""
}

// RequestFields returns the members that expressions can read of a request to a model, and not of one to a mock.
func RequestFields() []string {
	return []string{"format", "model", "stream", "system", "prompt", "messages", "tools", "tool_results"}
}

// describe returns the members that RequestFields lists. f is nil for a request that asks for no answer.
func (r *request) describe(f format) object {
	formatName := ""
	if f != nil {
		formatName = f.name()
	}
	messages := []any{}
	for _, m := range r.messages {
		calls := []any{}
		for _, c := range m.calls {
			calls = append(calls, object{"tool": c.name, "args": c.value()})
		}
		messages = append(messages, object{"role": m.role, "text": m.text, "calls": calls})
	}
	return object{
		"format":       formatName,
		"model":        r.model,
		"stream":       r.stream,
		"system":       strings.Join(r.system, "\n\n"),
		"prompt":       r.prompt(),
		"messages":     messages,
		"tools":        anyList(r.tools),
		"tool_results": anyList(texts(r.messages, roleTool)),
	}
}

// value returns the call's arguments as a table, or as text if they are not a JSON object.
func (c toolCall) value() any {
	value, _ := result.ParseJSON(c.args)
	if table, isTable := value.(object); isTable {
		return table
	}
	return c.args
}

func anyList(list []string) []any {
	converted := make([]any, len(list))
	for i, text := range list {
		converted[i] = text
	}
	return converted
}

// content is a message's content in the formats of OpenAI and Anthropic: a string, or a list of blocks.
type content []block

// block is one part of a content.
type block struct {
	Type      string
	Text      string
	Refusal   string
	Thinking  string
	ID, Name  string
	Input     json.RawMessage
	ToolUseID string `json:"tool_use_id"`
	// These are decoded only for some types of block, since others have other things there.
	Content, Source json.RawMessage
}

// text returns a block's text, which for a document or a search result is inside it. An encoded file has none.
func (b block) text() string {
	var inner struct {
		Type, Data string
		Content    content
	}
	switch b.Type {
	case "document":
		_ = json.Unmarshal(b.Source, &inner) // Anything else has no text.
	case "search_result":
		_ = json.Unmarshal(b.Content, &inner.Content)
	default:
		return b.Text + b.Refusal
	}
	if inner.Type == "text" {
		return inner.Data
	}
	return inner.Content.text()
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// text returns the texts of the blocks, each on a line of its own.
func (c content) text() string {
	var lines []string
	for _, b := range c {
		if text := b.text(); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}
