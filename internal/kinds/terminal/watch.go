package terminal

import (
	"regexp"
	"slices"
	"strings"
)

// watch tells the output that is new since some input from older output and from the input's echo.
// It looks at the screen, and at the raw output for what has already left the screen again.
type watch struct {
	began  position
	before []string // the lines that are not new
	echo   *echo

	scanned int64 // the raw output up to here has been looked at
	midLine bool  // it goes on in a line that is not new
}

func newWatch(before *screen, e *echo) *watch {
	return &watch{began: before.at, before: before.all(), echo: e, scanned: before.at.offset, midLine: true}
}

func (w *watch) redrawn(now *screen) bool { return now.at.repainted > w.began.offset }

func (w *watch) compare(now *screen) change {
	return compare(w.before, now, now.at.wiped > w.began.offset)
}

// take says whether new output matches. The output up to the end of the match is then no longer new.
// inRaw says that inOutput has found a match already.
func (w *watch) take(pattern *regexp.Regexp, now *screen, output *stream, inRaw bool) bool {
	c := w.compare(now)
	// Blanks at the end of a line may be a prompt's, which ">>> $" asks for, or padding, which "done$" overlooks.
	for _, shape := range []func(string) string{trimmed, func(line string) string { return line }} {
		if line, column, found := w.onScreen(pattern, c, shape, w.redrawn(now)); found {
			w.pass(now, c.fresh[line:], column)
			w.scanned, w.midLine = now.at.offset, true
			return true
		}
	}
	if !inRaw && !w.inOutput(pattern, now, output) {
		return false
	}
	if w.redrawn(now) {
		w.pass(now, c.fresh, 0)
	} else { // the raw output knows better what came after the match
		w.pass(now, nil, 0)
	}
	return true
}

// pass makes everything old but the lines in rest, of which the first is cut at column.
func (w *watch) pass(now *screen, rest []freshLine, column int) {
	lines := slices.Clone(now.all())
	for i, line := range rest {
		if lines[line.index] = ""; i == 0 {
			lines[line.index] = line.text[:column]
		}
	}
	w.before = withoutBlankEnd(lines)
	w.echo.passed()
}

// onScreen gives the end of the first match among the fresh lines. A match does not count
// while the lines that went held it as often: it has then been moved, or drawn again.
func (w *watch) onScreen(pattern *regexp.Regexp, c change, shape func(string) string, redrawn bool) (line, column int, found bool) {
	fresh := slices.Clone(c.fresh)
	for i := range fresh {
		fresh[i].text = shape(fresh[i].text)
	}
	p := newPage(fresh)
	if !pattern.MatchString(p.text) {
		return 0, 0, false
	}
	w.echo.strike(p, pattern.MatchString, redrawn)
	gone := slices.Clone(c.gone)
	if c.grown != "" && !p.oldStruck {
		gone = append(gone, c.grown)
	}
	for i := range gone {
		gone[i] = shape(gone[i])
	}
	old := countMatches(pattern, strings.Join(gone, "\n"))
	for text, count := range countMatches(pattern, strings.Join(strings.Fields(strings.Join(gone, " ")), " ")) {
		old[text] = max(old[text], count) // it may have been wrapped at another word
	}
	text := p.remains()
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		if key := bare(text[match[0]:match[1]]); old[key] > 0 {
			old[key]--
			continue
		}
		upTo := p.text[:match[1]]
		return strings.Count(upTo, "\n"), len(upTo) - strings.LastIndexByte(upTo, '\n') - 1, true
	}
	return 0, 0, false
}

func countMatches(pattern *regexp.Regexp, text string) map[string]int {
	counts := map[string]int{}
	for _, match := range pattern.FindAllString(text, -1) {
		counts[bare(match)]++
	}
	return counts
}

// inOutput looks at the raw output that has not been looked at. All that a program writes line
// by line is new. Of one that redraws, only text that was nowhere on the screen before is.
func (w *watch) inOutput(pattern *regexp.Regexp, now *screen, output *stream) bool {
	raw, start := output.between(w.scanned, now.at.offset)
	redrawn := w.redrawn(now)
	if w.midLine && !redrawn || start > w.scanned {
		skip := strings.IndexByte(raw, '\n') + 1
		if skip == 0 {
			return false
		}
		raw, start, w.midLine = raw[skip:], start+int64(skip), false
	}
	w.scanned = start + int64(strings.LastIndexAny(raw, "\r\n")+1)
	lines := writtenLines(raw)
	if !pattern.MatchString(strings.Join(lines, "\n")) {
		return false
	}
	old := ""
	if redrawn {
		old = bare(strings.Join(w.before, "") + w.echo.prompt)
		// What is still there is for the screen to judge.
		judged := map[string]bool{}
		for _, line := range slices.Concat(w.before, now.all()) {
			judged[bare(line)] = true
		}
		inView := bare(strings.Join(now.lines[now.above:], ""))
		lines = slices.DeleteFunc(lines, func(line string) bool {
			return judged[bare(line)] || w.echo.typedOn[trimmed(line)] || strings.Contains(inView, bare(line))
		})
	}
	fresh := make([]freshLine, len(lines))
	for i, line := range lines {
		fresh[i].text = line
	}
	p := newPage(fresh)
	w.echo.strike(p, pattern.MatchString, true)
	text := p.remains()
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		if !redrawn || !strings.Contains(old, bare(text[match[0]:match[1]])) {
			w.scanned = start + int64(endOfLines(raw, p.text, match[1]))
			return true
		}
	}
	return false
}

// endOfLines gives where in raw output the line ends that holds offset in text, which is some of its written lines.
func endOfLines(raw, text string, offset int) (end int) {
	last := strings.Count(strings.TrimRight(text[:offset], "\n"), "\n")
	for _, line := range strings.SplitN(text, "\n", last+2)[:last+1] {
		for found := line == ""; !found; {
			size := strings.IndexAny(raw[end:], "\r\n") + 1
			if size == 0 {
				return len(raw)
			}
			found = slices.Contains(writtenLines(raw[end:end+size]), line)
			end += size
		}
	}
	return end
}
