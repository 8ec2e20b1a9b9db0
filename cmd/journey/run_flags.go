package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/report"
)

// runFlags are the flags that `journey NAME` and `matrix` share.
type runFlags struct {
	sessionFlags
	filters   filterFlags
	reports   reportFlags
	watch     bool
	artifacts bool
}

func (f *runFlags) add(cmd *cobra.Command) {
	f.sessionFlags.add(cmd)
	f.addJobs(cmd, "run `N` rows at once")
	f.filters.add(cmd)
	f.reports.add(cmd)
	flags := cmd.Flags()
	o := &f.options
	s := &f.filters.selection
	flags.BoolVar(&s.Manual, "manual", false, "run manual journeys too")
	flags.IntVar(&s.Repeat, "repeat", 1, "run each row `N` times")
	flags.StringVar(&o.Keep, "keep", "failed", "`WHICH` boxes to keep: always, failed or never")
	flags.Lookup("keep").NoOptDefVal = "always"
	flags.BoolVarP(&o.FailFast, "fail-fast", "x", false, "start no row after one is red")
	flags.BoolVar(&o.NoSkips, "no-skips", false, "refuse to run if a row would skip")
	flags.BoolVar(&o.RequireImplemented, "require-implemented", false, "fail a journey whose disposition is unimplemented")
	flags.BoolVar(&o.Rerun, "rerun", false, "try a red row once more, in a fresh fork")
	flags.BoolVar(&o.AllowFlaky, "allow-flaky", false, "count a row that passes on its rerun as green")
	flags.BoolVar(&o.Update, "update", false, "rewrite golden files and expected output to match this run")
	flags.BoolVar(&o.Trace, "trace", false, "report each row's programs, reads of the repository, writes outside the box and connections")
	flags.BoolVar(&o.UpdateCassettes, "update-cassettes", false, "record cassettes from their upstream, which may cost money")
	flags.BoolVar(&o.DryRun, "dry-run", false, "show the rows, and run none")
	flags.BoolVar(&o.LyingActions, "lying-actions", false, "replace cli steps that have effects by a success that does nothing; green when those rows fail")
	flags.StringVar(&o.Cover, "cover", "", "gather the product's code coverage in the folder `DIR`, and print the total")
	flags.BoolVar(&f.watch, "watch", false, "keep running, and rerun the rows that each saved file affects")
	flags.BoolVar(&f.artifacts, "artifacts", false, "bundle the report and the evidence into one archive")
	groupFlag(flags.Lookup("manual"), flagsSelect)
	groupFlag(flags.Lookup("cover"), flagsReport)
	groupFlag(flags.Lookup("artifacts"), flagsReport)
}

// check refuses flags that are out of range or contradict each other.
func (f *runFlags) check(a *app) error {
	o := f.options
	switch {
	case !slices.Contains(keepChoices(), o.Keep):
		return fmt.Errorf("--keep=%s: use always, failed or never", o.Keep)
	case f.filters.selection.Repeat < 1 || f.filters.selection.Repeat > 100_000:
		return errors.New("--repeat must be from 1 to 100000")
	case o.UpdateCassettes && (o.LyingActions || f.watch || f.filters.selection.Repeat > 1):
		return errors.New("--update-cassettes pays for each run of a row, so it cannot go with --watch, --repeat or --lying-actions")
	case o.Cover != "" && f.watch:
		return errors.New("--cover needs a whole run, so it cannot go with --watch")
	case o.Update && o.LyingActions:
		return errors.New("--update with --lying-actions would write lies into the golden files")
	}
	return f.reports.check(a)
}

// run runs the selected rows, for both `journey NAME` and `matrix`.
func (f *runFlags) run(a *app, cmd *cobra.Command, selection engine.Selection) error {
	if err := f.check(a); err != nil {
		return err
	}
	if err := f.reports.emptyFiles(a, selection.Names); err != nil {
		return err
	}
	if f.watch {
		return watch(a, cmd, f, selection)
	}
	// A selection that picks nothing is a mistake in the command, which says nothing against the last run.
	badSelection := false
	err := f.withSession(a, cmd, selection.Names, func(cat *catalogue.Catalogue, s *engine.Session) error {
		plan, err := s.Plan(selection)
		if err != nil {
			badSelection = true
			return withCommandHint(cmd, cat, selection.Names, err)
		}
		return f.runPlan(cmd.Context(), a, s, plan)
	})
	if _, ran := errors.AsType[exitError](err); err != nil && !ran && !badSelection && !f.options.DryRun {
		markLastRunOutdated(a)
	}
	return err
}

// withSession loads the catalogue with the named journeys, and calls use in a session for a run.
func (f *runFlags) withSession(a *app, cmd *cobra.Command, names []string, use func(*catalogue.Catalogue, *engine.Session) error) error {
	cat, options, err := f.load(a, names...)
	if err != nil {
		return withCommandHint(cmd, nil, names, err)
	}
	options.Command = f.rerunCommand(a, cmd.Root())
	options.Observer = f.reports.observer(a)
	return a.session(cat, options, func(s *engine.Session) error { return use(cat, s) })
}

// runPlan runs a plan and reports the result. A red run returns an exitError.
func (f *runFlags) runPlan(ctx context.Context, a *app, s *engine.Session, plan *engine.Plan) error {
	doc, err := runRows(func() (*report.Document, error) { return s.Run(ctx, plan) })
	if err != nil {
		return err
	}
	err = f.reports.write(a, doc)
	if f.artifacts && !doc.DryRun {
		err = errors.Join(err, f.bundle(a, doc))
	}
	if doc.ExitCode() != 0 || err != nil {
		return exitError{code: 1, err: err}
	}
	return nil
}

// bundle writes the archive of --artifacts, and prints its path.
func (f *runFlags) bundle(a *app, doc *report.Document) error {
	path, err := engine.BundleRun(doc)
	if err == nil {
		fmt.Fprintln(f.reports.textOutput(a), "artifacts ", path)
	}
	return err
}
