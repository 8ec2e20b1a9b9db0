package terminal

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// pieceSize is the shortest run of a prompt that is taken for its echo, where that never showed whole.
	pieceSize = 8
	// startSize is the shortest start of a prompt that is taken for an echo that was cut short.
	startSize = 4
)

// echo is what is known of how a terminal shows the text that was typed.
//
// Programs wrap, indent and frame their input as they like, so it is looked for with
// blanks and frames left out. The first copy is the echo. A later one is output, as with
// cat, unless the program redraws its screen or quotes it behind a prompt sign.
type echo struct {
	prompt string
	lines  []echoLine
	// signed counts the echoes of each line that starts or ends with a sign, which its bare text does not reach.
	signed map[string]int
	// shown says that all of it was seen before Enter, on the lines in typedOn.
	shown   bool
	typedOn map[string]bool
	// early says that it was typed before the program read, so a line editor may show it once more.
	early bool
}

type echoLine struct {
	bare   string
	copies int // how many copies of it are echoes
}

func newEcho(prompt string, early bool) *echo {
	e := &echo{prompt: prompt, early: early, signed: map[string]int{}}
	index := map[string]int{}
	for line := range strings.Lines(prompt) {
		if whole := strings.TrimSpace(line); strings.TrimFunc(whole, isSign) != whole {
			if e.signed[whole]++; early {
				e.signed[whole]++
			}
		}
		text := bare(line)
		if text == "" {
			continue
		}
		if _, found := index[text]; !found {
			index[text] = len(e.lines)
			e.lines = append(e.lines, echoLine{bare: text})
		}
		if e.lines[index[text]].copies++; early {
			e.lines[index[text]].copies++
		}
	}
	// A short line may be part of a long one.
	slices.SortStableFunc(e.lines, func(a, b echoLine) int { return cmp.Compare(len(b.bare), len(a.bare)) })
	return e
}

func isSign(r rune) bool { return strings.ContainsRune(">|❯›»", r) || r >= '─' && r <= '▟' }

func isLayout(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || isSign(r) }

// bare gives text without blanks, frames and prompt signs.
func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if isLayout(r) {
			return -1
		}
		return r
	}, text)
}

// see notes whether the lines that typing changed show the whole prompt, and says so.
func (e *echo) see(c change) bool {
	var typed strings.Builder
	e.typedOn = map[string]bool{}
	for _, line := range c.fresh {
		e.typedOn[trimmed(line.text)] = true
		typed.WriteString(bare(line.text[line.old:]))
	}
	e.shown = !slices.ContainsFunc(e.lines, func(l echoLine) bool { return !strings.Contains(typed.String(), l.bare) })
	return e.shown
}

// passed notes that the echo now lies behind, among the output that a turn has matched.
func (e *echo) passed() {
	if e.shown && !e.early {
		clear(e.signed)
		for i := range e.lines {
			e.lines[i].copies = 0
		}
	}
}

// page is lines of output, from which echoes are struck out.
type page struct {
	text   string
	bare   string
	places []int32 // of each byte of bare in text
	struck []bool  // for each byte of text
	// oldStart and oldEnd enclose what was on the cursor's line before. Where the echo
	// follows it, it is struck too and oldStruck set.
	oldStart, oldEnd int
	oldStruck        bool
}

func newPage(lines []freshLine) *page {
	var text strings.Builder
	p := &page{}
	for i, line := range lines {
		if i > 0 {
			text.WriteByte('\n')
		}
		if line.old > 0 {
			p.oldStart, p.oldEnd = text.Len(), text.Len()+line.old
		}
		text.WriteString(line.text)
	}
	p.text = text.String()
	return p
}

func (p *page) index() {
	var letters []byte
	for i := 0; i < len(p.text); {
		r, size := utf8.DecodeRuneInString(p.text[i:])
		keep := !isLayout(r) && (i < p.oldStart || i >= p.oldEnd)
		for end := i + size; i < end; i++ {
			if keep {
				letters, p.places = append(letters, p.text[i]), append(p.places, int32(i))
			}
		}
	}
	p.bare, p.struck = string(letters), make([]bool, len(p.text))
}

// span gives where a part of bare lies in the text.
func (p *page) span(at, size int) (start, end int) {
	return int(p.places[at]), int(p.places[at+size-1]) + 1
}

// around gives the rest of the line before start and after end.
func (p *page) around(start, end int) (lead, trail string) {
	trail, _, _ = strings.Cut(p.text[end:], "\n")
	return p.text[strings.LastIndexByte(p.text[:start], '\n')+1 : start], trail
}

