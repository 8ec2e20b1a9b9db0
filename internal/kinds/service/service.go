// Package service runs the programs that live beside a row's steps.
package service

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/stream"
)

// Config is how a service starts, each time.
type Config struct {
	Spec      process.Spec
	Stdin     *string // nil keeps standard input open, for a socket step
	Probes    []Probe
	Patience  time.Duration // for the probes; zero is as long as the step has
	Sensitive bool          // its output is never shown or stored
}

// Service is a program through all its restarts. Only steps use it, one at a time.
type Service struct {
	Config
	ID             string
	Stdout, Stderr *stream.Log

	box      *box.Box
	life     *life
	faults   []string
	checked  bool
	failedAt time.Time // when a check of the row last failed
}

// life is one process of a service.
type life struct {
	*process.Process
	began          time.Time
	signalled      time.Time // when it last got a signal that it should survive
	stdin          *os.File  // nil once it was given whole
	stdout, stderr int64     // where its output begins in the logs
	done           chan struct{}
	accounted      bool // its end was asked for, or has been reported
}

// Set is a row's services.
type Set struct {
	box    *box.Box
	byID   map[string]*Service
	Starts int // how often any of them has started
}

// Of gives the services of a box.
func Of(b *box.Box) *Set {
	return box.State(b, "services", func() *Set { return &Set{box: b, byID: map[string]*Service{}} })
}

// Find gives the service that a step started.
func (set *Set) Find(id string) (*Service, error) {
	if s := set.byID[id]; s != nil && s.life != nil {
		return s, nil
	}
	return nil, fmt.Errorf("step %q has started no service in this box", id)
}

// Add makes a service that ends with the row. When a step runs again with the
// same command, as under retry, the process that it started before is stopped.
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
	b.OnFailure(func(context.Context) {
		s.failedAt = time.Now()
		s.writeEvidence()
	})
	b.OnClose(func(context.Context) {
		s.Stop()
		s.Stdout.Close()
		s.Stderr.Close()
	})
	return s
}

// Start starts the process, and waits until its probes say that it is ready. One that does not get ready is ended.
func (s *Service) Start(ctx context.Context) error {
	checks := s.arm()
	if err := s.spawn(); err != nil {
		return err
	}
	Of(s.box).Starts++
	err := s.awaitReady(ctx, checks)
	if err != nil {
		s.life.accounted = true
		s.Stop()
	}
	return err
}

func (s *Service) spawn() (err error) {
	l := &life{began: time.Now(), done: make(chan struct{})}
	spec := s.Spec
	defer func() {
		// Closing a file that was never opened does nothing.
		spec.Stdin.Close()
		spec.Stdout.Close()
		spec.Stderr.Close()
		if err != nil {
			l.stdin.Close()
		}
	}()
	if spec.Stdin, l.stdin, err = os.Pipe(); err != nil {
		return err
	}
	if spec.Stdout, l.stdout, err = follow(s.Stdout); err != nil {
		return err
	}
	if spec.Stderr, l.stderr, err = follow(s.Stderr); err != nil {
		return err
	}
	if l.Process, err = process.Start(spec); err != nil {
		return err
	}
	pipe := l.stdin
	if s.Stdin != nil {
		l.stdin = nil
		go func(text string) {
			_, _ = io.WriteString(pipe, text) // a program need not read all of its input
			pipe.Close()
		}(*s.Stdin)
	}
	go func() {
		<-l.Done()
		pipe.Close()
		s.Stdout.End()
		s.Stderr.End()
		close(l.done)
	}()
	s.life = l
	return nil
}

func follow(log *stream.Log) (w *os.File, offset int64, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, 0, err
	}
	err = log.Follow(r)
	return w, log.Flush(), err
}

// PID is the current process's, or 0 when none has started.
func (s *Service) PID() int {
	if s.life == nil {
		return 0
	}
	return s.life.PID
}

// Exit says how the current process ended, if it has.
func (s *Service) Exit() (exit process.Exit, ended bool) {
	if s.life == nil {
		return exit, false
	}
	select {
	case <-s.life.Done():
		<-s.life.done
		return s.life.Exit(), true
	default:
		return exit, false
	}
}

// Input gives the service's standard input.
func (s *Service) Input() (*os.File, error) {
	if exit, ended := s.Exit(); ended {
		return nil, fmt.Errorf("service %q has ended, with exit code %d", s.ID, exit.Code)
	}
	if s.life.stdin == nil {
		return nil, fmt.Errorf("the standard input of service %q is closed: leave out its stdin key to send to it", s.ID)
	}
	return s.life.stdin, nil
}

// Stop ends the process and its children.
func (s *Service) Stop() {
	if s.life != nil {
		s.life.accounted = true
		s.life.End()
		<-s.life.done
	}
}

// Signal sends a signal to the process. Those that ask a program to end excuse its ending.
func (s *Service) Signal(signal syscall.Signal) error {
	if exit, ended := s.Exit(); ended {
		return fmt.Errorf("service %q has ended, with exit code %d", s.ID, exit.Code)
	}
	if slices.Contains([]syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL}, signal) {
		s.life.accounted = true
	} else {
		s.life.signalled = time.Now()
	}
	return s.life.Signal(signal)
}

// Wait waits for the process to end by itself, and reports whether it did.
func (s *Service) Wait(ctx context.Context) bool {
	select {
	case <-s.life.done:
		s.life.accounted = true
		return true
	case <-ctx.Done():
		return false
	}
}
