package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
)

func newSchemaCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schema [" + strings.Join(catalogue.FileKinds(), "|") + "]",
		Short: "Print the JSON Schema of the TOML files, for editors",
		Long: "Schema prints a JSON Schema (draft 4) with the help text of every key. With no argument it covers\n" +
			"every kind of file. The schema of one kind gives an editor better completions and messages.",
		Example:   "  journey schema > journey.schema.json\n  journey schema checkpoint",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: catalogue.FileKinds(),
		RunE: func(_ *cobra.Command, args []string) error {
			schema, err := catalogue.Schema(strings.Join(args, ""))
			if err == nil {
				_, err = fmt.Fprintf(a.stdout, "%s\n", schema)
			}
			return err
		},
	}
	cmd.Flags().Bool("json", true, "print JSON, as it always does")
	return cmd
}
