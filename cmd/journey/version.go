package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the release build.
var release string

// version returns the release's version, or else the module's version as go install records it, or else "dev".
func version() string {
	if release != "" {
		return release
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "(devel)" {
		return "dev"
	}
	return cmp.Or(info.Main.Version, "dev")
}

// versionDocument is what version --json prints.
type versionDocument struct {
	Schema   int    `json:"schema"`
	Version  string `json:"version"`
	Platform string `json:"platform"`
}

func newVersionCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Long: "Version prints the same as `journey --version`. In a project with a journey named version, it runs that journey.\n" +
			"It fails in a project with an invalid file, since that file may hold such a journey.",
		Example: "  journey version\n  journey version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if asJSON {
				return a.printJSON(versionDocument{Schema: 1, Version: version(), Platform: runtime.GOOS + "/" + runtime.GOARCH})
			}
			_, err := fmt.Fprintln(a.stdout, "journey version", version())
			return err
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}
