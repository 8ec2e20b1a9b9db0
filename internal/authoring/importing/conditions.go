package importing

import (
	"cmp"
	"fmt"
	"go/build"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/imports"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/shellword"
)

var notInName = lazy.Regexp(`\W`)

// condition is a test of the machine that only a run can make.
type condition struct {
	holds, fails string // expressions
	unless       string // what a journey requires in order that the condition fails, if a requirement can say so
}

// guard is the conditions that must all hold.
type guard []condition

func (g guard) without(other guard) guard {
	return slices.DeleteFunc(slices.Clone(g), func(c condition) bool { return slices.Contains(other, c) })
}

// implies reports whether other holds whenever g does.
func (g guard) implies(other guard) bool { return len(other.without(g)) == 0 }

func (g guard) String() string {
	var terms []string
	for _, c := range g {
		terms = append(terms, c.holds)
	}
	return strings.Join(terms, " && ")
}

// negated returns the condition that holds when the guard does not.
func (g guard) negated() condition {
	if len(g) == 1 {
		return condition{holds: g[0].fails, fails: g[0].holds}
	}
	return condition{holds: "!(" + g.String() + ")", fails: g.String()}
}

// probe is a setup step that asks the box something, and saves the answer.
type probe struct {
	name, script string
	value        string // an expression over the script's result
}

// addProbe returns the name of the variable that has the answer.
func (t *translator) addProbe(name, script, value string) string {
	if i := slices.IndexFunc(t.probes, func(p probe) bool { return p.script == script }); i >= 0 {
		return t.probes[i].name
	}
	name = notInName().ReplaceAllString(name, "_")
	if slices.Contains(t.Vars, name) || slices.ContainsFunc(t.probes, func(p probe) bool { return p.name == name }) {
		name = t.newName(name)
	}
	t.probes = append(t.probes, probe{name: name, script: script, value: value})
	return name
}

// cutConditions returns the conditions that a line starts with, without their brackets, and the rest.
func cutConditions(words []word) (conditions []string, rest []word) {
	for ; len(words) > 0; words = words[1:] {
		text := strings.Join(words[0], "")
		if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
			break
		}
		conditions = append(conditions, strings.TrimSpace(text[1:len(text)-1]))
	}
	return conditions, words
}

// readConditions returns the conditions that depend on the machine, and reports whether all can hold on one that
// journey runs on.
func (t *translator) readConditions(written []string) (g guard, possible bool, err error) {
	for _, text := range written {
		name, negated := strings.CutPrefix(text, "!")
		name = strings.TrimSpace(name)
		if holds, fixed := fixedCondition(name); fixed {
			if holds == negated {
				return nil, false, nil
			}
			continue
		}
		c, unknown := t.machineCondition(name, negated)
		err = cmp.Or(err, unknown)
		if unknown == nil && slices.ContainsFunc(slices.Concat(t.remaining, g), func(other condition) bool { return other.holds == c.fails }) {
			return nil, false, nil
		}
		g = append(g, c)
	}
	return g, true, err
}

// fixedCondition returns the value of a condition, and reports whether that is the same wherever journey runs.
func fixedCondition(name string) (holds, fixed bool) {
	switch {
	case slices.Contains([]string{"unix", "link", "symlink", "net", "gc"}, name), slices.Contains(build.Default.ReleaseTags, name):
		return true, true
	case name == "short", name == "gccgo", strings.HasPrefix(name, "go2."):
		return false, true
	}
	return false, imports.KnownOS[name] && name != "linux" && name != "darwin"
}

func (t *translator) machineCondition(name string, negated bool) (condition, error) {
	var answer, requires, requiresOpposite string
	program, isProgram := strings.CutPrefix(name, "exec:")
	switch {
	case name == "linux" || name == "darwin":
		answer, requires, requiresOpposite = t.addProbe("on_linux", "uname -s", `stdout == "Linux\n"`), "linux", "darwin"
		negated = negated != (name == "darwin")
	case imports.KnownArch[name]:
		machines := cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64|arm64", "386": "i.86", "arm": "armv.*"}[name], name)
		answer = t.addProbe("on_"+name, "uname -m | grep -xE "+shellword.Join(machines)+" || true", `stdout != ""`)
	case isProgram && program != "" && !strings.Contains(program, "$"):
		answer, requires = t.addProbe("has_"+program, "command -v "+shellword.Join(program)+" || true", `stdout != ""`), program
	default:
		return condition{}, fmt.Errorf("[%s] is not a condition that journey knows", name)
	}
	if negated {
		return condition{holds: "!" + answer, fails: answer, unless: requires}, nil
	}
	return condition{holds: answer, fails: "!" + answer, unless: requiresOpposite}, nil
}

// stop translates stop and skip. Before the first step, a skip is the whole journey's. Later, both leave out the rest.
func (t *translator) stop(c command) error {
	own := t.guard.without(t.remaining)
	message := strings.ReplaceAll(strings.Join(c.args, ""), mark, "")
	skipsAll := c.name == "skip" && len(t.steps) == 0 && len(t.remaining) == 0
	switch {
	case skipsAll && len(own) == 0:
		t.skipped = cmp.Or(message, "the script skips itself")
		return nil
	case skipsAll && len(own) == 1 && own[0].unless != "":
		if !slices.Contains(t.requires, own[0].unless) {
			t.requires = append(t.requires, own[0].unless)
		}
	case len(own) == 0:
		t.stopped = true
	default:
		t.remaining = append(slices.Clip(t.remaining), own.negated())
	}
	if message != "" {
		t.comments = append(t.comments, "# "+c.name+": "+message)
	}
	return nil
}
