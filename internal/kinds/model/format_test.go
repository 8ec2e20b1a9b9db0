package model

import (
	"flag"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/journey/journey/internal/lang/values"
)

func formats() []format { return []format{chat{}, responses{}, anthropic{}, gemini{}} }

// oneConversation has the same request in each format, in the order of formats, with the spellings that the Go SDKs do not use.
func oneConversation() []string {
	return []string{
		`{"model": "m", "tools": [{"type": "function", "function": {"name": "t"}}], "messages": [
			{"role": "developer", "content": "A"}, {"role": "system", "content": [{"type": "text", "text": "B"}]},
			{"role": "user", "content": [{"type": "text", "text": "x"}, {"type": "image_url", "image_url": {}}, {"type": "text", "text": "y"}]},
			{"role": "assistant", "content": "so", "tool_calls": [{"id": "c", "function": {"name": "t", "arguments": "{\"n\": 1}"}}]},
			{"role": "tool", "tool_call_id": "c", "content": [{"type": "text", "text": "ok"}]}]}`,
		`{"model": "m", "instructions": "A", "tools": [{"type": "function", "name": "t"}], "input": [
			{"role": "developer", "content": "B"},
			{"type": "message", "role": "user", "content": [{"type": "input_text", "text": "x"}, {"type": "input_text", "text": "y"}]},
			{"type": "reasoning", "summary": [], "content": null},
			{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "so"}]},
			{"type": "function_call", "call_id": "c", "name": "t", "arguments": "{\"n\": 1}"},
			{"type": "function_call_output", "call_id": "c", "output": [{"type": "input_text", "text": "ok"}]}]}`,
		`{"model": "m", "system": [{"type": "text", "text": "A"}, {"type": "text", "text": "B"}], "tools": [{"name": "t"}], "messages": [
			{"role": "user", "content": [{"type": "text", "text": "x"}, {"type": "text", "text": "y"}]},
			{"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "so"},
				{"type": "tool_use", "id": "c", "name": "t", "input": {"n": 1}}]},
			{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]}]}`,
		`{"system_instruction": {"parts": [{"text": "A"}, {"text": "B"}]}, "tools": [{"function_declarations": [{"name": "t"}]}], "contents": [
			{"parts": [{"text": "x"}, {"text": "y"}]},
			{"role": "model", "parts": [{"text": "hm", "thought": true}, {"text": "s"}]},
			{"role": "model", "parts": [{"text": "o"}, {"functionCall": {"name": "t", "args": {"n": 1}}}]},
			{"role": "user", "parts": {"functionResponse": {"id": "own", "name": "t", "response": {"name": "t", "content": "ok"}}}}]}`,
	}
}

const geminiPath = "/v1beta/models/m:generateContent"

func TestEveryFormatGivesOneShape(t *testing.T) {
	const want = `{"messages":[{"calls":[],"role":"user","text":"x\ny"},{"calls":[{"args":{"n":1},"tool":"t"}],"role":"assistant","text":"so"},` +
		`{"calls":[],"role":"tool","text":"ok"}],"model":"m","prompt":"x\ny","stream":false,"system":"A\n\nB","tool_results":["ok"],"tools":["t"]}`
	for i, f := range formats() {
		req, err := f.readRequest(geminiPath, []byte(oneConversation()[i]))
		if err == nil {
			err = req.check()
		}
		if err != nil {
			t.Fatalf("%s: %v", f.name(), err)
		}
		shape := req.describe(f)
		if len(shape) != len(RequestFields()) {
			t.Errorf("RequestFields does not list the members of %v", shape)
		}
		delete(shape, "format")
		if got := values.JSON(shape); got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", f.name(), got, want)
		}
	}
}

func TestARequestKeepsEveryToolAndText(t *testing.T) {
	for _, c := range []struct {
		format     format
		body, want string
	}{
		{chat{}, `{"functions": [{"name": "bash"}], "tools": [{"type": "search"}], "web_search_options": {}}`, `"tools":["search","bash","web_search"]`},
		{chat{}, `{"messages": [{"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}}]}`, `"calls":[{"args":{},"tool":"f"}]`},
		{chat{}, `{"messages": [{"role": "function", "name": "f", "content": "ok"}]}`, `"tool_results":["ok"]`},
		{gemini{}, `{"tools": [{"googleSearch": {}, "urlContext": null}, {"function_declarations": {"name": "f"}}]}`, `"tools":["googleSearch","f"]`},
		{anthropic{}, `{"tools": [{"type": "mcp_toolset"}]}`, `"tools":["mcp_toolset"]`},
		{anthropic{}, `{"messages": [{"role": "user", "content": [
			{"type": "document", "source": {"type": "text", "data": "a"}},
			{"type": "document", "source": {"type": "content", "content": [{"type": "text", "text": "b"}]}},
			{"type": "document", "source": {"type": "base64", "data": "AAAA"}},
			{"type": "search_result", "source": "x", "content": [{"type": "text", "text": "c"}]}]}]}`, `"text":"a\nb\nc"`},
	} {
		req, err := c.format.readRequest(geminiPath, []byte(c.body))
		if err != nil {
			t.Fatalf("%s: %v", c.body, err)
		}
		if got := values.JSON(req.describe(c.format)); !strings.Contains(got, c.want) {
			t.Errorf("%s gives %s, which lacks %s", c.body, got, c.want)
		}
	}
}

