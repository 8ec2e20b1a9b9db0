package desktop

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxElements = 20000
	maxDepth    = 200
	// maxManaged is the most children that are read of a list or sheet that makes them on demand.
	maxManaged = 2000
)

// states is AT-SPI's set of states, a bit each.
type states uint64

const (
	stateActive             = 1
	stateEditable           = 7
	stateEnabled            = 8
	stateFocused            = 12
	stateSensitive          = 24
	stateShowing            = 25
	stateVisible            = 30
	stateManagesDescendants = 31
)

// stateNames is in the order of the bits.
const stateNames = `invalid active armed busy checked collapsed defunct editable enabled expandable expanded
focusable focused has-tooltip horizontal iconified modal multi-line multiselectable opaque pressed resizable
selectable selected sensitive showing single-line stale transient vertical visible manages-descendants
indeterminate required truncated animated invalid-entry supports-autocompletion selectable-text is-default
visited checkable has-popup read-only`

func (s states) has(bit int) bool { return s>>bit&1 == 1 }

func (s states) names() []string {
	names := []string{}
	for bit, name := range strings.Fields(stateNames) {
		if s.has(bit) {
			names = append(names, name)
		}
	}
	return names
}

// node is an element that is showing.
type node struct {
	Role     string   `json:"role"`
	Name     string   `json:"name"`
	States   []string `json:"states"`
	Children []*node  `json:"children"`

	app    *application
	ref    reference
	parent *node
	states states
}

func (n *node) String() string { return fmt.Sprintf("%s %q", n.Role, n.Name) }

// window gives the top-level element that n is in.
func (n *node) window() *node {
	for n.parent != nil && n.parent.parent != nil {
		n = n.parent
	}
	return n
}

// all gives n and what is below it, in document order.
func (n *node) all() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.visit(yield) }
}

func (n *node) visit(yield func(*node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *node) bool { return !child.visit(yield) })
}

func (n *node) outline(text *strings.Builder, depth int) {
	// Nearly every element has these.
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
		child.outline(text, depth+1)
	}
}

func (a *accessibility) statesOf(ctx context.Context, n *node) (states, error) {
	var words []uint32
	if err := a.call(ctx, n.ref, "Accessible.GetState").Store(&words); err != nil {
		return 0, err
	}
	var s states
	for i, word := range words[:min(2, len(words))] {
		s |= states(word) << (32 * i)
	}
	// GTK 4 says these in other words than every other toolkit.
	if n.app.isGTK4() && s.has(stateVisible) && n.window() != n {
		s |= 1 << stateShowing
	}
	if s.has(stateSensitive) {
		s |= 1 << stateEnabled
	}
	return s, nil
}

var errTooMany = errors.New("too many elements")

// tree reads the elements that an application shows, down to a depth. One that has quit has no tree.
func (a *accessibility) tree(ctx context.Context, app *application, depth int) (*node, error) {
	root := &node{app: app, ref: app.root}
	var answered atomic.Int64
	err := a.identify(ctx, app)
	if err == nil {
		err = a.readLevels(ctx, root, depth, &answered)
	}
	switch {
	case ctx.Err() != nil && time.Since(time.Unix(0, answered.Load())) < patience:
		return nil, faultf("the elements of %s were still being read", app)
	case errors.Is(err, errTooMany):
		return nil, fmt.Errorf("%s shows more than %d elements, which is the most that are read", app, maxElements)
	case refused(err) || err == nil && root.States == nil:
		return nil, nil
	case err != nil:
		return nil, app.blame(ctx, "", err)
	}
	app.silent = false
	for n := range root.all() {
		n.Children = slices.DeleteFunc(n.Children, func(child *node) bool { return child.States == nil })
	}
	return root, nil
}

