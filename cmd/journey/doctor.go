package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/host/drivers"
)

// doctorDocument is what doctor --json prints.
type doctorDocument struct {
	Schema   int              `json:"schema"`
	OK       bool             `json:"ok"` // nothing is broken
	Version  string           `json:"version"`
	Platform string           `json:"platform"`
	Project  string           `json:"project,omitempty"`
	Findings []engine.Finding `json:"findings"`
}

func newDoctorCommand(a *app) *cobra.Command {
	var asJSON bool
	var f sessionFlags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show what this machine can run, and how to get the rest",
		Long: "Doctor looks at the tools, drivers and desktops of this machine. In a project it also builds the product,\n" +
			"and tries what the rows require. It asks your container engine, and logs in to no other machine.\n" +
			"It exits 1 when something is broken: local boxes, a file of the project, or the build.",
		Example: "  journey doctor\n  journey doctor --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			doc, err := examine(cmd.Context(), a, &f)
			if err != nil {
				return err
			}
			if asJSON {
				err = a.printJSON(doc)
			} else {
				err = doc.print(a.stdout)
			}
			if err == nil && !doc.OK {
				return exitError{code: 1}
			}
			return err
		},
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().StringArrayVar(&f.vars, "var", nil, "assume that runs get this variable, as `K=V`")
	cmd.Flags().StringVar(&f.options.Product, "product", "", "test the file or folder at `PATH` instead of building the product")
	return cmd
}

// examine checks the machine, and the project if there is one.
func examine(ctx context.Context, a *app, f *sessionFlags) (*doctorDocument, error) {
	doc := &doctorDocument{Schema: 1, Version: version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	var config drivers.Config
	var project []engine.Finding
	cat, options, err := f.load(a)
	if invalid, ok := errors.AsType[*catalogue.InvalidError](err); ok {
		doc.Project, err = catalogue.FindRoot(a.dir)
		project = []engine.Finding{{
			Area: "project", Name: "files", Status: engine.Broken,
			Detail: invalid.Problems[0].Error(), Fix: "`journey check` lists " + countOf(len(invalid.Problems), "problem"),
		}}
	} else if err == nil {
		doc.Project = cat.Root
		config = cat.Project.Drivers
		options.Observer = a.progress()
		err = a.session(cat, options, func(s *engine.Session) error {
			project = s.ExamineProject(ctx)
			return nil
		})
	}
	if err != nil && !errors.Is(err, catalogue.ErrNoProject) {
		return nil, err
	}
	doc.Findings = append(engine.ExamineMachine(ctx, config), project...)
	doc.OK = !slices.ContainsFunc(doc.Findings, func(f engine.Finding) bool { return f.Status == engine.Broken })
	return doc, context.Cause(ctx)
}

func (doc *doctorDocument) print(to io.Writer) error {
	return printTable(to, func(w io.Writer) {
		fmt.Fprintf(w, "journey %s, %s\n", doc.Version, doc.Platform)
		area := ""
		for _, f := range doc.Findings {
			if f.Area != area {
				area = f.Area
				fmt.Fprintln(w, area)
			}
			// Every line of the detail goes in the third column.
			detail := strings.NewReplacer("\t", " ", "\n", "\n  \t\t").Replace(f.Detail)
			if detail == "" {
				fmt.Fprintf(w, "  %-7s\t%s\n", f.Status, f.Name)
			} else {
				fmt.Fprintf(w, "  %-7s\t%s\t%s\n", f.Status, f.Name, detail)
			}
			if f.Fix != "" {
				fmt.Fprintf(w, "  \t\t-> %s\n", strings.ReplaceAll(f.Fix, "\n", " "))
			}
		}
		if doc.Project == "" {
			fmt.Fprintln(w, "There is no project here: `journey init` starts one.")
		}
	})
}
