package main

import (
	"maps"
	"slices"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
)

// completer reads names from the project. It loads nothing until a completion is asked for.
type completer struct{ *app }

func (c completer) catalogue() *catalogue.Catalogue {
	cat, err := c.load()
	if err != nil {
		return &catalogue.Catalogue{}
	}
	return cat
}

func (c completer) journeys() (all []string) {
	for _, j := range c.catalogue().Journeys {
		all = append(all, j.Name+"\t"+firstLine(j.Description))
	}
	return all
}

func (c completer) seeds() (all []string) {
	checkpoints := c.catalogue().Checkpoints
	for _, name := range slices.Sorted(maps.Keys(checkpoints)) {
		all = append(all, name+"\t"+firstLine(checkpoints[name].Description))
	}
	return all
}

func (c completer) scenarios() []string { return slices.Sorted(maps.Keys(c.catalogue().Scenarios)) }

// labels returns the values that the journeys have for one key, such as tags.
func (c completer) labels(valuesOf func(*catalogue.Journey) []string) choices {
	return func() (all []string) {
		for _, j := range c.catalogue().Journeys {
			all = append(all, valuesOf(j)...)
		}
		return slices.Sorted(slices.Values(all))
	}
}

func (c completer) boxes() (all []string) {
	_ = c.withBoxes(func(s *engine.Session) error {
		boxes, current, err := s.Boxes()
		for _, b := range boxes {
			doc := describeBox(b, current)
			about := "\t" + firstLine(doc.State+", "+doc.origin()+" "+doc.Row)
			all = append(all, b.Name+about, b.ID+about)
		}
		return err
	})
	return all
}

func (c completer) snapshots() (all []string) {
	_ = c.withBoxes(func(s *engine.Session) error {
		snapshots, err := s.Snapshots()
		for _, snapshot := range snapshots {
			if snapshot.Kind == "named" {
				all = append(all, snapshot.Name+"\ta named snapshot")
			}
		}
		return err
	})
	return all
}
