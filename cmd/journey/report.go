package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/render"
)

func newReportCommand(a *app) *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "report [FILE...]",
		Short: "Render a JSON report in any format, merging shards",
		Long: `Render a report that --out or --json wrote, or a folder of .journey/runs.
With no file, it takes the last run of this project.

Several files are the shards of one run, and are merged. A shard that is missing,
repeated, or from another commit, product, catalogue or plan is refused with exit 2.
Otherwise the exit code is the run's: 0 when it is green, else 1.`,
		Example: `  journey report --html last.html
  journey report run.json --html run.html
  journey report shard-*.json --out merged.json --junit junit.xml`,
		RunE: func(_ *cobra.Command, paths []string) error {
			for i := range paths {
				paths[i] = a.resolvePath(paths[i])
			}
			doc, err := readReports(a, paths)
			if err != nil {
				return err
			}
			for _, file := range flags.requested(render.ToFile) {
				// JSON may replace a whole run's own report, since nothing is lost then.
				keepsAll := file.Flag == "out" && len(paths) == 1
				if path := a.resolvePath(file.path); slices.Contains(paths, path) && !keepsAll {
					return fmt.Errorf("--%s would write over %s, which is being read: give it a file of its own", file.Flag, path)
				}
			}
			if err := flags.check(a); err != nil {
				return err
			}
			if err := flags.write(a, doc); err != nil {
				return err
			}
			if code := doc.ExitCode(); code != 0 {
				return exitError{code: code}
			}
			return nil
		},
	}
	flags.add(cmd)
	return cmd
}

// readReports merges the reports at paths. With none, it reads that of the last run that finished.
func readReports(a *app, paths []string) (*report.Document, error) {
	if len(paths) > 0 {
		return report.Merge(paths...)
	}
	dir, err := lastRunDir(a)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(dir, outdatedMarker)); err == nil {
		return nil, fmt.Errorf("the last run was refused, so it has no report: run it again, or for the run before it give %s", a.displayPath(dir))
	}
	return report.Read(dir)
}
