package secrets

// minCutOff is the shortest start of a secret that is hidden where output breaks off. Less would match by chance.
const minCutOff = 6

// masker hides secrets in a stream that arrives in pieces.
type masker struct {
	set        *Set
	maskCutOff bool // also hide the start of a secret at the very end of the stream

	pending       []byte   // input that is held back, because it may be the start of a secret
	alreadyHidden int      // how many bytes of pending are part of a secret that was already replaced
	lastMatch     *pattern // nil until a secret is found
	out           []byte   // reused between calls
}

// feed takes the next piece of the stream, and returns the masked text that later pieces can
// no longer change. With last set it holds nothing back. The result is valid until the next call.
func (m *masker) feed(piece []byte, last bool) []byte {
	index := m.set.current()
	if index == nil {
		return piece
	}
	text := piece
	if len(m.pending) > 0 {
		text = append(m.pending, piece...)
	}
	out := m.out[:0]
	done := m.alreadyHidden // text[:done] has been copied or replaced
	at := 0
scan:
	// Every position is tried, also inside a match, as secrets may overlap.
	for ; at < len(text); at++ {
		for _, p := range index.byFirst[text[at]] {
			if at+1 < len(text) && !p.canBeSecond[text[at+1]] {
				continue
			}
			length, needMore := p.match(text[at:])
			if needMore && !last {
				break scan
			}
			if needMore && m.hidesCutOff(text[at:]) {
				length = len(text) - at
			}
			if length == 0 {
				continue
			}
			if at >= done {
				out = append(out, text[done:at]...)
				out = append(out, Hidden...)
			}
			done = max(done, at+length)
			m.lastMatch = p
		}
	}
	if done < at {
		out = append(out, text[done:at]...)
		done = at
	}
	m.out = out
	m.pending = append(m.pending[:0], text[at:]...)
	m.alreadyHidden = done - at
	return out
}

// hidesCutOff reports whether tail, the start of a secret with which the stream ends, must be hidden.
func (m *masker) hidesCutOff(tail []byte) bool {
	return m.maskCutOff && len(tail) >= minCutOff && tail[len(tail)-1] != '\n'
}
