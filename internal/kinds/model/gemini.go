package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/journey/journey/internal/kinds/web"
)

// gemini is Google's generateContent. Its requests may spell each key in camel case or with underscores.
type gemini struct{}

func (gemini) name() string { return "gemini" }

func (gemini) callPrefix() string { return "call_" }

// oneOrMany is a list that may be written as its only member, as this format allows.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]T)(list))
}

type geminiContent struct {
	Role  string
	Parts oneOrMany[geminiPart]
}

type geminiPart struct {
	Text             string
	Thought          bool
	FunctionCall     *geminiFunction
	FunctionResponse *geminiFunction
	SnakeCall        *geminiFunction `json:"function_call"`
	SnakeResponse    *geminiFunction `json:"function_response"`

	InlineData, FileData, ExecutableCode json.RawMessage
}

// geminiFunction is a call, or its result.
type geminiFunction struct {
	ID, Name string
	Args     json.RawMessage
	Response map[string]json.RawMessage
}

func (f *geminiFunction) call() toolCall {
	return toolCall{f.ID, f.Name, cmp.Or(string(f.Args), "{}")}
}

// resultText returns a result's text. The format wraps that in an object, under a key of the agent's choice.
func (f *geminiFunction) resultText() string {
	for _, key := range []string{"output", "result", "content", "error"} {
		var text string
		_, repeatsName := f.Response["name"]
		alone := len(f.Response) == 1 || len(f.Response) == 2 && repeatsName
		if alone && json.Unmarshal(f.Response[key], &text) == nil {
			return text
		}
	}
	text, _ := web.JSON(f.Response) // It was decoded from JSON.
	return text
}

// geminiTool has declarations of functions, or the settings of a built-in tool under that tool's name.
type geminiTool map[string]json.RawMessage

func (t geminiTool) names() (names []string, err error) {
	for _, key := range slices.Sorted(maps.Keys(t)) {
		var functions oneOrMany[struct{ Name string }]
		if strings.EqualFold(strings.ReplaceAll(key, "_", ""), "functionDeclarations") {
			err = errors.Join(err, json.Unmarshal(t[key], &functions))
		} else if string(t[key]) != "null" {
			names = append(names, key)
		}
		for _, function := range functions {
			names = append(names, function.Name)
		}
	}
	return names, err
}

