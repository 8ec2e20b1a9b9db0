package service

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/stream"
)

const (
	// settleTime is how long a service must survive after a signal, or after a start without probes, before
	// the row may pass.
	settleTime = 250 * time.Millisecond
	// crashDelay is how long to watch a service after a failed check. A crashing program closes its sockets
	// before its exit can be seen.
	crashDelay = 100 * time.Millisecond
	// busyLimit is how long a service may stay busy before it is taken to be alive and well.
	busyLimit = 500 * time.Millisecond
)

// UnexpectedExit returns an error if the process has exited unexpectedly. It returns each exit only once, and none
// during cleanup, which may end a service by any means.
func (s *Service) UnexpectedExit() error {
	exit, ended := s.Exit()
	if !ended || s.current.exitHandled {
		return nil
	}
	s.current.exitHandled = true
	if s.checked {
		s.noteExitInCleanup(exit)
		return nil
	}
	s.current.judged = true
	message := fmt.Sprintf("service %q ended unasked, with exit code %d", s.ID, exit.Code)
	s.failures = append(s.failures, message+s.outputTail())
	return errors.New(message)
}

// noteExitInCleanup warns of an exit code that is neither success nor a request to end. Crash reports a crash.
func (s *Service) noteExitInCleanup(exit process.Exit) {
	_, crashed := exit.Fault()
	if exit.Code != 0 && !crashed && !asksToEnd(syscall.Signal(exit.Code-128)) {
		s.warnings = append(s.warnings, warning.New(warning.EndedInCleanup,
			`service %q ended during cleanup, with exit code %d: if that is meant, end it with action = "stop"`, s.ID, exit.Code))
	}
}

// asksToEnd reports whether a signal is a request to end.
func asksToEnd(signal syscall.Signal) bool {
	return slices.Contains([]syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL}, signal)
}

// Crash returns an error if the process has ended by a fault of its own, and that has not been reported.
// Asking a service to end excuses any exit code, but no crash.
func (s *Service) Crash() error {
	exit, ended := s.Exit()
	signal, crashed := exit.Fault()
	if !ended || s.current.judged || !crashed {
		return nil
	}
	s.current.judged = true
	return fmt.Errorf("service %q crashed as it ended, with exit code %d (%s)", s.ID, exit.Code, signal)
}

// warnOfOrphanFault warns of a crash that the script's exit code cannot show, since its shell had ended first.
func (s *Service) warnOfOrphanFault() {
	if signal, crashed := s.current.TakeOrphanFault(); crashed && s.IsScript {
		s.warnings = append(s.warnings, warning.New(warning.UncheckedExit,
			"a program in the script of service %q crashed (%s), and its shell did not see that: correct it, or allow this if the crash is meant", s.ID, signal))
	}
}

// Settle waits long enough to notice a service that fails right after it starts (if it has no probes) or
// answers, or that dies of a signal that it should survive.
func (s *Service) Settle() {
	if s.current == nil {
		return
	}
	if len(s.Probes) == 0 {
		s.watchUntil(s.current.began.Add(settleTime))
	}
	s.watchUntil(s.current.signalled.Add(settleTime))
	s.current.AwaitIdle(busyLimit)
}

// watchUntil waits until the process exits or the deadline passes.
func (s *Service) watchUntil(deadline time.Time) {
	if s.current != nil {
		select {
		case <-s.current.done:
		case <-time.After(time.Until(deadline)):
		}
	}
}

// check runs after the assertions, and again after cleanup. It returns every unexpected exit.
func (s *Service) check() (failures, notices []string) {
	s.Settle()
	s.watchUntil(s.failedAt.Add(crashDelay))
	_ = s.UnexpectedExit() // UnexpectedExit adds to s.failures
	s.checked = true
	if len(s.failures) > 0 || !s.failedAt.IsZero() {
		s.writeEvidence()
	}
	return s.failures, nil
}

// outputTail returns the last lines of the current process's output, formatted to follow an error message.
func (s *Service) outputTail() string {
	if s.Sensitive {
		return ""
	}
	// The streams are masked separately, because either may end in the middle of a secret.
	last := stream.Quote(s.Stdout.Last(s.current.stdoutStart, 5), s.box.Mask)
	last += stream.Quote(s.Stderr.Last(s.current.stderrStart, 10), s.box.Mask)
	if last == "" {
		return ""
	}
	return "; its last output:" + last
}

// writeEvidence appends the service's new output to its log files in the row's evidence.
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
