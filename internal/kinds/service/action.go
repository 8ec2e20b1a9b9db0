package service

import "github.com/journey/journey/internal/base/result"

// action is the last signal or restart that a service got.
type action struct {
	step   string // the id of the step that did it
	before result.Sizes
}

// WrittenBefore returns how much the service has written, as a step is about to signal or restart it.
// A step that is tried again gets the answer of its first try.
func (s *Service) WrittenBefore(step string) result.Sizes {
	if s.action == nil || s.action.step != step {
		s.action = &action{step, result.Sizes{Stdout: s.Stdout.Flush(), Stderr: s.Stderr.Flush()}}
	}
	return s.action.before
}
