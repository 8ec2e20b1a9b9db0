package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/warning"
)

// The limits that a model is listed with. Nothing enforces them.
const (
	maxInputTokens  = 200_000
	maxOutputTokens = 64_000
)

// apiVersion matches the part of a path that names the version of an API, such as /v1 or /v1beta.
var apiVersion = lazy.Regexp(`/v\d\w*`)

// answerOther answers a request that asks for no answer of the model, and uses no turn.
func (s *Server) answerOther(x *exchange) {
	p, path := providerOf(x.r), x.r.URL.Path
	isGet := x.r.Method == http.MethodGet
	_, name, namesModel := strings.Cut(path, "/models/")
	switch {
	case countedFormat(x.r) != nil:
		x.sendJSON(http.StatusOK, p.tokenCount(tokens(len(x.body))))
	case isGet && strings.HasSuffix(path, "/models"):
		infos := []object{p.modelInfo("scripted")}
		if len(s.config.Models) > 0 {
			infos = nil
		}
		for _, name := range s.config.Models {
			infos = append(infos, p.modelInfo(name))
		}
		x.sendJSON(http.StatusOK, p.modelList(infos))
	case isGet && namesModel && (len(s.config.Models) == 0 || slices.Contains(s.config.Models, name)):
		x.sendJSON(http.StatusOK, p.modelInfo(name))
	case isGet && namesModel:
		x.sendError(p, http.StatusNotFound, fmt.Sprintf("There is no model %s.", name), 0)
	default:
		x.sendError(p, http.StatusNotFound, s.reportUnserved(x), 0)
	}
}

// reportUnserved reports a request that the model has no answer to, and returns the message.
// Agents also probe the server and send it telemetry, and work on when that fails.
func (s *Server) reportUnserved(x *exchange) string {
	method, path := x.r.Method, strings.TrimSuffix(x.r.URL.Path, "/")
	message := fmt.Sprintf("does not serve %s %s", method, x.r.URL.EscapedPath())
	inAPI := strings.HasPrefix(path, "/v1")
	switch {
	case method == http.MethodHead, method == http.MethodOptions:
	case method == http.MethodGet:
		if inAPI && strings.Count(path, "/") > 1 {
			s.warn(warning.New(warning.UnroutedRequest, "%s, and answered 404: allow this if the agent only probes", s.named(message)))
		}
	case inAPI || hasPrompt(x.record["json"]):
		return s.report(&s.failures, message)
	}
	return s.report(&s.notices, message)
}

// countedFormat returns the format of a request to count tokens, or nil for any other request.
func countedFormat(r *http.Request) format {
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
	case strings.HasSuffix(path, "/messages/count_tokens"):
		return anthropic{}
	case strings.HasSuffix(path, "/responses/input_tokens"):
		return responses{}
	case strings.HasSuffix(path, ":countTokens"):
		return gemini{}
	}
	return nil
}

// readCounted returns the conversation whose tokens a request asks to count. That is empty for any other request.
func readCounted(x *exchange) *request {
	f, body := countedFormat(x.r), x.body
	if f == nil {
		return &request{}
	}
	var wrapped struct {
		Camel json.RawMessage `json:"generateContentRequest"`
		Snake json.RawMessage `json:"generate_content_request"`
	}
	_ = json.Unmarshal(body, &wrapped) // Only Gemini may wrap its request.
	if wrapped.Camel != nil {
		body = wrapped.Camel
	} else if wrapped.Snake != nil {
		body = wrapped.Snake
	}
	req, _ := f.readRequest(x.r.URL.Path, body) // What cannot be read is still in body.
	return cmp.Or(req, &request{})
}

// hasPrompt reports whether a JSON body asks a model for an answer, in any API's words.
func hasPrompt(body any) bool {
	members, _ := body.(object)
	has := func(key string) bool { return members[key] != nil }
	return has("contents") || has("model") && slices.ContainsFunc([]string{"messages", "prompt", "input"}, has)
}