func drawReply(t *rapid.T) *reply {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"a\nb\n", "'''\n'", "a \r\nb", "data: x\n\n", "{journey:home}", "[DONE]"}))
	r := &reply{think: text.Draw(t, "think"), say: text.Draw(t, "say"), usage: Usage{3, 4}}
	r.stop = rapid.SampledFrom([]string{"", stopLength, stopFilter}).Draw(t, "stop")
	for range rapid.IntRange(0, 3).Draw(t, "calls") {
		value := rapid.SampledFrom([]any{nil, 1.5, 1e300, uint64(1 << 63), []any{object{"a": true}}, object{}, text.Draw(t, "text")}).Draw(t, "value")
		r.calls = append(r.calls, toolCall{"id", "tool", values.JSON(object{text.Draw(t, "key"): value})})
	}
	return r
}

func TestAnAnswerSurvivesTheWireAndTheCassette(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		want, req := drawReply(t), &request{model: "m", tools: []string{"tool"}, wantsUsage: true}
		f := rapid.SampledFrom(formats()).Draw(t, "format")
		sent := &upstreamAnswer{status: 200, body: []byte(values.JSON(f.whole(req, want)))}
		if rapid.Bool().Draw(t, "streamed") {
			content, ending := f.stream(req, want)
			sent.header = map[string][]string{"Content-Type": {"text/event-stream"}}
			sent.body = []byte(encodeEvents(content))
			if _, _, err := sent.read(f, nil, nil); err == nil {
				t.Fatal("a stream without its end was recorded")
			}
			sent.body = append(sent.body, encodeEvents(ending)...)
		}
		scrubber := &Scrubber{Mask: strings.Clone, Volatile: func() map[string]string { return map[string]string{"home": "/box/home"} }}
		answer, _, err := sent.read(f, req, scrubber)
		if err != nil {
			t.Fatal(err)
		}
		text := formatCassette([]Turn{{Answer: *scrubber.scrub(*answer), asked: scrubber.describe(req)}})
		turns, err := ParseCassette([]byte(text), "cassette")
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		replayed := scrubber.restore(turns[0].Answer)
		got := &reply{think: replayed.Think, say: replayed.text(), stop: replayed.Stop, usage: *replayed.Usage}
		for _, c := range replayed.calls() {
			got.calls = append(got.calls, toolCall{"id", c.Tool, c.arguments()})
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v, through\n%s", got, want, text)
		}
	})
}

func TestAnUpstreamsVersionReplacesTheRequests(t *testing.T) {
	for _, c := range [][3]string{
		{"https://a.test", "/v1/messages?beta=true", "https://a.test/v1/messages?beta=true"},
		{"https://a.test/v1/", "/v1/responses", "https://a.test/v1/responses"},
		{"https://a.test/v1beta/openai", "/v1/chat/completions", "https://a.test/v1beta/openai/chat/completions"},
		{"https://v1.test/anthropic", "/v1/messages", "https://v1.test/anthropic/v1/messages"},
	} {
		requested, _ := url.Parse(c[1])
		if got := upstreamURL(c[0], requested); got != c[2] {
			t.Errorf("%s and %s give %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

// FuzzRead checks that no body of an agent or of an upstream, and no cassette, causes a panic.
func FuzzRead(f *testing.F) {
	for _, seed := range append(oneConversation(), "null", "[]", `{"type": "content_block_delta", "index": 3}`, `{"message": null, "usage": null}`, "[[turns]]") {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, f := range formats() {
			if req, err := f.readRequest(geminiPath, body); err == nil && req.check() == nil && req.describe(f)["model"] == "" {
				t.Errorf("%s accepted a request with no model", f.name())
			}
			_, _ = f.readReply([][]byte{body}, false)
			_, _ = f.readReply([][]byte{body, body}, true)
		}
		_, _ = ParseCassette(body, "cassette")
	})
}
