// Package engine plans rows, runs each in a box, schedules many and decides verdicts.
//
// It never prints: what happens goes to a report.Observer, and what came of it
// into a report.Document. It never switches on a step's type either.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/captures"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/product"
	"github.com/journey/journey/internal/report"
)

// Options say how rows are run.
type Options struct {
	Driver          string
	Jobs            int
	Vars            map[string]string // --var
	Product         string            // a file or folder to stage in place of the build
	ProductSHA256   string
	Cache           string // a folder that shares checkpoints
	Keep            string // always, failed or never
	FailFast        bool
	NoSkips         bool
	RequireCaptures bool
	Rerun           bool
	AllowFlaky      bool
	Update          bool
	DryRun          bool
	LyingActions    bool
	Dir             string // -C, for the commands that reports print
	Version         string
	// Command gives the command line that runs a journey again, before what picks one row of it.
	Command func(nameOrPath string) []string
	// Abort, when it ends, stops the cleanup steps that an interrupted run still runs.
	Abort    context.Context
	Observer report.Observer
}

// Session is one command's use of a project. Close it.
type Session struct {
	cat      *catalogue.Catalogue
	opts     Options
	observer *observer
	secrets  *secrets.Set
	passed   map[string]string // the host's variables that pass_env lets in
	declared map[string]string // the secrets of journey.toml that the host has
	goldens  *assertions.Goldens
	guests   guests
	tier1    bool       // tier 1 journeys run
	run      *runFolder // nil outside a run

	prepared sync.Once
	product  *product.Product
	cache    *checkpoints.Cache
	failure  error
}

// Open readies a project for use. Nothing is built or started yet.
func Open(cat *catalogue.Catalogue, opts Options) (*Session, error) {
	opts.Driver = drivers.Canonical(cmp.Or(opts.Driver, drivers.Local))
	if !slices.Contains(drivers.Names(), opts.Driver) {
		return nil, fmt.Errorf("there is no driver %q%s: use one of %s",
			opts.Driver, suggest.Hint(opts.Driver, drivers.Names()), strings.Join(drivers.Names(), ", "))
	}
	opts.Jobs, opts.Keep = cmp.Or(opts.Jobs, runtime.NumCPU()), cmp.Or(opts.Keep, "failed")
	if opts.Abort == nil {
		opts.Abort = context.Background()
	}
	s := &Session{
		cat: cat, opts: opts, secrets: secrets.NewSet(), passed: map[string]string{}, declared: map[string]string{},
	}
	s.goldens = assertions.NewGoldens(s.goldenDir(), opts.Update)
	s.observer = &observer{to: opts.Observer, mask: s.secrets.Mask}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		matches := func(pattern string) bool {
			ok, _ := path.Match(pattern, name) // the catalogue has refused a bad one
			return ok
		}
		switch {
		case slices.ContainsFunc(cat.Project.Secrets, matches):
			if value != "" { // CI systems give an empty one where a secret is withheld
				s.declared[name] = value
				s.secrets.Add(name, value)
			}
		case slices.ContainsFunc(cat.Project.PassEnv, matches):
			s.passed[name] = value
		}
	}
	return s, nil
}

// Mask hides the secrets that the session knows of.
func (s *Session) Mask(text string) string { return s.secrets.Mask(text) }

func (s *Session) goldenDir() string { return filepath.Join(s.cat.Dir, "golden") }

// stateDir gives a path under .journey.
func (s *Session) stateDir(parts ...string) string {
	return filepath.Join(s.cat.Root, ".journey", filepath.Join(parts...))
}

// makeStateDir makes .journey, which ignores itself in git.
func (s *Session) makeStateDir() error {
	ignore := s.stateDir(".gitignore")
	info, err := os.Stat(ignore)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		if err = os.MkdirAll(s.stateDir(), 0o755); err == nil {
			err = os.WriteFile(ignore, []byte("*\n"), 0o644)
		}
	}
	return err
}

// prepare sweeps what dead runs left, stages the product and opens the cache, once.
func (s *Session) prepare(ctx context.Context) error {
	s.prepared.Do(func() {
		if s.failure = s.makeStateDir(); s.failure != nil {
			return
		}
		_, err := s.sweep(ctx)
		if err = errors.Join(err, captures.Sweep(filepath.Join(s.cat.Dir, "captures"))); err != nil {
			s.observer.Notice("could not sweep what a dead run left: " + err.Error())
		}
		if s.failure = s.stage(ctx); s.failure == nil {
			s.cache, s.failure = s.openCache(s.product.Digest)
		}
	})
	return s.failure
}

func (s *Session) openCache(productDigest string) (*checkpoints.Cache, error) {
	return checkpoints.Open(checkpoints.Config{
		Catalogue: s.cat, Dir: s.stateDir("snapshots"), Shared: s.opts.Cache, Product: productDigest, PassEnv: s.passed,
		RequireCaptures: s.opts.RequireCaptures, Secrets: s.secrets, Notice: s.observer.Notice,
	})
}

// Close ends the workers, and collects what is no longer needed.
func (s *Session) Close() error {
	err := s.guests.close()
	if s.cache != nil {
		err = errors.Join(err, s.cache.Close())
	}
	if s.product != nil {
		err = errors.Join(err, s.collectStages(), s.product.Close())
	}
	return err
}
