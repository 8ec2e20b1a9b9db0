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

// listSections returns the sections of the list, in the order that they are printed.
func listSections() []string {
	return []string{"journeys", "checkpoints", "scenarios", "snapshots", "boxes", "drivers"}
}

func newListCommand(a *app) *cobra.Command {
	var asJSON bool
	var f sessionFlags
	cmd := &cobra.Command{
		Use:       "list [journeys|checkpoints|scenarios|snapshots|boxes|drivers]...",
		Short:     "Show the journeys, checkpoints, snapshots, boxes and drivers",
		Example:   "  journey list\n  journey list boxes",
		ValidArgs: append(listSections(), "seeds"),
		Args:      cobra.OnlyValidArgs,
		RunE: func(_ *cobra.Command, requested []string) error {
			if slices.Contains(requested, "seeds") { // another name for checkpoints
				requested = append(requested, "checkpoints")
			}
			return f.withProduct(a, func(cat *catalogue.Catalogue, s *engine.Session) error {
				doc, err := collectList(cat, s)
				if err != nil {
					fmt.Fprintln(a.stderr, "notice ", err) // the rest is still worth showing
				}
				if asJSON {
					return a.printJSON(doc)
				}
				return doc.print(a.stdout, requested)
			})
		},
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().StringArrayVar(&f.vars, "var", nil, "assume that runs get this variable, as `K=V`")
	return cmd
}

// collectList returns all that list can show. If a box or a snapshot cannot be read, it returns the rest with the error.
func collectList(cat *catalogue.Catalogue, s *engine.Session) (*listDocument, error) {
	doc := &listDocument{
		Schema: 1, Journeys: []listedJourney{}, Seeds: []listedSeed{}, Boxes: []boxDocument{}, Drivers: drivers.Names(),
		Scenarios: append([]string{}, slices.Sorted(maps.Keys(cat.Scenarios))...),
	}
	for _, j := range cat.Journeys {
		listed := listedJourney{
			Name: j.Name, File: j.Path, Description: j.Description,
			Lane: j.Lane, Tier: j.Tier, TierLabel: j.TierLabel, Manual: j.Manual, Disposition: j.Disposition,
			Tags: append([]string{}, j.Tags...), Checkpoints: []string{},
		}
		for _, choice := range checkpoints.Resolve(cat, j) {
			if choice.Name != "" {
				listed.Checkpoints = append(listed.Checkpoints, choice.Name)
			}
		}
		doc.Journeys = append(doc.Journeys, listed)
	}
	for _, name := range slices.Sorted(maps.Keys(cat.Checkpoints)) {
		cp := cat.Checkpoints[name]
		doc.Seeds = append(doc.Seeds, listedSeed{
			Name: name, Description: cp.Description, ComposedFrom: cp.ComposedFrom, Capture: cp.Capture, Provides: cp.Provides,
		})
	}
	boxes, current, boxErr := s.Boxes()
	for _, b := range boxes {
		doc.Boxes = append(doc.Boxes, describeBox(b, current))
	}
	snapshots, err := s.Snapshots()
	doc.Snapshots = append([]checkpoints.Snapshot{}, snapshots...)
	return doc, cmp.Or(boxErr, err)
}

func (doc *listDocument) print(to io.Writer, requested []string) error {
	lines := map[string][]string{"scenarios": doc.Scenarios, "drivers": {strings.Join(doc.Drivers, ", ")}}
	add := func(section string, cells ...string) {
		lines[section] = append(lines[section], strings.Join(cells, "\t"))
	}
	for _, j := range doc.Journeys {
		add("journeys", j.Name, j.Lane, cmp.Or(j.Disposition, j.TierLabel), strings.Join(j.Checkpoints, ", "), firstLine(j.Description))
	}
	for _, seed := range doc.Seeds {
		add("checkpoints", seed.Name, firstLine(seed.Description))
	}
	for _, s := range doc.Snapshots {
		add("snapshots", s.Name, s.Kind, countOf(s.Files, "file"), cmp.Or(s.Problem, s.Created.Format("2006-01-02 15:04")))
	}
	for _, b := range doc.Boxes {
		add("boxes", b.label(), b.State, b.Driver, b.origin(), b.Row)
	}
	return printTable(to, func(w io.Writer) {
		for _, section := range listSections() {
			// Most projects have no scenarios, so an empty list of them is shown only on request.
			shownByDefault := section != "scenarios" || len(lines[section]) > 0
			if slices.Contains(requested, section) || (len(requested) == 0 && shownByDefault) {
				fmt.Fprintf(w, "%s\n  %s\n", section, cmp.Or(strings.Join(lines[section], "\n  "), "none"))
			}
		}
	})
}
