package wildcard

import (
	"slices"
	"strings"
)

// maxAlignment bounds the pairs of lines that Refit compares. Beyond it, lines are paired in order.
const maxAlignment = 4 << 20

// Refit returns an expected text for an output that has changed. It keeps the lines that still
// match as they were written, and the wildcards whose surroundings are still there. New text goes
// through quote, which must escape it. The caller checks the result, since quote is its own.
func (p Pattern) Refit(text string, quote func(string) string) string {
	want, got := p.lines, strings.Split(text, "\n")
	var end []string
	if len(want) > 0 && got[len(got)-1] == "" && slices.Equal(want[len(want)-1].parts, []string{""}) {
		// The empty line after the last line feed must not pair with an empty line in the middle.
		want, got, end = want[:len(want)-1], got[:len(got)-1], []string{""}
	}
	var out []string
	nextWant, nextGot := 0, 0
	for _, pair := range align(want, got) {
		out = append(out, refitGap(want[nextWant:pair.want], got[nextGot:pair.got], quote)...)
		out = append(out, want[pair.want].refit(got[pair.got], quote))
		nextWant, nextGot = pair.want+1, pair.got+1
	}
	out = append(out, refitGap(want[nextWant:], got[nextGot:], quote)...)
	return strings.Join(append(out, end...), "\n")
}

// pair is the index of an expected line, and of the line of output that it stands for.
type pair struct{ want, got int }

// align returns the pairs of lines, in order, that are most alike in all.
func align(want []line, got []string) []pair {
	if len(want)*len(got) > maxAlignment {
		return nil
	}
	width := len(got) + 1
	best := make([]int32, (len(want)+1)*width) // the best sum for want[i:] and got[j:]
	for i := len(want) - 1; i >= 0; i-- {
		for j := len(got) - 1; j >= 0; j-- {
			best[i*width+j] = max(best[(i+1)*width+j], best[i*width+j+1], best[(i+1)*width+j+1]+want[i].likeness(got[j]))
		}
	}
	var pairs []pair
	for i, j := 0, 0; i < len(want) && j < len(got); {
		likeness := want[i].likeness(got[j])
		switch here := best[i*width+j]; {
		case likeness > 0 && here == best[(i+1)*width+j+1]+likeness:
			pairs = append(pairs, pair{i, j})
			i++
			j++
		case here == best[(i+1)*width+j]:
			i++
		default:
			j++
		}
	}
	return pairs
}

// likeness returns how well a line of output fits: 0 is not at all.
func (l line) likeness(text string) int32 {
	switch {
	case l.isAny:
		return 0
	case l.matches(text):
		return 4
	case len(l.openRanges(text)) > 0:
		return 2
	case strings.TrimSpace(l.parts[0]) != "" && strings.HasPrefix(text, firstWord(l.parts[0])):
		return 1
	}
	return 0
}

// refitGap returns the expected lines for a stretch of output in which align paired none.
func refitGap(want []line, got []string, quote func(string) string) []string {
	isAny := func(l line) bool { return l.isAny }
	before := slices.IndexFunc(want, isAny)
	after := len(want) - before - 1
	// A ... stays if the lines on each side of it can still be told. Dropping one of those would check less.
	keepsAny := before >= 0 && !slices.ContainsFunc(want[before+1:], isAny) && before+after <= len(got)
	var out []string
	for i := 0; i <= len(got); i++ {
		if keepsAny && i == before {
			out = append(out, anyLines)
			i = len(got) - after
		}
		switch {
		case i == len(got):
		case !keepsAny && i < len(want) && !want[i].isAny:
			out = append(out, want[i].refit(got[i], quote))
		default:
			out = append(out, quote(got[i]))
		}
	}
	return out
}

// refit returns the expected line for a line of output.
func (l line) refit(text string, quote func(string) string) string {
	if l.written != "" && l.matches(text) {
		return l.written
	}
	var out strings.Builder
	done := 0
	for _, open := range l.openRanges(text) {
		out.WriteString(quote(text[done:open[0]]) + AnyText)
		done = open[1]
	}
	return out.String() + quote(text[done:])
}

// openRanges returns the parts of a changed line that the wildcards still stand for. A wildcard
// does while the words next to it, or the end of the line that it is at, are still there.
func (l line) openRanges(text string) (ranges [][2]int) {
	from := 0
	for i := 1; i < len(l.parts); i++ {
		left, right := lastWord(l.parts[i-1]), firstWord(l.parts[i])
		start := strings.Index(text[from:], left)
		if start < 0 || left == "" && right == "" {
			continue
		}
		start += from + len(left)
		length := strings.Index(text[start:], right)
		if right == "" && i == len(l.parts)-1 {
			length = len(text) - start
		}
		if length >= 0 {
			from = start + length
			ranges = append(ranges, [2]int{start, from})
		}
	}
	return ranges
}

// firstWord returns the start of text, up to the end of its first word.
func firstWord(text string) string {
	blanks := len(text) - len(strings.TrimLeft(text, " \t"))
	if end := strings.IndexAny(text[blanks:], " \t"); end >= 0 {
		return text[:blanks+end]
	}
	return text
}

// lastWord returns the end of text, from the start of its last word.
func lastWord(text string) string {
	return text[strings.LastIndexAny(strings.TrimRight(text, " \t"), " \t")+1:]
}
