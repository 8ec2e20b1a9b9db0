//go:build slow

package agents_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/journey/journey/internal/kinds/model"
	"github.com/journey/journey/internal/testkit"
)

const everyFormat = `matrix.format = ["chat", "responses", "anthropic", "gemini"]` + "\n"

const bothModes = everyFormat + `matrix.mode = ["plain", "stream"]` + "\n"

// sdkProject returns a project whose product is the SDKs' program. Its variables have each format's own words.
func sdkProject(t *testing.T, sdk string, journeys map[string]string) *testkit.Project {
	files := testkit.Files{"journey.toml": fmt.Sprintf(`strict = true
cli.argv = [%q]
[vars]
stop_calls = { chat = "tool_calls", responses = "completed", anthropic = "tool_use", gemini = "STOP" }
stop_end = { chat = "stop", responses = "completed", anthropic = "end_turn", gemini = "STOP" }
stop_length = { chat = "length", responses = "max_output_tokens", anthropic = "max_tokens", gemini = "MAX_TOKENS" }
bad_key = { chat = "invalid_api_key", responses = "invalid_api_key", anthropic = "authentication_error", gemini = "UNAUTHENTICATED" }
`, sdk)}
	for name, text := range journeys {
		files["e2e/journeys/"+name+".toml"] = text
	}
	return testkit.New(t, files)
}

func testScripts(t *testing.T, sdk string) {
	t.Parallel()
	p := sdkProject(t, sdk, map[string]string{
		"tool-loop": bothModes + `
[[setup]]
type = "model"
[[setup.turns]]
expect = [
  'request.format == format && request.stream == (mode == "stream")',
  'request.model == "big" && request.system == "Be brief." && request.prompt == "Go" && request.tools == ["shout"]',
]
think = "Two at once."
say = "Shouting, naïvely: 日本語 🙂"
tools = [{ tool = "shout", args = { text = "one \"quoted\"\n" } }, { tool = "shout", args = { text = "two" } }]
usage = { input = 11, output = 7 }
[[setup.turns]]
expect = 'request.tool_results == ["ONE \"QUOTED\"\n", "TWO"]'
tool = "shout"
args = { text = "three" }
[[setup.turns]]
expect = [
  'request.prompt == "Go" && last(request.tool_results) == "THREE"',
  'map(request.messages, .role) == ["user", "assistant", "tool", "tool", "assistant", "tool"]',
  'request.messages[1].text == "Shouting, naïvely: 日本語 🙂" && request.messages[1].calls[1] == {"tool": "shout", "args": {"text": "two"}}',
]
say = "Done."
[[steps]]
type = "cli"
argv = ["{format}", "{mode}", "Go"]
expect = [
  'format == "chat" || stdout startsWith "think Two at once.\n"',
  'stdout contains "say Shouting, naïvely: 日本語 🙂\ncall shout "',
  'stdout contains "stop " + stop_calls[format] + "\nusage 11 7\n"',
  'stdout contains "say Done.\nstop " + stop_end[format] + "\n"',
]`,
		"retry": bothModes + `
setup = [{ id = "llm", type = "model", turns = [{ status = 429, retry_after = "50ms" }, { status = 503, retry_after = "10ms" }, { say = "Cut", stop = "length" }] }]
[[steps]]
type = "cli"
argv = ["{format}", "{mode}", "Go"]
expect = [
  'stdout startsWith "say Cut\nstop " + stop_length[format] + "\n"',
  'map(requests("llm"), .status) == [429, 503, 200]',
  'requests("llm")[1].at_ms - requests("llm")[0].at_ms >= 50',
]`,
		"error": everyFormat + `
setup = [{ type = "model", turns = [{ status = 401, say = "Who are you?" }] }]
[[steps]]
type = "cli"
argv = ["{format}", "stream", "Go"]
expect_returncode = 1
expect = ['stderr contains "Who are you?"', 'stderr contains bad_key[format]']`,
		"cancel": everyFormat + `
setup = [{ id = "llm", type = "model", turns = [{ say = "Let me see", then = "hang" }] }]
steps = [
  { type = "cli", argv = ["{format}", "cancel", "Go"], expect = 'stdout == "cancelled\n"' },
  { type = "shell", argv = ["true"], expect = 'requests("llm")[0].aborted', retry = { within = 120 } },
]`,
		"drop": everyFormat + `
setup = [{ id = "llm", type = "model", turns = [{ say = "Let me see", then = "drop" }] }]
[[steps]]
type = "cli"
argv = ["{format}", "stream", "Go"]
expect_returncode = 1
expect = ['stderr contains "unexpected EOF"', '!requests("llm")[0].aborted']`,
		"around": everyFormat + `
setup = [{ type = "model", models = ["big", "small"], turns = [] }]
steps = [{ type = "cli", argv = ["{format}", "around", "Go"], expect = 'stdout matches "^models big small\nmodel big\ntokens [1-9]"' }]`,
	})
	p.Run("matrix", "-j", "4").Want(0, "32 passed")
	p.WantNothingLeft()
}

func testCassettes(t *testing.T, sdk string) {
	t.Parallel()
	usage := &model.Usage{Input: 5, Output: 3}
	upstream, url := serveUpstream(t,
		model.Aside{When: "len(request.tool_results) == 0", Answer: model.Answer{Think: "Both.", Usage: usage, Tools: []model.Call{
			{Tool: "shout", Args: map[string]any{"text": "one\ntwo\n"}},
			{Tool: "shout", Args: map[string]any{"text": "{port}"}},
		}}},
		model.Aside{When: `request.tool_results == ["ONE\nTWO\n", "{PORT}"]`, Answer: model.Answer{Say: new("Done."), Usage: usage}},
	)
	p := sdkProject(t, sdk, map[string]string{"taped": bothModes + `
setup = [{ type = "model", cassette = "{format}-{mode}", upstream = "` + url + `" }]
steps = [{ type = "cli", argv = ["{format}", "{mode}", "Go to {project}"], expect = 'stdout contains "say Done.\n"' }]`})
	p.Run("matrix", "--update-cassettes").Want(0, "8 passed", "e2e/cassettes/gemini-stream.toml")
	upstream.Close()
	p.Run("matrix").Want(0, "8 passed")

	want := p.Read("e2e/cassettes/chat-plain.toml")
	if !strings.Contains(want, `think = "Both."`) || !strings.Contains(want, "usage = { input = 5, output = 3 }") {
		t.Errorf("the cassette is:\n%s", want)
	}
	for _, format := range []string{"chat", "responses", "anthropic", "gemini"} {
		for _, mode := range []string{"plain", "stream"} {
			if got := p.Read("e2e/cassettes/" + format + "-" + mode + ".toml"); got != want {
				t.Errorf("%s, %s recorded:\n%s\nwant:\n%s", format, mode, got, want)
			}
		}
	}
}
