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
				exists, err := s.Present(cmd.Context(), b)
				if err != nil {
					return err
				}
				doc := describeBox(b, currentBox(s))
				if !exists {
					doc.State = "gone"
				}
				return doc.print(a, f.json)
			})
		},
	}
	f.add(cmd)
	return cmd
}
