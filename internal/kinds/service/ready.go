package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/journey/journey/internal/kinds/stream"
	"github.com/journey/journey/internal/kinds/web"
)

// Probe is one sign that a service is ready.
type Probe struct {
	What string // completes "waiting for …"
	// Arm is called before each start, and gives the check that is then polled.
	Arm func(s *Service) Check
	// Lasting says that the sign still counts when the process has ended since.
	Lasting bool
}

// Check returns nil once the service is ready, else why not.
type Check func(ctx context.Context) error

// ErrNotYet is a Check's answer when there is no more to say.
var ErrNotYet = errors.New("not yet")

// NotReadyError says that a service ended, or ran out of time, before it was ready.
type NotReadyError struct {
	TimedOut bool
	Message  string
}

func (e *NotReadyError) Error() string { return e.Message }

func (s *Service) arm() []Check {
	checks := make([]Check, len(s.Probes))
	for i, probe := range s.Probes {
		checks[i] = probe.Arm(s)
	}
	return checks
}

func (s *Service) awaitReady(ctx context.Context, checks []Check) error {
	var cancel context.CancelFunc
	if s.Patience > 0 {
		ctx, cancel = context.WithTimeout(ctx, s.Patience)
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
	}(s.life.done)

	for i, probe := range s.Probes {
		why := poll(ctx, checks[i])
		exit, ended := s.Exit()
		if why == nil && (!ended || probe.Lasting) || ended && probe.Lasting && checks[i](ctx) == nil {
			continue
		}
		if ended {
			message := fmt.Sprintf("service %q ended with exit code %d before it was ready, while waiting for %s", s.ID, exit.Code, probe.What)
			if exit.Code == 0 {
				message += " (if it puts itself in the background, ask it to stay in the foreground)"
			}
			return &NotReadyError{Message: message}
		}
		waited := time.Since(s.life.began).Round(100 * time.Millisecond)
		message := fmt.Sprintf("service %q was not ready after %s of waiting for %s", s.ID, waited, probe.What)
		if !errors.Is(why, ErrNotYet) {
			message += ": " + why.Error()
		}
		return &NotReadyError{TimedOut: true, Message: message}
	}
	return nil
}

// poll gives nil once check does, or when ctx ends the last answer that was not cut short.
func poll(ctx context.Context, check Check) error {
	why := ErrNotYet
	for pause := time.Millisecond; ; pause = min(pause*3/2, 50*time.Millisecond) {
		answer := check(ctx)
		if answer == nil {
			return nil
		}
		if ctx.Err() == nil {
			why = answer
		}
		select {
		case <-ctx.Done():
			return why
		case <-time.After(pause):
		}
	}
}

// URL is ready when a GET is answered with a status below 400.
func URL(url string) Probe {
	check := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := web.Transport("").RoundTrip(request)
		if err != nil {
			return err
		}
		response.Body.Close()
		if response.StatusCode >= 400 {
			return errors.New("it answers " + response.Status)
		}
		return nil
	}
	return Probe{What: url + " to answer", Arm: func(*Service) Check { return check }}
}

// Port is ready when a TCP port of the loopback takes a connection.
func Port(port int) Probe {
	check := func(ctx context.Context) error {
		for _, host := range []string{"127.0.0.1", "::1"} {
			if conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
				return conn.Close()
			}
		}
		return ErrNotYet
	}
	return Probe{What: fmt.Sprintf("port %d to open", port), Arm: func(*Service) Check { return check }}
}

// Logged is ready when either stream matches, in what this start has printed. ^ and $ match at lines.
func Logged(pattern string) (Probe, error) {
	compiled, err := regexp.Compile("(?m)" + pattern)
	arm := func(s *Service) Check {
		stdout, stderr := search(s.Stdout, compiled), search(s.Stderr, compiled)
		return func(context.Context) error {
			if stdout() || stderr() {
				return nil
			}
			return ErrNotYet
		}
	}
	return Probe{What: "its output to match /" + pattern + "/", Arm: arm, Lasting: true}, err
}

// search gives a function that looks at what is new in log, with enough before it for a match that was split.
func search(log *stream.Log, pattern *regexp.Regexp) func() bool {
	const overlap, step = 16 << 10, 1 << 20
	start := log.Flush()
	seen := start
	return func() bool {
		for size := log.Flush(); seen < size; {
			from := max(start, seen-overlap)
			seen = min(size, seen+step)
			text := make([]byte, seen-from)
			if n, _ := log.ReadAt(text, from); pattern.Match(text[:n]) {
				return true
			}
		}
		return false
	}
}

// Path is ready when a file is there. One that an earlier process left must be made anew or touched.
func Path(path string) Probe {
	const clockTick = 20 * time.Millisecond
	arm := func(*Service) Check {
		stale, err := os.Stat(path)
		if err == nil { // files made within one tick cannot be told apart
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
	return Probe{What: path + " to appear", Arm: arm, Lasting: true}
}
