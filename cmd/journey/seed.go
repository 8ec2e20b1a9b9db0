package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
)

func newSeedCommand(a *app) *cobra.Command {
	var f boxFlags
	var product sessionFlags
	cmd := &cobra.Command{
		Use:     "seed CHECKPOINT",
		Short:   "Reset a running box to a checkpoint",
		Long:    "Seed replaces a box's files with a checkpoint's. What the box held is kept as a named snapshot.",
		Example: "  journey seed c-three-commits",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return product.withProduct(a, func(_ *catalogue.Catalogue, s *engine.Session) error {
				b, err := s.FindBox(f.box)
				if err != nil {
					return err
				}
				backup, err := s.Seed(cmd.Context(), b, args[0])
				if backup != "" {
					fmt.Fprintf(a.stderr, "notice  what the box held is kept as the snapshot %s; `journey snapshot-rm %[1]s` removes it\n", backup)
				}
				if err != nil {
					return err
				}
				return describeBox(b, currentBox(s)).print(a, f.json)
			})
		},
	}
	f.add(cmd)
	return cmd
}
