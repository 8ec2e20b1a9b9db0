package model

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/kinds/mock"
	"github.com/journey/journey/internal/lang/expression"
)

// MadeUpKey is the API key that agents are given when the journey has none.
const MadeUpKey = "sk-journey-made-up-key"

// Config is what stays the same for as long as a server runs.
type Config struct {
	ID     string
	Models []string // the models to list; with none, every name exists
	// Upstream, if set, is the base URL of a real provider, which answers in place of the turns.
	Upstream string
	// Scrubber says what a cassette leaves out. It is needed to record or to replay one.
	Scrubber *Scrubber
}

// Server is a running model.
type Server struct {
	config  Config
	http    *mock.HTTPServer
	started time.Time

	// scriptMu is held while a request is given its answer. That evaluates expressions,
	// which may read Requests, so the records have a lock of their own.
	scriptMu sync.Mutex
	script   script

	mu                sync.Mutex
	requests          []object
	conversation      []object
	failures, notices []string
	warnings          []warning.Warning
}

// Serve starts a model that serves listener in the background until Close.
func Serve(listener net.Listener, config Config) *Server {
	s := &Server{config: config, started: time.Now(), script: script{histories: map[string][]message{}, needsSaid: config.Scrubber != nil}}
	s.http = mock.Listen(listener, nil, s, mock.Unread{
		Protocol:  func(problem string) { s.warn(warning.New(warning.UnroutedRequest, "%s", s.named(problem))) },
		Malformed: func(problem string) { s.report(&s.failures, problem) },
	})
	return s
}

// Close stops listening, and drops the requests that are under way.
func (s *Server) Close() { s.http.Close() }

// StopHolding is like Close, but takes effect only once a request would have to wait.
func (s *Server) StopHolding() { s.http.StopHolding() }

// Extend adds turns to the end of the script, and replaces its asides. Their expressions are evaluated in env.
func (s *Server) Extend(turns []Turn, asides []Aside, env expression.Env) error {
	s.scriptMu.Lock()
	defer s.scriptMu.Unlock()
	env.Ctx = warning.WithReceiver(context.Background(), s.warn)
	return s.script.extend(turns, asides, env)
}

// EndScript refuses each later request that no aside answers. A cassette that held one could never be replayed.
func (s *Server) EndScript() {
	s.scriptMu.Lock()
	defer s.scriptMu.Unlock()
	s.script.ended = true
}

func (s *Server) scriptEnded() bool {
	s.scriptMu.Lock()
	defer s.scriptMu.Unlock()
	return s.script.ended
}

func (s *Server) warn(w warning.Warning) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = warning.Sorted(s.warnings, []warning.Warning{w})
}

// Warnings returns those raised so far.
func (s *Server) Warnings() []warning.Warning {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.warnings)
}

// Requests returns the requests so far, as expressions see them.
func (s *Server) Requests() ([]map[string]any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := make([]object, len(s.requests))
	for i, record := range s.requests {
		requests[i] = maps.Clone(record)
	}
	return requests, nil
}

// Findings returns how the agent has departed from the script, if the row were to end now, and what else is worth saying.
func (s *Server) Findings() (failures, notices []string) {
	s.scriptMu.Lock()
	defer s.scriptMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	failures = slices.Clone(s.failures)
	if s.script.broken == nil { // What is left undone after a refusal only follows from that.
		for _, text := range s.script.leftUndone() {
			failures = append(failures, s.named(text))
		}
	}
	return failures, slices.Clone(s.notices)
}

func (s *Server) named(text string) string { return fmt.Sprintf("model %q %s", s.config.ID, text) }

// report adds a text about the model to findings, which is s.failures or s.notices, and returns it as it is shown.
func (s *Server) report(findings *[]string, text string) string {
	const maxFindings = 20
	text = s.named(text)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(*findings) < maxFindings && !slices.Contains(*findings, text) {
		*findings = append(*findings, text)
	}
	return text
}

// refuse fails the row, and answers with an error that no client retries.
func (s *Server) refuse(x *exchange, p provider, err error) {
	s.report(&s.failures, err.Error())
	// The agent is not told the details, since it would print them and the report has them already.
	x.sendError(p, http.StatusBadRequest, s.named("refuses this request: see journey's report"), 0)
}

