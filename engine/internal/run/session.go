// Package run runs many rows, and holds what one command shares between them.
//
// A Session owns the staged product, the checkpoint cache, the pool of workers and the
// observer. Session.Run checks what each row requires, queues the rows on the job slots
// while honouring their locks, and stores the report and the history under .journey.
// The packages under commands/ build on a Session's exported methods.
package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/captures"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/statedir"
	"github.com/journey/journey/internal/host/cover"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/reads"
	"github.com/journey/journey/internal/report"
)

// Options say how rows are run. The zero value runs them on the project's driver, one for each processor at a time.
type Options struct {
	Driver             string
	Jobs               int
	Vars               map[string]string // --var
	Product            string            // a file or folder to stage instead of the build
	ProductSHA256      string
	Cache              string // a folder that shares checkpoints
	Cover              string // a folder that gets the product's code coverage
	Keep               string // which boxes stay: always, failed or never
	FailFast           bool
	NoSkips            bool
	RequireCaptures    bool
	RequireImplemented bool // a journey with the disposition "unimplemented" fails
	Rerun              bool
	AllowFlaky         bool
	Update             bool
	UpdateCassettes    bool
	DryRun             bool
	Trace              bool   // each row's report gets what its processes did
	LyingActions       bool   // engine.Session.Run then hands the plan to the challenge package
	Dir                string // -C, for the commands that reports print
	Version            string
	// Command returns the command line that runs a journey again, without the flags that pick one of its rows.
	Command func(nameOrPath string) []string
	// Abort, when it ends, stops the cleanup steps that an interrupted run still runs.
	Abort    context.Context
	Observer report.Observer
}

// Session is one command's use of a project. The caller must close it.
type Session struct {
	Catalogue *catalogue.Catalogue
	Options   Options
	Project   *scope.Project
	Pool      *pool.Pool // Pool.Product is set by Prepare
	Events    *Events
	// Cache is set by Prepare.
	Cache *checkpoints.Cache

	goldens, readOnlyGoldens *assertions.Goldens
	textUpdates              *row.TextUpdates // nil without --update
	recorder                 *row.Recorder    // nil without UpdateCassettes
	folder                   *Folder          // nil outside a run
	cover                    *cover.Folder    // nil without Options.Cover
	stateDir                 string

	prepareOnce sync.Once
	prepareErr  error
}

// Open returns a session on a project. Nothing is built or started yet.
func Open(cat *catalogue.Catalogue, o Options) (*Session, error) {
	// Without this check, each such process would start the next one as its own worker.
	if len(os.Args) > 1 && os.Args[1] == drivers.WorkerMode {
		return nil, errors.New("this program was started as a worker, and did not become one: call engine.Main first in main, or journeytest.Main in TestMain")
	}
	if err := drivers.CheckName(o.Driver); err != nil {
		return nil, err
	}
	o.Jobs = cmp.Or(o.Jobs, runtime.NumCPU())
	o.Keep = cmp.Or(o.Keep, "failed")
	if o.Abort == nil {
		o.Abort = context.Background()
	}
	stateDir, err := statedir.Find(cat.Root)
	if err != nil {
		return nil, err
	}
	s := &Session{Catalogue: cat, Options: o, stateDir: stateDir, Project: scope.NewProject(cat, o.Vars, os.Environ())}
	s.Events = &Events{observer: o.Observer, mask: s.Mask}
	s.Pool = pool.New(pool.Config{
		Drivers:      cat.Project.Drivers,
		RepoRoot:     cat.Root,
		CatalogueDir: cat.Dir,
		StateDir:     stateDir,
		Records:      pool.Records{Dir: s.StateDir("boxes")},
		Notice:       s.Events.Notice,
	})
	s.Options.Driver = drivers.Canonical(o.Driver)
	if o.Driver == "" {
		s.Options.Driver = s.Pool.ChooseDriver(o.Abort, cat.Project.Driver)
	}
	s.readOnlyGoldens = assertions.NewGoldens(s.goldenDir(), false)
	s.goldens = s.readOnlyGoldens
	if o.Update {
		s.goldens = assertions.NewGoldens(s.goldenDir(), true)
		s.textUpdates = &row.TextUpdates{}
	}
	if o.UpdateCassettes {
		s.recorder = row.NewRecorder(cat)
	}
	return s, nil
}

