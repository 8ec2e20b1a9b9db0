package socket

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/stream"
)

// transcript writes an exchange to the evidence, a line each, with its time and direction.
// It is text, not JSON, so that a secret is not encoded once more than the masker expects.
type transcript struct {
	name   string
	file   *os.File
	w      *bufio.Writer
	log    *stream.Log
	lines  *stream.Lines
	mask   func(string) string
	hidden bool // the step under way is sensitive
	// private says that all of it is: it is a sensitive service's.
	private bool
}

func newTranscript(b *box.Box, address string, log *stream.Log) *transcript {
	count := box.State(b, "sockets", func() *int { return new(int) })
	*count++
	t := &transcript{name: fmt.Sprintf("socket-%d.log", *count), log: log, lines: log.Lines(0), mask: b.Mask}
	t.file, _ = b.Evidence(t.name) // writing to none fails, and no check depends on it
	t.w = bufio.NewWriter(t.file)
	fmt.Fprintf(t.w, "# journey exchange, version 1: %s\n# > sent, < received\n", address)
	return t
}

func (t *transcript) write(at time.Time, direction, text string) {
	if (t.hidden || t.private) && direction != "#" {
		text = "(sensitive)"
	}
	fmt.Fprintln(t.w, at.UTC().Format("2006-01-02T15:04:05.000Z"), direction, text)
}

// catchUp writes the lines that have come since it was last called.
func (t *transcript) catchUp() {
	for size := t.log.Flush(); ; {
		line, found, _ := t.lines.Next()
		if !found {
			return
		}
		t.write(line.At, "<", shown(line))
		if line.End >= size {
			return
		}
	}
}

// hide sets whether lines are written from now on. What a sensitive step
// asked for may come after it, so hiding lasts until another step sends.
func (t *transcript) hide(hidden bool) {
	t.catchUp()
	t.hidden = hidden
}

func (t *transcript) note(text string) {
	t.catchUp()
	t.write(time.Now(), "#", text)
}

func (t *transcript) sent(text string) {
	t.catchUp()
	for line := range strings.Lines(text) {
		t.write(time.Now(), ">", strings.TrimRight(line, "\r\n"))
	}
}

func (t *transcript) close() {
	t.catchUp()
	if rest := t.lines.Unfinished(); rest != "" && len(rest) <= stream.LineLimit {
		t.write(time.Now(), "<", t.mask(rest)) // half a secret is known only before the line feed is added
	}
	t.w.Flush()
	t.file.Close()
}

func shown(line stream.Line) string {
	if line.TooLong {
		return fmt.Sprintf("(a line of %d bytes)", line.End-line.Start)
	}
	return line.Text
}
