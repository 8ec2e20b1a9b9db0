package service

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/kinds/stream"
	"github.com/journey/journey/internal/kinds/web"
)

// Probe is a condition that must hold before a service counts as ready.
type Probe struct {
	Description string // completes "waiting for …"
	// NewCheck is called before each start. It returns the check to poll.
	NewCheck func(s *Service) Check
	// SurvivesExit means that the condition counts even if the process has exited since.
	SurvivesExit bool
	// sharedKey is the step's key for a condition that another program could meet too.
	sharedKey string
}

// Check returns nil once the service is ready, and otherwise the reason why it is not.
type Check func(ctx context.Context) error

// ErrNotYet is returned by a Check that has no more specific reason.
var ErrNotYet = errors.New("not yet")

// NotReadyError reports that a service exited or timed out before it was ready.
type NotReadyError struct {
	TimedOut bool
	Message  string
}

func (e *NotReadyError) Error() string { return e.Message }

// EarlyAnswers returns a warning for each probe that holds although the service has not started.
// The next start does not try such a probe again, since whatever answered may count its requests.
func (s *Service) EarlyAnswers(ctx context.Context) (found []warning.Warning) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, probe := range s.Probes {
		if probe.sharedKey == "ready_url" && len(s.Probes) > 1 { // That may be the URL of something that the service needs.
			continue
		}
		if probe.sharedKey != "" && probe.NewCheck(s)(ctx) == nil {
			s.answered = append(s.answered, probe.sharedKey)
			found = append(found, warning.New(warning.AlwaysTrue,
				"%s answered before the service started, so another program is there: give the service a port of its own", probe.sharedKey))
		}
	}
	return found
}

func (s *Service) prepareChecks() []Check {
	checks := make([]Check, len(s.Probes))
	for i, probe := range s.Probes {
		checks[i] = probe.NewCheck(s)
		if slices.Contains(s.answered, probe.sharedKey) {
			checks[i] = func(context.Context) error { return nil }
		}
	}
	s.answered = nil
	return checks
}

// awaitReady polls each check in turn. It gives up when the process exits or time runs out.
func (s *Service) awaitReady(ctx context.Context, checks []Check) error {
	var cancel context.CancelFunc
	if s.ReadyTimeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, s.ReadyTimeout)
	} else {
		ctx, cancel = context.WithCancel(ctx)
	}
	defer cancel()
	go func(done <-chan struct{}) {
		select {
		case <-done:
			cancel()
		case <-ctx.Done():
		}
	}(s.current.done)

	for i, probe := range s.Probes {
		checkErr := poll(ctx, checks[i])
		exit, ended := s.Exit()
		ready := checkErr == nil
		if ended {
			// The condition may have come true between the last poll and the exit.
			ready = probe.SurvivesExit && (ready || checks[i](ctx) == nil)
		}
		if ready {
			continue
		}
		if ended {
			message := fmt.Sprintf("service %q ended with exit code %d before it was ready, while waiting for %s", s.ID, exit.Code, probe.Description)
			if exit.Code == 0 {
				message += " (if it puts itself in the background, ask it to stay in the foreground)"
			}
			return &NotReadyError{Message: message}
		}
		waited := time.Since(s.current.began).Round(100 * time.Millisecond)
		if s.ReadyTimeout > 0 {
			waited = min(waited, s.ReadyTimeout)
		}
		message := fmt.Sprintf("service %q was not ready after %s of waiting for %s", s.ID, waited, probe.Description)
		if !errors.Is(checkErr, ErrNotYet) {
			message += ": " + checkErr.Error()
		}
		return &NotReadyError{TimedOut: true, Message: message}
	}
	return nil
}

// poll calls check until it returns nil. If ctx ends first, poll returns the error of the last call that was
// not interrupted.
func poll(ctx context.Context, check Check) error {
	lastErr := ErrNotYet
	for delay := time.Millisecond; ; delay = min(delay*3/2, 50*time.Millisecond) {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			lastErr = err
		}
		select {
		case <-ctx.Done():
			return lastErr
		case <-time.After(delay):
		}
	}
}

// URL returns a probe that waits until a GET of url has a status below 400. It calls secure at each try, since a
// service may make its certificates as it starts.
func URL(url string, secure func() (*tls.Config, error)) Probe {
	check := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		transport := web.Transport("")
		transport.TLSClientConfig, err = secure()
		if err != nil {
			return err
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		response.Body.Close()
		if response.StatusCode >= 400 {
			return errors.New("it answers " + response.Status)
		}
		return nil
	}
	return Probe{Description: url + " to answer", NewCheck: func(*Service) Check { return check }, sharedKey: "ready_url"}
}

// Port returns a probe that waits until a loopback TCP port accepts a connection.
func Port(port int) Probe {
	check := func(ctx context.Context) error {
		for _, host := range []string{"127.0.0.1", "::1"} {
			if conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
				return conn.Close()
			}
		}
		return ErrNotYet
	}
	return Probe{Description: fmt.Sprintf("port %d to open", port), NewCheck: func(*Service) Check { return check }, sharedKey: "ready_port"}
}

// Logged returns a probe that waits until the new process's stdout or stderr matches pattern. ^ and $ match at
// each line.
func Logged(pattern string) (Probe, error) {
	compiled, err := regexp.Compile("(?m)" + pattern)
	newCheck := func(s *Service) Check {
		stdout, stderr := newLogMatcher(s.Stdout, compiled), newLogMatcher(s.Stderr, compiled)
		return func(context.Context) error {
			if stdout() || stderr() {
				return nil
			}
			return ErrNotYet
		}
	}
	return Probe{Description: "its output to match /" + pattern + "/", NewCheck: newCheck, SurvivesExit: true}, err
}

// newLogMatcher returns a function that reports whether the output added to log from now on matches pattern.
// Each call scans the new output, plus an overlap in case a match was split between calls.
func newLogMatcher(log *stream.Log, pattern *regexp.Regexp) func() bool {
	const overlap, chunkSize = 16 << 10, 1 << 20
	start := log.Flush()
	seen := start
	return func() bool {
		for size := log.Flush(); seen < size; {
			from := max(start, seen-overlap)
			seen = min(size, seen+chunkSize)
			text := make([]byte, seen-from)
			n, _ := log.ReadAt(text, from)
			if pattern.Match(text[:n]) {
				return true
			}
		}
		return false
	}
}

// Path returns a probe that waits until a file exists. A file that existed before the start must be replaced
// or modified.
func Path(path string) Probe {
	const clockTick = 20 * time.Millisecond
	newCheck := func(*Service) Check {
		stale, err := os.Stat(path)
		if err == nil {
			// File times are coarse. Wait for the next tick, so that a new write gets a different time.
			time.Sleep(min(clockTick, clockTick-time.Since(stale.ModTime())))
		}
		return func(context.Context) error {
			now, err := os.Stat(path)
			if err != nil {
				return ErrNotYet
			}
			if stale != nil && os.SameFile(stale, now) && stale.ModTime().Equal(now.ModTime()) {
				return errors.New("it was there before the start, and has not changed")
			}
			return nil
		}
	}
	return Probe{Description: path + " to appear", NewCheck: newCheck, SurvivesExit: true}
}
