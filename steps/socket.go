package steps

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/socket"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

// socketStep sends a message to an address, waits for one from it, or both.
// The steps in a box share their connections.
type socketStep struct {
	Address    string        `toml:"address" as:"address" required:"true" help:"unix:PATH, tcp:HOST:PORT, service:ID for a service's stdin and stdout, sse:URL, or a ws:// or wss:// URL."`
	Framing    string        `toml:"framing" as:"literal" enum:"lines,content-length" help:"How unix, tcp and service addresses divide messages. Default as in the first step at this address, or lines."`
	Send       any           `toml:"send" as:"data" help:"The message: text, or a table to send as JSON."`
	Await      string        `toml:"await" as:"expr" sees:"event,line,sse_event,sse_id" help:"Waits for the first event that matches, and that no earlier await took."`
	Never      string        `toml:"never" as:"expr" sees:"event,line,sse_event,sse_id" help:"Fails when an event matches, up to the awaited one and for quiet more seconds."`
	Since      string        `toml:"since" as:"step" help:"The step from whose start to look. Default this one if it sends, else the last that sent to this address."`
	Quiet      keys.Duration `toml:"quiet" help:"How long to go on watching. Default 0, or 1 second for never or replies with no await."`
	Replies    []socketReply `toml:"replies" help:"Answers to give while the step waits."`
	clientKeys               // for sse, ws and wss
}

// socketReply is an answer that the step sends to matching events while it waits.
type socketReply struct {
	When    string `toml:"when" as:"expr" sees:"event,line,sse_event,sse_id" required:"true" help:"The events to answer, each once."`
	Send    any    `toml:"send" as:"data" help:"The answer: a table or text."`
	Respond string `toml:"respond" as:"expr" sees:"event,line,sse_event,sse_id" help:"An expression that gives the answer, for one that repeats the event's id."`
}

func (s *socketStep) Validate() error {
	var errs []error
	startsWithPlaceholder := strings.HasPrefix(s.Address, "{") || strings.HasPrefix(s.Address, "tcp:{") || strings.HasPrefix(s.Address, "sse:{")
	if s.Address != "" && !startsWithPlaceholder {
		if _, _, err := socket.ParseAddress(s.Address); err != nil {
			errs = append(errs, keys.Invalid("address", "%v", err))
		}
	}
	errs = append(errs, s.validateClient())
	if s.Address != "" && s.Address[0] != '{' {
		errs = append(errs, s.validateForAddress())
	}
	for i, reply := range s.Replies {
		if (reply.Send == nil) == (reply.Respond == "") {
			errs = append(errs, keys.Invalid("replies."+strconv.Itoa(i), "a reply takes one of send and respond"))
		}
	}
	return errors.Join(errs...)
}

// validateForAddress returns an error for a key that this kind of address would ignore.
func (s *socketStep) validateForAddress() error {
	overHTTP := socket.OverHTTP(s.Address)
	switch {
	case overHTTP && s.Framing != "":
		return keys.Invalid("framing", "server-sent events and WebSockets divide their messages themselves: remove framing")
	case !overHTTP && s.hasClientKeys():
		return keys.Invalid("address", "headers, jar and the keys for TLS are for sse:, ws:// and wss:// addresses")
	}
	return nil
}

// Warnings finds a since that nothing reads.
func (s *socketStep) Warnings() []warning.Warning {
	if s.Since != "" && s.Await == "" && s.Never == "" && len(s.Replies) == 0 {
		return []warning.Warning{warning.New(warning.IgnoredKey, "since says where await, never and replies begin, and this step has none of them: remove it").At("since")}
	}
	return nil
}

func (s *socketStep) Defines(string) (variables, fields []string) {
	if socket.OverHTTP(s.Address) || strings.HasPrefix(s.Address, "{") {
		fields = []string{"status", "headers", "header_values", "sse_event", "sse_id"}
	}
	return nil, fields
}

// NamesStep returns the ID of the address service:ID, so that the loader can check it.
func (s *socketStep) NamesStep() (key, id string) {
	id, isService := strings.CutPrefix(s.Address, "service:")
	if isService && !hasPlaceholder(id) {
		return "address", id
	}
	return "", ""
}

func (s *socketStep) Collects() (stdout, stderr bool) { return s.Await != "", false }

func (s *socketStep) DefaultTimeout() time.Duration { return 120*time.Second + time.Duration(s.Quiet) }

