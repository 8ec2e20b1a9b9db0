package steps

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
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
	TLS    bool        `toml:"tls" help:"Serves HTTPS, with a certificate that later steps trust."`
}

// mockRoute is one entry of routes: which requests it matches, and how it answers them.
type mockRoute struct {
	Method string `toml:"method" help:"The method that it matches. Default any."`
	Path   string `toml:"path" as:"glob" help:"The path that it matches, with no query: * is one segment, even an empty one, and ** several. Default any."`
	When   string `toml:"when" as:"expr" sees:"request" help:"An expression over request that must be true of what it matches."`
	Times  *int   `toml:"times" help:"How many requests it answers. Default any number."`
	mock.Response
	Respond string `toml:"respond" as:"expr" sees:"request" help:"An expression over request that gives a table of status, headers, json, body, body_file, events, delay and fault. It sees the variables as they were when the mock started. An error in it fails the row."`
}

func (s *mockStep) Validate() error {
	var errs []error
	for i, route := range s.Routes {
		prefix := "routes." + strconv.Itoa(i) + "."
		switch {
		case route.Path != "" && !strings.ContainsAny(route.Path[:1], "/*{"):
			errs = append(errs, keys.Invalid(prefix+"path", "the path %q would never match: begin it with /", route.Path))
		case strings.Contains(route.Path, "?"):
			errs = append(errs, keys.Invalid(prefix+"path", "a path has no query: read request.query in when"))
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

// Warnings finds the routes that no request can reach, and the bodies that cannot be sent.
func (s *mockStep) Warnings() []warning.Warning {
	var all []warning.Warning
	for i, route := range s.Routes {
		key := "routes." + strconv.Itoa(i)
		if first := slices.IndexFunc(s.Routes[:i], route.isHiddenBy); first >= 0 {
			all = append(all, warning.New(warning.UnusedRoute, "route %d takes every request that this one could: put this one first, or give that one times or when", first+1).At(key))
		}
		hasBody := route.JSON != nil || route.Body != nil && *route.Body != "" || route.BodyFile != nil || route.Events != nil
		if hasBody && route.Respond == "" && (route.Status == http.StatusNoContent || route.Status == http.StatusNotModified) {
			all = append(all, warning.New(warning.IgnoredKey, "an answer with status %d has no body: remove it, or change the status", route.Status).At(key))
		}
	}
	return all
}

// isHiddenBy reports whether an earlier route takes all the requests that r matches.
func (r mockRoute) isHiddenBy(earlier mockRoute) bool {
	return earlier.Times == nil && earlier.When == "" &&
		(earlier.Method == "" || strings.EqualFold(earlier.Method, r.Method)) &&
		(earlier.Path == "" || earlier.Path == r.Path)
}

// RecordsRequests lets requests("ID") name this step.
func (*mockStep) RecordsRequests() {}

func (*mockStep) Collects() (stdout, stderr bool) { return true, false }

// runningMock is a mock's server. The box keeps it, so that a step that runs again reuses it.
type runningMock struct {
	server  *mock.Server
	address *net.TCPAddr
	caFile  string // with tls, the certificate of the authority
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
	scheme := "http://"
	facts := map[string]any{"port": running.address.Port}
	if s.TLS {
		scheme = "https://"
		facts["ca_file"] = running.caFile
	}
	url := scheme + net.JoinHostPort(host, strconv.Itoa(running.address.Port))
	facts["url"] = url
	json, err := web.JSON(facts)
	return &result.Result{
		Command: "mock at " + running.address.String(),
		Stdout:  result.Text(url + "\n"),
		RawJSON: []byte(json),
		// In a lab, or with listen, the port is not the one that the row reserved for this id.
		Vars: map[string]any{"port." + c.ID: int64(running.address.Port)},
	}, err
}

// routes converts the step's routes for the server, and compiles their expressions.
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
		if given.When != "" {
			filter, err := expression.Compile(given.When)
			if err != nil {
				return nil, err
			}
			routes[i].When = func(request map[string]any) (bool, error) {
				return filter.Matches(env.With("request", expression.Request(request)))
			}
		}
		if given.Respond == "" {
			continue
		}
		program, err := expression.Compile(given.Respond)
		if err != nil {
			return nil, err
		}
		routes[i].Respond = func(request map[string]any) (any, error) {
			return program.Value(env.With("request", expression.Request(request)))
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
	var running runningMock
	if s.TLS {
		running.caFile, err = shareAuthority(c.Box)
		if err != nil {
			return runningMock{}, fmt.Errorf("making the mock's certificate: %w", err)
		}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return runningMock{}, fmt.Errorf("starting the mock: %w", err)
	}
	var secure *tls.Config
	if s.TLS {
		secure = web.AuthorityOf(c.Box).ServerConfig()
	}
	server := mock.Serve(c.ID, listener, secure, routes, c.Box.PathToRead)
	checkUntilClosed(c.Box, server, func() (failures, notices []string) {
		server.IgnoreBrokenOff()
		return server.Findings()
	})
	c.Box.Record("requests", c.ID, server.Requests)
	c.Box.OnFailure(func(context.Context) { saveMockLog(c, server.TakeHistory()) })
	running.server, running.address = server, listener.Addr().(*net.TCPAddr)
	return running, nil
}

// fakeServer is a mock or a model.
type fakeServer interface {
	Warnings() []warning.Warning
	StopHolding()
	Close()
}

// checkUntilClosed checks a server after the assertions, and again once the box's programs have stopped, since they
// may ask it as they do.
func checkUntilClosed(b *box.Box, server fakeServer, findings func() (failures, notices []string)) {
	var reported []string
	check := func() (failures, notices []string) {
		failures, notices = findings()
		failures = slices.DeleteFunc(failures, func(text string) bool { return slices.Contains(reported, text) })
		reported = append(reported, failures...)
		return failures, notices
	}
	b.OnCheck(check)
	b.OnWarnUntilClosed(server.Warnings)
	// A program that started before the server may not stop while it waits for an answer.
	b.OnClose(func(context.Context) { server.StopHolding() })
	b.OnCloseLast(func(context.Context) {
		server.Close()
		failures, _ := check()
		for _, failure := range failures {
			b.FailOnClose(failure)
		}
	})
}

// shareAuthority writes the certificate of the row's authority to a file, and returns its path. It names that
// file in the variables that common TLS libraries read, except where the journey has set them.
func shareAuthority(b *box.Box) (string, error) {
	certificate, err := web.AuthorityOf(b).Create()
	if err != nil {
		return "", err
	}
	dir, err := b.PrivateDir("tls")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "ca.pem")
	if b.Getenv("SSL_CERT_FILE") != path { // An earlier mock's file may be in use.
		err = os.WriteFile(path, certificate, 0o644)
	}
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"} {
		if b.Getenv(name) == "" {
			b.Setenv(name, path)
		}
	}
	return path, err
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
