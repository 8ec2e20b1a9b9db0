package service

import (
	"time"

	"github.com/journey/journey/internal/base/result"
)

// action is the last signal or restart that a service got.
type action struct {
	step     string // the id of the step that did it
	nextStep string // the id of the step that began after that, or ""
	before   result.Sizes
}

// MarkAction notes how much the service has written, as a step is about to signal or restart it.
// A step that is tried again keeps the mark of its first try.
func (s *Service) MarkAction(step string) {
	if s.action == nil || s.action.step != step || s.action.nextStep != "" {
		s.action = &action{step: step, before: result.Sizes{Stdout: s.Stdout.Flush(), Stderr: s.Stderr.Flush()}}
	}
}

// BeforeAction returns what MarkAction noted, during that step and the next. Later it returns nil.
func (s *Service) BeforeAction() *result.Sizes {
	if s.action == nil {
		return nil
	}
	return &s.action.before
}

// noteStep forgets an action when the second step after it begins.
func (s *Service) noteStep(id string, _ time.Duration) {
	switch a := s.action; {
	case a == nil, id == a.step && a.nextStep == "":
	case a.nextStep == "":
		a.nextStep = id
	case a.nextStep != id:
		s.action = nil
	}
}
