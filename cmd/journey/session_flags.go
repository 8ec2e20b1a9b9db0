package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/lang/variables"
)

// sessionFlags say what is tested, and where. Every command that runs the product takes them.
type sessionFlags struct {
	options      engine.Options
	vars         []string
	defaultCache string
}

func (f *sessionFlags) add(cmd *cobra.Command) {
	defer groupNewFlags(cmd, flagsProduct)()
	flags := cmd.Flags()
	o := &f.options
	flags.StringVar(&o.Driver, "driver", "", "where boxes live: local, sandbox, docker, ssh or lima (default: driver in journey.toml, else local)")
	flags.StringArrayVar(&f.vars, "var", nil, "set a variable, as `K=V`")
	flags.StringVar(&o.Product, "product", "", "test the file or folder at `PATH` instead of building the product")
	flags.StringVar(&o.ProductSHA256, "product-sha256", "", "refuse a product that does not have this `SHA256`")
	flags.BoolVar(&o.RequireCaptures, "require-captures", false, "fail when a checkpoint's capture is missing, instead of running its steps")
	f.defaultCache = os.Getenv("JOURNEY_CACHE")
	flags.StringVar(&o.Cache, "cache", "", "share checkpoints through the folder `DIR` (default $JOURNEY_CACHE)")
}

// addJobs adds --jobs, and the check of its value, to a command that works in parallel.
func (f *sessionFlags) addJobs(cmd *cobra.Command, help string) {
	cmd.Flags().IntVarP(&f.options.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), help)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if f.options.Jobs < 1 {
			return errors.New("--jobs must be at least 1")
		}
		return nil
	}
}

// load checks the flags, and returns the catalogue and the engine's options.
// The catalogue includes any other journeys that paths name.
func (f *sessionFlags) load(a *app, paths ...string) (*catalogue.Catalogue, engine.Options, error) {
	o := f.options
	o.Vars = map[string]string{}
	for _, assignment := range f.vars {
		name, value, found := strings.Cut(assignment, "=")
		if !found || name == "" {
			return nil, o, errors.New("--var takes NAME=VALUE")
		}
		if variables.Reserved(name) {
			return nil, o, fmt.Errorf("--var cannot set %s, which is built in", name)
		}
		o.Vars[name] = value
	}
	o.Cache = cmp.Or(o.Cache, f.defaultCache)
	for _, path := range []*string{&o.Product, &o.Cache, &o.Cover} {
		if *path != "" {
			absolute, err := filepath.Abs(a.resolvePath(*path))
			if err != nil {
				return nil, o, err
			}
			*path = absolute
		}
	}
	cat, err := catalogue.Load(catalogue.Options{Dir: a.dir, Paths: paths, Vars: slices.Sorted(maps.Keys(o.Vars)), Product: o.Product != "", OnlyNeeded: true})
	if err == nil && len(cat.Ignored) > 0 {
		// The message is left out, since it may quote a secret, and none is masked yet.
		fmt.Fprintf(a.stderr, "notice  left out what is broken and not needed, starting at %s: `journey check` says why\n", cat.Ignored[0].Pos)
	}
	return cat, o, err
}

// rerunCommand returns a function that builds the command line to run a journey again with these flags.
func (f *sessionFlags) rerunCommand(a *app, root *cobra.Command) func(string) []string {
	commands := commandNames(root)
	return func(name string) []string {
		words := []string{"journey"}
		if a.dir != "" {
			words = append(words, "-C", a.dir)
		}
		if slices.Contains(commands, name) {
			words = append(words, "run") // or the journey would be taken for that command
		}
		words = append(words, name)
		if f.options.Driver != "" {
			words = append(words, "--driver", f.options.Driver)
		}
		if f.options.Product != "" {
			words = append(words, "--product", f.options.Product)
		}
		for _, assignment := range f.vars {
			words = append(words, "--var", assignment)
		}
		if f.options.RequireImplemented {
			words = append(words, "--require-implemented")
		}
		if f.options.LyingActions {
			words = append(words, "--lying-actions")
		}
		return words
	}
}

// withProduct opens a session with these flags, for a command that may build and stage the product.
func (f *sessionFlags) withProduct(a *app, use func(*catalogue.Catalogue, *engine.Session) error) error {
	cat, options, err := f.load(a)
	if err != nil {
		return err
	}
	options.Observer = a.progress()
	return a.session(cat, options, func(s *engine.Session) error { return use(cat, s) })
}
