package service

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/journey/journey/internal/kinds/stream"
)

const (
	// infancy is how long a service with no probe, or one that got a signal, is watched, at least, before the row may pass.
	infancy = 250 * time.Millisecond
	// dying is how long after a failure a service is watched: a crash closes its sockets before its exit is known.
	dying = 100 * time.Millisecond
)

// Died says why the row fails, when the process has ended and nobody asked it to.
// It says so once, and not after the row's checks, which have reported it by then.
func (s *Service) Died() error {
	exit, ended := s.Exit()
	if !ended || s.life.accounted {
		return nil
	}
	s.life.accounted = true
	fault := fmt.Sprintf("service %q ended unasked, with exit code %d", s.ID, exit.Code)
	s.faults = append(s.faults, fault+s.lastWords())
	if s.checked {
		return nil
	}
	return errors.New(fault)
}

// Settle gives a service the time to fail at its start, if it has no probe, and to die of a signal that it should survive.
func (s *Service) Settle() {
	if s.life == nil {
		return
	}
	if len(s.Probes) == 0 {
		s.watchUntil(s.life.began.Add(infancy))
	}
	s.watchUntil(s.life.signalled.Add(infancy))
}

func (s *Service) watchUntil(deadline time.Time) {
	if s.life != nil {
		select {
		case <-s.life.done:
		case <-time.After(time.Until(deadline)):
		}
	}
}

func (s *Service) check() (faults, notices []string) {
	s.Settle()
	s.watchUntil(s.failedAt.Add(dying))
	s.checked = true
	_ = s.Died() // it is among the faults
	if len(s.faults) > 0 || !s.failedAt.IsZero() {
		s.writeEvidence()
	}
	return s.faults, nil
}

func (s *Service) lastWords() string {
	if s.Sensitive {
		return ""
	}
	// Each by itself, as either may end halfway through a secret.
	last := stream.Quote(s.Stdout.Last(s.life.stdout, 5), s.box.Mask) + stream.Quote(s.Stderr.Last(s.life.stderr, 10), s.box.Mask)
	if last == "" {
		return ""
	}
	return "; its last output:" + last
}

// writeEvidence adds to the evidence what the service has printed since it was last written.
func (s *Service) writeEvidence() {
	if s.Sensitive {
		return
	}
	for suffix, log := range map[string]*stream.Log{".stdout.log": s.Stdout, ".stderr.log": s.Stderr} {
		size := log.Flush()
		if size == 0 {
			continue
		}
		file, err := s.box.Evidence("service-" + s.ID + suffix)
		if err != nil {
			continue // the failure itself is reported either way
		}
		written, _ := file.Seek(0, io.SeekEnd)
		_, _ = io.Copy(file, io.NewSectionReader(log, written, max(0, size-written)))
		file.Close()
	}
}
