package engine

import (
	"context"
)

// Down removes a box that is up or kept, and refuses anything that lacks our marker.
func (s *Session) Down(ctx context.Context, b *Box) error {
	if err := s.destroy(ctx, b); err != nil {
		return err
	}
	return s.forget(b)
}
