package changed

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/base/watch"
	"github.com/journey/journey/internal/host/product"
	"github.com/journey/journey/internal/reads"
)

// Watching says how Watch reads the project and runs rows.
type Watching struct {
	Selection plan.Selection
	Dir       string // where the command runs
	// Session reads the catalogue again, calls use with a session on it, and closes the session.
	Session func(use func(*run.Session) error) error
	// Run runs and reports a plan. An error means that nothing ran.
	Run func(*run.Session, *plan.Plan) error
	// Idle is told how a round ended, before the wait for the next.
	Idle func(ran bool, err error)
	// Ours reports whether a file is the command's own output.
	Ours   func(path string) bool
	Notice func(text string)
}

// watchState is what Watch remembers between rounds.
type watchState struct {
	Watching
	tree         *watch.Tree           // nil until the first folder is watched
	ranAll       bool                  // every row has had its first run
	pending      map[string]changeKind // the changes since the last round that succeeded, by path
	lastBuild    *product.Product      // nil once its sources may have changed
	catalogueDir string
	// checkpointTexts has the checkpoints' files as of the last round that succeeded, by path.
	checkpointTexts map[string]string
}

// usageError is an error in the command line, which saving a file is not likely to fix.
type usageError struct{ error }

// Watch runs the selected rows, and then those that each saved file affects, until ctx ends.
// An invalid file or a failed build only ends a round: the rows that it held up run once it is fixed.
func Watch(ctx context.Context, w Watching) (err error) {
	state := &watchState{Watching: w, pending: map[string]changeKind{}}
	defer func() { err = errors.Join(err, state.tree.Close(), state.lastBuild.Close()) }()
	return state.loop(ctx)
}

