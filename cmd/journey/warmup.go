package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
)

func newWarmupCommand(a *app) *cobra.Command {
	var f sessionFlags
	var seeds []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "warmup",
		Short: "Build the product and the checkpoints now, so that later runs skip that",
		Long: "Warmup stages the product, brings it, the worker and the working tree to the driver,\n" +
			"and builds the checkpoints. It leaves no box.",
		Example: "  journey warmup\n  journey warmup --driver ssh --seed c-three-commits",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.withProduct(a, func(_ *catalogue.Catalogue, s *engine.Session) error {
				warmed, err := s.Warmup(cmd.Context(), seeds)
				if err != nil {
					return err
				}
				driver := s.Driver()
				if asJSON {
					return a.printJSON(struct {
						Schema      int             `json:"schema"`
						Driver      string          `json:"driver"`
						Checkpoints []engine.Warmed `json:"checkpoints"`
					}{1, driver, warmed})
				}
				return printTable(a.stdout, func(w io.Writer) {
					for _, cp := range warmed {
						state := "cached"
						if cp.Built {
							state = "built"
						} else if cp.Skip != "" {
							state = "skipped: " + cp.Skip
						}
						fmt.Fprintf(w, "%s\t%s\n", cp.Name, state)
					}
					fmt.Fprintf(w, "the %s driver is warm\n", driver)
				})
			})
		},
	}
	f.add(cmd)
	f.addJobs(cmd, "run `N` rows at once")
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().StringArrayVar(&seeds, "seed", nil, "build only the checkpoint `NAME`")
	return cmd
}
