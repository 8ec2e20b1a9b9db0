package main

import (
	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
)

func newStatusCommand(a *app) *cobra.Command {
	var f boxFlags
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show a box, and whether it came from a capture",
		Example: "  journey status\n  journey status --box ref --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.withBox(a, func(s *engine.Session, b *engine.Box) error {
				there, err := s.Present(cmd.Context(), b)
				if err != nil {
					return err
				}
				_, current, _ := s.Boxes() // another box's record is no fault of this one
				doc := describeBox(b, current)
				if !there {
					doc.State = "gone"
				}
				return doc.print(a, f.json)
			})
		},
	}
	f.add(cmd)
	return cmd
}
