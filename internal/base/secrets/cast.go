package secrets

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

// maxHeldEvents bounds how long a recording's events wait to learn whether they start a secret.
const maxHeldEvents = 1000

// MaskCast copies an asciicast v2 recording with its secrets hidden, also those that are
// split across events. Events away from a secret stay as they are.
func (s *Set) MaskCast(dst io.Writer, src io.Reader) error {
	if s.Empty() {
		_, err := io.Copy(dst, src)
		return err
	}
	c := castMasker{set: s, out: bufio.NewWriter(dst), streams: map[string]*masker{}}
	in := bufio.NewReader(src)
	for {
		line, err := in.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		c.add(line)
		if err != nil {
			c.finish()
			return c.out.Flush()
		}
	}
}

// castMasker masks a recording line by line. Masking can move text from one event to
// another, so it holds events back in two versions until it knows whether any has a secret.
type castMasker struct {
	set     *Set
	out     *bufio.Writer      // it keeps its first error for Flush
	streams map[string]*masker // by event code: output and input are each one text
	time    any                // the timestamp of the last event

	original, masked []string // the held events, as lines
	useMasked        bool     // the original lines may show a secret
}

// add takes one line: the header object, or an event of the form [time, code, data].
func (c *castMasker) add(line string) {
	value, _ := result.ParseJSON(line)
	if header, ok := value.(map[string]any); ok {
		for key, member := range header {
			if values.Kind(member) != "a number" {
				header[key] = c.set.MaskValue(member)
			}
		}
		fmt.Fprintln(c.out, values.JSON(header))
		return
	}
	event, _ := value.([]any)
	if len(event) != 3 {
		return // a blank line, or the last one cut short, perhaps inside a secret
	}
	code, _ := event[1].(string)
	data, _ := event[2].(string)
	if c.streams[code] == nil {
		c.streams[code] = &masker{set: c.set}
	}
	c.time = event[0]
	c.original = append(c.original, strings.TrimSuffix(line, "\n"))
	c.feed(code, data, false)
	switch {
	case !c.holdsText():
		c.flush()
		c.useMasked = false
	case len(c.original) >= maxHeldEvents:
		// A secret may span this flush, so the events on both sides of it are written masked.
		c.useMasked = true
		c.flush()
	}
}

// holdsText reports whether any stream is holding back the possible start of a secret.
func (c *castMasker) holdsText() bool {
	for _, stream := range c.streams {
		if len(stream.pending) > 0 {
			return true
		}
	}
	return false
}

// feed masks an event's data, and holds the result as a masked event.
func (c *castMasker) feed(code, data string, last bool) {
	stream := c.streams[code]
	stream.lastMatch = nil
	if out := stream.feed([]byte(data), last); len(out) > 0 {
		c.masked = append(c.masked, values.JSON([]any{c.time, code, string(out)}))
	}
	c.useMasked = c.useMasked || stream.lastMatch != nil
}

func (c *castMasker) finish() {
	for code := range c.streams {
		c.feed(code, "", true)
	}
	c.flush()
}

// flush writes the held events.
func (c *castMasker) flush() {
	lines := c.original
	if c.useMasked {
		lines = c.masked
	}
	for _, line := range lines {
		fmt.Fprintln(c.out, line)
	}
	c.original, c.masked = nil, nil
}
