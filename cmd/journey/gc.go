package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine"
)

func newGCCommand(a *app) *cobra.Command {
	var f sessionFlags
	var asJSON bool
	var o checkpoints.GCOptions
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove old snapshots, and what dead runs left",
		Long: "Gc keeps the last used snapshot of each checkpoint, and removes the others. It also removes the boxes\n" +
			"of runs that were killed. It spares named snapshots, boxes that are up, and all that a live run uses.",
		Example: "  journey gc\n  journey gc --all --dry-run\n  journey gc --cache /shared/checkpoints",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cat, options, err := f.load(a)
			if err != nil {
				return err
			}
			options.Observer = a.newTerminal(asJSON, false)
			return a.session(cat, options, func(s *engine.Session) error {
				c, err := s.GC(cmd.Context(), o)
				if c != nil && asJSON {
					err = errors.Join(err, a.printJSON(c))
				} else if c != nil {
					printCollection(a, c)
				}
				if err != nil {
					return exitError{1, err}
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&o.All, "all", false, "remove the current snapshot of each checkpoint too")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "list the snapshots that would go, and remove nothing")
	cmd.Flags().StringVar(&f.options.Cache, "cache", "", "also collect the shared folder `DIR`, by age alone")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func printCollection(a *app, c *engine.Collection) {
	verb := "removed"
	if c.DryRun {
		verb = "would remove"
	}
	for _, s := range c.Removed {
		fmt.Fprintf(a.stdout, "%s %s %.12s\n", verb, s.Name, s.Key)
	}
	fmt.Fprintf(a.stdout, "%s %s, %.1f MiB; %d kept\n", verb, countOf(len(c.Removed), "snapshot"), float64(c.Freed)/(1<<20), c.Kept)
	if c.Boxes+c.Runs > 0 {
		fmt.Fprintf(a.stdout, "boxes of dead runs removed: %d; old runs removed: %d\n", c.Boxes, c.Runs)
	}
}
