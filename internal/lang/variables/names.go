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

// With returns a set that has the given names too.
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

// Has reports whether {name} is a placeholder: a variable, port.NAME, env.NAME, or a member of a variable.
func (n *Names) Has(name string) bool {
	_, ok := n.variableOf(name)
	return ok
}

// All returns the names, sorted.
func (n *Names) All() []string {
	all := map[string]bool{}
	for ; n != nil; n = n.parent {
		maps.Copy(all, n.own)
	}
	return slices.Sorted(maps.Keys(all))
}

func (n *Names) contains(name string) bool {
	for ; n != nil; n = n.parent {
		if n.own[name] {
			return true
		}
	}
	return false
}

// variableOf returns the variable that a placeholder reads, such as "shell" for {shell.argv},
// and reports whether there is one.
func (n *Names) variableOf(name string) (string, bool) {
	if n.contains(name) {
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
	return head, n.contains(head) && !isBuiltin(head)
}

// nearest returns a placeholder that differs from the unknown name by one edit, and reports
// whether there is one. Of several, it returns the first in sorted order.
func (n *Names) nearest(name string) (string, bool) {
	head, rest, _ := strings.Cut(name, ".")
	best := ""
	consider := func(known string) {
		candidate := ""
		if differByOneEdit(name, known) {
			candidate = known
		} else if rest != "" && differByOneEdit(head, known) {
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

// differByOneEdit reports whether one insertion, deletion, replacement or swap of neighbours turns a into b.
func differByOneEdit(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || max(len(a), len(b)) == 1
}
