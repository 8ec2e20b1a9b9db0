package engine

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/variables"
)

// tape is a recorded stream, which any number of lies may read at once.
type tape struct {
	from     io.ReaderAt
	at, size int64
}

// spool holds the recorded streams that are too long for memory, in one file with no name, which nothing can leave behind.
type spool struct {
	mu   sync.Mutex
	file *os.File
	end  int64
}

func (s *spool) store(out result.Output) (tape, error) {
	if out.Spill == "" && !out.Cut && len(out.Data) <= 2*result.EdgeSize {
		return tape{bytes.NewReader(out.Data), 0, int64(len(out.Data))}, nil
	}
	at, err := s.reserve(out.Size)
	if err != nil {
		return tape{}, err
	}
	return tape{s.file, at, out.Size}, out.Copy(io.NewOffsetWriter(s.file, at))
}

func (s *spool) reserve(size int64) (at int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "journey-challenge-"); err != nil {
			return 0, err
		}
		err = os.Remove(s.file.Name())
	}
	s.end += size
	return s.end - size, err
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}

// values gives what a step may print that differs between two runs of its row: the paths
// and ports of every box, the nonce, and what earlier steps saved, such as an id.
func (c productCall) values(ctx context.Context) map[string]string {
	// A shorter value would be found where it is not meant.
	const shortest, longest = 4, 4096
	t, all := c.frame.t, map[string]string{}
	for name, value := range t.vars.layers[savedLayer].values {
		if text := strings.TrimSpace(variables.Format(value)); len(text) >= shortest && len(text) <= longest && value != true && value != false {
			all[name] = text
		}
	}
	for _, b := range append([]*openBox{t.box}, t.otherBoxes()...) {
		for name, value := range c.frame.view(ctx, b).volatile() {
			all[b.name+":"+name] = value
		}
	}
	return all
}

// replay gives the recorded result as this run of the row would have had it.
func (t *take) replay(ctx context.Context, c productCall) (*result.Result, error) {
	now, changed := c.values(ctx), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.values)) {
		if was := t.values[name]; now[name] != "" && now[name] != was && changed[was] == "" {
			changed[was] = now[name]
		}
	}
	res, call, adjust := new(t.result), c.silence(), newSwaps(changed)
	res.Argv, res.Cwd = call.Argv, call.Cwd
	var outErr, errErr error
	res.Stdout, outErr = t.streams[0].play(adjust)
	res.Stderr, errErr = t.streams[1].play(adjust)
	return res, errors.Join(outErr, errErr)
}

// play gives a tape as an output. A long one stays on disk, and is adjusted as it is read.
func (t tape) play(adjust swaps) (result.Output, error) {
	whole := func(w io.Writer) error { return adjust.copy(w, io.NewSectionReader(t.from, t.at, t.size)) }
	if t.size <= result.MemoryLimit {
		var all bytes.Buffer
		err := whole(&all)
		return result.Bytes(all.Bytes()), err
	}
	var e edges
	err := whole(&e)
	fetch := func(_ string, _ int64, w io.Writer) error { return whole(w) }
	return result.Output{Data: e.head, Tail: e.tail, Size: e.size, Spill: "recorded", Fetch: fetch}, err
}

// edges keeps the two ends of a stream, and its size.
type edges struct {
	head, tail []byte
	size       int64
}

func (e *edges) Write(p []byte) (int, error) {
	e.size += int64(len(p))
	e.head = append(e.head, p[:min(len(p), result.EdgeSize-len(e.head))]...)
	e.tail = append(e.tail, p...)
	e.tail = e.tail[max(0, len(e.tail)-result.EdgeSize):]
	return len(p), nil
}

// swaps replace texts by others, the longest first. A number is not found inside a longer one.
type swaps []swap

type swap struct {
	from, to []byte
	number   bool
}

func newSwaps(pairs map[string]string) (all swaps) {
	for from, to := range pairs {
		if from != "" {
			all = append(all, swap{[]byte(from), []byte(to), strings.Trim(from, "0123456789") == ""})
		}
	}
	slices.SortFunc(all, func(a, b swap) int { return cmp.Or(len(b.from)-len(a.from), bytes.Compare(a.from, b.from)) })
	return all
}

func (s swaps) text(text string) string {
	var out strings.Builder
	_ = s.copy(&out, strings.NewReader(text)) // neither can fail
	return out.String()
}

func (s swaps) copy(w io.Writer, r io.Reader) error {
	var starts [256]bool
	ahead := 1 // a match and the byte after it must be in sight
	for _, one := range s {
		starts[one.from[0]], ahead = true, max(ahead, len(one.from)+1)
	}
	in, last := bufio.NewReaderSize(r, ahead+32<<10), byte(0)
	for out := []byte(nil); ; out = out[:0] {
		chunk, err := in.Peek(in.Size())
		until := len(chunk) - ahead
		if errors.Is(err, io.EOF) {
			until = len(chunk)
		} else if err != nil {
			return err
		}
		at, copied := 0, 0
		for ; at < until; last = chunk[at-1] {
			if !starts[chunk[at]] {
				at++
			} else if found := s.match(last, chunk[at:]); found == nil {
				at++
			} else {
				out = append(append(out, chunk[copied:at]...), found.to...)
				at += len(found.from)
				copied = at
			}
		}
		out = append(out, chunk[copied:at]...)
		if _, failure := w.Write(out); failure != nil || err != nil {
			return failure
		}
		_, _ = in.Discard(at) // they are in its buffer
	}
}

// match gives the swap that text starts with, where before is the byte before it.
func (s swaps) match(before byte, text []byte) *swap {
	digit := func(c byte) bool { return '0' <= c && c <= '9' }
	for i, one := range s {
		rest, found := bytes.CutPrefix(text, one.from)
		if found && (!one.number || !digit(before) && (len(rest) == 0 || !digit(rest[0]))) {
			return &s[i]
		}
	}
	return nil
}
