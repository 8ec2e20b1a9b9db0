package main

import (
	"fmt"
	"io"
	"time"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/report"
)

// boxDocument is a box as --json prints it.
type boxDocument struct {
	Schema          int                    `json:"schema"`
	ID              string                 `json:"box_id"`
	Name            string                 `json:"name"`
	Current         bool                   `json:"current"`
	State           string                 `json:"state"` // "up", "kept" (by a run) or "gone"
	Driver          string                 `json:"driver"`
	Root            string                 `json:"box_root"`
	Project         string                 `json:"project"`
	Checkpoint      string                 `json:"base_checkpoint"`
	CaptureMetadata report.CaptureMetadata `json:"capture_metadata"`
	Created         time.Time              `json:"created"`
	Row             string                 `json:"row,omitempty"`
	Vars            map[string]any         `json:"vars,omitempty"`
}

// currentBox returns the box that commands act on by default, or nil.
func currentBox(s *engine.Session) *engine.Box {
	_, current, _ := s.Boxes() // a damaged record of some other box does not matter here
	return current
}

// describeBox returns the document for b. current may be nil.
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

// origin says what the box was forked from.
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

// label returns the box's id, with its name or a note that it is the current box.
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
	return printTable(a.stdout, func(w io.Writer) {
		fmt.Fprintf(w, "box\t%s\nstate\t%s\ndriver\t%s\nfrom\t%s\nproject\t%s\n", doc.label(), doc.State, doc.Driver, doc.origin(), doc.Project)
		if doc.Row != "" {
			fmt.Fprintf(w, "row\t%s\n", doc.Row)
		}
		if doc.State != "gone" {
			fmt.Fprintf(w, "inspect\tjourney ssh --box %s\n", doc.ID)
		}
	})
}