// Close ends the workers, and removes the staged products that nothing needs any more.
func (s *Session) Close() error {
	err := s.Pool.Close()
	if s.Cache != nil {
		err = errors.Join(err, s.Cache.Close())
	}
	if s.Pool.Product != nil {
		err = errors.Join(err, s.RemoveUnusedStages(), s.Pool.Product.Close())
	}
	return err
}

// Mask hides the secrets that the session knows of.
func (s *Session) Mask(text string) string { return s.Project.Secrets.Mask(text) }

// Site returns where the session's boxes go.
func (s *Session) Site() pool.Site { return pool.Site{Driver: s.Options.Driver} }

// Deps returns what the row package needs to open a box. Call it after Prepare, unless the box is up already.
func (s *Session) Deps() row.Deps {
	deps := row.Deps{
		Project:         s.Project,
		Pool:            s.Pool,
		Cache:           s.Cache,
		Driver:          s.Options.Driver,
		Events:          s.Events,
		Goldens:         s.goldens,
		ReadOnlyGoldens: s.readOnlyGoldens,
		TextUpdates:     s.textUpdates,
		Recorder:        s.recorder,
		Keep:            s.Options.Keep,
		Trace:           s.Options.Trace,
		Cover:           s.cover,
		Abort:           s.Options.Abort,
	}
	if s.folder != nil {
		deps.RunName, deps.RunDir = s.folder.Name, s.folder.Dir
	}
	return deps
}

// Planner returns the planner of the session's project. The caller sets KeepChanged if the selection needs it.
func (s *Session) Planner() plan.Planner {
	return plan.Planner{
		Project:    s.Project,
		Driver:     s.Options.Driver,
		Boxes:      s.Pool.Records,
		Notice:     s.Events.Notice,
		KeepFailed: s.keepFailed,
	}
}

// StateDir returns a path in the project's state folder, which is usually .journey.
func (s *Session) StateDir(parts ...string) string {
	return filepath.Join(s.stateDir, filepath.Join(parts...))
}

// MakeStateDir makes the state folder.
func (s *Session) MakeStateDir() error { return statedir.Make(s.stateDir) }

func (s *Session) goldenDir() string { return filepath.Join(s.Catalogue.Dir, "golden") }

// Prepare sweeps what killed runs left, stages the product and opens the cache.
// Later calls return the result of the first.
func (s *Session) Prepare(ctx context.Context) error {
	s.prepareOnce.Do(func() { s.prepareErr = s.prepare(ctx) })
	return s.prepareErr
}

func (s *Session) prepare(ctx context.Context) error {
	if err := s.MakeStateDir(); err != nil {
		return err
	}
	_, err := s.Pool.Sweep(ctx)
	err = errors.Join(err, captures.Sweep(filepath.Join(s.Catalogue.Dir, "captures")))
	if err != nil {
		s.Events.Notice("could not sweep what a dead run left: " + err.Error())
	}
	if s.Pool.Product == nil { // --watch lends the last build while its sources are unchanged
		if err := s.stageProduct(ctx, false); err != nil {
			return err
		}
	}
	digest := s.Pool.Product.Digest
	if s.Options.Cover != "" && !s.Options.DryRun {
		if err := s.prepareCover(ctx); err != nil {
			return err
		}
	}
	s.Cache, err = s.OpenCache(digest)
	return err
}

// OpenCache opens the project's checkpoints for a product. A command that only
// manages snapshots passes the empty digest. The caller closes the cache.
func (s *Session) OpenCache(productDigest string) (*checkpoints.Cache, error) {
	return checkpoints.Open(checkpoints.Config{
		Catalogue:       s.Catalogue,
		Dir:             s.StateDir("snapshots"),
		Shared:          s.Options.Cache,
		Product:         productDigest,
		PassEnv:         s.Project.PassedEnv,
		RequireCaptures: s.Options.RequireCaptures,
		Secrets:         s.Project.CheckpointSecrets,
		Notice:          s.Events.Notice,
		Staged:          s.Pool.Product,
		Variables:       func() reads.Variables { return s.Project.Base() },
	})
}
