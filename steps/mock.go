package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/mock"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
)

// mockStep starts an HTTP server that answers from its routes, for the rest of the row.
type mockStep struct {
	Routes []mockRoute `toml:"routes" help:"What it answers. The first route that matches a request, and is not used up, answers it."`
	Listen string      `toml:"listen" help:"The address to listen on, such as \"0.0.0.0\", or with a port of your own. Default 127.0.0.1."`
}

// mockRoute is one entry of routes: which requests it matches, and how it answers them.
type mockRoute struct {
	Method string `toml:"method" help:"The method that it matches. Default any."`
	Path   string `toml:"path" help:"The path that it matches, with no query: * is one segment and ** several. Default any."`
	Times  *int   `toml:"times" help:"How many requests it answers. Default any number."`
	mock.Response
	Respond string `toml:"respond" as:"expr" sees:"request" help:"An expression over request that gives a table of status, headers, json, body, events and delay."`
}

func (s *mockStep) Validate() error {
	var errs []error
	for i, route := range s.Routes {
		prefix := "routes." + strconv.Itoa(i) + "."
		switch {
		case route.Path != "" && !strings.ContainsAny(route.Path[:1], "/*{"):
			errs = append(errs, keys.Invalid(prefix+"path", "the path %q would never match: begin it with /", route.Path))
		case strings.Contains(route.Path, "?"):
			errs = append(errs, keys.Invalid(prefix+"path", "a path has no query: read request.query in respond, or in a requested assertion"))
		case !doublestar.ValidatePattern(route.Path):
			errs = append(errs, keys.Invalid(prefix+"path", "%q is not a pattern: a [ or { is not closed", route.Path))
		}
		if route.Times != nil && *route.Times < 1 {
			errs = append(errs, keys.Invalid(prefix+"times", "a route answers at least once: leave out times for any number"))
		}
		errs = append(errs, route.Validate(prefix))
	}
	return errors.Join(errs...)
}

// RecordsRequests lets requests("ID") name this step.
func (*mockStep) RecordsRequests() {}

func (*mockStep) Collects() (stdout, stderr bool) { return true, false }

// runningMock is a mock's server. The box keeps it, so that a step that runs again reuses it.
type runningMock struct {
	server  *mock.Server
	address *net.TCPAddr
}

func (s *mockStep) Run(_ context.Context, c *call) (*result.Result, error) {
	routes, err := s.routes(c.expressionEnv())
	if err != nil {
		return nil, err
	}
	running := box.State(c.Box, "mock "+c.ID, func() *runningMock { return new(runningMock) })
	if running.server != nil {
		running.server.Reroute(routes)
	} else {
		*running, err = s.serve(c, routes)
		if err != nil {
			return nil, err
		}
	}
	host := running.address.IP.String()
	if running.address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	url := "http://" + net.JoinHostPort(host, strconv.Itoa(running.address.Port))
	json, err := web.JSON(map[string]any{"url": url, "port": running.address.Port})
	return &result.Result{
		Command: "mock at " + running.address.String(),
		Stdout:  result.Text(url + "\n"),
		RawJSON: []byte(json),
		// In a lab, or with listen, the port is not the one that the row reserved for this id.
		Vars: map[string]any{"port." + c.ID: int64(running.address.Port)},
	}, err
}

// routes converts the step's routes for the server, and compiles their respond expressions.
func (s *mockStep) routes(env expression.Env) ([]mock.Route, error) {
	routes := make([]mock.Route, len(s.Routes))
	for i, given := range s.Routes {
		// Validate again, now that the placeholders have been replaced.
		if err := given.Validate(""); err != nil {
			return nil, fmt.Errorf("route %d: %w", i+1, err)
		}
		routes[i] = mock.Route{Method: given.Method, Path: given.Path, Response: given.Response}
		if given.Times != nil {
			routes[i].Times = *given.Times
		}
		if given.Respond == "" {
			continue
		}
		program, err := expression.Compile(given.Respond)
		if err != nil {
			return nil, err
		}
		routes[i].Respond = func(request map[string]any) (any, error) {
			return program.Value(env.With("request", request))
		}
	}
	return routes, nil
}

// listenAddress completes the listen key. The host defaults to 127.0.0.1, and the port
// to the one that the box reserves for the step's id.
func (s *mockStep) listenAddress(c *call) (string, error) {
	if _, _, err := net.SplitHostPort(s.Listen); err == nil {
		if strings.HasPrefix(s.Listen, ":") {
			return "127.0.0.1" + s.Listen, nil
		}
		return s.Listen, nil
	}
	port, err := c.Box.Port(c.ID)
	if err != nil {
		return "", err
	}
	host := strings.Trim(cmp.Or(s.Listen, "127.0.0.1"), "[]")
	return net.JoinHostPort(host, strconv.Itoa(port)), nil
}

// serve starts the server. It stops when the box closes.
func (s *mockStep) serve(c *call, routes []mock.Route) (runningMock, error) {
	address, err := s.listenAddress(c)
	if err != nil {
		return runningMock{}, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return runningMock{}, fmt.Errorf("starting the mock: %w", err)
	}
	server := mock.Serve(c.ID, listener, routes)
	c.Box.OnClose(func(context.Context) { server.Close() })
	c.Box.OnCheck(server.Findings)
	c.Box.Record("requests", c.ID, server.Requests)
	c.Box.OnFailure(func(context.Context) { saveMockLog(c, server.TakeHistory()) })
	return runningMock{server: server, address: listener.Addr().(*net.TCPAddr)}, nil
}

// saveMockLog keeps a mock's requests as evidence of a failure.
func saveMockLog(c *call, history []string) {
	if c.Sensitive || len(history) == 0 {
		return
	}
	file, err := c.Box.Evidence("mock-" + c.ID + ".log")
	if err != nil {
		return // The failure is still reported, only without this log.
	}
	fmt.Fprintln(file, strings.Join(history, "\n"))
	file.Close()
}