// readLevels reads a level at a time, many elements at once: the cost is in the round trips.
// It notes when the last answer came, which tells a slow application from a frozen one.
func (a *accessibility) readLevels(ctx context.Context, root *node, depth int, answered *atomic.Int64) error {
	seen := map[reference]bool{root.ref: true}
	var shown atomic.Int64
	for level := []*node{root}; len(level) > 0; depth-- {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(32)
		for _, n := range level {
			group.Go(func() error {
				err := a.read(ctx, n, depth > 0)
				if refused(err) { // it went away while we read
					n.States, n.Children = nil, nil
					return nil
				}
				if err == nil {
					answered.Store(time.Now().UnixNano())
				}
				if n.States != nil && shown.Add(1) > maxElements {
					return errTooMany
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		var next []*node
		for _, n := range level {
			for _, child := range n.Children {
				if !seen[child.ref] { // an open menu has two parents
					seen[child.ref] = true
					next = append(next, child)
				}
			}
		}
		level = next
	}
	return nil
}

// read fills in one element. One that is not showing is left without States.
func (a *accessibility) read(ctx context.Context, n *node, withChildren bool) (err error) {
	if n.states, err = a.statesOf(ctx, n); err != nil || n.parent != nil && !n.states.has(stateShowing) {
		return err
	}
	// GTK 4 lists the pages of a stack that have never been shown. They have no size.
	if n.app.isGTK4() && n.parent != nil {
		if r, err := a.extents(ctx, n, inWindow); !refused(err) && (err != nil || r.Width == 0 && r.Height == 0) {
			return err
		}
	}
	n.States, n.Children = n.states.names(), []*node{}
	if err := a.call(ctx, n.ref, "Accessible.GetRoleName").Store(&n.Role); err != nil {
		return err
	}
	err = a.get(ctx, n.ref, "Accessible", "Name", &n.Name)
	n.Name = strings.TrimSpace(n.Name) // menus pad their labels
	if err != nil || !withChildren {
		return err
	}
	if n.states.has(stateManagesDescendants) {
		var count int32
		if err := a.get(ctx, n.ref, "Accessible", "ChildCount", &count); err != nil || count > maxManaged {
			return err
		}
	}
	var children []reference
	err = a.call(ctx, n.ref, "Accessible.GetChildren").Store(&children)
	for _, ref := range children {
		n.Children = append(n.Children, &node{app: n.app, ref: ref, parent: n})
	}
	return err
}

// Tree is the elements that applications show, ready to be written as JSON.
type Tree []*node

// String gives an element a line, indented.
func (t Tree) String() string {
	var text strings.Builder
	for _, root := range t {
		root.outline(&text, 0)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Tree reads what is showing now: of every application, of the target's, or below its window or element.
func (d *Desktop) Tree(ctx context.Context, t Target) (roots Tree, err error) {
	if t.NamesElement() || t.Window != "" {
		n, err := d.a11y.find(ctx, t, false)
		return Tree{n}, err
	}
	err = until(ctx, func() (err error) {
		var others []string
		if roots, others, err = d.a11y.trees(ctx, t.App, maxDepth); err == nil && len(roots) == 0 && t.App != "" {
			return noApplication(t.App, others) // an empty tree would pass every check that something is not in it
		}
		return err
	})
	return roots, err
}

// TreeSoFar describes every application that answers before ctx ends, and names those that do not.
func (d *Desktop) TreeSoFar(ctx context.Context) string {
	apps, err := d.a11y.registered(ctx)
	if err != nil {
		return err.Error() + "\n"
	}
	outlines := make([]string, len(apps))
	var group errgroup.Group
	for i, app := range apps {
		group.Go(func() error {
			limit := patience
			if app.silent {
				limit = patience / 4 // the step has waited for it already
			}
			probe, cancel := context.WithTimeout(ctx, limit)
			defer cancel()
			var root *node
			err := d.a11y.caughtUp(probe, app)
			if err == nil {
				root, err = d.a11y.tree(ctx, app, maxDepth)
			}
			if err != nil {
				outlines[i] = err.Error() + "\n"
			} else if root != nil {
				outlines[i] = Tree{root}.String() + "\n"
			}
			return nil
		})
	}
	_ = group.Wait()
	return strings.Join(outlines, "")
}
