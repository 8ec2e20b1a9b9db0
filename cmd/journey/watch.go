package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/report/render"
)

// watch is --watch: it runs the selection, and then the affected rows each time that a file is saved.
func watch(a *app, cmd *cobra.Command, f *runFlags, selection engine.Selection) error {
	out := f.reports.textOutput(a)
	observer := f.reports.observer(a)
	return engine.Watch(cmd.Context(), engine.Watching{
		Selection: selection, Dir: a.dir, Notice: observer.Notice,
		Ours: func(path string) bool { return f.isOwnOutput(a, path) },
		Session: func(use func(*engine.Session) error) error {
			cat, options, err := f.load(a, selection.Names...)
			if err != nil {
				return err
			}
			options.Command = f.rerunCommand(a, cmd.Root())
			options.Observer = observer
			return a.session(cat, options, use)
		},
		Run: func(s *engine.Session, plan *engine.Plan) error {
			err := f.runPlan(cmd.Context(), a, s, plan)
			if exit, red := errors.AsType[exitError](err); red {
				return exit.err // a red run has been reported, and is no error for the watch
			}
			return err
		},
		Idle: func(ran bool, err error) {
			exitCode(maskedWriter{a}, err) // only to print the error: the watch goes on
			if !ran && err == nil {
				fmt.Fprintln(out, "no row is affected by what changed")
			}
			fmt.Fprint(out, "\nwatching for changes; Ctrl-C ends it\n\n")
		},
	})
}

// isOwnOutput reports whether path is one of this command's reports, or the file that its output was sent to.
func (f *runFlags) isOwnOutput(a *app, path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	isSame := func(other os.FileInfo, err error) bool { return err == nil && os.SameFile(info, other) }
	for _, file := range f.reports.requested(render.ToFile) {
		if isSame(os.Stat(a.resolvePath(file.path))) {
			return true
		}
	}
	return isSame(os.Stdout.Stat()) || isSame(os.Stderr.Stat())
}
