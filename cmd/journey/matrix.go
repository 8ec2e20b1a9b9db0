package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func newMatrixCommand(a *app) *cobra.Command {
	var f runFlags
	var inventory, strict bool
	cmd := &cobra.Command{
		Use:     "matrix [NAME|PATH|FOLDER|GLOB...]",
		Short:   "Run all journeys in parallel, or those that the filters pick",
		Example: "  journey matrix\n  journey matrix 'merge-*' --lane core -j 8\n  journey matrix --changed-since origin/main --junit report.xml",
		RunE: func(cmd *cobra.Command, args []string) error {
			selection, err := f.filters.resolve(cmd, args)
			switch {
			case err != nil:
				return err
			case inventory && len(args) > 0:
				return errors.New("--inventory covers the whole catalogue, and takes no names")
			case inventory:
				return runInventory(a, cmd, &f.sessionFlags, inventoryFlags{strict: strict, json: f.reports.stdoutTaken()})
			case strict:
				return errors.New("--strict goes with --inventory")
			}
			return f.run(a, cmd, selection)
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVar(&inventory, "inventory", false, "regenerate the inventory, as the inventory command does, and run nothing")
	cmd.Flags().BoolVar(&strict, "strict", false, "with --inventory, fail on a gap")
	return cmd
}
