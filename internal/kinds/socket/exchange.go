package socket

import (
	"context"
	"fmt"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/stream"
)

// shownEvents is how many of the last events a failure shows.
const shownEvents = 8

// Event is one line that came.
type Event struct {
	Line  string
	Value any // nil when the line is not JSON
}

// Filter picks events.
type Filter struct {
	Source  string
	Matches func(Event) (bool, error)
}

// Reply answers the events that When picks.
type Reply struct {
	When   *Filter
	Answer func(Event) (string, error)
}

// Exchange is what one step does on a connection.
type Exchange struct {
	Send         *string
	Await, Never *Filter
	Replies      []Reply
	Since        string // a step's id
	Quiet        time.Duration
	Sensitive    bool
}

// exchange is an Exchange under way.
type exchange struct {
	Exchange
	conn    *Conn
	lines   *stream.Lines
	awaited *Event
	recent  []string
	count   int
}

// Do sends and waits. It gives the awaited event, if there is one, and with an error says what the peer did instead.
func (c *Conn) Do(ctx context.Context, e Exchange) (*Event, error) {
	c.transcript.private = c.service != nil && c.service.Sensitive
	if e.Sensitive || e.Send != nil {
		c.transcript.hide(e.Sensitive)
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
	x := &exchange{Exchange: e, conn: c, lines: c.log.Lines(from)}
	if err := x.run(ctx); err != nil {
		return nil, fmt.Errorf("%w%s", err, x.lastEvents())
	}
	return x.awaited, nil
}

func (x *exchange) run(ctx context.Context) error {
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
			return fmt.Errorf("the peer closed the connection while the step waited for %s", x.Await.Source)
		default:
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
	if x.Quiet == 0 {
		return nil
	}
	over := time.After(x.Quiet)
	for last := false; ; {
		size, ended, changed := x.conn.log.State()
		if err := x.scan(ctx, size, false); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return fmt.Errorf("the step must watch for %s, as quiet asks", x.Quiet)
		}
		if last || ended {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-over:
			x.conn.log.Flush()
			last = true
		}
	}
}

// scan looks at the lines up to size, or while awaiting up to the awaited one.
func (x *exchange) scan(ctx context.Context, size int64, awaiting bool) error {
	// The first few are looked at even after the timeout, so that the failure can show them.
	for n := 0; n < shownEvents || ctx.Err() == nil; n++ {
		line, found, err := x.lines.Next()
		if !found {
			return err
		}
		x.count++
		x.recent = append(x.recent[max(0, len(x.recent)+1-shownEvents):], shown(line))
		if line.TooLong {
			return fmt.Errorf("a line is longer than the limit of %d MiB", stream.LineLimit>>20)
		}
		event := Event{Line: line.Text}
		event.Value, _ = result.ParseJSON(line.Text) // a line that is not JSON is only a line
		if err := x.consider(ctx, event, line.Start, awaiting); err != nil {
			return err
		}
		if awaiting && x.awaited != nil || line.End >= size {
			break
		}
	}
	return nil
}

func (x *exchange) consider(ctx context.Context, event Event, at int64, awaiting bool) error {
	if forbidden, err := x.Never.picks(event); err != nil {
		return err
	} else if forbidden {
		return fmt.Errorf("an event came that never should: %s", x.Never.Source)
	}
	if err := x.reply(ctx, event, at); err != nil || !awaiting || x.conn.taken[at] {
		return err
	}
	picked, err := x.Await.picks(event)
	if picked {
		x.conn.taken[at], x.awaited = true, &event
	}
	return err
}

func (x *exchange) reply(ctx context.Context, event Event, at int64) error {
	if x.conn.answered[at] {
		return nil
	}
	for _, reply := range x.Replies {
		if picked, err := reply.When.picks(event); err != nil {
			return err
		} else if !picked {
			continue
		}
		answer, err := reply.Answer(event)
		if err != nil {
			return fmt.Errorf("cannot answer %s: %w", reply.When.Source, err)
		}
		x.conn.answered[at] = true
		return x.conn.send(ctx, answer)
	}
	return nil
}

func (f *Filter) picks(event Event) (bool, error) {
	if f == nil {
		return false, nil
	}
	picked, err := f.Matches(event)
	if err != nil {
		return false, fmt.Errorf("cannot evaluate %w", err)
	}
	return picked, nil
}

func (x *exchange) lastEvents() string {
	if t := x.conn.transcript; t.private || t.hidden && !x.Sensitive {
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
		text += "\nand a line that has not ended:" + stream.Quote([]string{rest}, x.conn.box.Mask)
	}
	return text
}
