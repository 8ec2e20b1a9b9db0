// Package mock is an HTTP server that answers from a table of routes, and records what it is asked.
//
// Each request is answered by the first Route that matches it and is not used up. A request
// without a route gets a 404 and is reported as a notice. One that is too large, or whose
// When or Respond function fails, is reported as a failure. See Server.Findings.
package mock

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
)

// Route is a response, and the requests that it answers.
type Route struct {
	Method, Path string // empty matches any; Path may be a glob
	Times        int    // how many requests it answers; zero means no limit
	// When, if set, reports whether the route is for a request.
	When     func(request map[string]any) (bool, error)
	Response Response
	// Respond, if set, returns a table whose keys override those of Response.
	Respond func(request map[string]any) (any, error)

	used int
}

func (r *Route) matches(request map[string]any) (bool, error) {
	method, path := request["method"].(string), request["path"].(string)
	methodMatches := r.Method == "" || strings.EqualFold(r.Method, method)
	pathMatches := r.Path == "" || r.Path == path || doublestar.MatchUnvalidated(r.Path, path)
	if methodMatches && pathMatches && r.When != nil {
		return r.When(request)
	}
	return methodMatches && pathMatches, nil
}

// Server is a running mock.
type Server struct {
	id               string
	http             *HTTPServer
	began            time.Time
	resolve          func(path string) string
	ignoresBrokenOff atomic.Bool // see IgnoreBrokenOff

	// routing is held while a request is recorded and routed, so that both happen in one order. It is taken
	// before mu, which a route's When may take to read the requests.
	routing sync.Mutex
	routes  []Route

	mu                sync.Mutex
	requests          []map[string]any // a change replaces the map, since readers share it
	history           []string
	failures, notices []string
	unrouted          []string // about the requests that no route took
	clientFaults      []string // about the requests that could not be read, or whose method is in lower case
}

// Serve starts a mock that serves listener in the background until Close. It serves HTTPS unless secure is nil.
// resolve returns where a body_file is.
func Serve(id string, listener net.Listener, secure *tls.Config, routes []Route, resolve func(path string) string) *Server {
	s := &Server{id: id, routes: routes, began: time.Now(), resolve: resolve}
	warn := func(problem string) { s.note(&s.clientFaults, problem) }
	s.http = Listen(listener, secure, s, Unread{
		Protocol:  warn,
		Malformed: warn,
		Handshake: func(problem string) { s.note(&s.notices, problem) },
	})
	return s
}

// Close stops listening, and drops the requests that are under way.
func (s *Server) Close() { s.http.Close() }

// StopHolding is like Close, but takes effect only once a request would have to wait.
func (s *Server) StopHolding() { s.http.StopHolding() }

// IgnoreBrokenOff ignores each later request whose body breaks off, since its client may have been stopped.
func (s *Server) IgnoreBrokenOff() { s.ignoresBrokenOff.Store(true) }

// Reroute replaces the routes, and keeps what was recorded.
func (s *Server) Reroute(routes []Route) {
	s.routing.Lock()
	defer s.routing.Unlock()
	s.routes = routes
}

// Requests returns the requests so far, in the form that the "requested" assertion reads.
func (s *Server) Requests() ([]map[string]any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests), nil
}

// Findings returns messages about the requests that the mock could not answer (failures) and those that had no
// route (notices).
func (s *Server) Findings() (failures, notices []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.failures), slices.Clone(s.notices)
}

// Warnings returns one for each request that had no route or could not be read, and for each route that got fewer
// than its Times.
func (s *Server) Warnings() []warning.Warning {
	s.routing.Lock()
	defer s.routing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []warning.Warning
	for _, message := range s.unrouted {
		all = append(all, warning.New(warning.UnroutedRequest, "%s: add a route for it, with status = 404 if that is meant", message))
	}
	for _, message := range s.clientFaults {
		all = append(all, warning.New(warning.UnroutedRequest, "%s", message))
	}
	for i, route := range s.routes {
		if route.used < route.Times {
			all = append(all, warning.New(warning.UnusedRoute, "route %d of mock %q has times = %d, but answered %d: correct times, or remove it if the route is optional",
				i+1, s.id, route.Times, route.used))
		}
	}
	return all
}

