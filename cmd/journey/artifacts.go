package main

import (
	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
)

func newArtifactsCommand(a *app) *cobra.Command {
	var f boxFlags
	var out string
	cmd := &cobra.Command{
		Use:     "artifacts",
		Short:   "Bundle a box's logs, transcripts and reports into one archive",
		Example: "  journey artifacts --box k3f9x2ab --out failure.tar.gz",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return f.withBox(a, func(s *engine.Session, b *engine.Box) error {
				if out != "" {
					out = a.resolvePath(out)
				}
				if err := checkOutputFile("out", out); err != nil {
					return err
				}
				path, err := s.BundleBox(b, out)
				if err != nil {
					return err
				}
				return a.printResult(f.json, struct {
					Schema int    `json:"schema"`
					ID     string `json:"box_id"`
					Path   string `json:"path"`
				}{1, b.ID, path}, "%s", path)
			})
		},
	}
	f.add(cmd)
	cmd.Flags().StringVar(&out, "out", "", "write the archive to `FILE` (default under .journey/artifacts)")
	return cmd
}
