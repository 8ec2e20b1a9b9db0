//go:build slow

package agents_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/kinds/model"
	"github.com/journey/journey/internal/testkit"
)

func testExample(t *testing.T, fixer string) {
	t.Parallel()
	p := testkit.Example(t, "fixer")
	run := func(args ...string) *testkit.Outcome { return p.Run(append(args, "--product", fixer)...) }
	edit := func(file, old, with string) {
		t.Helper()
		if !strings.Contains(p.Read(file), old) {
			t.Fatalf("%s no longer holds %q", file, old)
		}
		p.Write(testkit.Files{file: strings.Replace(p.Read(file), old, with, 1)})
	}
	run("matrix", "--no-skips").Want(0, "5 passed")
	run("capture-refresh", "fix-typo").Want(0)
	run("resume", "--require-captures").Want(0, "artifact")

	// Recording the example's cassette again gives the committed one.
	_, url := serveUpstream(t,
		model.Aside{When: "len(request.tool_results) == 0", Answer: model.Answer{
			Tool: "edit", Args: map[string]any{"path": "a.txt", "old": "helo", "new": "hello"}, Usage: &model.Usage{Input: 212, Output: 31},
		}},
		model.Aside{When: "true", Answer: model.Answer{Say: new("Fixed."), Usage: &model.Usage{Input: 250, Output: 3}}},
	)
	const cassette = "e2e/cassettes/typo.toml"
	committed := p.Read(cassette)
	p.Write(testkit.Files{cassette: ""})
	edit("e2e/journeys/replay.toml", "https://api.openai.com", url)
	run("replay", "--update-cassettes").Want(0)
	if got := p.Read(cassette); got != committed {
		t.Errorf("the cassette is now:\n%s", got)
	}
	p.WantNothingLeft()

	// The manual shows this failure.
	edit("e2e/journeys/edit.toml", `old = "helo"`, `old = "hullo"`)
	run("edit").Want(1, slices.Collect(strings.Lines(p.Read("failure.txt")))...)
}