// TakeHistory returns the requests since it was last called, as text for the evidence.
func (s *Server) TakeHistory() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	history := s.history
	s.history = nil
	return history
}

// ServeHTTP records a request and answers it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	what := r.Method + " " + r.URL.EscapedPath()
	request := ReadRequest(r)
	if request == nil {
		s.fail(w, &s.failures, http.StatusRequestEntityTooLarge, fmt.Sprintf("cannot record %s: its body is over the limit of %d MiB", what, result.TextLimit>>20))
		return
	}
	if request["aborted"] == true && s.ignoresBrokenOff.Load() {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	s.routing.Lock()
	index := s.record(r, request)
	route, err := s.takeRoute(request)
	s.routing.Unlock()

	answering := func(status int) { s.update(index, "status", int64(status)) }
	if errors.Is(err, errNoRoute) || errors.Is(err, errUsedUp) {
		answering(http.StatusNotFound)
		s.note(&s.unrouted, err.Error()+" for "+what)
		s.fail(w, &s.notices, http.StatusNotFound, err.Error()+" for "+what)
		return
	}
	var response *Response
	failedTo := "evaluate when"
	if err == nil {
		if route.Method != "" && r.Method != route.Method && r.Method != strings.ToUpper(r.Method) {
			s.note(&s.clientFaults, "answered "+what+", though HTTP's methods are in upper case: correct the client")
		}
		response, failedTo, err = s.response(route, request)
	}
	if err != nil {
		answering(http.StatusInternalServerError)
		s.fail(w, &s.failures, http.StatusInternalServerError, fmt.Sprintf("could not %s for %s: %v", failedTo, what, err))
		return
	}
	if err := response.write(r.Context(), w, answering); err != nil {
		s.update(index, "aborted", true)
		panic(http.ErrAbortHandler) // This keeps a partial response from looking complete.
	}
}

// response returns a route's answer to a request. With an error, it also returns what it failed to do.
func (s *Server) response(route *Route, request map[string]any) (response *Response, failedTo string, err error) {
	response = new(route.Response)
	if route.Respond != nil {
		overrides, err := route.Respond(request)
		if err == nil {
			response, err = response.override(overrides)
		}
		if err != nil {
			return nil, "evaluate respond", err
		}
	}
	if response.BodyFile != nil {
		content, err := os.ReadFile(s.resolve(*response.BodyFile))
		if err != nil {
			return nil, "read body_file", err
		}
		response.Body = new(string(content))
	}
	return response, "", nil
}

// record adds a request to the list, and returns its index there.
func (s *Server) record(r *http.Request, request map[string]any) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	request["at_ms"] = float64(time.Since(s.began).Microseconds()) / 1000
	s.requests = append(s.requests, request)
	heading := time.Now().UTC().Format("2006-01-02T15:04:05.000Z ") + r.Method + " " + r.RequestURI
	s.history = append(s.history, heading, request["body"].(string))
	return len(s.requests) - 1
}

// update sets a member of a recorded request.
func (s *Server) update(index int, member string, value any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests[index] = maps.Clone(s.requests[index])
	s.requests[index][member] = value
}

var (
	errNoRoute = errors.New("has no route")
	errUsedUp  = errors.New("has used up the times of its route")
)

// takeRoute returns the first route that can answer a request, and counts that use. The caller holds s.routing.
func (s *Server) takeRoute(request map[string]any) (*Route, error) {
	none := errNoRoute
	for i := range s.routes {
		route := &s.routes[i]
		matches, err := route.matches(request)
		switch {
		case err != nil:
			return nil, err
		case !matches:
		case route.Times > 0 && route.used == route.Times:
			none = errUsedUp
		default:
			route.used++
			return route, nil
		}
	}
	return nil, none
}

// fail answers with an error status, and adds the message to findings.
func (s *Server) fail(w http.ResponseWriter, findings *[]string, status int, message string) {
	http.Error(w, s.note(findings, fmt.Sprintf("%s, and answered %d", message, status)), status)
}

// note adds a message about this mock to findings, which is one of the server's lists, and returns it in full.
func (s *Server) note(findings *[]string, message string) string {
	const maxFindings = 20
	message = fmt.Sprintf("mock %q %s", s.id, message)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(*findings) < maxFindings && !slices.Contains(*findings, message) {
		*findings = append(*findings, message)
	}
	return message
}
