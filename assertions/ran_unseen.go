package assertions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/stub"
	"github.com/journey/journey/internal/lang/expression"
)

// This file warns where ran holds without having seen the calls that it is about.

// maxRespelt is how many calls a filter is tried on again.
const maxRespelt = 100

func (a *ran) warnOfUnseenCalls(ctx context.Context, s Subject, calls []map[string]any) {
	program := a.CountsCallsOf()
	if program != "" {
		warnOfLateStub(ctx, s, program)
	}
	where, err := s.Compile(a.Where)
	if a.Where == "" || err != nil {
		return
	}
	if program != "" && strings.Contains(where.String(), fmt.Sprintf("argv[0] == %q", program)) {
		warning.Raise(ctx, warning.NeverEqual, "argv does not have the program's name, so argv[0] is not %q: count from its first argument", program)
		return
	}
	env := quietEnv(s)
	for _, call := range calls[:min(len(calls), maxRespelt)] {
		if why := misspelling(where, env, program, call); why != "" {
			warning.Raise(ctx, warning.NeverEqual, "where missed a call only because %s", why)
			return
		}
	}
}

func warnOfLateStub(ctx context.Context, s Subject, program string) {
	if row, ok := s.(interface{ StepBeforeStub(program string) string }); ok {
		if id := row.StepBeforeStub(program); id != "" {
			warning.Raise(ctx, warning.LateStub, "step %q ran before %s had its stub, so its calls were not seen: move the stub before it, or that step to [[setup]]", id, program)
		}
	}
}

// warnOfStub warns if the program's stub could not have seen the calls that are meant.
func (a *ran) warnOfStub(ctx context.Context, s Subject, calls []map[string]any) {
	records, _ := s.Records(ctx, box.StubDoubts, a.CountsCallsOf()) // Only a program with a stub has this record.
	if len(records) == 0 {
		return
	}
	doubts := records[0]
	// A caller may find a real program that the box's PATH lacks, and a filter may ask for the call that found none.
	foundReal := slices.ContainsFunc(calls, func(call map[string]any) bool { return call["path"] != "" })
	switch {
	case doubts[box.StubBypassed] != nil && a.wantsNone():
		warning.Raise(ctx, warning.CouldNotLook, "%v", doubts[box.StubBypassed])
	case doubts[box.StubMisnamed] != nil && len(calls) == 0:
		warning.Raise(ctx, warning.CouldNotLook, "%v", doubts[box.StubMisnamed])
	case doubts[box.SpyOnNothing] != nil && !a.wantsNone() && !foundReal && !strings.Contains(a.Where, "returncode"):
		warning.Raise(ctx, warning.CouldNotLook, "%v", doubts[box.SpyOnNothing])
	}
}

// warnOfMissedCalls warns if the trace has a call that would count, and that did not go through the program's stub.
func (a *ran) warnOfMissedCalls(ctx context.Context, s Subject) {
	missed, _ := s.Records(ctx, box.MissedCalls, a.CountsCallsOf()) // Only a program with a stub has this record.
	if call := a.firstThatMayCount(s, missed); call != nil {
		warning.Raise(ctx, warning.CouldNotLook, "%v ran without the stub of %s, by its path or another PATH, and was not counted: "+
			"remove the stub, so that ran counts every call", call["path"], a.CountsCallsOf())
	}
}

// firstThatMayCount returns the first of the calls that the filter does not reject, or nil.
func (a *ran) firstThatMayCount(s Subject, calls []map[string]any) map[string]any {
	if len(calls) == 0 {
		return nil
	}
	where, err := s.Compile(a.Where)
	if a.Where == "" || err != nil {
		return calls[0]
	}
	env := quietEnv(s)
	for _, call := range calls {
		// A filter that reads stdin cannot tell, so that call may count.
		if counts, err := where.Matches(bindCall(env, call)); counts || err != nil {
			return call
		}
	}
	return nil
}

// warnOfLabs warns if the calls that are meant were made in another box than the one that was asked.
func (a *ran) warnOfLabs(ctx context.Context, s Subject) {
	row, ok := s.(interface {
		EarlierCalls(program string) []map[string]any
		LabOfSteps() string
	})
	if !ok {
		return
	}
	if a.firstThatMayCount(s, row.EarlierCalls(a.CountsCallsOf())) != nil {
		warning.Raise(ctx, warning.CouldNotLook, "a call was made before the lab was taken down, and was not counted: use stop and start, or give the second lab another name")
	}
	if lab := row.LabOfSteps(); lab != "" && a.wantsNone() {
		warning.Raise(ctx, warning.MisplacedAssertion, "the steps ran on %s, but this counts calls in the row's own box, where none did: add on = %[1]q", lab)
	}
}

// warnOfUnendedCalls warns if the count holds only because the nil of a call that has not exited was taken for a code.
func (a *ran) warnOfUnendedCalls(ctx context.Context, s Subject, calls []map[string]any) {
	isRunning := func(call map[string]any) bool { return call["returncode"] == nil && call[stub.KilledKey] == nil }
	expectsNil := strings.Contains(a.Where, "nil") || strings.Contains(a.Where, "??")
	where, err := s.Compile(a.Where)
	if err != nil || !slices.Contains(where.Names(), "returncode") || expectsNil || !slices.ContainsFunc(calls, isRunning) {
		return
	}
	env := quietEnv(s)
	matches := func(call map[string]any) bool {
		ok, _ := where.Matches(bindCall(env, call)) // An error is no match.
		return ok
	}
	matchesHoweverItEnds := func(call map[string]any) bool {
		ended := maps.Clone(call)
		for code := range int64(256) {
			ended["returncode"] = code
			if !matches(ended) {
				return false
			}
		}
		return true
	}
	var certain []map[string]any
	for _, call := range calls {
		if matches(call) && (!isRunning(call) || matchesHoweverItEnds(call)) {
			certain = append(certain, call)
		}
	}
	if holds, _, _ := a.allows(countOnce(certain)); !holds {
		warning.Raise(ctx, warning.StillRunning, "where counted a call that has no returncode yet: wait for it to exit, or write returncode == nil if that is meant")
	}
}

