package assertions

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
)

// maskMargin is how many bytes are kept on each side of what a failure shows. A secret
// that crosses the edge is then still whole when the text is masked.
const maskMargin = 16 << 10

// errStopReading stops a copy once the answer is known.
var errStopReading = errors.New("read enough")

// finder is a writer that looks for a text in a stream of any length.
type finder struct {
	text   []byte
	found  bool
	at     int    // the offset of the first match in window
	start  []byte // the first bytes of the stream
	window []byte // the bytes around the match or, while there is none, the last bytes read
	size   int64  // how many bytes have been read
}

// find looks for text in all that source writes.
func find(source func(io.Writer) error, text string) (*finder, error) {
	f := &finder{text: []byte(text), found: text == ""}
	if err := source(f); err != nil && !errors.Is(err, errStopReading) {
		return nil, err
	}
	return f, nil
}

func (f *finder) Write(piece []byte) (int, error) {
	f.start = append(f.start, piece[:min(len(piece), maskMargin-len(f.start))]...)
	f.size += int64(len(piece))
	// Until there is a match, keep only what the next match and its margin could need.
	excess := len(f.window) - len(f.text) - maskMargin
	if excess > 0 && !f.found {
		kept := copy(f.window, f.window[excess:])
		f.window = f.window[:kept]
	}
	// A match may start in the previous piece.
	from := max(0, len(f.window)-len(f.text))
	f.window = append(f.window, piece...)
	if !f.found {
		if i := bytes.Index(f.window[from:], f.text); i >= 0 {
			f.found = true
			f.at = from + i
		}
	}
	if f.found && len(f.window) > f.at+len(f.text)+maskMargin {
		return len(piece), errStopReading
	}
	return len(piece), nil
}

// matchStream reports whether re matches in what source writes, without holding all of it in memory.
func matchStream(source func(io.Writer) error, re *regexp.Regexp) (bool, error) {
	reader, writer := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		copied <- source(writer)
		writer.Close()
	}()
	in := bufio.NewReaderSize(reader, 256<<10)
	skipTo(in, literalStart(re))
	matched := re.MatchReader(in)
	reader.CloseWithError(errStopReading)
	// If the copy failed, the stream ended early and $ may have matched at the wrong place.
	if err := <-copied; err != nil && !errors.Is(err, errStopReading) {
		return false, err
	}
	return matched, nil
}

// literalStart returns the text that every match begins with. Unlike Regexp.LiteralPrefix,
// it returns nothing for a pattern that starts with ^.
func literalStart(re *regexp.Regexp) []byte {
	parsed, _ := syntax.Parse(re.String(), syntax.Perl) // It has compiled before, so it parses.
	program, _ := syntax.Compile(parsed.Simplify())
	prefix, _ := program.Prefix()
	return []byte(prefix)
}

// skipTo discards the input before the first occurrence of text. That is many times
// faster than letting the regular expression read it.
func skipTo(in *bufio.Reader, text []byte) {
	for len(text) < in.Size() {
		piece, err := in.Peek(in.Size())
		i := bytes.Index(piece, text)
		if i >= 0 || err != nil {
			_, _ = in.Discard(max(i, 0)) // Discarding peeked bytes cannot fail.
			return
		}
		_, _ = in.Discard(len(piece) - len(text))
	}
}
