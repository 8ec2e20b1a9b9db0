package socket

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/kinds/stream"
)

// shownEvents is how many of the last events a failure shows.
const shownEvents = 8

// ErrForbidden is the error of an exchange in which an event matched Never.
var ErrForbidden = errors.New("an event came that never should")

// Event is one received line or message.
type Event struct {
	Line     string
	Value    any    // nil when the line is not JSON
	Name, ID string // of a server-sent event
}

// Filter selects events.
type Filter struct {
	Source  string // the expression as the user wrote it, for messages
	Matches func(Event) (bool, error)
}

// Reply sends an answer to each event that matches When.
type Reply struct {
	When   *Filter
	Answer func(Event) (string, error)
}

// Exchange is what one step does on a connection.
type Exchange struct {
	Send      *string // a line to send first
	Await     *Filter // wait for an event that matches
	Never     *Filter // fail if an event matches
	Replies   []Reply
	Since     string                // read from the start of the step with this id, and not from the latest send
	Quiet     time.Duration         // keep reading for this long at the end
	Warn      func(warning.Warning) // is told when Never had nothing to look at, or passed something over, or Replies had no use
	Sensitive bool                  // keep the lines out of the transcript
}

// exchangeRun is the state of an Exchange in progress.
type exchangeRun struct {
	Exchange
	conn    *Conn
	lines   stream.Reader
	awaited *Event
	recent  []string // the last few lines, for a failure message
	count   int      // how many lines have been read
	replied bool
}

// Do performs an exchange and returns the awaited event, or nil if Await is not set. If the wait fails, the
// error lists the last events received.
func (c *Conn) Do(ctx context.Context, e Exchange) (*Event, error) {
	c.transcript.sensitiveService = c.service != nil && c.service.Sensitive
	if e.Sensitive || e.Send != nil {
		c.transcript.setSensitive(e.Sensitive)
	}
	before := c.log.Flush()
	if err := c.connect(ctx, e.Send != nil); err != nil {
		return nil, err
	}
	if e.Send != nil {
		c.lastSend = before
		if err := c.send(ctx, *e.Send); err != nil {
			return nil, err
		}
	}
	from := c.lastSend
	if e.Since != "" {
		from = c.log.Mark(e.Since)
	}
	x := &exchangeRun{Exchange: e, conn: c, lines: c.from(from)}
	if err := x.run(ctx); err != nil {
		return nil, fmt.Errorf("%w%s", err, x.describeRecent())
	}
	return x.awaited, nil
}

func (x *exchangeRun) run(ctx context.Context) error {
	if err := x.await(ctx); err != nil {
		return err
	}
	return x.watchQuietPeriod(ctx)
}

