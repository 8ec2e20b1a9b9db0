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

// fragmentSize is the length of the shortest part of a secret that is hidden. Shorter parts would match by
// chance.
const fragmentSize = 8

// Concealer hides secrets even when they appear in fragments, as when a full-screen program wraps a line.
type Concealer struct {
	secrets   *secrets.Set
	fragments map[string]bool
}

// NewConcealer returns a Concealer for the given secrets, keyed by name.
func NewConcealer(values map[string]string) *Concealer {
	c := &Concealer{secrets: secrets.FromValues(values), fragments: map[string]bool{}}
	for _, value := range values {
		for word := range strings.FieldsSeq(value) {
			for i := 0; i+fragmentSize <= len(word); i++ {
				c.fragments[word[i:i+fragmentSize]] = true
			}
		}
	}
	return c
}

// Text returns text with the secrets, and long fragments of them, hidden.
func (c *Concealer) Text(text string) string {
	text = c.secrets.Mask(text)
	if len(c.fragments) == 0 {
		return text
	}
	var shown strings.Builder
	hiddenTo := -1
	for i := range len(text) {
		if i+fragmentSize <= len(text) && c.fragments[text[i:i+fragmentSize]] {
			if i > hiddenTo {
				shown.WriteString(secrets.Hidden)
			}
			hiddenTo = i + fragmentSize
		}
		if i >= hiddenTo {
			shown.WriteByte(text[i])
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
	in, out := json.NewDecoder(r), json.NewEncoder(w)
	out.SetEscapeHTML(false)
	var header castHeader
	if err := errors.Join(in.Decode(&header), out.Encode(header)); err != nil {
		return err
	}
	for {
		var seconds json.Number
		var kind, text string
		err := in.Decode(&[3]any{&seconds, &kind, &text})
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := out.Encode([3]any{seconds, kind, c.Text(text)}); err != nil {
			return err
		}
	}
}
