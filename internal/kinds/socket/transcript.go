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

// transcript writes every line sent or received to an evidence file, with its time and direction. The format
// is plain text, because JSON would escape a secret into a form that masking does not expect.
type transcript struct {
	name    string
	file    *os.File
	w       *bufio.Writer
	log     *stream.Log
	lines   stream.Reader
	mask    func(string) string
	faultAt int64 // the size of the log when a fault was last written

	// If either of these is set, lines are written as "(sensitive)".
	sensitiveStep    bool
	sensitiveService bool
}

func newTranscript(b *box.Box, address string, log *stream.Log, lines stream.Reader) *transcript {
	count := box.State(b, "sockets", func() *int { return new(int) })
	*count++
	t := &transcript{name: fmt.Sprintf("socket-%d.log", *count), log: log, lines: lines, mask: b.MaskLine}
	t.file, _ = b.Evidence(t.name) // without a file the writes fail, which affects no check
	t.w = bufio.NewWriter(t.file)
	fmt.Fprintf(t.w, "# journey exchange, version 1: %s\n# > sent, < received\n", address)
	return t
}

func (t *transcript) write(at time.Time, direction, text string) {
	if (t.sensitiveStep || t.sensitiveService) && direction != "#" {
		text = "(sensitive)"
	}
	fmt.Fprintln(t.w, at.UTC().Format("2006-01-02T15:04:05.000Z"), direction, t.mask(text))
}

// writeReceived writes the lines that have arrived since it was last called.
func (t *transcript) writeReceived() {
	for size := t.log.Flush(); ; {
		line, found, err := t.lines.Next()
		if err != nil && t.faultAt != size { // A stream that has lost its framing gives its fault again and again.
			t.faultAt = size
			t.write(time.Now(), "#", err.Error())
			t.writeUnfinished()
			continue
		}
		if !found {
			return
		}
		t.write(line.At, "<", t.display(line))
		if line.End >= size {
			return
		}
	}
}

// setSensitive sets whether lines are hidden from now on. The reply to a sensitive step may arrive after that
// step, so lines stay hidden until another step sends.
func (t *transcript) setSensitive(sensitive bool) {
	t.writeReceived()
	t.sensitiveStep = sensitive
}

func (t *transcript) writeSent(text string) {
	t.writeReceived()
	if strings.Contains(text, "\n") {
		text = t.mask(text) // A secret of several lines is only found whole.
	}
	for line := range strings.Lines(text) {
		t.write(time.Now(), ">", strings.TrimRight(line, "\r\n"))
	}
}

func (t *transcript) writeUnfinished() {
	if rest := t.lines.Unfinished(); rest != "" && len(rest) <= stream.LineLimit {
		t.write(time.Now(), "<", rest)
	}
}

func (t *transcript) close() {
	t.writeReceived()
	t.writeUnfinished()
	t.w.Flush()
	t.file.Close()
}

// display returns a received line or message on one line.
func (t *transcript) display(line stream.Line) string {
	if line.TooLong {
		return fmt.Sprintf("(a line of %d bytes)", line.End-line.Start)
	}
	text := line.Text
	if strings.Contains(text, "\n") {
		text = strings.NewReplacer("\r", `\r`, "\n", `\n`).Replace(t.mask(text))
	}
	if line.Name != "" && line.Name != "message" {
		text = "(" + line.Name + ") " + text
	}
	return text
}
