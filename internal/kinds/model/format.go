package model

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// object is a JSON object that is written. The formats need nulls in many places, which a map gives plainly.
type object = map[string]any

// format is one provider's wire format.
type format interface {
	provider
	// name returns the format's name, as request.format has it.
	name() string
	readRequest(path string, body []byte) (*request, error)
	// callPrefix returns how the ids of its tool calls begin.
	callPrefix() string
	// whole returns the body of an answer that is not streamed.
	whole(req *request, r *reply) object
	// stream returns the events of an answer: those that carry its content, and those that end it.
	stream(req *request, r *reply) (content, ending []event)
	// readReply reads a real provider's answer: its body, or the data of each of its events.
	readReply(documents [][]byte, streamed bool) (*reply, error)
}

// provider is the part of an API that generates nothing.
type provider interface {
	errorBody(status int, message string, retryAfter time.Duration) object
	modelInfo(name string) object
	modelList(infos []object) object
	tokenCount(tokens int) object
}

// The reasons why an answer may end early.
const (
	stopLength = "length"
	stopFilter = "filter"
)

// reply is an answer, whatever its format.
type reply struct {
	id         string // unique in a row; each format puts its own prefix before it
	think, say string
	calls      []toolCall
	stop       string // stopLength, stopFilter or empty
	usage      Usage
}

// hasText reports whether the answer has a text part. One with nothing else has an empty text.
func (r *reply) hasText() bool { return r.say != "" || len(r.calls) == 0 && r.think == "" }

// event is one server-sent event. Its name may be empty. Data that is not a string is sent as JSON.
type event struct {
	name string
	data any
}

// typed returns an event that has its name in its data too.
func typed(name string, data object) event {
	data["type"] = name
	return event{name, data}
}

// created is the time of every answer and model, so that what an agent stores is the same in each run.
const created = 1735689600

// signature stands where a provider signs its reasoning. It is base64, as clients expect.
const signature = "c2NyaXB0ZWQ="

// pieces splits a text for a stream. All but the shortest come in several pieces, which a client must join.
func pieces(text string) []string {
	const minSize, maxPieces = 6, 64
	size := max(minSize, len(text)/maxPieces)
	var all []string
	start := 0
	for i := range text {
		if i-start >= size {
			all = append(all, text[start:i])
			start = i
		}
	}
	if start < len(text) {
		all = append(all, text[start:])
	}
	return all
}

// tokens estimates the tokens of a text from its size in bytes.
func tokens(size int) int { return max(1, (size+3)/4) }

// orNull returns nil for an empty text.
func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// formatOf returns the format of a request for an answer, or nil for any other request. It
// reads only the end of the path, since agents differ in what they put before that.
func formatOf(r *http.Request) format {
	path := r.URL.Path
	switch {
	case r.Method != http.MethodPost, strings.Contains(path, "/v1/v1/"): // Gateways have prefixes of all kinds, but not that.
		return nil
	case strings.HasSuffix(path, "/chat/completions"):
		return chat{}
	case strings.HasSuffix(path, "/responses"):
		return responses{}
	case strings.HasSuffix(path, "/messages"):
		return anthropic{}
	case strings.HasSuffix(path, ":generateContent"), strings.HasSuffix(path, ":streamGenerateContent"):
		return gemini{}
	}
	return nil
}

// providerOf returns the provider that any other request is meant for.
func providerOf(r *http.Request) provider {
	path := r.URL.Path
	switch {
	case r.Header.Get("Anthropic-Version") != "", strings.Contains(path, "/messages/"):
		return anthropic{}
	case r.Header.Get("X-Goog-Api-Key") != "", r.URL.Query().Has("key"), strings.HasPrefix(path, "/v1beta/"), strings.HasSuffix(path, ":countTokens"):
		return gemini{}
	}
	return openAI{}
}

// keyOf returns the key that has a value in a table, or "" if none has.
func keyOf(table map[string]string, value string) string {
	for key, other := range table {
		if other == value {
			return key
		}
	}
	return ""
}

// checkKeyCase refuses a key such as "Model", which encoding/json would take for "model" and no provider does.
// It goes only into the members that a format defines, since a tool's arguments may have any key.
// isBody is true for the request's whole body.
func checkKeyCase(value any, isBody bool) error {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if err := checkKeyCase(item, false); err != nil {
				return err
			}
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			lower := strings.ToLower(key)
			hasMembers := hasDefinedMembers(lower, isBody)
			if isBody && !hasMembers && lower != "model" && lower != "stream" {
				continue // A gateway may add keys of its own to the body.
			}
			if key != "" && 'A' <= key[0] && key[0] <= 'Z' {
				return fmt.Errorf("it has the key %q, and no key of the format starts with a capital", key)
			}
			if !hasMembers {
				continue
			}
			if err := checkKeyCase(value[key], false); err != nil {
				return err
			}
		}
	}
	return nil
}

// hasDefinedMembers reports whether the formats define the keys below a key, given in lower case.
func hasDefinedMembers(key string, inBody bool) bool {
	switch key {
	case "messages", "content", "contents", "parts", "system", "systeminstruction", "system_instruction", "tools", "tool_calls", "function":
		return true
	case "input": // Anywhere else it holds a tool's arguments.
		return inBody
	}
	return false
}
