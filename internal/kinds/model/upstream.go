package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/keys"
)

// errUnfinished means that a provider's answer broke off.
var errUnfinished = errors.New("it ends before it says why")

// CheckUpstream returns an error unless text can be a provider's base URL. The error leaves the text out, as it may hold a key.
func CheckUpstream(text string) error {
	base, err := url.Parse(text)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.RawQuery != "" || base.User != nil {
		return errors.New(`upstream must be a provider's base URL, such as "https://api.openai.com/v1", with no query and no password`)
	}
	return nil
}

// upstreamURL returns where a request goes. A base that has a version, such as /v1, replaces the request's own.
func upstreamURL(base string, requested *url.URL) string {
	parsed, _ := url.Parse(base) // CheckUpstream has accepted it.
	path := requested.RequestURI()
	version := apiVersion().FindStringIndex(path)
	if version != nil && version[0] == 0 && apiVersion().MatchString(parsed.Path) {
		path = path[version[1]:]
	}
	return strings.TrimSuffix(base, "/") + path
}

// upstreamAnswer is all that a provider sent.
type upstreamAnswer struct {
	status int
	header http.Header
	body   []byte
}

// forward lets the upstream answer a request, and records that as a turn.
//
// The agent gets the provider's own bytes, because its next request must return the signatures in them.
// It gets them only once they are complete and recorded, so that nothing it does next can come before that.
func (s *Server) forward(x *exchange, f format, req *request) {
	got, err := s.askUpstream(x)
	left := x.r.Context().Err() != nil
	c := &choice{answer: &Answer{Then: "hang"}, reply: &reply{}}
	switch {
	case left:
		err = nil
	case err == nil:
		c.answer, c.reply, err = got.read(f, req, s.config.Scrubber)
	}
	s.recordTurn(f, req, c, err)
	switch {
	case left:
		x.abort()
	case err != nil:
		s.refuse(x, f, err)
	default:
		for _, name := range []string{"Retry-After", "Retry-After-Ms", "X-Should-Retry", "Request-Id", "X-Request-Id"} {
			x.w.Header()[name] = got.header[name]
		}
		x.begin(got.status, got.header.Get("Content-Type"))
		x.write(string(got.body))
	}
}

// recordTurn adds an answer of the upstream to the cassette, unless err says that there is none.
func (s *Server) recordTurn(f format, req *request, c *choice, err error) {
	s.scriptMu.Lock()
	defer s.scriptMu.Unlock()
	sc, scrubber := &s.script, s.config.Scrubber
	if err != nil {
		sc.broken = err
		s.report(&s.failures, err.Error())
		s.converse(req, nil)
		return
	}
	sc.recorded = append(sc.recorded, Turn{Answer: *scrubber.scrub(*c.answer), asked: scrubber.describe(req)})
	c.label = turnChoice(len(sc.recorded), nil).label
	if c.reply != nil {
		sc.remember(f, req, c)
	}
	s.converse(req, c)
}

func (s *Server) askUpstream(x *exchange) (*upstreamAnswer, error) {
	out, err := http.NewRequestWithContext(x.r.Context(), x.r.Method, upstreamURL(s.config.Upstream, x.r.URL), bytes.NewReader(x.body))
	if err != nil {
		return nil, errors.New("could not make a URL of its upstream and " + x.r.URL.EscapedPath())
	}
	for name, list := range x.r.Header {
		// The body has been decoded, and the answer must be readable too.
		isEncoding := name == "Content-Encoding" || name == "Accept-Encoding"
		if !isEncoding && name != "Connection" && !strings.Contains(list[0], MadeUpKey) {
			out.Header[name] = list
		}
	}
	// A transport follows no redirect, so the key goes to the upstream alone.
	response, err := web.Transport("").RoundTrip(out)
	if err != nil {
		return nil, fmt.Errorf("could not reach its upstream: %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, result.TextLimit))
	if err != nil {
		return nil, fmt.Errorf("lost its upstream in mid-answer: %w", err)
	}
	return &upstreamAnswer{response.StatusCode, response.Header, body}, nil
}

// read returns the answer as a turn has it. The reply is nil for an error.
func (u *upstreamAnswer) read(f format, req *request, scrubber *Scrubber) (*Answer, *reply, error) {
	if u.status != http.StatusOK {
		a, err := u.readError(scrubber)
		return a, nil, err
	}
	documents := [][]byte{u.body}
	streamed := strings.HasPrefix(u.header.Get("Content-Type"), "text/event-stream")
	if streamed {
		documents = eventData(u.body)
	}
	r, err := (*reply)(nil), errUnfinished
	if len(documents) > 0 {
		r, err = f.readReply(documents, streamed)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot record the answer of its upstream: %w", err)
	}
	a := &Answer{Think: r.think, Stop: r.stop, Usage: &r.usage}
	if r.hasText() {
		a.Say = &r.say
	}
	for _, c := range r.calls {
		a.Tools = append(a.Tools, Call{c.name, c.value()})
	}
	if notOffered(req, r) != "" {
		a.Offered = new(false) // A model that makes up a tool is no fault of the agent.
	}
	return a, r, nil
}

// readError returns an error that an agent has to cope with, such as a rate limit, as an answer.
func (u *upstreamAnswer) readError(scrubber *Scrubber) (*Answer, error) {
	var wire struct{ Error struct{ Message string } }
	_ = json.Unmarshal(u.body, &wire) // A gateway's error may not be JSON, and then has no message.
	switch {
	case u.status == http.StatusUnauthorized || u.status == http.StatusForbidden:
		return nil, fmt.Errorf("got status %d from its upstream: give the agent a real key, by naming its variable in the secrets of journey.toml", u.status)
	case u.status < 400 || u.status > 599 || u.status == http.StatusNotFound:
		return nil, fmt.Errorf("got status %d from its upstream: check its URL, and the model's name: %q", u.status, scrubber.hide(wire.Error.Message))
	}
	var wait keys.Duration
	_ = wait.UnmarshalTOML(u.header.Get("Retry-After")) // With no such header, or a date in it, there is no wait.
	return &Answer{Status: u.status, Say: &wire.Error.Message, RetryAfter: wait}, nil
}

// eventData returns the data of each server-sent event in a body, but for the mark at a stream's end.
func eventData(body []byte) [][]byte {
	var all [][]byte
	for text := range strings.SplitSeq(strings.ReplaceAll(string(body), "\r\n", "\n"), "\n\n") {
		var data []byte
		for line := range strings.Lines(text) {
			if rest, isData := strings.CutPrefix(line, "data:"); isData {
				data = append(data, rest...)
			}
		}
		data = bytes.TrimSpace(data)
		if len(data) > 0 && string(data) != endOfStream {
			all = append(all, data)
		}
	}
	return all
}
