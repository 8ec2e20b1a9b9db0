package terminal

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/journey/journey/internal/base/secrets"
)

// runSize is the shortest run of a secret that is hidden by itself. Less would match by chance.
const runSize = 8

// Concealer hides secrets that a program has drawn in parts, as a full-screen one does where a line wraps.
type Concealer struct {
	whole *secrets.Set
	runs  map[string]bool
}

// NewConcealer takes the secrets by name.
func NewConcealer(values map[string]string) *Concealer {
	c := &Concealer{whole: secrets.FromValues(values), runs: map[string]bool{}}
	for _, value := range values {
		for word := range strings.FieldsSeq(value) {
			for i := 0; i+runSize <= len(word); i++ {
				c.runs[word[i:i+runSize]] = true
			}
		}
	}
	return c
}

// Text hides the secrets in text, and every long run of one.
func (c *Concealer) Text(text string) string {
	if text = c.whole.Mask(text); len(c.runs) == 0 {
		return text
	}
	var shown strings.Builder
	hiddenTo := -1
	for i := range len(text) {
		if i+runSize <= len(text) && c.runs[text[i:i+runSize]] {
			if i > hiddenTo {
				shown.WriteString(secrets.Hidden)
			}
			hiddenTo = i + runSize
		}
		if i >= hiddenTo {
			shown.WriteByte(text[i])
		}
	}
	return shown.String()
}

// Recording does so in a finished recording.
func (c *Concealer) Recording(path string) error {
	if len(c.runs) == 0 {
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
	// Whole secrets go first, since one may lie across events.
	masked, masking := io.Pipe()
	defer masked.Close()
	go func() { masking.CloseWithError(c.whole.MaskCast(masking, plain)) }()
	out := bufio.NewWriter(file)
	return errors.Join(c.copyEvents(out, masked), out.Flush(), file.Close())
}

func (c *Concealer) copyEvents(w io.Writer, r io.Reader) error {
	in, out := json.NewDecoder(r), json.NewEncoder(w)
	out.SetEscapeHTML(false)
	var header castHeader
	if err := errors.Join(in.Decode(&header), out.Encode(header)); err != nil {
		return err
	}
	for {
		var seconds json.Number
		var kind, text string
		if err := in.Decode(&[3]any{&seconds, &kind, &text}); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := out.Encode([3]any{seconds, kind, c.Text(text)}); err != nil {
			return err
		}
	}
}
