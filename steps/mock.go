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

type mockRoute struct {
	Method string `toml:"method" help:"The method that it matches. Default any."`
	Path   string `toml:"path" help:"The path that it matches, with no query: * is one segment and ** several. Default any."`
	Times  *int   `toml:"times" help:"How many requests it answers. Default any number."`
	mock.Response
	Respond string `toml:"respond" as:"expr" sees:"request" help:"An expression over request that gives a table of status, headers, json, body, events and delay."`
}

func (s *mockStep) Validate() error {
	var problems []error
	for i, route := range s.Routes {
		prefix := "routes." + strconv.Itoa(i) + "."
		switch {
		case route.Path != "" && !strings.ContainsAny(route.Path[:1], "/*{"):
			problems = append(problems, keys.Invalid(prefix+"path", "the path %q would never match: begin it with /", route.Path))
		case strings.Contains(route.Path, "?"):
			problems = append(problems, keys.Invalid(prefix+"path", "a path has no query: read request.query in respond, or in a requested assertion"))
		case !doublestar.ValidatePattern(route.Path):
			problems = append(problems, keys.Invalid(prefix+"path", "%q is not a pattern: a [ or { is not closed", route.Path))
		}
		if route.Times != nil && *route.Times < 1 {
			problems = append(problems, keys.Invalid(prefix+"times", "a route answers at least once: leave out times for any number"))
		}
		problems = append(problems, route.Validate(prefix))
	}
	return errors.Join(problems...)
}

// runningMock is kept for the row, so that a step that runs again finds its server.
type runningMock struct {
	server  *mock.Server
	address *net.TCPAddr
}

func (s *mockStep) Run(_ context.Context, c *call) (*result.Result, error) {
	routes, err := s.routes(c.env())
	if err != nil {
		return nil, err
	}
	running := box.State(c.Box, "mock "+c.ID, func() *runningMock { return new(runningMock) })
	if running.server != nil {
		running.server.Reroute(routes)
	} else if *running, err = s.serve(c, routes); err != nil {
		return nil, err
	}
	host := running.address.IP.String()
	if running.address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	url := "http://" + net.JoinHostPort(host, strconv.Itoa(running.address.Port))
	json, err := web.JSON(map[string]any{"url": url, "port": running.address.Port})
	return &result.Result{
		Command: "mock at " + running.address.String(), Stdout: result.Text(url + "\n"), RawJSON: []byte(json),
		Vars: map[string]any{"port." + c.ID: int64(running.address.Port)}, // in a lab, or with listen, it is not the row's
	}, err
}

func (s *mockStep) routes(env expression.Env) ([]mock.Route, error) {
	routes := make([]mock.Route, len(s.Routes))
	for i, given := range s.Routes {
		if err := given.Validate(""); err != nil { // now with its placeholders replaced
			return nil, fmt.Errorf("route %d: %w", i+1, err)
		}
		routes[i] = mock.Route{Method: given.Method, Path: given.Path, Times: *cmp.Or(given.Times, new(0)), Response: given.Response}
		if given.Respond == "" {
			continue
		}
		program, err := expression.Compile(given.Respond)
		if err != nil {
			return nil, err
		}
		routes[i].Respond = func(request map[string]any) (any, error) { return program.Value(env.With("request", request)) }
	}
	return routes, nil
}

func (s *mockStep) serve(c *call, routes []mock.Route) (runningMock, error) {
	address := s.Listen
	if _, _, err := net.SplitHostPort(address); err != nil {
		port, err := c.Box.Port(c.ID)
		if err != nil {
			return runningMock{}, err
		}
		address = net.JoinHostPort(strings.Trim(cmp.Or(address, "127.0.0.1"), "[]"), strconv.Itoa(port))
	} else if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return runningMock{}, fmt.Errorf("starting the mock: %w", err)
	}
	server := mock.Serve(c.ID, listener, routes)
	c.Box.OnClose(func(context.Context) { server.Close() })
	c.Box.OnCheck(server.Findings)
	c.Box.Record("requests", c.ID, server.Requests)
	c.Box.OnFailure(func(context.Context) {
		history := server.TakeHistory()
		if c.Sensitive || len(history) == 0 {
			return
		}
		if file, err := c.Box.Evidence("mock-" + c.ID + ".log"); err == nil { // the failure itself is reported either way
			fmt.Fprintln(file, strings.Join(history, "\n"))
			file.Close()
		}
	})
	return runningMock{server, listener.Addr().(*net.TCPAddr)}, nil
}
