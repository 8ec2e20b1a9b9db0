package drivers

import (
	"cmp"
	"context"
)

// Readiness is what can be told of a driver without making or reaching a guest.
type Readiness struct {
	// Tried means that nothing more is needed. An ssh host or a Lima machine is never tried.
	Tried bool
	// Detail says what was found, and Fix what the user can do next, if anything.
	Detail, Fix string
}

// untried returns the readiness of a driver that is installed, and whose guest only a warmup would try.
func untried(driver, guest string) Readiness {
	return Readiness{
		Detail: "it is installed; " + cmp.Or(guest, "a machine") + " was not tried",
		Fix:    "`journey warmup --driver " + driver + "` tries it",
	}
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
