package drivers

import (
	"context"
)

// Readiness is what can be told of a driver without making or reaching a guest.
type Readiness struct {
	// Guest is the image or machine that boxes would be on. None is named where it is empty.
	Guest string
	// Tried says that nothing more is needed. An ssh host or a Lima machine is never tried.
	Tried bool
}

// Check says whether this machine has a driver other than local. It asks the
// container engine, and pulls, starts, removes and logs in to nothing.
func (s *Set) Check(ctx context.Context, name string) (Readiness, error) {
	if err := s.drivers[name].check(ctx); err != nil {
		return Readiness{}, err
	}
	switch d := s.drivers[name].(type) {
	case *docker:
		if d.config.Image == "" || d.config.Pull {
			return Readiness{Guest: d.config.Image, Tried: d.config.Image == ""}, nil
		}
		_, err := d.image(ctx, "")
		return Readiness{Guest: d.config.Image, Tried: true}, err
	case *sshDriver:
		return Readiness{Guest: d.config.Target}, nil
	}
	return Readiness{}, nil
}
