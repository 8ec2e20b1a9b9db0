package engine

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/watch"
	"github.com/journey/journey/internal/host/product"
)

// Watching says how Watch reads the project and runs rows.
type Watching struct {
	Selection Selection
	Dir       string // where the command runs
	// Session reads the catalogue anew, and lends use a session on it.
	Session func(use func(*Session) error) error
	// Run runs and reports a plan. Its error says that nothing ran.
	Run func(*Session, *Plan) error
	// Idle is told how a round ended, before the wait for the next.
	Idle func(ran bool, err error)
	// Ours says that a file is the command's own output.
	Ours   func(path string) bool
	Notice func(text string)
}

// vigil is the state of Watch between rounds.
type vigil struct {
	Watching
	tree    *watch.Tree
	begun   bool              // every row has had its first run
	pending map[string]string // the changes that no run has answered yet
	staged  *product.Product  // the last build, while its sources stand
	dir     string            // the catalogue
}

// refusal is an error of the command line, which no saved file is likely to mend.
type refusal struct{ error }

// Watch runs the selected rows, and then those that each saved file affects, until ctx ends.
// An invalid file or a failed build only ends a round: what it kept from running runs once it is mended.
func Watch(ctx context.Context, w Watching) (err error) {
	v := &vigil{Watching: w, pending: map[string]string{}}
	defer func() { err = errors.Join(err, v.tree.Close(), v.staged.Close()) }()
	for first := true; ; first = false {
		ran := false
		err := v.Session(func(s *Session) (err error) {
			ran, err = v.round(s)
			return err
		})
		if _, invalid := errors.AsType[*catalogue.InvalidError](err); invalid && v.tree == nil {
			root, missing := catalogue.FindRoot(v.Dir)
			if missing != nil {
				root, _ = filepath.Abs(v.Dir) // the catalogue has been read from there
			}
			if err := v.look(root); err != nil {
				return err
			}
		}
		if refused, ok := errors.AsType[refusal](err); ok && first {
			return refused.error
		} else if v.tree == nil {
			return err
		} else if ctx.Err() != nil {
			return nil
		}
		v.Idle(ran, err)
		changes, err := v.tree.Next(ctx)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		v.note(changes)
	}
}

func (v *vigil) look(dirs ...string) (err error) {
	if v.tree == nil {
		if v.tree, err = watch.New(v.Ours, v.Notice); err != nil {
			return err
		}
	}
	for _, dir := range dirs {
		err = errors.Join(err, v.tree.Add(realPath(dir)))
	}
	return err
}

func (v *vigil) note(changes []watch.Change) {
	for _, c := range changes {
		switch v.pending[c.Path] = wasChanged; {
		case c.Deleted:
			v.pending[c.Path] = wasDeleted
		case c.New:
			v.pending[c.Path] = wasAdded
		}
		if !inCatalogueParts(c.Path, v.dir) {
			v.dropProduct()
		}
	}
}

func (v *vigil) dropProduct() {
	_ = v.staged.Close() // it only lets go of a lock
	v.staged = nil
}

func (v *vigil) round(s *Session) (ran bool, err error) {
	v.dir = realPath(s.cat.Dir)
	if err := v.look(s.watchedDirs()...); err != nil {
		return false, refusal{err}
	}
	plan, err := v.plan(s)
	if err != nil {
		return false, refusal{err}
	}
	if len(plan.Rows) > 0 || !v.begun {
		if v.staged != nil && v.staged.Verify() == nil && !strings.Contains(strings.Join(s.cat.Project.CLI.Build, " "), "{catalogue}") {
			s.prepared.Do(func() {
				s.product, v.staged = v.staged, nil
				s.cache, s.failure = s.openCache(s.product.Digest)
			})
		}
		v.dropProduct()
		if ran, err = true, v.Run(s, plan); s.product != nil && s.failure == nil {
			err = errors.Join(err, s.collectStages())
			v.staged, s.product = s.product, nil
		}
	}
	if err == nil {
		v.begun = true
		clear(v.pending)
	}
	return ran, err
}

// watchedDirs gives the project, and what may lie outside it or be ignored by git: a product that is built elsewhere often is.
func (s *Session) watchedDirs() []string {
	dirs, cli := []string{s.cat.Root, s.cat.Dir}, s.cat.Project.CLI
	for _, j := range s.cat.Journeys {
		if filepath.IsAbs(j.Path) {
			dirs = append(dirs, j.Path)
		}
	}
	if s.opts.Product != "" {
		return append(dirs, s.opts.Product)
	} else if len(cli.Build) > 0 {
		return dirs
	}
	argv, _ := s.hostScope(nil, unforeseen).Argv(cli.Argv) // the run says what is wrong with it
	for _, path := range append(argv, cli.Inputs...) {
		if !strings.Contains(path, "/") || strings.Contains(path, unforeseen) {
			continue
		}
		if path = strings.TrimPrefix(path, s.cat.Root+"/"); filepath.IsLocal(path) {
			base, _ := doublestar.SplitPattern(path)
			dirs = append(dirs, filepath.Join(s.cat.Root, base))
		}
	}
	return dirs
}

func (v *vigil) plan(s *Session) (*Plan, error) {
	plan, err := s.Plan(v.Selection)
	if err != nil {
		return nil, err
	}
	planned := len(plan.Rows)
	if plan.Rows = slices.DeleteFunc(plan.Rows, func(row *Row) bool { return row.journey.Manual }); len(plan.Rows) == 0 && planned > 0 {
		return nil, errors.New("--watch never runs a manual journey, and no other is selected")
	} else if len(plan.Rows) < planned && !v.begun {
		s.observer.Notice("--watch leaves out the manual journeys")
	}
	if v.begun {
		var changes []change
		for _, path := range slices.Sorted(maps.Keys(v.pending)) {
			changes = append(changes, change{path: path, how: v.pending[path]})
		}
		plan.Rows = s.affected(plan.Rows, changes)
	}
	return plan, nil
}
