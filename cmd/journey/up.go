package main

import (
	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
)

func newUpCommand(a *app) *cobra.Command {
	var f sessionFlags
	var origin engine.Origin
	var name string
	var asJSON bool
	var toCopy copyFlag
	cmd := &cobra.Command{
		Use:     "up",
		Short:   "Start a box that stays until you remove it",
		Long:    "Up makes a box that stays until `journey down`. The last one without a name is the current box.",
		Example: "  journey up --seed c-three-commits\n  journey up --driver docker --name ref --copy ~/.netrc:~/.netrc",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			copies, err := toCopy.parse(a)
			if err != nil {
				return err
			}
			return f.withProduct(a, func(cat *catalogue.Catalogue, s *engine.Session) error {
				if origin.Snapshot != "" {
					origin = resolveOrigin(cat, s, origin.Snapshot)
				}
				b, err := s.UpWithCopies(cmd.Context(), origin, name, copies)
				if err != nil {
					return err
				}
				return describeBox(b, currentBox(s)).print(a, asJSON)
			})
		},
	}
	f.add(cmd)
	toCopy.add(cmd)
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().StringVar(&origin.Seed, "seed", "", "fork the checkpoint `NAME`")
	cmd.Flags().StringVar(&origin.Snapshot, "from", "", "fork the `SNAPSHOT` of that name")
	cmd.Flags().StringVar(&name, "name", "", "give the box a `NAME`, by which journeys can reach it")
	cmd.MarkFlagsMutuallyExclusive("seed", "from")
	return cmd
}

// resolveOrigin resolves the name given to --from. A named snapshot wins over a checkpoint of the same name.
func resolveOrigin(cat *catalogue.Catalogue, s *engine.Session, name string) engine.Origin {
	if cat.Checkpoints[name] == nil || s.HasSnapshot(name) {
		return engine.Origin{Snapshot: name}
	}
	return engine.Origin{Seed: name}
}