func (p *page) strike(start, end int) {
	for i := start; i < end; i++ {
		p.struck[i] = true
	}
}

// remains gives the text with line breaks in place of what is struck, so that offsets hold.
func (p *page) remains() string {
	text := []byte(p.text)
	for i, struck := range p.struck {
		if struck {
			text[i] = '\n'
		}
	}
	return string(text)
}

// strike takes the echo out of a page. A copy that may as well be output is only struck
// when it could satisfy the turn by itself, so "got: hello" still matches after typing hello.
func (e *echo) strike(p *page, satisfies func(string) bool, redrawn bool) {
	if len(e.lines)+len(e.signed) == 0 {
		return
	}
	p.index()
	risky := satisfies(e.prompt) || satisfies(e.prompt+"\n")
	for _, line := range e.lines {
		e.strikeCopies(p, line, func(shown string) bool { return risky || satisfies(shown) }, redrawn)
	}
	if risky && (redrawn || e.early || !e.shown) {
		for _, line := range e.lines {
			strikeStarts(p, line.bare)
		}
	}
	if risky && !e.shown {
		strikePieces(p, bare(e.prompt))
	}
	if risky {
		for line, copies := range e.signed {
			strikeFirst(p, line, copies)
		}
	}
}

// strikeFirst strikes the first copies of a line, just as it was typed.
func strikeFirst(p *page, line string, copies int) {
	for at := p.oldEnd; copies > 0; copies-- {
		found := strings.Index(p.text[at:], line)
		if found < 0 {
			return
		}
		p.strike(at+found, at+found+len(line))
		at += found + len(line)
	}
}

func (e *echo) strikeCopies(p *page, line echoLine, risky func(shown string) bool, redrawn bool) {
	for at, left := 0, line.copies; ; {
		found := strings.Index(p.bare[at:], line.bare)
		if found < 0 {
			return
		}
		at += found
		start, end := p.span(at, len(line.bare))
		lead, trail := p.around(start, end)
		atCursor := p.oldEnd > 0 && start-len(lead) == p.oldStart && !p.oldStruck && start >= p.oldEnd && bare(p.text[p.oldEnd:start]) == ""
		if p.struck[start] || !atCursor && (joined(lead, p.text[start:]) || joined(p.text[:end], trail)) {
			at++
			continue
		}
		at += len(line.bare)
		quoted := strings.ContainsFunc(lead, isSign) && bare(lead+trail) == ""
		firstLine, _, _ := strings.Cut(p.text[start-len(lead):], "\n")
		asTyped := e.typedOn[trimmed(firstLine)] && utf8.RuneCountInString(line.bare) > 1
		switch {
		case atCursor && left > 0:
			if bare(trail) == "" {
				end += len(trail)
			}
			p.strike(p.oldStart, end)
			p.oldStruck = true
		case left > 0 && (quoted || asTyped), redrawn && quoted:
			p.strike(start, end)
		case (left > 0 || redrawn || quoted) && risky(p.text[start:end]):
			p.strike(start, end)
		}
		left--
	}
}

// joined says whether a word runs on from the end of one text into the other.
func joined(left, right string) bool {
	inWord := func(r rune) bool {
		return unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Digit)
	}
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	return inWord(last) && inWord(first)
}

// strikeStarts strikes a start of the line that breaks off, as when it is half drawn or shortened to fit.
func strikeStarts(p *page, line string) {
	for at := 0; len(line) > startSize; at++ {
		found := strings.Index(p.bare[at:], line[:startSize])
		if found < 0 {
			return
		}
		at += found
		size := startSize
		for size < len(line) && at+size < len(p.bare) && p.bare[at+size] == line[size] {
			size++
		}
		start, end := p.span(at, size)
		_, trail := p.around(start, end)
		if trail = bare(trail); size < len(line) && (trail == "" || strings.HasPrefix(trail, "…") || strings.HasPrefix(trail, "...")) {
			p.strike(start, end)
		}
	}
}

// strikePieces strikes every long run of the prompt, as when a field shows only the end of it.
func strikePieces(p *page, prompt string) {
	pieces := map[string]bool{}
	for i := 0; i+pieceSize <= len(prompt); i++ {
		pieces[prompt[i:i+pieceSize]] = true
	}
	for at := 0; at+pieceSize <= len(p.bare); at++ {
		if pieces[p.bare[at:at+pieceSize]] {
			p.strike(p.span(at, pieceSize))
		}
	}
}
