package run

import (
	"context"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/host/drivers"
)

// WhyBuildsAreUntraced returns why the session's driver cannot trace the build of a checkpoint, or "" if it can.
func (s *Session) WhyBuildsAreUntraced(ctx context.Context) string {
	if !drivers.TraitsOf(s.Options.Driver).SeesHostFiles {
		return "it is built on a guest, which has other files"
	}
	e, err := s.Fork(ctx, Origin{})
	if err != nil {
		return err.Error()
	}
	why, err := e.Worker().StartTrace(ctx)
	if err != nil {
		why = err.Error()
	}
	if _, err := e.Close(ctx, row.CloseOptions{Recycle: true}); err != nil {
		s.Events.Notice("after trying to trace: " + err.Error())
	}
	return why
}
