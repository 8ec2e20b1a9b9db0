package desktop

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// stateSet is a bit set of AT-SPI states.
type stateSet uint64

// Bit numbers in a stateSet.
const (
	stateActive             = 1
	stateEditable           = 7
	stateEnabled            = 8
	stateFocusable          = 11
	stateFocused            = 12
	stateSensitive          = 24
	stateShowing            = 25
	stateVisible            = 30
	stateManagesDescendants = 31
)

// stateNames lists the names of all states, in bit order.
const stateNames = `invalid active armed busy checked collapsed defunct editable enabled expandable expanded
focusable focused has-tooltip horizontal iconified modal multi-line multiselectable opaque pressed resizable
selectable selected sensitive showing single-line stale transient vertical visible manages-descendants
indeterminate required truncated animated invalid-entry supports-autocompletion selectable-text is-default
visited checkable has-popup read-only`

func (s stateSet) has(bit int) bool { return s>>bit&1 == 1 }

func (s stateSet) names() []string {
	names := []string{}
	for bit, name := range strings.Fields(stateNames) {
		if s.has(bit) {
			names = append(names, name)
		}
	}
	return names
}

// node is an element of an application's accessibility tree. The root is the application itself, and its
// children are windows.
type node struct {
	Role     string   `json:"role"`
	Name     string   `json:"name"`
	States   []string `json:"states"`
	Children []*node  `json:"children"`

	app    *application
	ref    objectRef
	parent *node
	states stateSet
}

func (n *node) String() string { return fmt.Sprintf("%s %q", n.Role, n.Name) }

// window returns the window that contains n, or n itself if it is a window or the root.
func (n *node) window() *node {
	for n.parent != nil && n.parent.parent != nil {
		n = n.parent
	}
	return n
}

// all iterates over n and its descendants in document order.
func (n *node) all() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.visit(yield) }
}

func (n *node) visit(yield func(*node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.visit(yield) {
			return false
		}
	}
	return true
}

// writeOutline writes one indented line for n and for each of its descendants.
func (n *node) writeOutline(text *strings.Builder, depth int) {
	// Leave out the states that nearly every element has.
	notable := slices.DeleteFunc(slices.Clone(n.States), func(state string) bool {
		return slices.Contains([]string{"enabled", "sensitive", "showing", "visible", "focusable", "horizontal", "vertical"}, state)
	})
	if !n.states.has(stateEnabled) && n.parent != nil {
		notable = append(notable, "disabled")
	}
	fmt.Fprintf(text, "%s%s", strings.Repeat("  ", depth), n)
	if len(notable) > 0 {
		fmt.Fprintf(text, " [%s]", strings.Join(notable, ", "))
	}
	text.WriteByte('\n')
	for _, child := range n.Children {
		child.writeOutline(text, depth+1)
	}
}
