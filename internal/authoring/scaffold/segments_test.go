package scaffold

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
)

// generatorAt returns a generator for a box at root, and the placeholders of that box.
func generatorAt(root string, otbox bool) (*generator, variables.Scope) {
	known := variables.Builtin()
	if otbox {
		known = known.WithOtboxSyntax()
	}
	seen := &Seen{
		Names:  Names{Known: known},
		Values: map[string]string{"project": root + "/project", "box_root": root},
		Mask:   func(text string) string { return strings.ReplaceAll(text, "hunter2", "***") },
	}
	return newGenerator(seen), variables.Scope{Known: known, Lookup: func(name string) (any, bool, error) {
		value, found := seen.Values[name]
		return value, found, nil
	}}
}

func TestWhatIsWrittenFromOneBoxHoldsInAnother(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	tokens := strings.Split("{|}|{{|}}|$|^|@|\\|'|\"|'''|\n|\r\n| |\t|\x1b|\xff|é|*|[|home|projcet|{home}|{env.X}|ROOT|ROOT/project", "|")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 1, 8).Draw(t, "tokens"), "")
		otbox := rapid.Bool().Draw(t, "otbox")
		first, _ := generatorAt("/b/one", otbox)
		_, second := generatorAt("/b/two", otbox)
		parts, next := first.split(strings.ReplaceAll(text, "ROOT", "/b/one")), strings.ReplaceAll(text, "ROOT", "/b/two")
		stored := func(written, as string) string {
			var doc struct{ V string }
			if _, err := toml.Decode("V = "+tomlfile.FormatMultiline(written), &doc); err != nil {
				t.Fatal(err)
			}
			if err := first.Known.Check(variables.Field{Text: doc.V, As: as}); err != nil {
				t.Fatal(err)
			}
			return doc.V
		}
		if written, ok := first.asText(parts); ok {
			if got, err := second.Text(stored(written, "")); err != nil || got != next {
				t.Fatalf("%q gives %q, %v; want %q", written, got, err, next)
			}
		}
		re, err := second.Regexp(stored(escapeSingleNewline(first.asAnchoredRegexp(parts)), "regexp"))
		if err != nil || !regexp.MustCompile(re).MatchString(next) {
			t.Fatalf("%q does not match %q: %v", re, next, err)
		}
	})
}

func TestWhatDiffersFromRunToRunIsLeftOpenAndTheRestIsNot(t *testing.T) {
	g, _ := generatorAt("/b/one", false)
	for _, pair := range [][2]string{
		{"2026-12-25T13:02:03.12Z", "2027-01-01T00:00:00.9Z"},
		{"2026/12/25 13:02:03", "2027/01/02 01:00:00"},
		{"Fri Dec 25 13:02:03 UTC 2026", "Sat Jan  2 01:00:00 UTC 2027"},
		{"Fri, 25 Dec 2026 13:02:03", "Sat, 2 Jan 2027 01:00:00"},
		{"9:02:03", "10:00:00"},
		{"backup-20261225-130203", "backup-20270101-000000"},
		{"took 950ms", "took 1.2s"},
		{"3f2a9c1", "0123456"},
		{"1798203723", "1798203799"},
		{"550e8400-e29b-41d4-a716-446655440000", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"},
		{"tmp.Xq3kfA91bZ", "tmp.000000000a"},
		{"pid 12", "pid 4711"},
		{"key hunter2", "key other"},
	} {
		parts := g.split("saved " + pair[0] + " ok")
		re := regexp.MustCompile("^" + g.asRegexp(parts) + "$")
		if !re.MatchString("saved "+pair[1]+" ok") || re.MatchString("lost "+pair[1]+" ok") || re.MatchString("saved "+pair[1]+" no") {
			t.Errorf("%q gave %s", pair[0], re)
		}
	}
	g.Args = []string{"--due=2026-12-25"}
	if text, ok := g.asText(g.split("3 tasks, v1.2.3, due 2026-12-25")); !ok {
		t.Errorf("a steady text was left open: %q", text)
	}
}

func TestAGlobMatchesItsFileAndNoNeighbour(t *testing.T) {
	g, scope := generatorAt("/b/one", false)
	for _, c := range [][3]string{
		{"a[1]*?.txt", "a[1]*?.txt", "a1xy.txt"},
		{"{home}", "{home}", "home"},
		{"log/2026-12-25.txt", "log/2027-01-01.txt", "log/2027-01-01.bak"},
	} {
		written, _ := g.asGlob(c[0])
		glob, err := scope.Text(written)
		if err != nil || !doublestar.MatchUnvalidated(glob, c[1]) || doublestar.MatchUnvalidated(glob, c[2]) {
			t.Errorf("%q gave %q, %v", c[0], glob, err)
		}
	}
}
