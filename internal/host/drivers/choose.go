package drivers

import (
	"context"
	"time"
)

// chooseTimeout bounds the check of one driver of a list.
const chooseTimeout = 30 * time.Second

// Choose returns the first of the names whose driver works on this machine, and says why if that is not the first.
// The last is not tried, so that its own error shows where it is used. With no names it returns the local driver.
func (s *Set) Choose(ctx context.Context, names []string) string {
	var whyNot string
	for i, name := range names {
		name = Canonical(name)
		if i < len(names)-1 {
			if err := s.try(ctx, name); err != nil {
				whyNot += "; " + name + ": " + err.Error()
				continue
			}
		}
		if whyNot != "" {
			s.notice("using the " + name + " driver" + whyNot)
		}
		return name
	}
	return Local
}

func (s *Set) try(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, chooseTimeout)
	defer cancel()
	_, err := s.Check(ctx, name)
	return err
}