func (w *watchState) loop(ctx context.Context) error {
	for first := true; ; first = false {
		ran := false
		roundErr := w.Session(func(s *run.Session) (err error) {
			ran, err = w.round(ctx, s)
			return err
		})
		// An invalid catalogue opens no session, so no round has said which folders to watch.
		_, isInvalid := errors.AsType[*catalogue.InvalidError](roundErr)
		if isInvalid && w.tree == nil {
			if err := w.watchDirs(projectRoot(w.Dir)); err != nil {
				return err
			}
		}
		usage, isUsage := errors.AsType[usageError](roundErr)
		switch {
		case isUsage && first:
			return usage.error
		case w.tree == nil:
			return roundErr
		case ctx.Err() != nil:
			return nil
		}

		w.Idle(ran, roundErr)
		changes, err := w.tree.Next(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		w.record(changes)
	}
}

// round runs the rows that are due, and reports whether it tried to run any.
func (w *watchState) round(ctx context.Context, s *run.Session) (ran bool, err error) {
	w.catalogueDir = realPath(s.Catalogue.Dir)
	if err := w.watchDirs(dirsToWatch(s)...); err != nil {
		return false, usageError{err}
	}
	checkpointTexts := readCheckpointFiles(s.Catalogue)
	p, err := w.planRound(s)
	if err != nil {
		return false, usageError{err}
	}
	if len(p.Rows) > 0 || !w.ranAll {
		ran = true
		w.lendBuild(s)
		err = w.Run(s, p)
		err = errors.Join(err, w.keepBuild(ctx, s))
	}
	if err == nil {
		w.ranAll = true
		w.checkpointTexts = checkpointTexts
		clear(w.pending)
	}
	return ran, err
}

// planRound returns all selected rows until they have run once, and then those that the pending changes affect.
func (w *watchState) planRound(s *run.Session) (*plan.Plan, error) {
	p, err := Plan(s, w.Selection)
	if err != nil {
		return nil, err
	}
	selected := len(p.Rows)
	p.Rows = slices.DeleteFunc(p.Rows, func(row *plan.Row) bool { return row.Journey.Manual })
	if len(p.Rows) == 0 && selected > 0 {
		return nil, errors.New("--watch never runs a manual journey, and no other is selected")
	}
	if !w.ranAll {
		if len(p.Rows) < selected {
			s.Events.Notice("--watch leaves out the manual journeys")
		}
		return p, nil
	}
	var changes []change
	for _, path := range slices.Sorted(maps.Keys(w.pending)) {
		c := change{path: path, kind: w.pending[path]}
		if text, existed := w.checkpointTexts[path]; existed && c.kind != deleted {
			c.kind = modified // an editor may save by making a new file
			c.oldContent = func() (string, error) { return text, nil }
		}
		changes = append(changes, c)
	}
	p.Rows = keepAffected(s, p.Rows, changes)
	return p, nil
}

// record adds changes to the pending ones, and drops the last build if one may be a source of it.
func (w *watchState) record(changes []watch.Change) {
	for _, c := range changes {
		switch {
		case c.Deleted:
			w.pending[c.Path] = deleted
		case c.New:
			w.pending[c.Path] = added
		default:
			w.pending[c.Path] = modified
		}
		if !isCatalogueFile(w.catalogueDir, c.Path) {
			w.dropBuild()
		}
	}
}

// lendBuild gives the last build to a session that is not prepared yet, or drops it if it may be stale.
func (w *watchState) lendBuild(s *run.Session) {
	buildReadsCatalogue := strings.Contains(strings.Join(s.Catalogue.Project.CLI.Build, " "), "{catalogue}")
	if w.lastBuild == nil || buildReadsCatalogue || w.lastBuild.Verify() != nil {
		w.dropBuild()
		return
	}
	s.Pool.Product = w.lastBuild
	w.lastBuild = nil
}

// keepBuild takes a session's product for the next round, so that closing the session does not release it.
func (w *watchState) keepBuild(ctx context.Context, s *run.Session) error {
	// A session has a product only if it was lent one or has been prepared, so Prepare builds
	// nothing here. It fails for a product that was staged and then refused, which the run has reported.
	isUsable := s.Pool.Product != nil && s.Prepare(ctx) == nil
	if !isUsable {
		return nil
	}
	w.lastBuild = s.Pool.Product
	s.Pool.Product = nil
	return s.RemoveUnusedStages()
}

func (w *watchState) dropBuild() {
	_ = w.lastBuild.Close() // it only releases a lock
	w.lastBuild = nil
}

func (w *watchState) watchDirs(dirs ...string) (err error) {
	if w.tree == nil {
		w.tree, err = watch.New(w.Ours, w.Notice)
		if err != nil {
			return err
		}
	}
	for _, dir := range dirs {
		err = errors.Join(err, w.tree.Add(realPath(dir)))
	}
	return err
}

// projectRoot returns the root of the project that dir is in, or dir itself if there is no journey.toml.
func projectRoot(dir string) string {
	root, err := catalogue.FindRoot(dir)
	if err != nil {
		root, _ = filepath.Abs(dir) // the catalogue has just been read from there
	}
	return root
}

// dirsToWatch returns the project's folders, and the paths that may lie outside them or
// be ignored by git, as a product that is built by other means often is.
func dirsToWatch(s *run.Session) []string {
	cat := s.Catalogue
	dirs := []string{cat.Root, cat.Dir}
	for _, j := range cat.Journeys {
		if filepath.IsAbs(j.Path) {
			dirs = append(dirs, j.Path)
		}
	}
	if s.Options.Product != "" {
		return append(dirs, s.Options.Product)
	}
	cli := cat.Project.CLI
	if len(cli.Build) > 0 {
		return dirs
	}
	argv, _ := s.Project.Placeholders(reads.Unknown).Argv(cli.Argv) // the run reports what is wrong with it
	for _, path := range slices.Concat(argv, cli.Inputs) {
		if !strings.Contains(path, "/") || strings.Contains(path, reads.Unknown) {
			continue
		}
		path = strings.TrimPrefix(path, cat.Root+"/")
		if filepath.IsLocal(path) {
			base, _ := doublestar.SplitPattern(path)
			dirs = append(dirs, filepath.Join(cat.Root, base))
		}
	}
	return dirs
}
