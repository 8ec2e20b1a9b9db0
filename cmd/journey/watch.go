package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
)

func watch(a *app, cmd *cobra.Command, f *runFlags, selection engine.Selection) error {
	prose, observer := f.reports.prose(a), f.reports.observer(a)
	return engine.Watch(cmd.Context(), engine.Watching{
		Selection: selection, Dir: a.dir, Notice: observer.Notice,
		Ours: func(path string) bool { return f.writes(a, path) },
		Session: func(use func(*engine.Session) error) error {
			cat, options, err := f.load(a, selection.Names...)
			if err != nil {
				return err
			}
			options.Command, options.Observer = f.command(a, cmd.Root()), observer
			return a.session(cat, options, use)
		},
		Run: func(s *engine.Session, plan *engine.Plan) error {
			err := f.runPlan(cmd.Context(), a, s, plan)
			if exit, red := errors.AsType[exitError](err); red {
				return exit.err // a red run has been reported, and is an answer
			}
			return err
		},
		Idle: func(ran bool, err error) {
			if exitCode(maskedWriter{a}, err); !ran && err == nil {
				fmt.Fprintln(prose, "no row is affected by what changed")
			}
			fmt.Fprint(prose, "\nwatching for changes; Ctrl-C ends it\n\n")
		},
	})
}

// writes says whether a file is one of this command's reports, or where its output was sent.
func (f *runFlags) writes(a *app, path string) bool {
	info, err := os.Stat(path)
	is := func(other os.FileInfo, missing error) bool {
		return err == nil && missing == nil && os.SameFile(info, other)
	}
	return is(os.Stdout.Stat()) || is(os.Stderr.Stat()) ||
		slices.ContainsFunc(f.reports.files(a), func(file reportFile) bool { return is(os.Stat(file.path)) })
}
