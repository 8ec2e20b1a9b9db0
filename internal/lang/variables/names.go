// Package variables replaces placeholders such as {project} with values, so that
// a value stays data wherever it lands.
//
// A struct field's `as` tag says what its strings are:
//
//	(none)   plain text
//	argv     a command line: a list is spliced in
//	script   a script for the shell that the sibling field Shell names
//	regexp   a regular expression: values match literally
//	url      values are escaped, but for a base URL at the start
//	data     a string that is exactly one placeholder keeps the variable's type
//	expr     an expression, which takes no placeholders
//	step     a step's id, left alone
//	literal  left alone
//	nested   a step of its own, which is passed over
package variables

import (
	"maps"
	"slices"
	"strings"
)

// Names is an immutable set of the variables that a file may name. A nil one is empty.
type Names struct {
	parent      *Names
	own         map[string]bool
	otboxSyntax bool
}

// With gives the set with more names.
func (n *Names) With(names ...string) *Names {
	if len(names) == 0 && n != nil {
		return n
	}
	own := make(map[string]bool, len(names))
	for _, name := range names {
		own[name] = true
	}
	return &Names{parent: n, own: own, otboxSyntax: n.OtboxSyntax()}
}

// Without returns the set with one name removed.
func (n *Names) Without(name string) *Names {
	empty := &Names{otboxSyntax: n.OtboxSyntax()}
	return empty.With(slices.DeleteFunc(n.All(), func(other string) bool { return other == name })...)
}

// Has says whether {name} is a placeholder: a variable, port.NAME, env.NAME, or a member of a variable.
func (n *Names) Has(name string) bool {
	_, ok := n.variable(name)
	return ok
}

// All gives the names, sorted.
func (n *Names) All() []string {
	all := map[string]bool{}
	for ; n != nil; n = n.parent {
		maps.Copy(all, n.own)
	}
	return slices.Sorted(maps.Keys(all))
}

func (n *Names) holds(name string) bool {
	for ; n != nil; n = n.parent {
		if n.own[name] {
			return true
		}
	}
	return false
}

// variable gives the variable that a placeholder reads: "shell" for {shell.argv}.
func (n *Names) variable(name string) (string, bool) {
	if n.holds(name) {
		return name, true
	}
	head, rest, _ := strings.Cut(name, ".")
	switch {
	case rest == "":
		return "", false
	case head == "port" || head == "env":
		return name, true
	}
	// No built-in variable has members, so {tmp.txt} is only text.
	return head, n.holds(head) && !isBuiltin(head)
}

// near gives the placeholder that name, which is not one, misses by one edit or swap.
func (n *Names) near(name string) (string, bool) {
	head, rest, _ := strings.Cut(name, ".")
	best := ""
	consider := func(known string) {
		candidate := ""
		if oneEdit(name, known) {
			candidate = known
		} else if rest != "" && oneEdit(head, known) {
			candidate = known + "." + rest
		}
		if candidate != "" && n.Has(candidate) && (best == "" || candidate < best) {
			best = candidate
		}
	}
	consider("env")
	for set := n; set != nil; set = set.parent {
		for known := range set.own {
			consider(known)
		}
	}
	return best, best != ""
}

// oneEdit says whether one insertion, deletion, replacement or swap of neighbours turns a into b.
func oneEdit(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || max(len(a), len(b)) == 1
}
