package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/paths"
)

// checkDocument is what check --json prints.
type checkDocument struct {
	Schema      int                 `json:"schema"`
	Valid       bool                `json:"valid"`
	Journeys    int                 `json:"journeys"`
	Checkpoints int                 `json:"checkpoints"`
	Flows       int                 `json:"flows"`
	Scenarios   int                 `json:"scenarios"`
	Problems    []catalogue.Problem `json:"problems"`
	Warnings    []string            `json:"warnings"`
}

func newCheckCommand(a *app) *cobra.Command {
	var asJSON, strict bool
	var vars []string
	cmd := &cobra.Command{
		Use:   "check [NAME|PATH...]",
		Short: "Validate every file without running anything",
		Long: "Check reads the whole catalogue, and any other journeys given by path, and reports every\n" +
			"problem as file:line. It builds and runs nothing. It exits 2 when a file is invalid.",
		Example: "  journey check\n  journey check draft.toml --json",
		RunE: func(_ *cobra.Command, args []string) error {
			options := catalogue.Options{Dir: a.dir, Paths: args, Strict: strict, WantJourneys: true}
			for _, v := range vars {
				name, _, _ := strings.Cut(v, "=")
				options.Vars = append(options.Vars, name)
			}
			doc, err := checkCatalogue(options)
			switch {
			case err != nil:
				return err
			case asJSON:
				err = a.printJSON(doc)
			default:
				doc.print(a)
			}
			if err == nil && !doc.Valid {
				return exitError{code: 2}
			}
			return err
		},
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&strict, "strict", false, "make every warning a problem")
	cmd.Flags().StringArrayVar(&vars, "var", nil, "assume that runs get this variable, as `K=V`")
	return cmd
}

// checkCatalogue loads the catalogue. Invalid files are reported in the document, and are not an error.
func checkCatalogue(options catalogue.Options) (*checkDocument, error) {
	doc := &checkDocument{Schema: 1, Problems: []catalogue.Problem{}, Warnings: []string{}}
	c, err := catalogue.Load(options)
	if invalid, ok := errors.AsType[*catalogue.InvalidError](err); ok {
		doc.Problems = invalid.Problems
		doc.Warnings = append(doc.Warnings, invalid.Warnings...)
		return doc, nil
	}
	if err != nil {
		return nil, err
	}
	for _, arg := range options.Paths {
		if _, err := os.Stat(paths.Resolve(options.Dir, arg)); err == nil && catalogue.IsPath(arg) {
			continue // Load has read it
		}
		if _, err := c.Match(arg); err != nil {
			return nil, err
		}
	}
	doc.Valid = true
	doc.Warnings = append(doc.Warnings, c.Warnings...)
	doc.Journeys = len(c.Journeys)
	doc.Checkpoints = len(c.Checkpoints)
	doc.Flows = len(c.Flows)
	doc.Scenarios = len(c.Scenarios)
	return doc, nil
}

func (doc *checkDocument) print(a *app) {
	for _, warning := range doc.Warnings {
		fmt.Fprintln(a.stderr, "warning:", warning)
	}
	files := map[string]bool{}
	for _, problem := range doc.Problems {
		fmt.Fprintln(a.stderr, problem.Error())
		files[problem.File] = true
	}
	if !doc.Valid {
		fmt.Fprintf(a.stderr, "%s in %s\n", countOf(len(doc.Problems), "problem"), countOf(len(files), "file"))
		return
	}
	if len(doc.Warnings) > 0 {
		fmt.Fprintln(a.stderr, countOf(len(doc.Warnings), "warning"))
	}
	fmt.Fprintf(a.stdout, "valid: %s, %s, %s, %s\n", countOf(doc.Journeys, "journey"),
		countOf(doc.Checkpoints, "checkpoint"), countOf(doc.Flows, "flow"), countOf(doc.Scenarios, "scenario"))
}
