package drivers

import (
	"context"
	"strings"
	"time"
)

// chooseTimeout bounds the check of one driver of a list.
const chooseTimeout = 30 * time.Second

// Choose returns the first of the names whose driver works on this machine, and says why if that is not the first.
// The last is not tried, so that its own error shows where it is used. With no names it returns the local driver.
func (s *Set) Choose(ctx context.Context, names []string) string {
	var whyNot []string
	for i, name := range names {
		name = Canonical(name)
		if i < len(names)-1 {
			if err := s.try(ctx, name); err != nil {
				reason, _, _ := strings.Cut(err.Error(), ": ") // The rest is the remedy.
				whyNot = append(whyNot, reason)
				continue
			}
		}
		if len(whyNot) > 0 {
			s.notice("using the " + name + " driver, because " + strings.Join(whyNot, ", and ") + ": `journey doctor` says more")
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
