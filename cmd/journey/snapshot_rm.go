package main

import (
	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
)

func newSnapshotRemoveCommand(a *app) *cobra.Command {
	var asJSON bool
	var f sessionFlags
	cmd := &cobra.Command{
		Use:     "snapshot-rm NAME",
		Short:   "Remove a named snapshot, or a checkpoint's so that it is built again",
		Example: "  journey snapshot-rm before-merge\n  journey snapshot-rm c-three-commits",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return f.withProduct(a, func(_ *catalogue.Catalogue, s *engine.Session) error {
				if err := s.RemoveSnapshot(args[0]); err != nil {
					return err
				}
				return a.printResult(asJSON, struct {
					Schema  int    `json:"schema"`
					Removed string `json:"removed"`
				}{1, args[0]}, "removed snapshot %s", args[0])
			})
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}