func (s *socketStep) Run(ctx context.Context, c *call) (*result.Result, error) {
	if s.Since != "" && !c.Box.HasBegun(s.Since) {
		return &result.Result{Failure: fmt.Sprintf("since names step %q, which did not run", s.Since)}, nil
	}
	var found socketFindings
	exchange, err := s.exchange(ctx, c, &found)
	if err != nil {
		return nil, err
	}
	conn, err := s.open(c.Box)
	if err != nil {
		return nil, err
	}
	r := &result.Result{Command: s.Address, Evidence: []string{conn.Evidence()}}
	if exchange.Send != nil {
		r.Command += " < " + values.Shorten(c.Box.Mask(strings.TrimSpace(*exchange.Send)))
	}
	event, err := conn.Do(ctx, exchange)
	if err != nil {
		r.Returncode = 1
		r.Failure = err.Error()
		r.SawForbidden = errors.Is(err, socket.ErrForbidden)
		return r, nil
	}
	if event != nil {
		await, _ := expression.Compile(s.Await) // exchange has reported any error.
		found.noteAwaited(await, *event)
	}
	r.Warnings = found.warnings()
	r.Fields = conn.Fields(event)
	if event == nil {
		return r, nil
	}
	line := c.Box.NewOutput()
	_, err = line.Write([]byte(event.Line))
	r.Stdout = line.Output()
	return r, err
}

func (s *socketStep) isSSE() bool { return strings.HasPrefix(s.Address, "sse:") }

// open returns the connection that the step's keys name.
func (s *socketStep) open(b *box.Box) (*socket.Conn, error) {
	// Validate again, now that the placeholders have been replaced.
	err := s.validateForAddress()
	if err != nil {
		return nil, err
	}
	options := socket.Options{Framing: s.Framing, Header: s.Headers}
	if socket.OverHTTP(s.Address) {
		transport := web.Transport("")
		transport.DialContext = web.Dial
		options.Transport, err = s.withKeys(b, transport)
		if err != nil {
			return nil, err
		}
	}
	if s.hasClientKeys() {
		header := http.Header{}
		s.Headers.SetIn(header) // Names that differ only in case are one.
		options.Client = fmt.Sprintf("%#v %#v %#v", header, s.Jar, s.TLS)
	}
	return socket.Open(b, s.Address, options)
}

// exchange compiles the step's expressions and encodes what it sends. They report to found as they run.
func (s *socketStep) exchange(ctx context.Context, c *call, found *socketFindings) (socket.Exchange, error) {
	var errs []error
	env := c.expressionEnv()
	env.Ctx = ctx
	withEvent := func(event socket.Event) expression.Env {
		env := env.With("event", event.Value).With("line", event.Line)
		if s.isSSE() {
			env = env.With("sse_event", event.Name).With("sse_id", event.ID)
		}
		return env
	}
	isMissing := func(name string) bool {
		_, isVariable := c.Scope[name]
		return (name == "sse_event" || name == "sse_id") && !s.isSSE() && !isVariable
	}
	compile := func(source string) *expression.Program {
		program, err := expression.Compile(source)
		errs = append(errs, err)
		if err == nil && slices.ContainsFunc(program.Names(), isMissing) {
			errs = append(errs, errors.New("only the events of an sse: address have sse_event and sse_id"))
		}
		return program
	}
	warned := warning.WithReceiver(ctx, found.add)
	filter := func(source string, isNever bool) *socket.Filter {
		if source == "" {
			return nil
		}
		program := compile(source)
		wouldMatch := func(event socket.Event) bool {
			matched, _ := program.Matches(withEvent(event)) // An error is no match.
			return matched
		}
		matches := func(event socket.Event) (bool, error) {
			env := withEvent(event)
			if isNever {
				env.Ctx, env.Misses = warned, &found.misses
				found.noteEvent(program, event)
			}
			matched, err := program.Matches(env)
			if (matched || isNever) && slices.Contains(program.Names(), "event") {
				_, _ = result.ReadJSON(warned, event.Line) // only for its warning of a repeated key
			}
			if isNever && !matched && err == nil {
				found.notePassedOver(program, event, wouldMatch)
			}
			return matched, err
		}
		return &socket.Filter{Source: source, Matches: matches}
	}

	e := socket.Exchange{
		Await:     filter(s.Await, false),
		Never:     filter(s.Never, true),
		Since:     s.Since,
		Quiet:     time.Duration(s.Quiet),
		Warn:      found.add,
		Sensitive: c.Sensitive,
	}
	if s.Await == "" && (s.Never != "" || len(s.Replies) > 0) {
		// With nothing to wait for, the step would end before any event could arrive.
		e.Quiet = s.Quiet.Or(time.Second)
	}
	if s.Send != nil {
		text, err := web.TextOrJSON(s.Send)
		e.Send = &text
		errs = append(errs, err)
	}
	for _, reply := range s.Replies {
		answer := func(socket.Event) (string, error) { return web.TextOrJSON(reply.Send) }
		if reply.Respond != "" {
			program := compile(reply.Respond)
			answer = func(event socket.Event) (string, error) {
				value, err := program.Value(withEvent(event))
				if err != nil {
					return "", err
				}
				return web.TextOrJSON(value)
			}
		}
		e.Replies = append(e.Replies, socket.Reply{When: filter(reply.When, false), Answer: answer})
	}
	return e, errors.Join(errs...)
}
