package row

import (
	"slices"
	"strings"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/variables"
)

// This file finds an assertion whose expected value was taken from the very place that it checks.

func (e *Execution) noteSaver(variable string, run *StepRun) {
	if e.savers == nil {
		e.savers = map[string]*StepRun{}
	}
	e.savers[variable] = run
}

// warnOfSelfComparison warns if the assertion, which holds, could not have failed for that reason.
func (s *subject) warnOfSelfComparison() {
	own, err := s.frame.find(s.assertion.Step)
	if err != nil {
		return
	}
	written := map[string]string{}
	for field := range variables.Fields(s.assertion.Check) {
		written[field.Key] = field.Text
	}
	if s.expectsOwnValue(own, written) || s.equatesOwnValue(own, written["expr"]) {
		warning.Raise(s.ctx, warning.AlwaysTrue, "this compares a value of step %q with itself: take the expected one from another step, or name the step to check with step", own.Step.ID)
	}
}

// savedBy returns, in its standard form, the expression from which run saved a variable. It is "" if run did not.
func (s *subject) savedBy(run *StepRun, variable string) string {
	saver := s.frame.exec.savers[variable]
	if saver == nil || saver.Result != run.Result {
		return ""
	}
	program, err := s.frame.compile(saver.Step.Save[variable])
	if err != nil {
		return ""
	}
	return program.String()
}

// expectsOwnValue reports whether the keys of an assertion expect what it reads of own.
func (s *subject) expectsOwnValue(own *StepRun, written map[string]string) bool {
	inspector, ok := s.assertion.Check.(assertions.Inspector)
	if !ok {
		return false
	}
	read, _ := inspector.Inspects()
	if read == "json" && written["path"] != "" {
		read += "." + written["path"]
	}
	asPath := strings.NewReplacer(`["`, ".", `"]`, "", "[", ".", "]", "")
	isRead := func(variable string) bool {
		source := asPath.Replace(s.savedBy(own, variable))
		return source != "" && (source == read || source == "trim("+read+")")
	}
	isPlaceholderOfRead := func(key string) bool {
		name := strings.Trim(written[key], "{}")
		return written[key] == "{"+name+"}" && isRead(name)
	}
	return written["equals_var"] == own.Step.ID+":"+written["path"] || isRead(written["equals_var"]) ||
		isPlaceholderOfRead("equals") || isPlaceholderOfRead("value")
}

// equatesOwnValue reports whether an expression asks a variable to equal what own saved it from.
func (s *subject) equatesOwnValue(own *StepRun, source string) bool {
	program, err := s.frame.compile(source)
	return err == nil && slices.ContainsFunc(program.Inspection().Equal, func(pair [2]string) bool {
		return s.savedBy(own, pair[0]) == pair[1]
	})
}
