package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/host/drivers"
)

// listDocument is what list --json prints.
type listDocument struct {
	Schema    int                    `json:"schema"`
	Journeys  []listedJourney        `json:"journeys"`
	Seeds     []listedSeed           `json:"seeds"`
	Scenarios []string               `json:"scenarios"`
	Snapshots []checkpoints.Snapshot `json:"snapshots"`
	Boxes     []boxDocument          `json:"boxes"`
	Drivers   []string               `json:"drivers"`
}

type listedJourney struct {
	Name        string   `json:"name"`
	File        string   `json:"file"`
	Description string   `json:"description"`
	Lane        string   `json:"lane"`
	Tier        int      `json:"tier"`
	TierLabel   string   `json:"tier_label"`
	Tags        []string `json:"tags"`
	Checkpoints []string `json:"checkpoints"`
	Manual      bool     `json:"manual"`
	Disposition string   `json:"disposition,omitempty"`
}

type listedSeed struct {
	Name         string         `json:"name"`
	Description  string         `json:"description"`
	ComposedFrom string         `json:"composed_from,omitempty"`
	Capture      string         `json:"capture,omitempty"`
	Provides     map[string]any `json:"provides,omitempty"`
}

func newListCommand(a *app) *cobra.Command {
	var asJSON bool
	var f sessionFlags
	cmd := &cobra.Command{
		Use:       "list [journeys|seeds|scenarios|snapshots|boxes|drivers]...",
		Short:     "Show the journeys, seeds, snapshots, boxes and drivers",
		Example:   "  journey list\n  journey list boxes",
		ValidArgs: []string{"journeys", "seeds", "scenarios", "snapshots", "boxes", "drivers"},
		Args:      cobra.OnlyValidArgs,
		RunE: func(_ *cobra.Command, parts []string) error {
			return f.withProduct(a, func(cat *catalogue.Catalogue, s *engine.Session) error {
				doc, err := list(cat, s)
				if err != nil {
					fmt.Fprintln(a.stderr, "notice ", err) // the rest is still worth showing
				}
				if asJSON {
					return a.printJSON(doc)
				}
				return doc.print(a.stdout, parts)
			})
		},
	}
	addJSON(cmd, &asJSON)
	cmd.Flags().StringArrayVar(&f.vars, "var", nil, "a variable that runs will be given, as `K=V`")
	return cmd
}

func list(cat *catalogue.Catalogue, s *engine.Session) (*listDocument, error) {
	doc := &listDocument{
		Schema: 1, Journeys: []listedJourney{}, Seeds: []listedSeed{}, Boxes: []boxDocument{}, Drivers: drivers.Names(),
		Scenarios: append([]string{}, slices.Sorted(maps.Keys(cat.Scenarios))...),
	}
	for _, j := range cat.Journeys {
		listed := listedJourney{j.Name, j.Path, j.Description, j.Lane, j.Tier, j.TierLabel, append([]string{}, j.Tags...), []string{}, j.Manual, j.Disposition}
		for _, choice := range checkpoints.Resolve(cat, j) {
			if choice.Name != "" {
				listed.Checkpoints = append(listed.Checkpoints, choice.Name)
			}
		}
		doc.Journeys = append(doc.Journeys, listed)
	}
	for _, name := range slices.Sorted(maps.Keys(cat.Checkpoints)) {
		cp := cat.Checkpoints[name]
		doc.Seeds = append(doc.Seeds, listedSeed{name, cp.Description, cp.ComposedFrom, cp.Capture, cp.Provides})
	}
	boxes, current, boxErr := s.Boxes()
	for _, b := range boxes {
		doc.Boxes = append(doc.Boxes, describeBox(b, current))
	}
	snapshots, err := s.Snapshots()
	doc.Snapshots = append([]checkpoints.Snapshot{}, snapshots...)
	return doc, cmp.Or(boxErr, err)
}

func (doc *listDocument) print(to io.Writer, parts []string) error {
	lines := map[string][]string{"scenarios": doc.Scenarios, "drivers": {strings.Join(doc.Drivers, ", ")}}
	add := func(part string, cells ...string) { lines[part] = append(lines[part], strings.Join(cells, "\t")) }
	for _, j := range doc.Journeys {
		add("journeys", j.Name, j.Lane, cmp.Or(j.Disposition, j.TierLabel), strings.Join(j.Checkpoints, ", "), summary(j.Description))
	}
	for _, seed := range doc.Seeds {
		add("seeds", seed.Name, summary(seed.Description))
	}
	for _, s := range doc.Snapshots {
		add("snapshots", s.Name, s.Kind, countOf(s.Files, "file"), cmp.Or(s.Problem, s.Created.Format("2006-01-02 15:04")))
	}
	for _, b := range doc.Boxes {
		add("boxes", b.label(), b.State, b.Driver, b.origin(), b.Row)
	}
	return table(to, func(w io.Writer) {
		for _, part := range []string{"journeys", "seeds", "scenarios", "snapshots", "boxes", "drivers"} {
			if slices.Contains(parts, part) || len(parts) == 0 && (len(lines[part]) > 0 || part != "scenarios") {
				fmt.Fprintf(w, "%s\n  %s\n", part, cmp.Or(strings.Join(lines[part], "\n  "), "none"))
			}
		}
	})
}

// summary gives the first line of a description.
func summary(description string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(description), "\n")
	return strings.Join(strings.Fields(line), " ")
}
