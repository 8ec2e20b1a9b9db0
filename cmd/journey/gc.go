package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine"
)

func newGCCommand(a *app) *cobra.Command {
	var f sessionFlags
	var asJSON bool
	var gcOptions checkpoints.GCOptions
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove old snapshots, and whatever killed runs left behind",
		Long: "Gc keeps the last used snapshot of each checkpoint, and removes the others. It also removes the boxes\n" +
			"of runs that were killed. It keeps named snapshots, running boxes, and whatever a current run uses.",
		Example: "  journey gc\n  journey gc --all --dry-run\n  journey gc --cache /shared/checkpoints",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cat, options, err := f.load(a)
			if errors.Is(err, catalogue.ErrNoProject) {
				// Journeys that are run by their paths leave runs and boxes too.
				root := a.stateRoot()
				cat, err = &catalogue.Catalogue{Root: root, Dir: filepath.Join(root, "e2e")}, nil
			}
			if err != nil {
				return err
			}
			options.Observer = a.newTerminal(asJSON)
			return a.session(cat, options, func(s *engine.Session) error {
				collected, err := s.GC(cmd.Context(), gcOptions)
				if collected != nil && asJSON {
					err = errors.Join(err, a.printJSON(collected))
				} else if collected != nil {
					printCollection(a, collected)
				}
				if err != nil {
					return exitError{code: 1, err: err}
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&gcOptions.All, "all", false, "remove the current snapshot of each checkpoint too")
	cmd.Flags().BoolVar(&gcOptions.DryRun, "dry-run", false, "list the snapshots that would go, and remove nothing")
	cmd.Flags().StringVar(&f.options.Cache, "cache", "", "also clean the shared folder `DIR` of what was not used for 14 days, or with --all of everything")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func printCollection(a *app, collected *engine.Collection) {
	verb := "removed"
	if collected.DryRun {
		verb = "would remove"
	}
	for _, s := range collected.Removed {
		fmt.Fprintf(a.stdout, "%s %s %.12s\n", verb, s.Name, s.Key)
	}
	fmt.Fprintf(a.stdout, "%s %s, %.1f MiB; %d kept\n", verb, countOf(len(collected.Removed), "snapshot"), float64(collected.Freed)/(1<<20), collected.Kept)
	if collected.Boxes+collected.Runs > 0 {
		fmt.Fprintf(a.stdout, "boxes of dead runs removed: %d; old runs removed: %d\n", collected.Boxes, collected.Runs)
	}
}
