package assertions

import (
	"context"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/values"
)

// jsonAbsent checks that the step printed JSON, and that a path is not in it.
type jsonAbsent struct{ jsonPath }

func (a *jsonAbsent) Check(ctx context.Context, s Subject) error {
	whole, err := valueAt(s, "", "")
	if err != nil {
		return err
	}
	if got, err := values.At(whole, a.Path); err == nil {
		return mismatch("no "+pathLabel(a.Path), show(s, got), "%s is there", pathLabel(a.Path))
	}
	// Go down to the last value that is there.
	parent, rest := whole, strings.Split(a.Path, ".")
	for {
		if name, found := dottedName(parent, rest); found {
			warning.Raise(ctx, warning.AbsentParent, "there is a member %q, which a path cannot name because of its dot: check it in an expr assertion", name)
			return nil
		}
		member, err := values.Member(parent, rest[0])
		if err != nil {
			break
		}
		parent, rest = member, rest[1:]
	}
	if isOtherSyntax(parent, rest) {
		return mismatch("a dotted path", a.Path, "%q cannot name anything: a path is names and numbers between dots, as in items.0.id", a.Path)
	}
	_, isObject := parent.(map[string]any)
	_, isList := parent.([]any)
	_, notIndex := strconv.Atoi(rest[0])
	switch {
	case len(rest) > 1:
		warning.Raise(ctx, warning.AbsentParent, "%s is absent only because %q is: correct the path, or end it there", pathLabel(a.Path), rest[0])
	case !isObject && (!isList || notIndex != nil):
		warning.Raise(ctx, warning.AbsentParent, "%s is absent only because it asks for %q in %s: correct the path, or check that value itself", pathLabel(a.Path), rest[0], values.Kind(parent))
	}
	return nil
}

// dottedName returns the member of parent whose name is the first two or more of names, and reports whether it
// has one in which the others are found.
func dottedName(parent any, names []string) (string, bool) {
	object, _ := parent.(map[string]any)
	for end := 2; end <= len(names); end++ {
		name := strings.Join(names[:end], ".")
		if member, found := object[name]; found {
			if _, err := values.At(member, strings.Join(names[end:], ".")); err == nil {
				return name, true
			}
		}
	}
	return "", false
}

// isOtherSyntax reports whether the names that were not found in parent are written as JSONPath, jq or JSON Pointer would.
func isOtherSyntax(parent any, names []string) bool {
	for _, name := range names {
		if name == "" || name == "$" || name != strings.TrimSpace(name) || strings.ContainsAny(name, "[]*") {
			return true
		}
	}
	// A name may hold a slash, so this is a pointer only if it starts with a member.
	first, _, hasSlash := strings.Cut(strings.TrimPrefix(names[0], "/"), "/")
	_, err := values.Member(parent, first)
	return err == nil && (hasSlash || strings.HasPrefix(names[0], "/"))
}
