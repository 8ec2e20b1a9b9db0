package model

import (
	"net/http"
	"time"
)

// openAI is what the formats chat and responses share.
type openAI struct{}

func (openAI) callPrefix() string { return "call_" }

func (openAI) errorBody(status int, message string, _ time.Duration) object {
	kind, code := "invalid_request_error", ""
	switch {
	case status == http.StatusUnauthorized:
		code = "invalid_api_key"
	case status == http.StatusTooManyRequests:
		kind, code = "requests", "rate_limit_exceeded"
	case status >= 500:
		kind = "server_error"
	}
	return object{"error": object{"message": message, "type": kind, "param": nil, "code": orNull(code)}}
}

func (openAI) modelInfo(name string) object {
	return object{"id": name, "object": "model", "created": created, "owned_by": "system"}
}

func (openAI) modelList(infos []object) object { return object{"object": "list", "data": infos} }

func (openAI) tokenCount(tokens int) object {
	return object{"object": "response.input_tokens", "input_tokens": tokens}
}
