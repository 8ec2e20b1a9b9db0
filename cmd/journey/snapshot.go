package main

import (
	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
)

func newSnapshotCommand(a *app) *cobra.Command {
	var f boxFlags
	cmd := &cobra.Command{
		Use:     "snapshot NAME",
		Short:   "Keep the state of a box under a name",
		Example: "  journey snapshot before-merge\n  journey up --from before-merge",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.withBox(a, func(s *engine.Session, b *engine.Box) error {
				saved, err := s.Snapshot(cmd.Context(), b, args[0])
				if err != nil {
					return err
				}
				return a.printResult(f.json, struct {
					Schema int    `json:"schema"`
					Name   string `json:"name"`
					Digest string `json:"digest"`
					ID     string `json:"box_id"`
				}{1, saved.Name, saved.Digest, b.ID}, "kept box %s as %s: fork it with `journey up --from %[2]s`", b.ID, saved.Name)
			})
		},
	}
	f.add(cmd)
	return cmd
}
