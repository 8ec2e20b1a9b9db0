package desktop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxElements = 20000
	maxDepth    = 200
	// maxManagedChildren limits lists and tables that create their children on demand. The children of a
	// larger one are not read.
	maxManagedChildren = 2000
)

// readStates asks the application for an element's current states.
func (a *accessibility) readStates(ctx context.Context, n *node) (stateSet, error) {
	var words []uint32
	if err := a.call(ctx, n.ref, "Accessible.GetState").Store(&words); err != nil {
		return 0, err
	}
	var s stateSet
	for i, word := range words[:min(2, len(words))] {
		s |= stateSet(word) << (32 * i)
	}
	// GTK 4 reports visible and sensitive where other toolkits report showing and enabled.
	if n.app.isGTK4() && s.has(stateVisible) && n.window() != n {
		s |= 1 << stateShowing
	}
	// GNOME Shell reports an element that takes no input of its own, such as a label, as disabled.
	isShellLabel := n.app.isShell() && !s.has(stateFocusable)
	if s.has(stateSensitive) || isShellLabel {
		s |= 1 << stateEnabled
	}
	return s, nil
}

var errTooMany = errors.New("too many elements")

// readTree reads the elements that an application shows, down to the given depth. It returns nil if the
// application has quit.
func (a *accessibility) readTree(ctx context.Context, app *application, depth int) (*node, error) {
	root := &node{app: app, ref: app.root}
	var lastReply atomic.Int64
	err := a.identify(ctx, app)
	if err == nil {
		err = a.readLevels(ctx, root, depth, &lastReply)
	}
	stillAnswering := time.Since(time.Unix(0, lastReply.Load())) < replyTimeout
	switch {
	case ctx.Err() != nil && stillAnswering:
		return nil, faultf("the elements of %s were still being read", app)
	case errors.Is(err, errTooMany):
		return nil, fmt.Errorf("%s shows more than %d elements, which is the most that are read", app, maxElements)
	case isErrorReply(err), err == nil && root.States == nil: // The application has quit.
		return nil, nil
	case err != nil:
		return nil, app.wrapError(ctx, "", err)
	}
	app.unresponsive = false
	// Drop the elements that are not showing.
	for n := range root.all() {
		n.Children = slices.DeleteFunc(n.Children, func(child *node) bool { return child.States == nil })
	}
	return root, nil
}

