package main

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
)

// laterCommands were added after the first release. `journey NAME` may already run a journey
// with such a name, and must go on doing so. Every new command belongs here.
var laterCommands = []string{"import", "version"}

// preferJourneys removes the later command that args would call, if they can be read as a run of journeys.
func preferJourneys(root *cobra.Command, args []string) {
	cmd, _, err := root.Find(args)
	if err == nil && slices.Contains(laterCommands, cmd.Name()) && namesJourneys(args) {
		root.RemoveCommand(cmd)
	}
}

// namesJourneys reports whether args hold only the flags of a run, and names of the project's journeys.
func namesJourneys(args []string) bool {
	a := &app{stdout: io.Discard, stderr: io.Discard}
	var f runFlags
	run := &cobra.Command{}
	f.add(run)
	run.Flags().String("box", "", "")
	run.Flags().StringVarP(&a.dir, "dir", "C", "", "")
	if run.ParseFlags(args) != nil {
		return false
	}
	names := run.Flags().Args()
	cat, _, err := f.load(a, names...)
	if _, invalid := errors.AsType[*catalogue.InvalidError](err); invalid {
		// The journey may be in a broken file, and then the command's success would pass for its own.
		return len(names) == 1
	}
	return err == nil && !slices.ContainsFunc(names, func(name string) bool {
		_, err := cat.Match(name)
		return err != nil
	})
}
