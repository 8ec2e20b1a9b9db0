package tomlfile

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/journey/journey/internal/lang/keys"
)

type shared struct {
	Timeout keys.Duration `toml:"timeout"`
}

type sample struct {
	shared
	Pos    keys.Pos               `toml:"-"`
	Name   string                 `toml:"name" required:"true"`
	Lane   string                 `toml:"lane" enum:"core,extended"`
	Count  uint8                  `toml:"count"`
	Ratio  float64                `toml:"ratio"`
	Cache  *bool                  `toml:"cache"`
	Argv   []string               `toml:"argv"`
	Expect keys.OneOrMany[string] `toml:"expect"`
	Env    map[string]string      `toml:"env"`
	Data   any                    `toml:"data"`
	Parts  []*sample              `toml:"parts"`
}

func decode(t *testing.T, text string, lenient bool) (s sample, problems, warnings []string) {
	t.Helper()
	doc, problem := Parse([]byte(text), "f")
	if problem != nil {
		t.Fatal(problem)
	}
	d := Decoder{Types: new(Types), Lenient: lenient}
	d.DecodeTable(Value{Raw: doc.Table, At: doc.Root()}, TableOptions{Name: "a sample"}, &s)
	texts := func(list []Problem) (texts []string) {
		slices.SortFunc(list, func(a, b Problem) int { return a.Line - b.Line })
		for _, p := range list {
			texts = append(texts, p.Error())
		}
		return texts
	}
	for _, w := range d.Warnings() {
		warnings = append(warnings, w.String())
	}
	return s, texts(d.Problems), warnings
}

func TestEveryShapeIsDecoded(t *testing.T) {
	got, problems, _ := decode(t, `name = "a"
timeout = "1m"
count = 3.0
ratio = 2
cache = false
expect = "x"
env = { A = "b" }
[[data.rows]]
n = 1
[[parts]]
name = "b"
timeout = "60"
expect = ["x", "y"]`, false)
	want := sample{
		shared: shared{keys.Duration(time.Minute)}, Pos: keys.Pos{File: "f", Line: 1}, Name: "a", Count: 3, Ratio: 2,
		Cache: new(false), Expect: []string{"x"}, Env: map[string]string{"A": "b"},
		Data:  map[string]any{"rows": []any{map[string]any{"n": int64(1)}}},
		Parts: []*sample{{shared: shared{keys.Duration(time.Minute)}, Pos: keys.Pos{File: "f", Line: 10}, Name: "b", Expect: []string{"x", "y"}}},
	}
	if problems != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %q", got, problems)
	}
}

func TestEveryFaultIsReportedOnceAtItsLine(t *testing.T) {
	_, got, _ := decode(t, `Name = "a"
lane = "cor"
count = 300
cache = "true"
argv = ["a",
  2]
env = { A = 1 }
data = { at = 2024-01-01 }
timeout = "soon"
ratio = nan
[[parts]]
argv = "a b"
[[parts]]
name = "b"
[parts.parts]`, false)
	want := []string{
		`f:1: unknown key "Name" in a sample (did you mean "name"?)`,
		`f:2: lane cannot be "cor" (did you mean "core"?): it is one of core, extended`,
		`f:3: count must be a whole number that fits uint8, not 300`,
		`f:4: cache must be true or false, not the text "true": write it without quotes`,
		`f:6: each member of argv must be text, not 2: put it in quotes`,
		`f:7: env.A must be text, not 1: put it in quotes`,
		`f:8: at cannot be a date or a time: put it in quotes`,
		`f:9: timeout: soon is not a length of time: give seconds, or a text such as "1m30s"`,
		`f:10: ratio must be a number, not NaN`,
		`f:11: missing key "name" in parts`,
		`f:12: argv must be a list, not the text "a b": write it as ["…", "…"]`,
		`f:15: parts must be a list of tables, not a table: write its header with [[double brackets]]`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestLenienceStillNeedsRequiredKeys(t *testing.T) {
	_, problems, warnings := decode(t, "\nnamr = 'a'", true)
	if !slices.Equal(problems, []string{`f:1: missing key "name" in a sample`}) ||
		!slices.Equal(warnings, []string{`f:2: unknown key "namr" in a sample (did you mean "name"?) [unknown-key]`}) {
		t.Errorf("got %q and %q", problems, warnings)
	}
}