// await reads events until one matches Await, if that is set.
func (x *exchangeRun) await(ctx context.Context) error {
	for x.Await != nil && x.awaited == nil {
		size, ended, changed := x.conn.log.State()
		if err := x.scan(ctx, size, true); err != nil {
			return err
		}
		switch {
		case x.awaited != nil:
		case ctx.Err() != nil:
			return fmt.Errorf("no event matched %s", x.Await.Source)
		case ended:
			return x.conn.closedError(x.Await.Source)
		default:
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// watchQuietPeriod keeps applying Never and Replies until Quiet has passed or the peer closes the connection.
func (x *exchangeRun) watchQuietPeriod(ctx context.Context) error {
	if x.Quiet == 0 {
		return nil
	}
	over := time.After(x.Quiet)
	finalScan := false
	for {
		size, ended, changed := x.conn.log.State()
		if err := x.scan(ctx, size, false); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return fmt.Errorf("the step must watch for %s, as quiet asks", x.Quiet)
		}
		if finalScan || ended {
			x.warnOfUnwatched(ended)
			x.warnOfUnusedReplies()
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-over:
			x.conn.log.Flush()
			finalScan = true
		}
	}
}

// warnOfUnwatched warns if Never held only because the peer closed at once, or because a line has not ended.
func (x *exchangeRun) warnOfUnwatched(ended bool) {
	if x.Never == nil || x.Warn == nil {
		return
	}
	if ended && x.count == 0 {
		x.Warn(warning.New(warning.NoEvents, "the peer closed the connection with no event, so never looked at nothing: add an await for what must come, or allow this if it should close"))
	}
	if rest := x.lines.Unfinished(); rest != "" && x.conn.messages == nil {
		event := Event{Line: rest}
		event.Value, _ = result.ParseJSON(rest)
		if matched, _ := x.Never.match(event); matched { // A part of a line need not suit the expression.
			x.Warn(warning.New(warning.StillRunning, "a line that has not ended matches never: await its end, or raise quiet"))
		}
	}
}

// warnOfUnusedReplies warns if the exchange waited only to reply, and never did.
// Beside Await or Never, a reply may be for something that need not come, such as a ping.
func (x *exchangeRun) warnOfUnusedReplies() {
	if len(x.Replies) > 0 && !x.replied && x.Await == nil && x.Never == nil && x.Warn != nil {
		x.Warn(warning.New(warning.UnusedRoute, "the step waited only to reply, and no event matched its replies: correct when, or add an await for what must come"))
	}
}

// scan handles the lines up to the offset size. When awaiting, it stops at the awaited one.
func (x *exchangeRun) scan(ctx context.Context, size int64, awaiting bool) error {
	// The first few lines are read even after the timeout, so that the failure message can show them.
	for n := 0; n < shownEvents || ctx.Err() == nil; n++ {
		line, found, err := x.lines.Next()
		if !found {
			return err
		}
		x.count++
		x.recent = append(x.recent, x.conn.transcript.display(line))
		if len(x.recent) > shownEvents {
			x.recent = x.recent[1:]
		}
		if line.TooLong {
			return fmt.Errorf("a line is longer than the limit of %d MiB", stream.LineLimit>>20)
		}
		event := Event{Line: line.Text, Name: line.Name, ID: line.ID}
		event.Value, _ = result.ParseJSON(line.Text) // nil if the line is not JSON
		if err := x.handle(ctx, event, line.Start, awaiting); err != nil {
			return err
		}
		matched := awaiting && x.awaited != nil
		if matched || line.End >= size {
			break
		}
	}
	return nil
}

// handle applies Never, Replies and Await, in that order, to the event at the given log offset.
func (x *exchangeRun) handle(ctx context.Context, event Event, offset int64, awaiting bool) error {
	forbidden, err := x.Never.match(event)
	if err != nil {
		return err
	}
	if forbidden {
		return fmt.Errorf("%w: %s", ErrForbidden, x.Never.Source)
	}
	if err := x.reply(ctx, event, offset); err != nil {
		return err
	}
	if !awaiting || x.conn.consumed[offset] {
		return nil
	}
	matched, err := x.Await.match(event)
	if matched {
		x.conn.consumed[offset] = true
		x.awaited = &event
	}
	return err
}

// reply sends the first matching Reply's answer, unless the event has been answered already.
func (x *exchangeRun) reply(ctx context.Context, event Event, offset int64) error {
	if x.conn.answered[offset] {
		return nil
	}
	for _, reply := range x.Replies {
		matched, err := reply.When.match(event)
		if err != nil {
			return err
		}
		if !matched {
			continue
		}
		answer, err := reply.Answer(event)
		if err != nil {
			return fmt.Errorf("cannot answer %s: %w", reply.When.Source, err)
		}
		x.conn.answered[offset], x.replied = true, true
		return x.conn.send(ctx, answer)
	}
	return nil
}

// match reports whether the event matches. A nil filter matches nothing.
func (f *Filter) match(event Event) (bool, error) {
	if f == nil {
		return false, nil
	}
	matched, err := f.Matches(event)
	if err != nil {
		return false, fmt.Errorf("cannot evaluate %w", err)
	}
	return matched, nil
}

// describeRecent returns the last events, formatted to follow an error message.
func (x *exchangeRun) describeRecent() string {
	t := x.conn.transcript
	earlierStepWasSensitive := t.sensitiveStep && !x.Sensitive
	if t.sensitiveService || earlierStepWasSensitive {
		return "; the events are sensitive"
	}
	text := "; no event came"
	if x.count > len(x.recent) {
		text = fmt.Sprintf("; the last %d of %d events:", len(x.recent), x.count)
	} else if x.count > 0 {
		text = "; the events that came:"
	}
	text += stream.Quote(x.recent, x.conn.box.Mask)
	if rest := x.lines.Unfinished(); rest != "" {
		heading := "\nand a line that has not ended:"
		if x.conn.messages != nil {
			heading = "\nand what is no whole message:"
			lines := strings.SplitN(x.conn.box.Mask(rest), "\n", shownEvents+1)
			rest = strings.Join(lines[:min(len(lines), shownEvents)], "\n")
		}
		text += heading + stream.Quote([]string{rest}, x.conn.box.Mask)
	}
	return text
}
