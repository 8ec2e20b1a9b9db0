// Package checks_test keeps the promise that a check can fail. Its tests read the tables of
// step types and assertion kinds, so a new one is tried without being listed here.
package checks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/testkit"
)

const output = `{"word": ["word"], "n": 1, "text": "word"}`

// world is the start of a journey whose steps leave something called "word" wherever an assertion may look.
// The last step is a sound one. The others each lack something that a check might ask for.
const world = `vars = { word = "word", one = 1, many = 99999, list = ["word"], empty = "" }
steps = [
  { type = "stub", program = "word" },
  { type = "mock", id = "word", routes = [{ body = '` + output + `' }] },
  { type = "http", id = "cut", url = "http://127.0.0.1:{port.word}/", max_bytes = 12 },
  { type = "write_file", id = "silent", path = "{tmp}/a" },
  { type = "service", id = "running", run = "sleep 600" },
  { type = "shell", id = "skipped", if = "one == 2", run = "true" },
  { type = "shell", id = "sound", run = '''word; printf word >word; printf word >&2; printf '%s' '` + output + `' ''' },
]
assertions = [
`

// outcome is what became of one assertion.
type outcome string

const (
	refused outcome = "refused"
	failed  outcome = "failed"
	warned  outcome = "passed with a warning"
	passed  outcome = "passed"
)

// try puts assertions, each an inline table, after the steps of the world, and returns what became of each.
func try(t *testing.T, tables []string) map[string]outcome {
	t.Helper()
	tables = slices.Compact(slices.Sorted(slices.Values(tables)))
	const perFile = 500
	firstLine := strings.Count(world, "\n") + 1
	tableAt := func(file string, line int) string {
		var n int
		if _, err := fmt.Sscanf(file, "e2e/journeys/%d.toml", &n); err != nil || line < firstLine {
			t.Fatalf("the world itself is at fault, at %s:%d", file, line)
		}
		return tables[n*perFile+line-firstLine]
	}
	outcomes := map[string]outcome{}
	p := testkit.New(t, testkit.Files{"e2e/golden/word": output})
	// Each round leaves out what the one before it refused.
	for valid := false; !valid; {
		for n, chunk := range slices.Collect(slices.Chunk(tables, perFile)) {
			var text strings.Builder
			for _, table := range chunk {
				if outcomes[table] != refused {
					text.WriteString(table + ",")
				}
				text.WriteString("\n")
			}
			p.Write(testkit.Files{fmt.Sprintf("e2e/journeys/%d.toml", n): world + text.String() + "]\n"})
		}
		var checked struct {
			Valid    bool
			Problems []tomlfile.Problem
		}
		p.Run("check", "--json").JSON(&checked)
		valid = checked.Valid
		for _, problem := range checked.Problems {
			if !strings.HasPrefix(problem.Message, "checking stopped") {
				outcomes[tableAt(problem.File, problem.Line)] = refused
			}
		}
	}
	doc := p.Run("matrix", "--json", "--keep", "never").Report()
	for _, row := range doc.Rows {
		for _, step := range row.Steps {
			if !step.OK {
				t.Fatalf("the world's step %s failed: %s", step.StepID, step.Message)
			}
		}
		for _, a := range row.Assertions {
			outcomes[tableAt(a.File, a.Line)] = map[bool]outcome{true: passed, false: failed}[a.OK]
		}
	}
	for _, w := range doc.Warnings {
		if table := tableAt(w.File, w.Line); outcomes[table] == passed {
			outcomes[table] = warned
		}
	}
	if len(outcomes) != len(tables) {
		t.Fatalf("%d assertions have an outcome, of %d", len(outcomes), len(tables))
	}
	return outcomes
}
