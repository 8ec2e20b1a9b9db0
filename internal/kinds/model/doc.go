// Package model is a language model's HTTP API that answers from a script.
//
// A request's path chooses its format: OpenAI's chat completions or Responses, Anthropic's
// messages, or Gemini's. Each format has one file, which turns that wire format into a request
// and a reply back into it. Everything else works on those two types alone.
//
// A [Server] answers a request with the first [Aside] that matches it, or else with a [Turn].
// The turns come from the journey, in order, or from a cassette, where each says which request
// it answers. With an upstream, the server passes requests on, and writes a cassette of them.
//
// Whatever departs from the script is answered with status 400, which no client retries,
// and is reported by [Server.Findings].
package model
