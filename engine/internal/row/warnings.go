package row

import (
	"context"
	"errors"
	"slices"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/keys"
)

// warningSite is a step or an assertion, as the place of the warnings that it raises.
type warningSite struct {
	pos      keys.Pos
	allow    []string // its own, and those of the flow steps that led to it
	redacted bool     // a message could reveal a sensitive result
	raised   []warning.Warning
}

// newWarningSite returns a site whose warnings count towards the execution.
func (f *callFrame) newWarningSite(pos keys.Pos, allow []string, redacted bool) *warningSite {
	site := &warningSite{pos: pos, allow: slices.Concat(f.allow, allow), redacted: redacted}
	f.exec.warningSites = append(f.exec.warningSites, site)
	return site
}

func (s *warningSite) add(w warning.Warning) {
	if slices.Contains(s.allow, string(w.Name)) {
		return
	}
	w.File, w.Line, w.Key = s.pos.File, s.pos.Line, ""
	if s.redacted {
		w.Message = "the details are left out, since they could reveal a sensitive result"
	}
	if !slices.Contains(s.raised, w) { // a loop may raise one many times
		s.raised = append(s.raised, w)
	}
}

// collectBackgroundWarnings gives each step the warnings of what it started in a box, such as a mock.
func (e *Execution) collectBackgroundWarnings(ctx context.Context, b *openBox) error {
	late, err := b.Warnings(ctx)
	e.addLateWarnings(b, late)
	return err
}

// wholeRead is a check that took a stream for complete, though a leftover process could still write to it.
type wholeRead struct {
	result *result.Result
	stream string
	raise  func(warning.Warning)
}

func (e *Execution) addLateWarnings(b *openBox, late []box.LateWarning) {
	for _, w := range late {
		// The box has heard of the first stepsSeen steps.
		run := e.started[max(0, b.stepsSeen-1-w.StepsAgo)].run
		if w.Stream == "" {
			run.warnings.add(w.Warning)
		}
		for _, read := range e.wholeReads {
			if read.result == run.Result && read.stream == w.Stream && !slices.Contains(run.warnings.allow, string(w.Warning.Name)) {
				read.raise(w.Warning)
			}
		}
	}
}

// warnings returns the masked warnings so far, except those that the project or allow accepts.
func (e *Execution) warnings(allow []string) []warning.Warning {
	return unaccepted(e.raisedWarnings(), slices.Concat(allow, e.cat.Project.Allow))
}

func unaccepted(all []warning.Warning, allow []string) []warning.Warning {
	return slices.DeleteFunc(slices.Clone(all), func(w warning.Warning) bool { return slices.Contains(allow, string(w.Name)) })
}

// raisedWarnings returns the masked warnings so far that their own step or assertion does not accept.
func (e *Execution) raisedWarnings() []warning.Warning {
	var all []warning.Warning
	for _, site := range e.warningSites {
		for _, w := range site.raised {
			w.Message = e.maskForReport(w.Message)
			all = append(all, w)
		}
	}
	return warning.Sorted(all)
}

// AnnounceWarnings shows the warnings of an execution that is not a row, and so has no report.
// In a strict project it returns them as an error instead.
func (e *Execution) AnnounceWarnings() error {
	return announce(e.cat, e.raisedWarnings(), e.deps.Events.Notice)
}

// announce gives notice of the warnings that the project does not accept, or if it is strict returns them as an error.
func announce(cat *catalogue.Catalogue, all []warning.Warning, notice func(string)) error {
	var failures []error
	for _, w := range unaccepted(all, cat.Project.Allow) {
		if cat.Project.Strict {
			failures = append(failures, errors.New(strictReason(w)))
		} else {
			notice("warning: " + w.String())
		}
	}
	return errors.Join(failures...)
}

func strictReason(w warning.Warning) string { return "strict refuses a warning: " + w.String() }
