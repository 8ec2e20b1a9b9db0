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
	c := cast{set: s, out: bufio.NewWriter(dst), streams: map[string]*masker{}}
	for in := bufio.NewReader(src); ; {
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

type cast struct {
	set     *Set
	out     *bufio.Writer      // it keeps its first error for Flush
	streams map[string]*masker // by event code: output and input are each one text
	time    any                // of the last event
	// The events since no stream last held anything back, as they came and masked.
	original, masked []string
	changed          bool // original will not do
}

func (c *cast) add(line string) {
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
	waiting := false
	for _, stream := range c.streams {
		waiting = waiting || len(stream.pending) > 0
	}
	if !waiting || len(c.original) >= maxHeldEvents {
		c.changed = c.changed || waiting
		c.flush()
		c.changed = waiting
	}
}

func (c *cast) feed(code, data string, last bool) {
	stream := c.streams[code]
	stream.hit = nil
	if out := stream.feed([]byte(data), last); len(out) > 0 {
		c.masked = append(c.masked, values.JSON([]any{c.time, code, string(out)}))
	}
	c.changed = c.changed || stream.hit != nil
}

func (c *cast) finish() {
	for code := range c.streams {
		c.feed(code, "", true)
	}
	c.flush()
}

func (c *cast) flush() {
	lines := c.original
	if c.changed {
		lines = c.masked
	}
	for _, line := range lines {
		fmt.Fprintln(c.out, line)
	}
	c.original, c.masked = nil, nil
}