// ServeHTTP records a request and answers it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{server: s, w: w, r: r, record: mock.ReadRequest(r)}
	if x.record == nil {
		x.record = object{} // It is not kept.
		s.refuse(x, providerOf(r), fmt.Errorf("got a request whose body is over the limit of %d MiB", result.TextLimit>>20))
		return
	}
	if x.record["aborted"] == true && s.scriptEnded() { // The agent may have been stopped.
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	body, _ := x.record["body"].(string)
	x.body = []byte(body)
	f := formatOf(r)
	req, err := s.readRequest(x, f)
	maps.Copy(x.record, req.describe(f))
	s.mu.Lock()
	x.record["at_ms"] = float64(time.Since(s.started).Microseconds()) / 1000
	s.requests = append(s.requests, x.record)
	asked := maps.Clone(x.record)
	s.mu.Unlock()

	switch {
	case f == nil:
		s.answerOther(x)
	case asked["aborted"] == true:
		s.reportBrokenOff()
		x.abort()
	case err != nil:
		s.refuse(x, f, fmt.Errorf("got a request to %s that a provider would refuse: %w", r.URL.EscapedPath(), err))
	default:
		s.generate(x, f, req, asked)
	}
}

// reportBrokenOff reports a request whose body never ended. An interrupt may do that, so it fails the row only if
// the whole request would have.
func (s *Server) reportBrokenOff() {
	s.scriptMu.Lock()
	defer s.scriptMu.Unlock()
	sc := &s.script
	if len(sc.asides) > 0 || s.config.Upstream != "" || slices.ContainsFunc(sc.turns, func(t *scriptedTurn) bool { return !t.used }) {
		s.report(&s.notices, "got a request whose body broke off")
		return
	}
	s.report(&s.failures, fmt.Sprintf("got a request beyond its %s, whose body broke off", count(len(sc.turns), "turn")))
}

// readRequest returns what a request asks of the model. That is empty, and not nil, if f is nil or the request is unreadable.
func (s *Server) readRequest(x *exchange, f format) (*request, error) {
	if f == nil {
		return &request{}, nil
	}
	if err := checkKeyCase(x.record["json"], true); err != nil {
		return &request{}, err
	}
	req, err := f.readRequest(x.r.URL.Path, x.body)
	if err != nil {
		return &request{}, err
	}
	req.size = len(x.body)
	if req.previous != "" {
		s.scriptMu.Lock()
		history, known := s.script.histories[req.previous]
		s.scriptMu.Unlock()
		req.messages = slices.Concat(history, req.messages)
		req.partial = req.partial || !known // It may be from a capture.
	}
	return req, req.check()
}

// generate answers a request for an answer. asked is the request as expressions see it.
func (s *Server) generate(x *exchange, f format, req *request, asked object) {
	if s.config.Scrubber != nil {
		s.config.Scrubber.learnKeys(x.r)
	}
	chosen, err := s.choose(f, req, asked)
	switch {
	case errors.Is(err, errAskUpstream):
		s.forward(x, f, req)
	case err != nil:
		s.refuse(x, f, err)
	default:
		x.sendAnswer(f, req, chosen.answer, chosen.reply)
	}
}

// errAskUpstream means that a request is for the upstream to answer.
var errAskUpstream = errors.New("ask the upstream")

// choose returns the answer to a request, and adds both to the conversation.
func (s *Server) choose(f format, req *request, asked object) (*choice, error) {
	s.scriptMu.Lock()
	defer s.scriptMu.Unlock()
	sc := &s.script
	sc.takeResults(req)
	if scrubber := s.config.Scrubber; scrubber != nil {
		req.keepsHistory = scrubber.isAmong(outline(req.messages[:len(req.messages)-len(req.unanswered())]), sc.said)
	}
	chosen, err := sc.matchAside(asked)
	if err == nil && chosen == nil {
		switch {
		case sc.broken != nil:
			return nil, sc.broken
		case sc.ended:
			err = fmt.Errorf("got a request during cleanup, with %s: add an aside, or make the request in a step", sc.summary(req))
		case s.config.Upstream != "":
			sc.forwarded++
			return nil, errAskUpstream
		default:
			chosen, err = sc.nextTurn(req, asked, s.config.Scrubber)
		}
	}
	if err == nil {
		err = sc.accept(f, req, chosen)
	}
	if err != nil {
		sc.broken = err
		s.converse(req, nil)
		return nil, err
	}
	s.converse(req, chosen)
	return chosen, nil
}
