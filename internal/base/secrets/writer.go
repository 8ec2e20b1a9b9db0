package secrets

import "io"

// minBegun is the shortest start of a secret that is hidden where output breaks off. Less would match by chance.
const minBegun = 6

// masker hides secrets in a stream that comes in pieces.
type masker struct {
	set     *Set
	output  bool     // a program wrote it, and may have been halfway through a secret at its end
	pending []byte   // what may be the start of a secret
	covered int      // how much of pending an earlier secret hides already
	hit     *pattern // the last one found
	out     []byte
}

// feed gives the masked text that is certain once piece has come. It is valid until the next call.
func (m *masker) feed(piece []byte, last bool) []byte {
	x := m.set.current()
	if x == nil {
		return piece
	}
	text := piece
	if len(m.pending) > 0 {
		text = append(m.pending, piece...)
	}
	out, done, at := m.out[:0], m.covered, 0
scan:
	// Every position is tried, also inside a match, as secrets may overlap.
	for ; at < len(text); at++ {
		for _, p := range x.byFirst[text[at]] {
			if at+1 < len(text) && !p.second[text[at+1]] {
				continue
			}
			length, open := p.match(text[at:])
			if open && !last {
				break scan
			}
			if rest := len(text) - at; open && m.output && rest >= minBegun && text[len(text)-1] != '\n' {
				length = rest
			}
			if length == 0 {
				continue
			}
			if at >= done {
				out = append(append(out, text[done:at]...), Hidden...)
			}
			done, m.hit = max(done, at+length), p
		}
	}
	if done < at {
		out, done = append(out, text[done:at]...), at
	}
	m.out, m.pending, m.covered = out, append(m.pending[:0], text[at:]...), done-at
	return out
}

// Writer gives a writer that masks what it passes on to w, also where a secret is split across
// writes. It holds back what could start one until Close, which ends as MaskOutput does, and does not close w.
func (s *Set) Writer(w io.Writer) io.WriteCloser { return &writer{masker{set: s, output: true}, w} }

type writer struct {
	masker
	to io.Writer
}

func (w *writer) Write(piece []byte) (int, error) {
	if err := w.pass(piece, false); err != nil {
		return 0, err
	}
	return len(piece), nil
}

func (w *writer) Close() error { return w.pass(nil, true) }

func (w *writer) pass(piece []byte, last bool) (err error) {
	if out := w.feed(piece, last); len(out) > 0 {
		_, err = w.to.Write(out)
	}
	return err
}
