package assertions

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
)

// margin is how much is kept around what a failure shows, so that a secret at its edge is still whole when it is masked.
const margin = 16 << 10

// errEnough stops a copy once the answer is known.
var errEnough = errors.New("read enough")

// finder is a writer that looks for a text in a stream of any length.
type finder struct {
	text   []byte
	found  bool
	at     int    // of the first match, in window
	start  []byte // of the stream
	window []byte // around the match, or with none the stream's end
	size   int64  // read so far
}

// find looks for text in all that source writes.
func find(source func(io.Writer) error, text string) (*finder, error) {
	f := &finder{text: []byte(text), found: text == ""}
	if err := source(f); err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return f, nil
}

func (f *finder) Write(piece []byte) (int, error) {
	f.start = append(f.start, piece[:min(len(piece), margin-len(f.start))]...)
	f.size += int64(len(piece))
	if spare := len(f.window) - len(f.text) - margin; spare > 0 && !f.found {
		f.window = f.window[:copy(f.window, f.window[spare:])]
	}
	from := max(0, len(f.window)-len(f.text))
	f.window = append(f.window, piece...)
	if !f.found {
		if i := bytes.Index(f.window[from:], f.text); i >= 0 {
			f.found, f.at = true, from+i
		}
	}
	if f.found && len(f.window) > f.at+len(f.text)+margin {
		return len(piece), errEnough
	}
	return len(piece), nil
}

// matchStream says whether re matches in all that source writes, without holding it.
func matchStream(source func(io.Writer) error, re *regexp.Regexp) (bool, error) {
	from, to := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		copied <- source(to)
		to.Close()
	}()
	in := bufio.NewReaderSize(from, 256<<10)
	skipTo(in, literalStart(re))
	matched := re.MatchReader(in)
	from.CloseWithError(errEnough)
	// A copy that failed ended early, and $ would have matched there.
	if err := <-copied; err != nil && !errors.Is(err, errEnough) {
		return false, err
	}
	return matched, nil
}

// literalStart gives the text with which every match begins. Unlike Regexp.LiteralPrefix it is empty after ^.
func literalStart(re *regexp.Regexp) []byte {
	parsed, _ := syntax.Parse(re.String(), syntax.Perl) // it has compiled once
	program, _ := syntax.Compile(parsed.Simplify())
	prefix, _ := program.Prefix()
	return []byte(prefix)
}

// skipTo passes over what comes before text, many times faster than a regular expression reads it.
func skipTo(in *bufio.Reader, text []byte) {
	for len(text) < in.Size() {
		piece, err := in.Peek(in.Size())
		if i := bytes.Index(piece, text); i >= 0 || err != nil {
			_, _ = in.Discard(max(i, 0)) // what was peeked can be discarded
			return
		}
		_, _ = in.Discard(len(piece) - len(text))
	}
}
