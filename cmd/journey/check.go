package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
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
	var asJSON bool
	var vars []string
	cmd := &cobra.Command{
		Use:   "check [NAME|PATH...]",
		Short: "Validate every file without running anything",
		Long: "Check reads the whole catalogue, and any other journeys given by path, and reports every\n" +
			"problem as file:line. It builds and runs nothing. It exits 2 when a file is invalid.",
		Example: "  journey check\n  journey check draft.toml --json",
		RunE: func(_ *cobra.Command, args []string) error {
			options := catalogue.Options{Dir: a.dir, Paths: args}
			for _, v := range vars {
				name, _, _ := strings.Cut(v, "=")
				options.Vars = append(options.Vars, name)
			}
			doc, err := check(options)
			switch {
			case err != nil:
				return err
			case asJSON:
				err = a.printJSON(doc)
			default:
				doc.print(a)
			}
			if err == nil && !doc.Valid {
				return exitError{2, nil}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().StringArrayVar(&vars, "var", nil, "a variable that runs will be given, as `K=V`")
	return cmd
}

func check(options catalogue.Options) (*checkDocument, error) {
	doc := &checkDocument{Schema: 1, Problems: []catalogue.Problem{}, Warnings: []string{}}
	c, err := catalogue.Load(options)
	if invalid, ok := errors.AsType[*catalogue.InvalidError](err); ok {
		doc.Problems, doc.Warnings = invalid.Problems, append(doc.Warnings, invalid.Warnings...)
		return doc, nil
	} else if err != nil {
		return nil, err
	}
	for _, arg := range options.Paths {
		if _, err := c.Find(arg); err != nil && !catalogue.IsPath(arg) {
			return nil, err
		}
	}
	doc.Valid, doc.Warnings = true, append(doc.Warnings, c.Warnings...)
	doc.Journeys, doc.Checkpoints, doc.Flows, doc.Scenarios = len(c.Journeys), len(c.Checkpoints), len(c.Flows), len(c.Scenarios)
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
	fmt.Fprintf(a.stdout, "valid: %s, %s, %s, %s\n", countOf(doc.Journeys, "journey"),
		countOf(doc.Checkpoints, "checkpoint"), countOf(doc.Flows, "flow"), countOf(doc.Scenarios, "scenario"))
}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
