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
	"github.com/journey/journey/internal/lang/expression"
)

// This file warns where ran with times = 0 would have held of a program that did run.

// maxRespelt is how many calls a filter is tried on again.
const maxRespelt = 100

func (a *ran) warnOfUnseenCalls(ctx context.Context, s Subject, calls []map[string]any) {
	program := a.CountsCallsOf()
	if program != "" {
		warnOfUnseenProgram(ctx, s, program, len(calls) > 0)
	}
	where, err := s.Compile(a.Where)
	if a.Where == "" || err != nil {
		return
	}
	if program != "" && strings.Contains(where.String(), fmt.Sprintf("argv[0] == %q", program)) {
		warning.Raise(ctx, warning.NeverEqual, "argv does not have the program's name, so argv[0] is not %q: count from its first argument", program)
		return
	}
	env := maskedEnv(s)
	env.Ctx = warning.WithReceiver(env.Context(), func(warning.Warning) {})
	for _, call := range calls[:min(len(calls), maxRespelt)] {
		if why := misspelling(where, env, program, call); why != "" {
			warning.Raise(ctx, warning.NeverEqual, "where missed a call only because %s", why)
			return
		}
	}
}

func warnOfUnseenProgram(ctx context.Context, s Subject, program string, wasSeen bool) {
	if row, ok := s.(interface{ StepBeforeStub(program string) string }); ok {
		if id := row.StepBeforeStub(program); id != "" {
			warning.Raise(ctx, warning.LateStub, "step %q ran before %s had its stub, so its calls were not seen: move the stub before it, or that step to [[setup]]", id, program)
		}
	}
	if wasSeen {
		return
	}
	// Only a program with a stub has this record.
	if meant, _ := s.Records(ctx, box.Lookalikes, program); len(meant) > 0 {
		warning.Raise(ctx, warning.CouldNotLook, "there is no program %s but its stub, and there is a %v: correct the name", program, meant[0]["program"])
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
