package desktop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Target picks one element. What is left empty matches any.
type Target struct {
	App    string
	Window string // the title of the window that it is in
	Role   string
	Name   string
	Index  *int // which of several matches, from 0
}

// NamesElement says whether the target is more than an application or a window.
func (t Target) NamesElement() bool { return t.Role != "" || t.Name != "" }

func (t Target) isEmpty() bool { return t == Target{} }

func (t Target) String() string {
	text := cmp.Or(t.Role, "element")
	if !t.NamesElement() {
		text = "window"
	}
	if t.Name != "" {
		text += fmt.Sprintf(" %q", t.Name)
	}
	if t.Window != "" {
		text += fmt.Sprintf(" in the window %q", t.Window)
	}
	if t.App != "" {
		text += " of " + t.App
	}
	return text
}

// plainRole makes one of the names that toolkits have for the same role.
func plainRole(role string) string {
	role = strings.ToLower(role)
	switch role {
	case "push button":
		return "button"
	case "text box", "entry":
		return "text"
	case "page tab":
		return "tab"
	case "page tab list":
		return "tab list"
	case "checkbox":
		return "check box"
	}
	return role
}

func (t Target) matches(n *node) bool {
	if n.parent == nil || t.Window != "" && n.window().Name != t.Window {
		return false
	}
	if !t.NamesElement() {
		return n.window() == n
	}
	return (t.Role == "" || plainRole(t.Role) == plainRole(n.Role)) && (t.Name == "" || t.Name == n.Name)
}

// trees reads the applications of that name, or all. It also gives those that it passed over.
func (a *accessibility) trees(ctx context.Context, name string, depth int) (roots Tree, others []string, err error) {
	apps, err := a.applications(ctx)
	roots = Tree{}
	for _, app := range apps {
		if name != "" && !strings.EqualFold(app.name, name) {
			other := app.name
			if !app.named {
				other = app.String() + ", which does not answer"
			}
			others = append(others, other)
			continue
		}
		root, err := a.tree(ctx, app, depth)
		if err != nil {
			return nil, nil, err
		}
		if root != nil {
			roots = append(roots, root)
		}
	}
	return roots, others, err
}

// find waits until exactly one element matches and, to act on it, is enabled.
// A target that names no element picks a window.
func (a *accessibility) find(ctx context.Context, t Target, toAct bool) (found *node, err error) {
	depth := maxDepth
	if toAct && !t.NamesElement() {
		depth = 1
	}
	several := 0
	err = until(ctx, func() error {
		roots, others, err := a.trees(ctx, t.App, depth)
		if err != nil {
			return err
		}
		if len(roots) == 0 {
			return noApplication(t.App, others)
		}
		var all []*node
		for _, root := range roots {
			all = slices.AppendSeq(all, root.all())
		}
		matches := t.pick(all)
		switch {
		case len(matches) == 0:
			return notYetf("no %s is showing; the nearest are:%s", t, list(t.nearest(all), false))
		case t.Index != nil && *t.Index >= len(matches):
			return notYetf("index is %d, but the matches for %s are:%s", *t.Index, t, list(matches, true))
		case t.Index == nil && len(matches) > 1:
			message := fmt.Sprintf("%d elements match %s; add app, window, role, name or index to pick one:%s", len(matches), t, list(matches, true))
			// A tree that changed while it was read can hold an element and its replacement.
			if several++; several < 3 {
				return &notYet{message}
			}
			return &Fault{message}
		}
		found = matches[0]
		if t.Index != nil {
			found = matches[*t.Index]
		}
		if toAct && !found.states.has(stateEnabled) {
			return notYetf("%s is disabled", t)
		}
		return nil
	})
	return found, err
}

// pick gives the matches among all. It leaves out what only repeats another match:
// a control's own label, and an application's windows beside its active one.
func (t Target) pick(all []*node) []*node {
	var matches []*node
	for _, n := range all {
		ownLabel := t.Role == "" && n.Role == "label" && n.below(matches)
		if t.matches(n) && !ownLabel {
			matches = append(matches, n)
		}
	}
	if !t.NamesElement() && t.Index == nil {
		if i := slices.IndexFunc(matches, func(n *node) bool { return n.states.has(stateActive) }); i >= 0 {
			return matches[i : i+1]
		}
	}
	return matches
}

func (n *node) below(others []*node) bool {
	for up := n.parent; up != nil && up != n.window(); up = up.parent {
		if slices.Contains(others, up) {
			return true
		}
	}
	return false
}

func noApplication(name string, others []string) error {
	switch {
	case len(others) > 0:
		return notYetf("no application is named %q; there are: %s", name, strings.Join(others, ", "))
	case name != "":
		return notYetf("no application is named %q; none is on the accessibility bus", name)
	}
	return notYetf("no application is on the accessibility bus")
}

// nearest gives the few elements that are most like the target.
func (t Target) nearest(all []*node) []*node {
	scores := map[*node]float64{}
	all = slices.DeleteFunc(slices.Clone(all), func(n *node) bool { return n.parent == nil })
	for _, n := range all {
		scores[n] = 2*likeness(t.Name, n.Name) + likeness(plainRole(t.Role), plainRole(n.Role))
		if n.Name != "" {
			scores[n] += 0.01
		}
	}
	slices.SortStableFunc(all, func(a, b *node) int { return cmp.Compare(scores[b], scores[a]) })
	return all[:min(8, len(all))]
}

// likeness is the share of pairs of neighbouring letters that two texts have in common.
func likeness(a, b string) float64 {
	if a == "" || b == "" {
		return 0
	}
	pairs := func(text string) map[[2]rune]bool {
		set, last := map[[2]rune]bool{}, ' '
		for _, r := range strings.ToLower(text) + " " {
			set[[2]rune{last, r}], last = true, r
		}
		return set
	}
	ofA, ofB, shared := pairs(a), pairs(b), 0
	for pair := range ofA {
		if ofB[pair] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(ofA)+len(ofB))
}

func list(nodes []*node, numbered bool) string {
	const most = 20
	var text strings.Builder
	for i, n := range nodes[:min(most, len(nodes))] {
		text.WriteString("\n  ")
		if numbered {
			fmt.Fprintf(&text, "index %d: ", i)
		}
		fmt.Fprintf(&text, "%s in the window %q of %s", n, n.window().Name, n.app)
	}
	if len(nodes) > most {
		fmt.Fprintf(&text, "\n  and %d more", len(nodes)-most)
	}
	return cmp.Or(text.String(), " none")
}
