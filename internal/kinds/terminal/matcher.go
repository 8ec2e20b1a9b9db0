package terminal

import (
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/picture"
)

// matcher searches the output that followed some input, ignoring older output and the input's echo. It
// searches the screen first, and then the raw output, which also has text that is no longer on the screen.
type matcher struct {
	began  position // where the output stood when the input was sent
	before []string // the old lines, which must not match
	echo   *echo

	scanned int64 // the raw output has been searched up to this offset
	midLine bool  // the raw output at scanned continues an old line

	shown   []func() *picture.Picture // the screen at the input, and at the end of each turn since
	regions map[picture.Region][]*matcher
}

func newMatcher(before *screen, e *echo) *matcher {
	return &matcher{
		began: before.at, before: before.all(), echo: e, scanned: before.at.offset, midLine: true,
		shown: []func() *picture.Picture{before.picture}, regions: map[picture.Region][]*matcher{},
	}
}

// redrawn reports whether the program has repainted earlier lines since the input.
func (m *matcher) redrawn(now *screen) bool { return now.at.repainted > m.began.offset }

func (m *matcher) diff(now *screen) screenDiff {
	return diffScreens(m.before, now, now.at.cleared > m.began.offset)
}

// consumeMatch reports whether new output matches pattern. If so, the output up to the end of the match
// becomes old. matchedRaw means that matchRaw has already found a match.
func (m *matcher) consumeMatch(pattern *regexp.Regexp, now *screen, output *stream, matchedRaw bool) bool {
	if m.consumeOnScreen(pattern, now, m.redrawn(now)) {
		return true
	}
	if !matchedRaw && !m.matchRaw(pattern, now, output) {
		return false
	}
	if m.redrawn(now) {
		m.markOld(now, m.diff(now).added, 0)
	} else { // what followed the match will be found in the raw output
		m.markOld(now, nil, 0)
	}
	return true
}

// consumeOnScreen is like consumeMatch, but searches only the screen.
func (m *matcher) consumeOnScreen(pattern *regexp.Regexp, now *screen, redrawn bool) bool {
	diff := m.diff(now)
	// Try without and with trailing spaces. They may be padding, which "done$" does not expect, or part of a
	// prompt, which ">>> $" needs.
	for _, normalize := range []func(string) string{trimmed, func(line string) string { return line }} {
		if line, column, found := m.matchScreen(pattern, diff, normalize, redrawn); found {
			m.markOld(now, diff.added[line:], column)
			m.scanned = now.at.offset
			m.midLine = true
			return true
		}
	}
	return false
}

// markOld marks the whole screen as old, except for the lines in rest. The first of those is old up to column.
func (m *matcher) markOld(now *screen, rest []addedLine, column int) {
	lines := slices.Clone(now.all())
	for i, line := range rest {
		lines[line.index] = ""
		if i == 0 {
			lines[line.index] = line.text[:column]
		}
	}
	m.before = withoutBlankEnd(lines)
	m.echo.markConsumed()
}

// matchScreen returns where the first new match ends, as an index into diff.added and a column. A match that was
// also in the removed lines is skipped, because it has only been moved or redrawn.
func (m *matcher) matchScreen(pattern *regexp.Regexp, diff screenDiff, normalize func(string) string, redrawn bool) (line, column int, found bool) {
	added := slices.Clone(diff.added)
	for i := range added {
		added[i].text = normalize(added[i].text)
	}
	candidate := newMaskedText(added)
	if !pattern.MatchString(candidate.text) {
		return 0, 0, false
	}
	m.echo.mask(candidate, pattern.MatchString, redrawn)
	removed := slices.Clone(diff.removed)
	if diff.extended != "" && !candidate.oldMasked {
		removed = append(removed, diff.extended)
	}
	for i := range removed {
		removed[i] = normalize(removed[i])
	}
	old := countMatches(pattern, strings.Join(removed, "\n"))
	// The old text may have been wrapped at a different word, so search it as one line too.
	unwrapped := strings.Join(strings.Fields(strings.Join(removed, " ")), " ")
	for text, count := range countMatches(pattern, unwrapped) {
		old[text] = max(old[text], count)
	}
	text := candidate.visible()
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		key := stripLayout(text[match[0]:match[1]])
		if old[key] > 0 {
			old[key]--
			continue
		}
		upTo := candidate.text[:match[1]]
		return strings.Count(upTo, "\n"), len(upTo) - strings.LastIndexByte(upTo, '\n') - 1, true
	}
	return 0, 0, false
}

func countMatches(pattern *regexp.Regexp, text string) map[string]int {
	counts := map[string]int{}
	for _, match := range pattern.FindAllString(text, -1) {
		counts[stripLayout(match)]++
	}
	return counts
}

// matchRaw reports whether the raw output that has not been searched yet matches pattern. If the program
// writes line by line, all of that is new. If it redraws, only text that was not on the screen before is new.
func (m *matcher) matchRaw(pattern *regexp.Regexp, now *screen, output *stream) bool {
	if now.at.framed > m.began.offset { // What a frame wrote and wiped again was never shown.
		return false
	}
	raw, start := output.between(m.scanned, now.at.offset)
	redrawn := m.redrawn(now)
	// Skip the first line if it continues an old one, or if the backlog has lost its start.
	continuesOld := m.midLine && !redrawn
	if continuesOld || start > m.scanned {
		skip := strings.IndexByte(raw, '\n') + 1
		if skip == 0 {
			return false
		}
		raw = raw[skip:]
		start += int64(skip)
		m.midLine = false
	}
	m.scanned = start + int64(strings.LastIndexAny(raw, "\r\n")+1)
	lines := writtenLines(raw)
	if !pattern.MatchString(strings.Join(lines, "\n")) {
		return false
	}
	old := ""
	if redrawn {
		old = stripLayout(strings.Join(m.before, "") + m.echo.prompt)
		// Leave the lines that are on the screen to matchScreen.
		onScreen := map[string]bool{}
		for _, line := range slices.Concat(m.before, now.all()) {
			onScreen[stripLayout(line)] = true
		}
		inView := stripLayout(strings.Join(now.lines[now.viewStart:], ""))
		lines = slices.DeleteFunc(lines, func(line string) bool {
			return onScreen[stripLayout(line)] || m.echo.inputLines[trimmed(line)] || strings.Contains(inView, stripLayout(line))
		})
	}
	added := make([]addedLine, len(lines))
	for i, line := range lines {
		added[i].text = line
	}
	candidate := newMaskedText(added)
	m.echo.mask(candidate, pattern.MatchString, true)
	text := candidate.visible()
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		if !redrawn || !strings.Contains(old, stripLayout(text[match[0]:match[1]])) {
			m.scanned = start + int64(endOfLines(raw, candidate.text, match[1]))
			return true
		}
	}
	return false
}

// endOfLines maps an offset in text to the end of the corresponding line in raw. text is a selection of
// writtenLines(raw), joined by newlines.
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
