package steps

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/socket"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

// socketStep sends a line to an address, waits for a line from it, or both.
// All steps in a box share one connection to each address.
type socketStep struct {
	Address string        `toml:"address" required:"true" help:"unix:PATH, tcp:HOST:PORT, or service:ID for a service's standard streams."`
	Send    any           `toml:"send" as:"data" help:"A table to send as one line of JSON, or text to send as a line."`
	Await   string        `toml:"await" as:"expr" sees:"event,line" help:"Waits for the first event that matches, and that no earlier await took."`
	Never   string        `toml:"never" as:"expr" sees:"event,line" help:"Fails when an event matches, up to the awaited one and for quiet more seconds."`
	Since   string        `toml:"since" as:"step" help:"The step from whose start to look. Default this one if it sends, else the last that sent to this address."`
	Quiet   keys.Duration `toml:"quiet" help:"How long to go on watching. Default 0, or 1 second for never or replies with no await."`
	Replies []socketReply `toml:"replies" help:"Answers to give while the step waits."`
}

// socketReply is an answer that the step sends to matching events while it waits.
type socketReply struct {
	When    string `toml:"when" as:"expr" sees:"event,line" required:"true" help:"The events to answer, each once."`
	Send    any    `toml:"send" as:"data" help:"The answer: a table or text."`
	Respond string `toml:"respond" as:"expr" sees:"event,line" help:"An expression that gives the answer, for one that repeats the event's id."`
}

func (s *socketStep) Validate() error {
	var errs []error
	startsWithPlaceholder := strings.HasPrefix(s.Address, "{") || strings.HasPrefix(s.Address, "tcp:{")
	if s.Address != "" && !startsWithPlaceholder {
		if _, _, err := socket.ParseAddress(s.Address); err != nil {
			errs = append(errs, keys.Invalid("address", "%v", err))
		}
	}
	for i, reply := range s.Replies {
		if (reply.Send == nil) == (reply.Respond == "") {
			errs = append(errs, keys.Invalid("replies."+strconv.Itoa(i), "a reply takes one of send and respond"))
		}
	}
	return errors.Join(errs...)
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
	exchange, err := s.exchange(ctx, c)
	if err != nil {
		return nil, err
	}
	conn, err := socket.Open(c.Box, s.Address)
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
		return r, nil
	}
	if event == nil {
		return r, nil
	}
	line := c.Box.NewOutput()
	_, err = line.Write([]byte(event.Line))
	r.Stdout = line.Output()
	return r, err
}

// exchange compiles the step's expressions and encodes what it sends.
func (s *socketStep) exchange(ctx context.Context, c *call) (socket.Exchange, error) {
	var errs []error
	env := c.expressionEnv()
	env.Ctx = ctx
	withEvent := func(event socket.Event) expression.Env {
		return env.With("event", event.Value).With("line", event.Line)
	}
	compile := func(source string) *expression.Program {
		program, err := expression.Compile(source)
		errs = append(errs, err)
		return program
	}
	filter := func(source string) *socket.Filter {
		if source == "" {
			return nil
		}
		program := compile(source)
		matches := func(event socket.Event) (bool, error) { return program.Matches(withEvent(event)) }
		return &socket.Filter{Source: source, Matches: matches}
	}

	e := socket.Exchange{
		Await:     filter(s.Await),
		Never:     filter(s.Never),
		Since:     s.Since,
		Quiet:     time.Duration(s.Quiet),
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
		e.Replies = append(e.Replies, socket.Reply{When: filter(reply.When), Answer: answer})
	}
	return e, errors.Join(errs...)
}
