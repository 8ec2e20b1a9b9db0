package run

import (
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/report"
)

// warnings returns those of the rows and of the catalogue, except for the journeys that are not in the run.
func (s *Session) warnings(rows []*report.Row) []warning.Warning {
	leftOut := map[string]bool{}
	for _, j := range s.Catalogue.Journeys {
		leftOut[j.Path] = true
	}
	var all []warning.Warning
	for _, r := range rows {
		delete(leftOut, r.File)
		for try := r; try != nil; try = try.FirstTry {
			all = append(all, try.Warnings...)
		}
	}
	for _, w := range s.Catalogue.NamedWarnings {
		if !leftOut[w.File] {
			w.Message = s.Mask(w.Message)
			all = append(all, w)
		}
	}
	return warning.Sorted(all)
}