// readLevels reads the tree breadth first, with many requests in flight, because round trips dominate the
// cost. It stores the time of the latest reply in lastReply, which tells a slow application from a frozen one.
func (a *accessibility) readLevels(ctx context.Context, root *node, depth int, lastReply *atomic.Int64) error {
	seen := map[objectRef]bool{root.ref: true}
	var shown atomic.Int64
	for level := []*node{root}; len(level) > 0; depth-- {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(32)
		for _, n := range level {
			group.Go(func() error {
				err := a.readNode(ctx, n, depth > 0)
				if isErrorReply(err) { // it went away while we read
					n.States, n.Children = nil, nil
					return nil
				}
				if err == nil {
					lastReply.Store(time.Now().UnixNano())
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

// readNode fills in one element. It leaves States nil if the element is not showing.
func (a *accessibility) readNode(ctx context.Context, n *node, withChildren bool) (err error) {
	n.states, err = a.readStates(ctx, n)
	if err != nil {
		return err
	}
	isRoot := n.parent == nil
	if !isRoot && !n.states.has(stateShowing) {
		return nil
	}
	// GTK 4 lists the pages of a stack that have never been shown. They have no size.
	if n.app.isGTK4() && !isRoot {
		r, err := a.extents(ctx, n, windowCoordinates)
		if err != nil && !isErrorReply(err) {
			return err
		}
		if err == nil && r.Width == 0 && r.Height == 0 {
			return nil
		}
	}
	n.States = n.states.names()
	n.Children = []*node{}
	if err := a.call(ctx, n.ref, "Accessible.GetRoleName").Store(&n.Role); err != nil {
		return err
	}
	err = a.getProperty(ctx, n.ref, "Accessible", "Name", &n.Name)
	n.Name = strings.TrimSpace(n.Name) // menus pad their labels
	if err != nil || !withChildren {
		return err
	}
	if n.states.has(stateManagesDescendants) {
		var count int32
		if err := a.getProperty(ctx, n.ref, "Accessible", "ChildCount", &count); err != nil {
			return err
		}
		if count > maxManagedChildren {
			return nil
		}
	}
	var children []objectRef
	err = a.call(ctx, n.ref, "Accessible.GetChildren").Store(&children)
	for _, ref := range children {
		n.Children = append(n.Children, &node{app: n.app, ref: ref, parent: n})
	}
	return err
}

// Tree is the elements that applications show, ready to be written as JSON.
type Tree []*node

// String returns an indented outline with one line for each element.
func (t Tree) String() string {
	var text strings.Builder
	for _, root := range t {
		root.writeOutline(&text, 0)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Tree returns the elements that are showing: those below the target's element or window if it names one, else
// those of its application, else those of every application. unread lists the windows whose contents are missing from roots.
func (d *Desktop) Tree(ctx context.Context, t Target) (roots Tree, unread []Window, err error) {
	if t.NamesElement() || t.Window != "" {
		n, err := d.a11y.find(ctx, t, false)
		return Tree{n}, nil, err
	}
	patience := joinPatience
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline)/2)
	}
	began := time.Now()
	err = retry(ctx, func() (err error) {
		var others []string
		roots, others, err = d.a11y.readTrees(ctx, t.App, maxDepth)
		if err == nil && len(roots) == 0 && t.App != "" {
			return noApplicationError(t.App, others) // an empty tree would pass every check for an element's absence
		}
		if err == nil {
			unread, err = d.unreadWindows(ctx, t.App, roots)
		}
		mayJoin := func(w Window) bool { return !slices.Contains(d.inaccessible, w.PID) }
		if i := slices.IndexFunc(unread, mayJoin); err == nil && i >= 0 && time.Since(began) < patience {
			return retryf("the window %q is not on the accessibility bus", unread[i].Title)
		}
		return err
	})
	for _, w := range unread {
		if !slices.Contains(d.inaccessible, w.PID) {
			d.inaccessible = append(d.inaccessible, w.PID)
		}
	}
	return roots, unread, err
}

// joinPatience is how long an application that shows a window gets to join the accessibility bus. Some never do.
const joinPatience = 5 * time.Second

// unreadWindows returns the showing windows, of one application or of all, whose process has none in roots.
func (d *Desktop) unreadWindows(ctx context.Context, app string, roots Tree) ([]Window, error) {
	if !d.listsWindows() {
		return nil, nil
	}
	windows, err := d.Windows(ctx)
	return slices.DeleteFunc(windows, func(w Window) bool {
		ofProcess := func(root *node) bool { return root.app.pid == w.PID }
		isRead := slices.ContainsFunc(roots, func(root *node) bool { return ofProcess(root) && len(root.Children) > 0 })
		isMeant := app == "" || strings.EqualFold(w.App, app) || slices.ContainsFunc(roots, ofProcess)
		return isRead || !isMeant || !w.Showing || w.PID == 0 || d.isDaemon(w.PID)
	}), err
}

func (d *Desktop) isDaemon(pid int) bool {
	return slices.ContainsFunc(d.daemons, func(own daemon) bool { return own.PID == pid })
}

// Outline returns an outline of every application that answers before ctx ends, and an error line for each
// of the others.
func (d *Desktop) Outline(ctx context.Context) string {
	apps, err := d.a11y.registeredApps(ctx)
	if err != nil {
		return err.Error() + "\n"
	}
	outlines := make([]string, len(apps))
	var group errgroup.Group
	for i, app := range apps {
		group.Go(func() error {
			limit := replyTimeout
			if app.unresponsive {
				limit = replyTimeout / 4 // the step has waited for it already
			}
			probe, cancel := context.WithTimeout(ctx, limit)
			defer cancel()
			var root *node
			err := d.a11y.awaitIdle(probe, app)
			if err == nil {
				root, err = d.a11y.readTree(ctx, app, maxDepth)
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
