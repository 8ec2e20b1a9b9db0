package main

import (
	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
)

func newSyncCommand(a *app) *cobra.Command {
	var f boxFlags
	var full bool
	cmd := &cobra.Command{
		Use:     "sync",
		Short:   "Copy the working tree to a remote box, except files that git ignores",
		Example: "  journey sync --box ref",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.withBox(a, func(s *engine.Session, b *engine.Box) error {
				message, err := s.Sync(cmd.Context(), b, full)
				if err != nil {
					return err
				}
				return a.printResult(f.json, struct {
					Schema  int    `json:"schema"`
					ID      string `json:"box_id"`
					Message string `json:"message"`
				}{1, b.ID, message}, "box %s: %s", b.ID, message)
			})
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVar(&full, "full-resync", false, "send every file, not only those that changed")
	return cmd
}
