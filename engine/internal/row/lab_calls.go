package row

import (
	"context"
	"slices"
)

// This file tells the ran assertion about calls that it cannot count, because they were made in a lab.

// noteCalls saves the calls that the journey's assertions may count in a lab, before its worker goes.
func (e *Execution) noteCalls(ctx context.Context, b *openBox) {
	b.calls = map[string][]map[string]any{}
	files := e.stepFiles()
	for _, j := range e.cat.Journeys {
		if !slices.Contains(files, j.Path) {
			continue
		}
		for _, a := range j.Assertions {
			counter, ok := a.Check.(interface{ CountsCallsOf() string })
			if !ok || a.On == "" {
				continue
			}
			if program, err := e.top.resolver(ctx, b).Placeholders().Text(counter.CountsCallsOf()); err == nil {
				b.calls[program], _ = e.records(ctx, b, "calls", program) // The assertion may be about another lab.
			}
		}
	}
}

// stepFiles returns the files of the steps that have begun.
func (e *Execution) stepFiles() (files []string) {
	for _, site := range e.warningSites {
		if !slices.Contains(files, site.pos.File) {
			files = append(files, site.pos.File)
		}
	}
	return files
}

// EarlierCalls returns a program's calls in the labs that had the name of the assertion's, and were taken down.
func (s *subject) EarlierCalls(program string) (calls []map[string]any) {
	for _, b := range s.frame.exec.labs.removed {
		if b.name == s.box.name {
			calls = append(calls, b.calls[program]...)
		}
	}
	return calls
}

// LabOfSteps returns a lab in which [[steps]] started a program, if the assertion looks at the row's own box
// and nothing was running there.
func (s *subject) LabOfSteps() (lab string) {
	e := s.frame.exec
	ranHere := s.box != e.box || anyLeaf(e.finished, func(run *StepRun) bool {
		res := run.Result
		started := run.report.Phase == string(PhaseSteps) && len(res.Argv) > 0
		if run.box == e.box {
			return started || res.Fields["running"] == true || res.InSession
		}
		if started {
			lab = run.box.name
		}
		return false
	})
	if ranHere {
		return ""
	}
	return lab
}