func (gemini) readRequest(path string, body []byte) (*request, error) {
	var wire struct {
		Contents          oneOrMany[geminiContent]
		SystemInstruction geminiContent
		SnakeSystem       geminiContent `json:"system_instruction"`
		Tools             oneOrMany[geminiTool]
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	colon := strings.LastIndexByte(path, ':')
	_, model, _ := strings.Cut(path[:colon], "/models/")
	req := &request{model: model, stream: path[colon:] == ":streamGenerateContent"}
	for _, part := range slices.Concat(wire.SystemInstruction.Parts, wire.SnakeSystem.Parts) {
		req.system = append(req.system, part.Text)
	}
	for _, tool := range wire.Tools {
		names, err := tool.names()
		if err != nil {
			return nil, err
		}
		req.tools = append(req.tools, names...)
	}
	for _, given := range wire.Contents {
		given.addTo(req)
	}
	return req, nil
}

func (c geminiContent) addTo(req *request) {
	// A client may send back each piece of a streamed answer as a part of its own.
	m, separator := message{role: roleAssistant}, ""
	if c.Role != "model" {
		m.role, separator = roleUser, "\n"
	}
	var parts []string
	results := 0
	for _, part := range c.Parts {
		call, result := cmp.Or(part.FunctionCall, part.SnakeCall), cmp.Or(part.FunctionResponse, part.SnakeResponse)
		switch {
		case call != nil:
			m.calls = append(m.calls, call.call())
		case result != nil:
			results++
			answer := message{role: roleTool, text: result.resultText(), tool: result.Name}
			// Ids are optional, and some agents put one of their own on the result alone.
			if result.ID != "" && req.mentions(result.ID) {
				answer.callID = result.ID
			}
			req.add(answer)
		case part.Text != "" && !part.Thought:
			parts = append(parts, part.Text)
		}
	}
	if results < len(c.Parts) {
		m.text = strings.Join(parts, separator)
		req.add(m)
	}
}

func geminiStops() map[string]string {
	return map[string]string{stopLength: "MAX_TOKENS", stopFilter: "SAFETY"}
}

// geminiParts returns an answer's parts. split divides each text.
func geminiParts(r *reply, split func(string) []string) []object {
	var parts []object
	if r.think != "" {
		for _, piece := range split(r.think) {
			parts = append(parts, object{"text": piece, "thought": true})
		}
	}
	if r.say != "" {
		for _, piece := range split(r.say) {
			parts = append(parts, object{"text": piece})
		}
	}
	for i, c := range r.calls {
		part := object{"functionCall": object{"id": c.id, "name": c.name, "args": c.value()}}
		if i == 0 {
			part["thoughtSignature"] = signature
		}
		parts = append(parts, part)
	}
	return parts
}

// geminiChunk returns an answer, or one chunk of it. Only the last says why it ended, which is STOP after a call too.
func geminiChunk(req *request, r *reply, parts []object, last bool) object {
	if len(parts) == 0 {
		parts = []object{{"text": ""}}
	}
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	usage := object{"promptTokenCount": r.usage.Input, "totalTokenCount": r.usage.Input}
	if last {
		candidate["finishReason"] = cmp.Or(geminiStops()[r.stop], "STOP")
		usage = with(usage, object{"candidatesTokenCount": r.usage.Output, "totalTokenCount": r.usage.Input + r.usage.Output})
	}
	return object{"candidates": []object{candidate}, "usageMetadata": usage, "modelVersion": req.model, "responseId": "response-" + r.id}
}

func (gemini) whole(req *request, r *reply) object {
	return geminiChunk(req, r, geminiParts(r, func(text string) []string { return []string{text} }), true)
}

func (gemini) stream(req *request, r *reply) (content, ending []event) {
	for _, part := range geminiParts(r, pieces) {
		content = append(content, event{data: geminiChunk(req, r, []object{part}, false)})
	}
	return content, []event{{data: geminiChunk(req, r, nil, true)}}
}

func (gemini) readReply(documents [][]byte, _ bool) (*reply, error) {
	r := &reply{}
	finishReason := ""
	for _, document := range documents {
		var chunks oneOrMany[struct {
			Candidates []struct {
				Index        int
				Content      geminiContent
				FinishReason string
			}
			UsageMetadata *struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
		}]
		if err := json.Unmarshal(document, &chunks); err != nil {
			return nil, err
		}
		for _, chunk := range chunks {
			if usage := chunk.UsageMetadata; usage != nil {
				r.usage = Usage{usage.PromptTokenCount, usage.CandidatesTokenCount + usage.ThoughtsTokenCount}
			}
			for _, candidate := range chunk.Candidates {
				if candidate.Index != 0 {
					return nil, errors.New("it has more than one candidate")
				}
				if err := candidate.Content.addToReply(r); err != nil {
					return nil, err
				}
				finishReason = cmp.Or(candidate.FinishReason, finishReason)
			}
		}
	}
	if finishReason == "" {
		return nil, errUnfinished
	}
	if finishReason != "STOP" {
		r.stop = cmp.Or(keyOf(geminiStops(), finishReason), stopFilter)
	}
	return r, nil
}

func (c geminiContent) addToReply(r *reply) error {
	for _, part := range c.Parts {
		switch {
		case part.InlineData != nil || part.FileData != nil || part.ExecutableCode != nil:
			return errors.New("it has a file or code to run")
		case part.FunctionCall != nil:
			r.calls = append(r.calls, part.FunctionCall.call())
		case part.Thought:
			r.think += part.Text
		default:
			r.say += part.Text
		}
	}
	return nil
}

func (gemini) errorBody(status int, message string, retryAfter time.Duration) object {
	names := map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 409: "ABORTED", 429: "RESOURCE_EXHAUSTED",
		499: "CANCELLED", 500: "INTERNAL", 501: "UNIMPLEMENTED", 503: "UNAVAILABLE", 504: "DEADLINE_EXCEEDED",
	}
	body := object{"code": status, "message": message, "status": cmp.Or(names[status], "UNKNOWN")}
	if retryAfter > 0 {
		delay := strconv.FormatFloat(retryAfter.Seconds(), 'f', -1, 64) + "s"
		body["details"] = []object{{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}}
	}
	return object{"error": body}
}

func (gemini) modelInfo(name string) object {
	return object{
		"name": "models/" + name, "version": "001", "displayName": name, "inputTokenLimit": maxInputTokens, "outputTokenLimit": maxOutputTokens,
		"supportedGenerationMethods": []string{"generateContent", "countTokens"},
	}
}

func (gemini) modelList(infos []object) object { return object{"models": infos} }

func (gemini) tokenCount(tokens int) object { return object{"totalTokens": tokens} }
