package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
)

// boxFlags are those of the commands that act on one box.
type boxFlags struct {
	box  string
	json bool
}

func (f *boxFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.box, "box", "", "act on the box with this `ID` or name (default the current box)")
	addJSON(cmd, &f.json)
}

func addJSON(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print the result as JSON")
}

// withBoxes opens the project for a command that needs no journey, so that a
// file in the middle of an edit keeps nobody out of a box.
func (a *app) withBoxes(use func(*engine.Session) error) error {
	cat, err := a.load()
	_, isInvalid := errors.AsType[*catalogue.InvalidError](err)
	if isInvalid || errors.Is(err, catalogue.ErrNoProject) {
		root, noRoot := catalogue.FindRoot(a.dir)
		if noRoot != nil { // journeys that were run by path keep their boxes too
			if root, noRoot = filepath.Abs(a.dir); noRoot != nil {
				return noRoot
			}
		}
		cat, err = &catalogue.Catalogue{Root: root, Dir: root, Names: variables.Builtin(), Expressions: expression.NewCache()}, nil
	}
	if err != nil {
		return err
	}
	return a.session(cat, engine.Options{Observer: a.progress()}, use)
}

// withBox is withBoxes for the box that the flags name.
func (f *boxFlags) withBox(a *app, use func(*engine.Session, *engine.Box) error) error {
	return a.withBoxes(func(s *engine.Session) error {
		b, err := s.FindBox(f.box)
		if err != nil {
			return err
		}
		return use(s, b)
	})
}

// withProduct opens the project for a command that stages the product.
func (f *sessionFlags) withProduct(a *app, use func(*catalogue.Catalogue, *engine.Session) error) error {
	cat, options, err := f.load(a)
	if err != nil {
		return err
	}
	options.Observer = a.progress()
	return a.session(cat, options, func(s *engine.Session) error { return use(cat, s) })
}

// boxDocument is a box as --json prints it.
type boxDocument struct {
	Schema          int                    `json:"schema"`
	ID              string                 `json:"box_id"`
	Name            string                 `json:"name"`
	Current         bool                   `json:"current"`
	State           string                 `json:"state"` // up, kept by a run, or gone
	Driver          string                 `json:"driver"`
	Root            string                 `json:"box_root"`
	Project         string                 `json:"project"`
	Checkpoint      string                 `json:"base_checkpoint"`
	CaptureMetadata report.CaptureMetadata `json:"capture_metadata"`
	Created         time.Time              `json:"created"`
	Row             string                 `json:"row,omitempty"`
	Vars            map[string]any         `json:"vars,omitempty"`
}

func describeBox(b, current *engine.Box) boxDocument {
	doc := boxDocument{
		Schema: 1, ID: b.ID, Name: b.Name, Current: current != nil && current.ID == b.ID, State: "up", Driver: b.Driver,
		Root: b.Root, Project: b.Project, Checkpoint: b.Checkpoint, CaptureMetadata: report.CaptureMetadata{Source: b.Source},
		Created: b.Created, Row: b.Row, Vars: b.Vars,
	}
	if b.Run != "" {
		doc.State = "kept"
	}
	return doc
}

func (doc boxDocument) origin() string {
	switch {
	case doc.Checkpoint == "":
		return "empty"
	case doc.CaptureMetadata.Source == "artifact":
		return doc.Checkpoint + " (artifact: restored from a capture)"
	case doc.CaptureMetadata.Source != "":
		return doc.Checkpoint + " (" + doc.CaptureMetadata.Source + ")"
	}
	return doc.Checkpoint
}

func (doc boxDocument) label() string {
	switch {
	case doc.Name != "":
		return doc.ID + " (" + doc.Name + ")"
	case doc.Current:
		return doc.ID + " (current)"
	}
	return doc.ID
}

func (doc boxDocument) print(a *app, asJSON bool) error {
	if asJSON {
		return a.printJSON(doc)
	}
	return table(a.stdout, func(w io.Writer) {
		fmt.Fprintf(w, "box\t%s\nstate\t%s\ndriver\t%s\nfrom\t%s\nproject\t%s\n", doc.label(), doc.State, doc.Driver, doc.origin(), doc.Project)
		if doc.Row != "" {
			fmt.Fprintf(w, "row\t%s\n", doc.Row)
		}
		if doc.State != "gone" {
			fmt.Fprintf(w, "inspect\tjourney ssh --box %s\n", doc.ID)
		}
	})
}

// table aligns what write gives at its tabs.
func table(to io.Writer, write func(io.Writer)) error {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	write(w)
	return w.Flush()
}

// say prints a command's result: the value under --json, else one line.
func (a *app) say(asJSON bool, value any, format string, args ...any) error {
	if asJSON {
		return a.printJSON(value)
	}
	_, err := fmt.Fprintf(a.stdout, format+"\n", args...)
	return err
}
