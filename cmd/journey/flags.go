package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/lang/variables"
)

// sessionFlags say what is tested, and where. Every command that runs the product takes them.
type sessionFlags struct {
	options engine.Options
	vars    []string
}

func (f *sessionFlags) add(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&o.Driver, "driver", "", "where boxes live: local, docker, ssh or lima (default local)")
	flags.StringArrayVar(&f.vars, "var", nil, "set a variable, as `K=V`")
	flags.StringVar(&o.Product, "product", "", "stage the file or folder at `PATH`, and skip the build")
	flags.StringVar(&o.ProductSHA256, "product-sha256", "", "refuse a product that does not have this `SHA256`")
	flags.StringVar(&o.Cache, "cache", "", "share checkpoints through the folder `DIR`")
	flags.BoolVar(&o.RequireCaptures, "require-captures", false, "refuse a checkpoint's synthetic steps where its capture is missing")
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

// load checks the flags, and reads the catalogue as they ask, with the journeys that paths name.
func (f *sessionFlags) load(a *app, paths ...string) (*catalogue.Catalogue, engine.Options, error) {
	o := f.options
	o.Vars = map[string]string{}
	for _, assignment := range f.vars {
		name, value, found := strings.Cut(assignment, "=")
		if !found || name == "" {
			return nil, o, errors.New("--var takes NAME=VALUE")
		} else if variables.Reserved(name) {
			return nil, o, fmt.Errorf("--var cannot set %s, which is built in", name)
		}
		o.Vars[name] = value
	}
	for _, path := range []*string{&o.Product, &o.Cache} {
		if *path != "" {
			absolute, err := filepath.Abs(a.resolvePath(*path))
			if err != nil {
				return nil, o, err
			}
			*path = absolute
		}
	}
	cat, err := catalogue.Load(catalogue.Options{Dir: a.dir, Paths: paths, Vars: slices.Sorted(maps.Keys(o.Vars)), Product: o.Product != ""})
	return cat, o, err
}

// command gives the start of the command line that runs a journey again as these flags did.
func (f *sessionFlags) command(a *app, root *cobra.Command) func(string) []string {
	commands := commandNames(root)
	return func(name string) []string {
		words := []string{"journey"}
		if a.dir != "" {
			words = append(words, "-C", a.dir)
		}
		if slices.Contains(commands, name) {
			words = append(words, "run")
		}
		words = append(words, name)
		for _, flag := range [][2]string{{"--driver", f.options.Driver}, {"--product", f.options.Product}} {
			if flag[1] != "" {
				words = append(words, flag[:]...)
			}
		}
		for _, assignment := range f.vars {
			words = append(words, "--var", assignment)
		}
		if f.options.LyingActions {
			words = append(words, "--lying-actions")
		}
		return words
	}
}

func commandNames(root *cobra.Command) (names []string) {
	for _, cmd := range root.Commands() {
		if !cmd.Hidden {
			names = append(append(names, cmd.Name()), cmd.Aliases...)
		}
	}
	return names
}

// filterFlags pick rows.
type filterFlags struct {
	selection engine.Selection
	shard     string
	since     string
}

// lastRelease is what --changed-since holds when it is given no ref.
const lastRelease = "the last vX.Y.Z tag"

func (f *filterFlags) add(cmd *cobra.Command) {
	flags, s := cmd.Flags(), &f.selection
	flags.StringArrayVar(&s.Journeys, "journey", nil, "only journeys whose name matches `GLOB`")
	flags.StringArrayVar(&s.Checkpoints, "checkpoint", nil, "only rows whose checkpoint matches `GLOB`")
	flags.StringSliceVar(&s.Lanes, "lane", nil, "only this `LANE`: core, extended or diagnostic")
	flags.StringSliceVar(&s.CILanes, "ci-lane", nil, "only journeys with this ci_lane `TEXT`")
	flags.IntSliceVar(&s.Tiers, "tier", nil, "only this `TIER`; naming 1 lets its journeys run")
	flags.StringSliceVar(&s.TierLabels, "tier-label", nil, "only this `LABEL`: bronze, silver or gold")
	flags.StringSliceVar(&s.Tags, "tag", nil, "only journeys with this `TAG`")
	flags.StringVar(&s.Where, "where", "", "only rows for which `EXPR` holds")
	flags.BoolVar(&s.Failed, "failed", false, "only rows that were red the last time they ran")
	flags.StringVar(&f.since, "changed-since", "", "only rows that a change since `REF` affects")
	flags.Lookup("changed-since").NoOptDefVal = lastRelease
	flags.StringVar(&f.shard, "shard", "", "only part `I/N` of the rows; auto reads it from the CI system")
}

// resolve gives the selection. stray are the arguments of a command that takes none.
func (f *filterFlags) resolve(cmd *cobra.Command, stray []string) (s engine.Selection, err error) {
	s = f.selection
	if cmd.Flags().Changed("changed-since") {
		ref := f.since
		if ref == lastRelease {
			ref = ""
		}
		s.ChangedSince = &ref
	}
	if len(stray) > 0 {
		return s, fmt.Errorf("%s takes no names: pick journeys with --journey %s", cmd.Name(), stray[0])
	}
	if cmd.Flags().Changed("shard") {
		s.Shard, s.Shards, err = parseShard(f.shard)
	}
	return s, err
}

// refuseEmptyFlags catches an unset variable of a script, which would otherwise quietly pin or filter nothing.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if text := f.Value.String(); f.Name != "dir" && (text == "" || text == "[]") {
			err = fmt.Errorf("--%s was given an empty value", f.Name)
		}
	})
	return err
}

// joinOptional reads `--keep never` as --keep=never, and `--changed-since REF` likewise.
// Their values are optional, so the parser would take the word for a journey.
func joinOptional(args []string) []string {
	for at := 0; at+1 < len(args) && args[at] != "--"; at++ {
		flag, next := args[at], args[at+1]
		if flag == "--keep" && slices.Contains(keepChoices(), next) || flag == "--changed-since" && !strings.HasPrefix(next, "-") {
			args = slices.Concat(args[:at], []string{flag + "=" + next}, args[at+2:])
		}
	}
	return args
}

func keepChoices() []string { return []string{"always", "failed", "never"} }
