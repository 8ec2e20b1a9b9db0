// Package service runs background programs, such as servers, alongside a row's steps.
//
// Of returns the Set of a box, and Set.Add registers a Service in it. Start runs the
// program and waits until each Probe reports that it is ready. Its output goes to two
// logs that continue across restarts.
//
// A service that exits without being asked to fails the row, and so does one that crashes
// when it is asked. Every service is stopped when the box closes.
package service

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/stream"
)

// Config describes how to start a service.
type Config struct {
	Spec         process.Spec
	Stdin        *string // nil keeps standard input open, for a socket step
	Probes       []Probe
	ReadyTimeout time.Duration // how long to wait for the probes; zero means until the step's timeout
	IsScript     bool          // a shell may stand between the service and its program
	Sensitive    bool          // its output is never shown or stored
}

// Service is a background program, which may be restarted many times. It is not safe for concurrent use.
type Service struct {
	Config
	ID             string
	Stdout, Stderr *stream.Log

	box      *box.Box
	current  *instance // nil before the first start
	failures []string  // unexpected exits
	answered []string  // see EarlyAnswers
	checked  bool      // the check after the assertions has run
	warnings []warning.Warning
	failedAt time.Time // when a check of the row last failed
	action   *action   // nil if there has been none
}

// instance is one run of a service's program.
type instance struct {
	*process.Process
	began                    time.Time
	signalled                time.Time        // when it last got a signal that it should survive
	stdin                    *os.File         // nil if Config.Stdin supplies the input
	stdoutStart, stderrStart int64            // where its output begins in the logs
	done                     chan struct{}    // closed once it has exited and its output is in the logs
	exitHandled              bool             // its exit was requested or has been reported
	judged                   bool             // how it ended has been reported, or is a step's to check
	sent                     []syscall.Signal // by Signal
	peak                     int64            // the most memory that one of its processes was seen to have had
}

// Set holds the services of one box.
type Set struct {
	box    *box.Box
	byID   map[string]*Service
	Starts int // the total number of starts and restarts
}

// Of returns the services of a box.
func Of(b *box.Box) *Set {
	return box.State(b, "services", func() *Set { return &Set{box: b, byID: map[string]*Service{}} })
}

// Find returns the service that the step with this id started.
func (set *Set) Find(id string) (*Service, error) {
	if s := set.byID[id]; s != nil && s.current != nil {
		return s, nil
	}
	return nil, fmt.Errorf("step %q has started no service in this box", id)
}

// Add registers a service, which is stopped when the box closes. If the same step adds the same command again,
// as on a retry, Add stops the earlier process and reuses its Service.
func (set *Set) Add(id string, config Config) *Service {
	if s := set.byID[id]; s != nil && slices.Equal(s.Spec.Argv, config.Spec.Argv) {
		s.Stop()
		s.Config = config
		return s
	}
	b := set.box
	s := &Service{Config: config, ID: id, box: b, Stdout: stream.NewLog(b), Stderr: stream.NewLog(b)}
	set.byID[id] = s
	b.OnCheck(s.check)
	b.OnWarnUntilClosed(func() []warning.Warning { return s.warnings })
	b.OnFailure(func(context.Context) {
		s.failedAt = time.Now()
		s.writeEvidence()
	})
	b.OnClose(func(context.Context) {
		s.Stop()
		if err := s.Crash(); err != nil {
			b.FailOnClose(err.Error() + s.outputTail())
			s.writeEvidence()
		}
		s.Stdout.Close()
		s.Stderr.Close()
	})
	return s
}

// Start starts the process and waits until it is ready. If it does not become ready, Start stops it.
func (s *Service) Start(ctx context.Context) error {
	checks := s.prepareChecks()
	if err := s.spawn(); err != nil {
		return err
	}
	Of(s.box).Starts++
	err := s.awaitReady(ctx, checks)
	if err != nil {
		s.current.exitHandled, s.current.judged = true, true
		s.Stop()
	}
	return err
}

