package model

import (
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
	isGet, isPost := x.r.Method == http.MethodGet, x.r.Method == http.MethodPost
	_, name, namesModel := strings.Cut(path, "/models/")
	countsTokens := slices.ContainsFunc([]string{"/messages/count_tokens", "/responses/input_tokens", ":countTokens"},
		func(suffix string) bool { return strings.HasSuffix(path, suffix) })
	switch {
	case isPost && countsTokens:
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
// Agents also probe the server, send it telemetry and clean up, and work on when that fails.
func (s *Server) reportUnserved(x *exchange) string {
	message := fmt.Sprintf("does not serve %s %s", x.r.Method, x.r.URL.EscapedPath())
	onlyReads := slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, x.r.Method)
	isForModel := strings.HasPrefix(x.r.URL.Path, "/v1") || hasPrompt(x.record["json"])
	if onlyReads || !isForModel {
		return s.report(&s.notices, message)
	}
	if x.r.Method == http.MethodDelete {
		s.warn(warning.New(warning.UnroutedRequest, "%s, and answered 404: allow this if the agent only cleans up", s.named(message)))
		return s.report(&s.notices, message)
	}
	return s.report(&s.failures, message)
}

// hasPrompt reports whether a JSON body asks a model for an answer, in any API's words.
func hasPrompt(body any) bool {
	members, _ := body.(object)
	has := func(key string) bool { return members[key] != nil }
	return has("contents") || has("model") && slices.ContainsFunc([]string{"messages", "prompt", "input"}, has)
}
