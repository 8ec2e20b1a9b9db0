// Package mock is an HTTP server that answers from a table of routes, and records what it is asked.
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

// Route answers some requests.
type Route struct {
	Method, Path string // empty is any
	Times        int    // zero is any number
	Response     Response
	// Respond, if set, gives a table of keys to put over Response.
	Respond func(request map[string]any) (any, error)

	used int
}

func (r *Route) matches(request *http.Request) bool {
	path := request.URL.Path
	return (r.Method == "" || strings.EqualFold(r.Method, request.Method)) &&
		(r.Path == "" || r.Path == path || doublestar.MatchUnvalidated(r.Path, path))
}

// Server is a running mock.
type Server struct {
	id   string
	http *http.Server

	mu              sync.Mutex
	routes          []Route
	requests        []map[string]any
	history         []string
	faults, notices []string
}

// Serve answers on listener until Close.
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

// Requests gives the requests so far, as the requested assertion sees them.
func (s *Server) Requests() ([]map[string]any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests), nil
}

// Findings gives the requests that it failed to answer, and those that it had no route for.
func (s *Server) Findings() (faults, notices []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.faults), slices.Clone(s.notices)
}

// TakeHistory gives the requests since it was last called, as text for the evidence.
func (s *Server) TakeHistory() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	history := s.history
	s.history = nil
	return history
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	what := r.Method + " " + r.URL.EscapedPath()
	body, _ := io.ReadAll(io.LimitReader(r.Body, result.TextLimit+1)) // a client that gave up has still asked
	if len(body) > result.TextLimit {
		s.refuse(w, &s.faults, http.StatusRequestEntityTooLarge, fmt.Sprintf("cannot record %s: its body is over the limit of %d MiB", what, result.TextLimit>>20))
		return
	}
	request := describe(r, string(body))
	route, spent := s.accept(r, request)
	if route == nil {
		message := "has no route for " + what
		if spent {
			message = "has used up the times of its route for " + what
		}
		s.refuse(w, &s.notices, http.StatusNotFound, message)
		return
	}
	response, err := route.response(request)
	if err != nil {
		s.refuse(w, &s.faults, http.StatusInternalServerError, fmt.Sprintf("could not evaluate respond for %s: %v", what, err))
		return
	}
	response.write(r.Context(), w)
}

func (r *Route) response(request map[string]any) (*Response, error) {
	if r.Respond == nil {
		return &r.Response, nil
	}
	given, err := r.Respond(request)
	if err != nil {
		return nil, err
	}
	return r.Response.with(given)
}

// accept records a request and takes the first route for it. Without one, it says whether one was used up.
func (s *Server) accept(r *http.Request, request map[string]any) (route *Route, spent bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	s.history = append(s.history, time.Now().UTC().Format("2006-01-02T15:04:05.000Z ")+r.Method+" "+r.RequestURI, request["body"].(string))
	for i := range s.routes {
		if route = &s.routes[i]; !route.matches(r) {
			continue
		}
		if spent = route.Times > 0 && route.used == route.Times; !spent {
			route.used++
			return route, false
		}
	}
	return nil, spent
}

func (s *Server) refuse(w http.ResponseWriter, findings *[]string, status int, message string) {
	const mostFindings = 20
	message = fmt.Sprintf("mock %q %s, and answered %d", s.id, message, status)
	s.mu.Lock()
	if len(*findings) < mostFindings && !slices.Contains(*findings, message) {
		*findings = append(*findings, message)
	}
	s.mu.Unlock()
	http.Error(w, message, status)
}

func describe(r *http.Request, body string) map[string]any {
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
	return map[string]any{"method": r.Method, "path": r.URL.Path, "query": query, "headers": web.Headers(header), "body": body, "json": json}
}