// warnOfUnreadInput warns if a call was counted, or none was, because the input of a terminal is taken to be empty.
// It also warns if none was because a fake stopped waiting for its input.
func (a *ran) warnOfUnreadInput(ctx context.Context, s Subject, calls []map[string]any) {
	where, err := s.Compile(a.Where)
	if err != nil || !slices.Contains(where.Names(), "stdin") {
		return
	}
	env := quietEnv(s)
	for _, call := range calls {
		if call[stub.OnTerminalKey] == nil && call[stub.InputOpenKey] == nil {
			continue
		}
		counted, _ := where.Matches(bindCall(env, call)) // An error is no match.
		unrecorded := maps.Clone(call)
		delete(unrecorded, "stdin")
		_, err := where.Matches(bindCall(env, unrecorded)) // It fails only if it gets as far as reading stdin.
		switch {
		case err == nil:
		case call[stub.OnTerminalKey] != nil && (counted || a.wantsNone()):
			warning.Raise(ctx, warning.CouldNotLook, "a spy cannot record a terminal, so where read an empty stdin: leave that call out by its argv, or check what the program did")
		case call[stub.InputOpenKey] != nil && a.wantsNone():
			warning.Raise(ctx, warning.CouldNotLook, "the fake stopped waiting for its input, so where may have read only a part of stdin: give the stub drain_stdin = true, or leave that call out by its argv")
		}
	}
}

// misspelling says how a filter would match a call if a field of it were in another usual form, or returns "".
// A filter that would match a nonsense value too, as one with != does, does not count on that form.
func misspelling(where *expression.Program, env expression.Env, program string, call map[string]any) string {
	matches := func(field string, value any) bool {
		changed := maps.Clone(call)
		changed[field] = value
		ok, _ := where.Matches(bindCall(env, changed)) // An error is no match.
		return ok
	}
	reads := where.Names()
	if argv, ok := call["argv"].([]any); ok && slices.Contains(reads, "argv") {
		file, _ := call["path"].(string)
		name := path.Base(cmp.Or(program, file))
		if matches("argv", append([]any{name}, argv...)) && !matches("argv", append([]any{nonsense(name)}, argv...)) {
			return "argv does not have the program's name: start at its first argument"
		}
		home, _, _ := env.Lookup("home")
		if why := misspeltArguments(where.String(), append([]any{name}, argv...), home, func(argv []any) bool { return matches("argv", argv) }); why != "" {
			return why
		}
	}
	for _, field := range []string{"cwd", "path", "script"} {
		whole, _ := call[field].(string)
		if !slices.Contains(reads, field) {
			continue
		}
		forms := relativeForms(whole)
		if field == "cwd" {
			forms = append(forms, ".")
		} else if field == "path" && program != "" {
			forms = append(forms, program)
		}
		if slices.ContainsFunc(forms, func(form string) bool { return matches(field, form) && !matches(field, nonsense(form)) }) {
			return field + ` is an absolute path: start it with project + "/" or the like, or use endsWith`
		}
		if field == "cwd" && matches(field, whole+"/") && !matches(field, whole+"/_") {
			return "cwd does not end in a slash: remove that"
		}
	}
	return ""
}

// misspeltArguments is misspelling for a filter whose source has arguments as one types them in a shell.
// command starts with the program.
func misspeltArguments(source string, command []any, home any, matches func(argv []any) bool) string {
	const maxJoined = 6
	command = command[:min(len(command), maxRespelt)]
	// matchesWith puts text in place of the words from start to end.
	matchesWith := func(start, end int, text string) bool {
		return matches(slices.Concat(command[min(1, start):start], []any{text}, command[end:]))
	}
	for start := range command {
		text := fmt.Sprint(command[start])
		if rest, inHome := strings.CutPrefix(text+"/", fmt.Sprint(home)+"/"); inHome && start > 0 {
			for _, prefix := range []string{"~", "$HOME"} {
				// A filter that matches any path under the prefix checks that it was expanded.
				typed := strings.TrimSuffix(prefix+"/"+rest, "/")
				if strings.Contains(source, typed) && matchesWith(start, start+1, typed) && !matchesWith(start, start+1, prefix+"/_") {
					return "argv has " + prefix + ` expanded: write home + "/…"`
				}
			}
		}
		for end := start + 2; end <= min(len(command), start+maxJoined); end++ {
			text += " " + fmt.Sprint(command[end-1])
			if strings.Contains(source, text) && matchesWith(start, end, text) && !matchesWith(start, end, strings.ReplaceAll(text, " ", "_")) {
				return `each argument is a member of argv: test them one by one, or write join(argv, " ") contains`
			}
		}
	}
	return ""
}

func nonsense(text string) string { return "_" + text + "_" }

// relativeForms returns a path as it is written from each folder above it.
func relativeForms(whole string) (forms []string) {
	for {
		_, rest, found := strings.Cut(whole, "/")
		if !found {
			return forms
		}
		forms, whole = append(forms, rest, "./"+rest), rest
	}
}
