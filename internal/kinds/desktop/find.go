package desktop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Target selects one element. An empty field matches anything.
type Target struct {
	App    string
	Window string // the title of the window that it is in
	Role   string
	Name   string
	Index  *int // which of several matches, from 0
}

// NamesElement reports whether the target has a role or a name. Without either, it selects a window.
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

// normalizeRole maps the names that different toolkits use for one role to a single name.
func normalizeRole(role string) string {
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
	if n.parent == nil {
		return false // The root is the application, not an element.
	}
	if t.Window != "" && n.window().Name != t.Window {
		return false
	}
	if !t.NamesElement() {
		return n.window() == n
	}
	roleMatches := t.Role == "" || normalizeRole(t.Role) == normalizeRole(n.Role)
	nameMatches := t.Name == "" || t.Name == n.Name
	return roleMatches && nameMatches
}

// readTrees reads the trees of the applications with the given name, or of all if name is empty. It also
// returns the names of the other applications. GNOME Shell is read only by its name, so that its panel does not
// change what a target matches from one desktop to the next.
func (a *accessibility) readTrees(ctx context.Context, name string, depth int) (roots Tree, others []string, err error) {
	apps, err := a.identifiedApps(ctx)
	roots = Tree{}
	for _, app := range apps {
		wanted := strings.EqualFold(app.name, name) || name == "" && !app.isShell()
		if !wanted {
			other := app.name
			if !app.identified {
				other = app.String() + ", which does not answer"
			}
			others = append(others, other)
			continue
		}
		root, err := a.readTree(ctx, app, depth)
		if err != nil {
			return nil, nil, err
		}
		if root != nil {
			roots = append(roots, root)
		}
	}
	return roots, others, err
}

// find waits until exactly one element matches the target, and returns it. With forAction, it also waits until
// the element is enabled. A target without a role or name selects a window.
func (a *accessibility) find(ctx context.Context, t Target, forAction bool) (found *node, err error) {
	depth := maxDepth
	if forAction && !t.NamesElement() {
		depth = 1
	}
	ambiguousReads := 0
	err = retry(ctx, func() error {
		roots, others, err := a.readTrees(ctx, t.App, depth)
		if err != nil {
			return err
		}
		if len(roots) == 0 {
			return noApplicationError(t.App, others)
		}
		var all []*node
		for _, root := range roots {
			all = slices.AppendSeq(all, root.all())
		}
		matches := t.filter(all)
		switch {
		case len(matches) == 0:
			return retryf("no %s is showing; the nearest are:%s", t, formatNodes(t.nearest(all), false))
		case t.Index != nil && *t.Index >= len(matches):
			return retryf("index is %d, but the matches for %s are:%s", *t.Index, t, formatNodes(matches, true))
		case t.Index == nil && len(matches) > 1:
			message := fmt.Sprintf("%d elements match %s; add app, window, role, name or index to pick one:%s", len(matches), t, formatNodes(matches, true))
			// A tree that changed while it was read can hold an element and its replacement.
			ambiguousReads++
			if ambiguousReads < 3 {
				return &retryError{message}
			}
			return &AppError{message}
		}
		found = matches[0]
		if t.Index != nil {
			found = matches[*t.Index]
		}
		if forAction && !found.states.has(stateEnabled) {
			return retryf("%s is disabled", t)
		}
		return nil
	})
	return found, err
}

// filter returns the nodes that match the target. It skips a label inside a control that has already matched.
// If several windows match, it returns only the active one.
func (t Target) filter(all []*node) []*node {
	var matches []*node
	for _, n := range all {
		ownLabel := t.Role == "" && n.Role == "label" && n.isInside(matches)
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

// isInside reports whether one of others is an ancestor of n below its window.
func (n *node) isInside(others []*node) bool {
	for ancestor := n.parent; ancestor != nil && ancestor != n.window(); ancestor = ancestor.parent {
		if slices.Contains(others, ancestor) {
			return true
		}
	}
	return false
}

// noApplicationError returns a retryable error that lists the applications that are running.
func noApplicationError(name string, others []string) error {
	switch {
	case name == "" && len(others) > 0:
		return retryf("no application is on the accessibility bus, other than %s", strings.Join(others, ", "))
	case len(others) > 0:
		return retryf("no application is named %q; there are: %s", name, strings.Join(others, ", "))
	case name != "":
		return retryf("no application is named %q; none is on the accessibility bus", name)
	}
	return retryf("no application is on the accessibility bus")
}

// nearest returns the few elements that are most similar to the target, for an error message.
func (t Target) nearest(all []*node) []*node {
	scores := map[*node]float64{}
	all = slices.DeleteFunc(slices.Clone(all), func(n *node) bool { return n.parent == nil })
	for _, n := range all {
		scores[n] = 2*similarity(t.Name, n.Name) + similarity(normalizeRole(t.Role), normalizeRole(n.Role))
		if n.Name != "" {
			scores[n] += 0.01 // Named elements win a tie.
		}
	}
	slices.SortStableFunc(all, func(a, b *node) int { return cmp.Compare(scores[b], scores[a]) })
	return all[:min(8, len(all))]
}

// similarity returns the share of adjacent letter pairs that two strings have in common, from 0 to 1.
func similarity(a, b string) float64 {
	if a == "" || b == "" {
		return 0
	}
	pairs := func(text string) map[[2]rune]bool {
		set := map[[2]rune]bool{}
		last := ' '
		for _, r := range strings.ToLower(text) + " " {
			set[[2]rune{last, r}] = true
			last = r
		}
		return set
	}
	ofA, ofB := pairs(a), pairs(b)
	shared := 0
	for pair := range ofA {
		if ofB[pair] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(ofA)+len(ofB))
}

// formatNodes returns an indented list of nodes to follow an error message.
func formatNodes(nodes []*node, numbered bool) string {
	const limit = 20
	var text strings.Builder
	for i, n := range nodes[:min(limit, len(nodes))] {
		text.WriteString("\n  ")
		if numbered {
			fmt.Fprintf(&text, "index %d: ", i)
		}
		fmt.Fprintf(&text, "%s in the window %q of %s", n, n.window().Name, n.app)
	}
	if len(nodes) > limit {
		fmt.Fprintf(&text, "\n  and %d more", len(nodes)-limit)
	}
	return cmp.Or(text.String(), " none")
}
