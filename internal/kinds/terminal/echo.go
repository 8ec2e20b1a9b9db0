package terminal

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	// minFragment is the length of the shortest part of a prompt that counts as its echo, when the whole echo
	// was never seen.
	minFragment = 8
	// minPrefix is the length of the shortest prefix of a prompt that counts as a truncated echo.
	minPrefix = 4
)

// echo finds the terminal's copy of a prompt (the text that a turn typed), so that it is
// not mistaken for the program's answer.
//
// Programs wrap, indent and frame their input freely, so text is compared without its
// layout; see stripLayout. The first copy is the echo. A later copy is real output, as
// with cat, unless the program redraws its screen or quotes the text after a sign like ">".
type echo struct {
	prompt string
	lines  []echoLine // the distinct lines of the prompt, longest first
	// decorated counts the expected echoes of each line that starts or ends with a decoration.
	// Searching for the stripped line would leave that character unmasked.
	decorated map[string]int
	// confirmed is true if the whole prompt was seen before Enter, on the screen lines in inputLines.
	confirmed  bool
	inputLines map[string]bool
	// typedAhead is true if the prompt was typed before the program read. A line editor may then echo it again.
	typedAhead bool
	consumed   bool // the echo is part of the old output
	// typed and earlier are the parts of prompt that this turn typed, and that earlier turns left unsent.
	typed, earlier string
	renderings     func() []*regexp.Regexp
}

type echoLine struct {
	stripped string
	copies   int  // how many copies of it are echoes
	carried  bool // an earlier turn typed it
}

func newEcho(prompt string, typedAhead bool) *echo {
	e := &echo{prompt: prompt, typed: prompt, typedAhead: typedAhead, decorated: map[string]int{}}
	e.renderings = sync.OnceValue(func() []*regexp.Regexp { return renderings(e.prompt) })
	copies := 1
	if typedAhead {
		copies = 2
	}
	index := map[string]int{}
	for line := range strings.Lines(prompt) {
		whole := strings.TrimSpace(line)
		if strings.TrimFunc(whole, isDecoration) != whole {
			e.decorated[whole] += copies
		}
		text := stripLayout(line)
		if text == "" {
			continue
		}
		if _, found := index[text]; !found {
			index[text] = len(e.lines)
			e.lines = append(e.lines, echoLine{stripped: text})
		}
		e.lines[index[text]].copies += copies
	}
	// Long lines go first, because a short line may be part of a long one.
	slices.SortStableFunc(e.lines, func(a, b echoLine) int { return cmp.Compare(len(b.stripped), len(a.stripped)) })
	return e
}

// carry adds text that earlier turns typed and did not send. Its first echo is old, but a program may show it
// again when it is sent.
func (e *echo) carry(earlier string) {
	if earlier == "" {
		return
	}
	e.earlier, e.prompt = earlier, earlier+e.typed
	var carried []echoLine
	for _, line := range newEcho(e.prompt, false).lines {
		if !slices.ContainsFunc(e.lines, func(own echoLine) bool { return own.stripped == line.stripped }) {
			carried = append(carried, echoLine{stripped: line.stripped, carried: true})
		}
	}
	e.lines = append(e.lines, carried...)
	e.confirmed = e.typed == ""
}

// fresh returns the echo as it was before any match consumed it.
func (e *echo) fresh() *echo {
	again := newEcho(e.typed, e.typedAhead)
	again.carry(e.earlier)
	again.confirmed = e.confirmed
	return again
}

// wasRead records that the prompt was not typed ahead after all, so it has only one echo.
func (e *echo) wasRead() {
	e.typedAhead = false
	for i := range e.lines {
		e.lines[i].copies /= 2
	}
	for line := range e.decorated {
		e.decorated[line] /= 2
	}
}

// isDecoration reports whether r is a prompt sign, or a character that draws boxes or blocks.
func isDecoration(r rune) bool {
	isBoxDrawing := r >= '─' && r <= '▟'
	return isBoxDrawing || strings.ContainsRune(">|❯›»", r)
}

func isLayout(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || isDecoration(r) }

// stripLayout returns text without white space, control characters and decorations.
func stripLayout(text string) string {
	return strings.Map(func(r rune) rune {
		if isLayout(r) {
			return -1
		}
		return r
	}, text)
}

// confirm records and reports whether the lines that typing changed show the whole prompt.
func (e *echo) confirm(diff screenDiff) bool {
	var typed strings.Builder
	e.inputLines = map[string]bool{}
	for _, line := range diff.added {
		e.inputLines[trimmed(line.text)] = true
		typed.WriteString(stripLayout(line.text[line.oldLength:]))
	}
	e.confirmed = !slices.ContainsFunc(e.lines, func(l echoLine) bool { return !l.carried && !strings.Contains(typed.String(), l.stripped) })
	return e.confirmed
}

// markConsumed records that the echo is now part of the old output, so that further copies are real output.
func (e *echo) markConsumed() {
	if e.confirmed && !e.typedAhead {
		e.consumed = true
		clear(e.decorated)
		for i := range e.lines {
			e.lines[i].copies = 0
		}
	}
}

