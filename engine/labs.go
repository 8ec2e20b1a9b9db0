package engine

import (
	"context"
	"fmt"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// labSet is the boxes that a trial has beside its own.
type labSet struct{}

func (t *trial) rowLabs() steps.Labs { return nil }

// namedBox gives a lab of the trial, or a box that a person brought up under that name.
func (t *trial) namedBox(_ context.Context, name string) (*openBox, error) {
	return nil, fmt.Errorf("there is no lab or box named %q", name)
}

// otherBoxes lists those that are open.
func (t *trial) otherBoxes() []*openBox { return nil }

// closeLabs removes the labs, and lets go of the named boxes.
func (t *trial) closeLabs(context.Context) ([]report.Leak, error) { return nil, nil }