func (s *Service) spawn() (err error) {
	proc := &instance{began: time.Now(), done: make(chan struct{})}
	spec := s.Spec
	defer func() {
		// The child has its own copies of these. Closing a nil file does nothing.
		spec.Stdin.Close()
		spec.Stdout.Close()
		spec.Stderr.Close()
		if err != nil {
			proc.stdin.Close()
		}
	}()
	spec.Stdin, proc.stdin, err = os.Pipe()
	if err != nil {
		return err
	}
	spec.Stdout, proc.stdoutStart, err = pipeTo(s.Stdout)
	if err != nil {
		return err
	}
	spec.Stderr, proc.stderrStart, err = pipeTo(s.Stderr)
	if err != nil {
		return err
	}
	proc.Process, err = process.Start(spec)
	if err != nil {
		return err
	}
	pipe := proc.stdin
	if s.Stdin != nil {
		proc.stdin = nil
		go func(text string) {
			_, _ = io.WriteString(pipe, text) // a program need not read all of its input
			pipe.Close()
		}(*s.Stdin)
	}
	go func() {
		<-proc.Done()
		pipe.Close()
		s.Stdout.End()
		s.Stderr.End()
		close(proc.done)
	}()
	s.current = proc
	return nil
}

// pipeTo returns the write end of a pipe that feeds log, and the offset at which its data will begin.
func pipeTo(log *stream.Log) (w *os.File, offset int64, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, 0, err
	}
	err = log.Follow(r)
	return w, log.Flush(), err
}

// PID returns the pid of the current process, or 0 if none has started.
func (s *Service) PID() int {
	if s.current == nil {
		return 0
	}
	return s.current.PID
}

// Exit returns the exit status of the current process, and reports whether it has ended.
func (s *Service) Exit() (exit process.Exit, ended bool) {
	if s.current == nil || !s.current.Ended() {
		return exit, false
	}
	<-s.current.done
	exit = s.current.Exit()
	exit.MaxRSS = max(exit.MaxRSS, s.current.peak)
	// To end by a signal that a step sent is an answer to it, and no crash.
	exit.Killed = exit.Killed && !slices.Contains(s.current.sent, syscall.Signal(exit.Code-128))
	return exit, true
}

// measure notes the memory of the service's workers, which its exit lacks unless it waits for them.
func (i *instance) measure() { i.peak = max(i.peak, i.PeakMemory()) }

// Input returns the service's standard input.
func (s *Service) Input() (*os.File, error) {
	if exit, ended := s.Exit(); ended {
		return nil, fmt.Errorf("service %q has ended, with exit code %d", s.ID, exit.Code)
	}
	if s.current.stdin == nil {
		return nil, fmt.Errorf("the standard input of service %q is closed: leave out its stdin key to send to it", s.ID)
	}
	return s.current.stdin, nil
}

// Stop ends the process and its children.
func (s *Service) Stop() {
	if s.current != nil {
		s.current.exitHandled = true
		s.current.measure()
		s.current.End()
		<-s.current.done
		s.warnOfOrphanFault()
	}
}

// Signal sends a signal to the process. After TERM, INT, QUIT or KILL, an exit is expected and does not fail
// the row.
func (s *Service) Signal(signal syscall.Signal) error {
	if exit, ended := s.Exit(); ended {
		return fmt.Errorf("service %q has ended, with exit code %d", s.ID, exit.Code)
	}
	s.current.measure()
	s.current.sent = append(s.current.sent, signal)
	if asksToEnd(signal) {
		s.current.exitHandled = true
	} else {
		s.current.signalled = time.Now()
	}
	return s.current.Signal(signal)
}

// Wait waits for the process to end by itself, and reports whether it did.
func (s *Service) Wait(ctx context.Context) bool {
	s.current.measure()
	select {
	case <-s.current.done:
		s.current.measure()
		s.current.exitHandled, s.current.judged = true, true
		return true
	case <-ctx.Done():
		return false
	}
}
