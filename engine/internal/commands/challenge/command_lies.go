package challenge

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/kinds/standin"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/report"
)

// callLie is a lie about one call of a suite, or about a call of a file's setup in all its tests at once.
type callLie struct {
	calls []*standin.Call
	row   *report.ChallengedRow
	out   *report.Lie
}

// test is the calls of one test, or of a whole suite whose runner names no tests.
type test struct {
	standin.Test
	calls []*standin.Call
}

func newTestRow(name, file string) *report.ChallengedRow {
	return &report.ChallengedRow{ID: name, File: file, Honest: report.Pass, Params: map[string]any{}, Lies: []*report.Lie{}, Exempt: []report.Exemption{}}
}

// planLies gives a suite a row for each test, with the lies about its calls.
func (r *commandRunner) planLies(s *suite, first standin.Outcome) {
	earlier := map[standin.ID]*standin.Call{}
	for _, call := range first.Calls {
		if len(call.Changes) > 0 {
			earlier[call.ID] = call
		}
	}
	var files [][]*test
	for _, call := range s.honest.Calls {
		before := earlier[call.ID]
		if before == nil { // Something else was at work.
			call.Changes = nil
		}
		keepSignificant(call, nil, func(path string) string { return r.shownPath(s, call, path) })
		if before != nil && !acts(call) {
			r.warnOfLeftover(s, before)
		}
		files = addCall(files, call)
	}
	for _, tests := range files {
		file := tests[0].File
		source, _ := os.ReadFile(paths.Resolve(r.Dir, file)) // Without it, the report has no lines.
		if rest, inside := paths.Below(r.Dir, file); inside {
			file = rest
		}
		shared := setupCalls(tests, source)
		if shared > 0 {
			out := newTestRow("the setup of "+file, file)
			s.rows = append(s.rows, out)
			for i := range shared {
				var calls []*standin.Call
				for _, t := range tests {
					calls = append(calls, t.calls[i])
				}
				r.addLies(s, out, calls, i+1, keys.Pos{File: file})
			}
		}
		for _, t := range tests {
			out := newTestRow(r.nameOf(s), file)
			if t.Name != "" {
				out.ID, out.Test = r.mask(file+": "+t.Name), r.mask(t.Name)
			}
			s.rows = append(s.rows, out)
			for i, call := range t.calls[shared:] {
				r.addLies(s, out, []*standin.Call{call}, shared+i+1, keys.Pos{File: file, Line: lineOf(t.Test, source)})
			}
		}
	}
	for _, out := range s.rows {
		if len(out.Lies) == 0 {
			out.Reason = "no call of it printed, failed or changed a file"
		}
	}
}

// warnOfLeftover names a call that acted in the first honest run alone, since the next found its work done.
func (r *commandRunner) warnOfLeftover(s *suite, call *standin.Call) {
	keepSignificant(call, nil, func(path string) string { return r.shownPath(s, call, path) })
	if len(call.Changes) > 0 && acts(call) {
		r.progress.notice(r.mask(fmt.Sprintf("`%s` changed %s in the first honest run only, so that is not challenged: make the test undo it",
			shellword.Join(call.Argv...), call.Changes[0].Path)))
	}
}

// addCall adds a call to its test, in a list of the tests of each file.
func addCall(files [][]*test, call *standin.Call) [][]*test {
	f := slices.IndexFunc(files, func(tests []*test) bool { return tests[0].File == call.Test.File })
	if f < 0 {
		f, files = len(files), append(files, nil)
	}
	t := slices.IndexFunc(files[f], func(t *test) bool { return t.Test == call.Test })
	if t < 0 {
		t, files[f] = len(files[f]), append(files[f], &test{Test: call.Test})
	}
	files[f][t].calls = append(files[f][t].calls, call)
	return files
}

// addLies adds the lies about a call: that it does nothing, and if deep that its output is wrong.
func (r *commandRunner) addLies(s *suite, out *report.ChallengedRow, calls []*standin.Call, number int, pos keys.Pos) {
	add := func(kind string) {
		l := &callLie{calls: calls, row: out, out: &report.Lie{Kind: kind, Call: number, Pos: pos}}
		s.lies, out.Lies = append(s.lies, l), append(out.Lies, l.out)
	}
	call := calls[0]
	switch {
	case acts(call) && call.TooLong:
		out.NotTried.LongOutput++
	case acts(call):
		add(report.LieHollow)
	case call.Prints || call.Code != 0:
		add(report.LieSilent)
	}
	if printsResult(call) && r.options.Deep {
		add(report.LieOutput)
	} else if printsResult(call) {
		out.NotTried.Output++
	}
}

// shownPath returns a changed file's path from the call's folder, if it is there. That starts
// with ./ so that it is not taken for a path from a box's root.
func (r *commandRunner) shownPath(s *suite, call *standin.Call, path string) string {
	for _, from := range [][2]string{{call.Dir, "./"}, {s.honest.Tmp, "$TMPDIR/"}} {
		dir, _ := filepath.EvalSymlinks(from[0])
		if rest, inside := paths.Below(cmp.Or(dir, from[0]), path); inside {
			return from[1] + rest
		}
	}
	return path
}

// describe fills in the report of a lie that was not caught.
func (r *commandRunner) describe(s *suite, l *callLie) {
	describeUnnoticed(l.out, l.calls[0], func(text string) string { return r.mask(strings.ReplaceAll(text, s.honest.Tmp, "$TMPDIR")) })
}

var (
	batsTest = lazy.Regexp(`(?ms)^@test .*?^\}`)
	batsLoad = lazy.Regexp(`(?m)^\s*(bats_)?load`)
)

// setupCalls returns how many calls at the start of each test of a file come from its setup. A test need not
// check those, if only some test does. bats does not say when it runs a setup, so they are the calls that
// all the tests start with, provided that the file may call the product outside its tests.
func setupCalls(tests []*test, source []byte) (n int) {
	if tests[0].Runner != standin.Bats || len(tests) < 2 {
		return 0
	}
	outsideTests := batsTest().ReplaceAll(source, nil)
	program := regexp.MustCompile(`(?m)^[^#\n]*\b` + regexp.QuoteMeta(tests[0].calls[0].Argv[0]) + `(\s|$)`)
	if !program.Match(outsideTests) && !batsLoad().Match(outsideTests) {
		return 0
	}
	words := func(call *standin.Call) string {
		return strings.ReplaceAll(strings.Join(call.Argv, "\x00"), call.Paths["BATS_TEST_TMPDIR"]+"/", "")
	}
	for ; ; n++ {
		for _, t := range tests {
			isLast := n >= len(t.calls)-1 // That one is what the test is about.
			if isLast || words(t.calls[n]) != words(tests[0].calls[n]) {
				return n
			}
		}
	}
}

// lineOf returns the line of its file at which a test is defined, or 0.
func lineOf(t standin.Test, source []byte) int {
	function, _, _ := strings.Cut(t.Name, "[")
	function = function[strings.LastIndex(function, ":")+1:]
	pattern := `\bdef ` + regexp.QuoteMeta(function) + `\(`
	if t.Runner == standin.Bats {
		pattern = `@test\s+["']?` + regexp.QuoteMeta(t.Name) + `["']?\s+\{`
	}
	definition, err := regexp.Compile(pattern) // A name need not be UTF-8.
	if err != nil {
		return 0
	}
	at := definition.FindIndex(source)
	if at == nil {
		return 0
	}
	return 1 + strings.Count(string(source[:at[0]]), "\n")
}
