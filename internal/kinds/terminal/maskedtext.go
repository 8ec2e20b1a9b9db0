package terminal

import (
	"strings"
	"unicode/utf8"
)

// maskedText is output in which the bytes that belong to an echo can be masked.
type maskedText struct {
	text     string
	stripped string  // text without layout and without the old part; set by buildIndex
	offsets  []int32 // the offset in text of each byte of stripped
	masked   []bool  // for each byte of text
	// text[oldStart:oldEnd] was already on the cursor's line, such as a shell's "$ ". If the echo follows it,
	// it is masked too, and oldMasked is set.
	oldStart, oldEnd int
	oldMasked        bool
}

func newMaskedText(lines []addedLine) *maskedText {
	var text strings.Builder
	m := &maskedText{}
	for i, line := range lines {
		if i > 0 {
			text.WriteByte('\n')
		}
		if line.oldLength > 0 {
			m.oldStart, m.oldEnd = text.Len(), text.Len()+line.oldLength
		}
		text.WriteString(line.text)
	}
	m.text = text.String()
	return m
}

// buildIndex fills in stripped and offsets. It must be called before anything is masked.
func (m *maskedText) buildIndex() {
	var letters []byte
	for i := 0; i < len(m.text); {
		r, size := utf8.DecodeRuneInString(m.text[i:])
		keep := !isLayout(r) && (i < m.oldStart || i >= m.oldEnd)
		for end := i + size; i < end; i++ {
			if keep {
				letters = append(letters, m.text[i])
				m.offsets = append(m.offsets, int32(i))
			}
		}
	}
	m.stripped = string(letters)
	m.masked = make([]bool, len(m.text))
}

// span returns the range of text that corresponds to stripped[at:at+size].
func (m *maskedText) span(at, size int) (start, end int) {
	return int(m.offsets[at]), int(m.offsets[at+size-1]) + 1
}

// around returns the rest of the line before start and after end.
func (m *maskedText) around(start, end int) (lead, trail string) {
	trail, _, _ = strings.Cut(m.text[end:], "\n")
	return m.text[strings.LastIndexByte(m.text[:start], '\n')+1 : start], trail
}

func (m *maskedText) mask(start, end int) {
	for i := start; i < end; i++ {
		m.masked[i] = true
	}
}

// visible returns the text with each masked byte replaced by a newline, so that offsets stay valid.
func (m *maskedText) visible() string {
	text := []byte(m.text)
	for i, masked := range m.masked {
		if masked {
			text[i] = '\n'
		}
	}
	return string(text)
}
