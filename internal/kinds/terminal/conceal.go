package terminal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/kinds/emulator"
)

// fragmentSize is the length of the shortest part of a secret that is hidden. Shorter parts would match by
// chance.
const fragmentSize = 8

// Concealer hides secrets even when they appear in fragments, as when a full-screen program wraps a line, or
// colours a part of it.
type Concealer struct {
	secrets   *secrets.Set
	fragments map[string]bool
	sizes     []int    // of the fragments
	unspaced  []string // the secrets of several words, without their blanks
}

// NewConcealer returns a Concealer for the given secrets, keyed by name.
func NewConcealer(values map[string]string) *Concealer {
	c := &Concealer{secrets: secrets.FromValues(values), fragments: map[string]bool{}}
	add := func(fragment string) {
		c.fragments[fragment] = true
		if !slices.Contains(c.sizes, len(fragment)) {
			c.sizes = append(c.sizes, len(fragment))
		}
	}
	for _, value := range values {
		for word := range strings.FieldsSeq(value) {
			for i := 0; i+fragmentSize <= len(word); i++ {
				add(word[i : i+fragmentSize])
			}
		}
		// A secret with short words has no such fragments, and a wrap or a colour can still split it.
		if c.secrets.Mask(value) != value && !strings.Contains(value, "\n") && slices.ContainsFunc(strings.Fields(value), isShort) {
			add(value)
			if joined := strings.Join(strings.Fields(value), ""); joined != value && len(joined) >= fragmentSize {
				c.unspaced = append(c.unspaced, joined)
			}
		}
	}
	return c
}

func isShort(word string) bool { return len(word) < fragmentSize }

// Text returns text with the secrets, and long fragments of them, hidden.
func (c *Concealer) Text(text string) string {
	text = c.secrets.Mask(text)
	if len(c.fragments) == 0 {
		return text
	}
	return hide(text, c.hiddenBytes(text))
}

// Styled is like Text, and keeps the styles.
func (c *Concealer) Styled(text picture.Text) picture.Text {
	return text.Rewrite(c.Text(text.String()), c.Text)
}

// hiddenBytes returns, for each byte of text, whether it is part of a fragment. A fragment may be interrupted by
// control characters and escape sequences, and by the \n of a quoted value.
func (c *Concealer) hiddenBytes(text string) []bool {
	hidden := make([]bool, len(text))
	c.markFragments(text, hidden, false)
	if strings.Contains(text, `\n`) {
		c.markFragments(text, hidden, true)
	}
	return hidden
}

func (c *Concealer) markFragments(text string, hidden []bool, quoted bool) {
	var shown []byte
	var offsets []int32 // of each byte of shown in text
	for at := 0; at < len(text); at++ {
		switch {
		case text[at] == '\x1b':
			at += max(1, emulator.Next(text[at:])) - 1
		case quoted && strings.HasPrefix(text[at:], `\n`):
			at++
		case text[at] >= ' ':
			shown, offsets = append(shown, text[at]), append(offsets, int32(at))
		}
	}
	for _, size := range c.sizes {
		for i := 0; i+size <= len(shown); i++ {
			if c.fragments[string(shown[i:i+size])] {
				for _, at := range offsets[i : i+size] {
					hidden[at] = true
				}
			}
		}
		// A sequence such as a title can hold one too.
		for i := 0; i+size <= len(text); i++ {
			if c.fragments[text[i:i+size]] {
				copy(hidden[i:], slices.Repeat([]bool{true}, size))
			}
		}
	}
	c.markUnspaced(shown, offsets, hidden)
}

// markUnspaced marks the secrets of several words whatever blanks they have in shown, because a screen loses the
// blank at which a line wraps. offsets has the index in hidden of each byte of shown.
func (c *Concealer) markUnspaced(shown []byte, offsets []int32, hidden []bool) {
	for _, secret := range c.unspaced {
		for start := range shown {
			end, matched := start, 0
			for ; end < len(shown) && matched < len(secret); end++ {
				if shown[end] == secret[matched] {
					matched++
				} else if shown[end] != ' ' || matched == 0 {
					break
				}
			}
			if matched == len(secret) {
				for _, at := range offsets[start:end] {
					hidden[at] = true
				}
			}
		}
	}
}

// hide replaces each run of hidden bytes.
func hide(text string, hidden []bool) string {
	var shown strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			shown.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			shown.WriteString(secrets.Hidden)
		}
	}
	return shown.String()
}

// Recording rewrites a finished asciicast file with the secrets and their fragments hidden.
func (c *Concealer) Recording(path string) error {
	if len(c.fragments) == 0 {
		return nil
	}
	plain, err := os.Open(path)
	if err != nil {
		return err
	}
	defer plain.Close()
	if err := os.Remove(path); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	// Whole secrets are masked first, because one may span several events.
	masked, maskedWriter := io.Pipe()
	defer masked.Close()
	go func() { maskedWriter.CloseWithError(c.secrets.MaskCast(maskedWriter, plain)) }()
	out := bufio.NewWriter(file)
	return errors.Join(c.copyEvents(out, masked), out.Flush(), file.Close())
}

func (c *Concealer) copyEvents(w io.Writer, r io.Reader) error {
	in := json.NewDecoder(r)
	var header castHeader
	if err := in.Decode(&header); err != nil {
		return err
	}
	var events [][3]any
	var output strings.Builder
	for {
		var seconds json.Number
		var kind, text string
		err := in.Decode(&[3]any{&seconds, &kind, &text})
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		events = append(events, [3]any{seconds, kind, text})
		if kind == "o" {
			output.WriteString(text)
		}
	}
	// The output is searched as one text, because a program may draw a secret a character at a time.
	hidden := c.hiddenBytes(output.String())
	for i, event := range events {
		if text := event[2].(string); event[1] == "o" {
			events[i][2] = hide(text, hidden)
			hidden = hidden[len(text):]
		}
	}
	if output.Len() <= maxReplayed && cursorJumpPattern().MatchString(output.String()) {
		var err error
		events, err = c.untilAssembled(header, events)
		if err != nil {
			return err
		}
	}
	return writeCast(w, header, events)
}

// maxReplayed is the most output that is replayed in search of a secret. No report plays a longer recording.
const maxReplayed = 4 << 20

// untilAssembled returns the events before the first that completes a fragment on the screen. A program that moves
// the cursor can draw a secret whose parts are far apart in its output, and a player would put them together.
func (c *Concealer) untilAssembled(header castHeader, events [][3]any) ([][3]any, error) {
	var cast bytes.Buffer
	if err := writeCast(&cast, header, events); err != nil {
		return nil, err
	}
	assembled := math.Inf(1)
	err := emulator.Replay(cast.Bytes(), math.MaxInt, func(seconds float64, screen *picture.Picture) {
		if seconds < assembled && slices.Contains(c.hiddenBytes(screen.String()), true) {
			assembled = seconds
		}
	})
	for i, event := range events {
		if seconds, _ := event[0].(json.Number).Float64(); seconds >= assembled {
			const notice = "\r\n[the recording ends here, because the screen would show a secret]\r\n"
			return append(events[:i], [3]any{event[0], "o", notice}), err
		}
	}
	return events, err
}

func writeCast(w io.Writer, header castHeader, events [][3]any) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	if err := out.Encode(header); err != nil {
		return err
	}
	for _, event := range events {
		if err := out.Encode(event); err != nil {
			return err
		}
	}
	return nil
}
