package drivers

import (
	"context"
)

// Readiness is what can be told of a driver without making or reaching a guest.
type Readiness struct {
	// Guest is the image or machine that boxes would be on, or empty if none is named.
	Guest string
	// Tried means that nothing more is needed. An ssh host or a Lima machine is never tried.
	Tried bool
}

// Check returns an error if this machine cannot use a driver. It may ask the
// container engine, but it pulls, starts, removes and logs in to nothing.
func (s *Set) Check(ctx context.Context, name string) (Readiness, error) {
	driver := s.members[name].driver
	if err := driver.check(ctx); err != nil {
		return Readiness{}, err
	}
	return driver.readiness(ctx)
}
