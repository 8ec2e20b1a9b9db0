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
	p := &maskedText{}
	for i, line := range lines {
		if i > 0 {
			text.WriteByte('\n')
		}
		if line.oldLength > 0 {
			p.oldStart, p.oldEnd = text.Len(), text.Len()+line.oldLength
		}
		text.WriteString(line.text)
	}
	p.text = text.String()
	return p
}

// buildIndex fills in stripped and offsets. It must be called before anything is masked.
func (p *maskedText) buildIndex() {
	var letters []byte
	for i := 0; i < len(p.text); {
		r, size := utf8.DecodeRuneInString(p.text[i:])
		keep := !isLayout(r) && (i < p.oldStart || i >= p.oldEnd)
		for end := i + size; i < end; i++ {
			if keep {
				letters = append(letters, p.text[i])
				p.offsets = append(p.offsets, int32(i))
			}
		}
	}
	p.stripped = string(letters)
	p.masked = make([]bool, len(p.text))
}

// span returns the range of text that corresponds to stripped[at:at+size].
func (p *maskedText) span(at, size int) (start, end int) {
	return int(p.offsets[at]), int(p.offsets[at+size-1]) + 1
}

// around returns the rest of the line before start and after end.
func (p *maskedText) around(start, end int) (lead, trail string) {
	trail, _, _ = strings.Cut(p.text[end:], "\n")
	return p.text[strings.LastIndexByte(p.text[:start], '\n')+1 : start], trail
}

func (p *maskedText) mask(start, end int) {
	for i := start; i < end; i++ {
		p.masked[i] = true
	}
}

// visible returns the text with each masked byte replaced by a newline, so that offsets stay valid.
func (p *maskedText) visible() string {
	text := []byte(p.text)
	for i, masked := range p.masked {
		if masked {
			text[i] = '\n'
		}
	}
	return string(text)
}
