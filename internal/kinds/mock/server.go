// Package mock is an HTTP server that answers from a table of routes, and records what it is asked.
//
// Each request is answered by the first Route that matches it and is not used up. A request
// without a route gets a 404 and is reported as a notice. One that is too large, or whose
// Respond function fails, is reported as a failure. See Server.Findings.
package mock

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/web"
)

// Route is a response, and the requests that it answers.
type Route struct {
	Method, Path string // empty matches any; Path may be a glob
	Times        int    // how many requests it answers; zero means no limit
	Response     Response
	// Respond, if set, returns a table whose keys override those of Response.
	Respond func(request map[string]any) (any, error)

	used int
}

func (r *Route) matches(request *http.Request) bool {
	path := request.URL.Path
	methodMatches := r.Method == "" || strings.EqualFold(r.Method, request.Method)
	pathMatches := r.Path == "" || r.Path == path || doublestar.MatchUnvalidated(r.Path, path)
	return methodMatches && pathMatches
}

// Server is a running mock.
type Server struct {
	id   string
	http *http.Server

	mu                sync.Mutex
	routes            []Route
	requests          []map[string]any
	history           []string
	failures, notices []string
}

// Serve starts a mock that serves listener in the background until Close.
func Serve(id string, listener net.Listener, routes []Route) *Server {
	s := &Server{id: id, routes: routes}
	s.http = &http.Server{Handler: s, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = s.http.Serve(listener) }() // it ends at Close
	return s
}

// Close stops listening, and drops the requests that are under way.
func (s *Server) Close() { s.http.Close() }

// Reroute replaces the routes, and keeps what was recorded.
func (s *Server) Reroute(routes []Route) {
	s.mu.Lock()
	defer s.mu.Unlock()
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
	body, _ := io.ReadAll(io.LimitReader(r.Body, result.TextLimit+1)) // an aborted request is still recorded
	if len(body) > result.TextLimit {
		s.fail(w, &s.failures, http.StatusRequestEntityTooLarge, fmt.Sprintf("cannot record %s: its body is over the limit of %d MiB", what, result.TextLimit>>20))
		return
	}
	request := describeRequest(r, string(body))
	route, usedUp := s.recordAndRoute(r, request)
	if route == nil {
		message := "has no route for " + what
		if usedUp {
			message = "has used up the times of its route for " + what
		}
		s.fail(w, &s.notices, http.StatusNotFound, message)
		return
	}
	response, err := route.response(request)
	if err != nil {
		s.fail(w, &s.failures, http.StatusInternalServerError, fmt.Sprintf("could not evaluate respond for %s: %v", what, err))
		return
	}
	response.write(r.Context(), w)
}

func (r *Route) response(request map[string]any) (*Response, error) {
	if r.Respond == nil {
		return &r.Response, nil
	}
	overrides, err := r.Respond(request)
	if err != nil {
		return nil, err
	}
	return r.Response.override(overrides)
}

// recordAndRoute records a request and returns the first route that can answer it. If there is none, it
// reports whether a matching route was used up.
func (s *Server) recordAndRoute(r *http.Request, request map[string]any) (route *Route, usedUp bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	heading := time.Now().UTC().Format("2006-01-02T15:04:05.000Z ") + r.Method + " " + r.RequestURI
	s.history = append(s.history, heading, request["body"].(string))
	for i := range s.routes {
		route = &s.routes[i]
		if !route.matches(r) {
			continue
		}
		if route.Times > 0 && route.used == route.Times {
			usedUp = true
			continue
		}
		route.used++
		return route, false
	}
	return nil, usedUp
}

// fail answers with an error status, and adds the message to findings, which is s.failures or s.notices.
func (s *Server) fail(w http.ResponseWriter, findings *[]string, status int, message string) {
	const maxFindings = 20
	message = fmt.Sprintf("mock %q %s, and answered %d", s.id, message, status)
	s.mu.Lock()
	if len(*findings) < maxFindings && !slices.Contains(*findings, message) {
		*findings = append(*findings, message)
	}
	s.mu.Unlock()
	http.Error(w, message, status)
}

// describeRequest returns a request as expressions see it. A repeated query parameter becomes a list.
func describeRequest(r *http.Request, body string) map[string]any {
	query := map[string]any{}
	for name, list := range r.URL.Query() {
		query[name] = list[0]
		if len(list) > 1 {
			all := make([]any, len(list))
			for i, value := range list {
				all[i] = value
			}
			query[name] = all
		}
	}
	header := r.Header.Clone()
	header.Set("Host", r.Host)
	json, _ := result.ParseJSON(body) // nil for a body that is not JSON
	return map[string]any{
		"method":  r.Method,
		"path":    r.URL.Path,
		"query":   query,
		"headers": web.Headers(header),
		"body":    body,
		"json":    json,
	}
}