// mask masks the echo in output. A copy that could also be real output is masked only if it would match the turn's
// pattern by itself. So "got: hello" still matches after typing hello.
func (e *echo) mask(output *maskedText, matches func(string) bool, redrawn bool) {
	if len(e.lines)+len(e.decorated) == 0 {
		return
	}
	output.buildIndex()
	promptMatches := matches(e.prompt) || matches(e.prompt+"\n")
	couldMatch := func(shown string) bool { return promptMatches || matches(shown) }
	for _, line := range e.lines {
		e.maskCopies(output, line, couldMatch, redrawn)
	}
	e.maskRendered(output, couldMatch, redrawn)
	if !promptMatches {
		return
	}
	// The pattern matches the prompt itself, so partial echoes must be masked too.
	if redrawn || e.typedAhead || !e.confirmed {
		for _, line := range e.lines {
			maskPrefixes(output, line.stripped)
		}
	}
	if !e.confirmed {
		maskFragments(output, stripLayout(e.prompt))
	}
	for line, copies := range e.decorated {
		maskExact(output, line, copies)
	}
}

// maskExact masks the first copies of a line that appear exactly as typed.
func maskExact(output *maskedText, line string, copies int) {
	for at := output.oldEnd; copies > 0; copies-- {
		found := strings.Index(output.text[at:], line)
		if found < 0 {
			return
		}
		output.mask(at+found, at+found+len(line))
		at += found + len(line)
	}
}

// maskCopies masks the copies of one prompt line that are echoes. couldMatch reports whether a copy, as
// displayed, could match the turn's pattern.
func (e *echo) maskCopies(output *maskedText, line echoLine, couldMatch func(shown string) bool, redrawn bool) {
	left := line.copies // echoes that are still expected
	for at := 0; ; {
		found := strings.Index(output.stripped[at:], line.stripped)
		if found < 0 {
			return
		}
		at += found
		start, end := output.span(at, len(line.stripped))
		lead, trail := output.around(start, end)
		onCursorLine := output.oldEnd > 0 && start-len(lead) == output.oldStart
		atCursor := onCursorLine && !output.oldMasked && start >= output.oldEnd && stripLayout(output.text[output.oldEnd:start]) == ""
		insideWord := splitsWord(lead, output.text[start:]) || splitsWord(output.text[:end], trail)
		if output.masked[start] || (insideWord && !atCursor) {
			at++
			continue
		}
		at += len(line.stripped)
		// A quoted copy is alone on its line, after a decoration.
		quoted := strings.ContainsFunc(lead, isDecoration) && stripLayout(lead+trail) == ""
		firstLine, _, _ := strings.Cut(output.text[start-len(lead):], "\n")
		asTyped := e.inputLines[trimmed(firstLine)] && utf8.RuneCountInString(line.stripped) > 1
		switch {
		case atCursor && left > 0:
			// The echo follows the program's own prompt, so mask that too.
			if stripLayout(trail) == "" {
				end += len(trail)
			}
			output.mask(output.oldStart, end)
			output.oldMasked = true
		case left > 0 && (quoted || asTyped), redrawn && quoted:
			// It looks like an echo.
			output.mask(start, end)
		case (left > 0 || redrawn || quoted) && couldMatch(output.text[start:end]):
			// It may be an echo or real output, and must not pass the turn by itself.
			output.mask(start, end)
		}
		left--
	}
}

// splitsWord reports whether the boundary between left and right falls inside a word.
func splitsWord(left, right string) bool {
	inWord := func(r rune) bool {
		return unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Digit)
	}
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	return inWord(last) && inWord(first)
}

// maskPrefixes masks truncated copies of a line, which appear when it is half drawn or shortened to fit.
func maskPrefixes(output *maskedText, line string) {
	for at := 0; len(line) > minPrefix; at++ {
		found := strings.Index(output.stripped[at:], line[:minPrefix])
		if found < 0 {
			return
		}
		at += found
		size := minPrefix
		for size < len(line) && at+size < len(output.stripped) && output.stripped[at+size] == line[size] {
			size++
		}
		start, end := output.span(at, size)
		_, trail := output.around(start, end)
		trail = stripLayout(trail)
		breaksOff := trail == "" || strings.HasPrefix(trail, "…") || strings.HasPrefix(trail, "...")
		if size < len(line) && breaksOff {
			output.mask(start, end)
		}
	}
}

// maskFragments masks every long fragment of the prompt, as when an input field shows only its end.
func maskFragments(output *maskedText, prompt string) {
	pieces := map[string]bool{}
	for i := 0; i+minFragment <= len(prompt); i++ {
		pieces[prompt[i:i+minFragment]] = true
	}
	for at := 0; at+minFragment <= len(output.stripped); at++ {
		if pieces[output.stripped[at:at+minFragment]] {
			output.mask(output.span(at, minFragment))
		}
	}
}
