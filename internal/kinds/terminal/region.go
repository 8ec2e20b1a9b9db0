package terminal

import (
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/picture"
)

// readings returns the ways to read a region as lines: as it stands, and with the lines joined that its program
// wrapped. A row that is full may or may not end at the end of a word, so that is tried both ways.
func readings(p *picture.Picture, region picture.Region) [][]string {
	part := p.Crop(region)
	return [][]string{linesOf(part), withoutBlankEnd(part.Flowed(" ")), withoutBlankEnd(part.Flowed(""))}
}

func linesOf(p *picture.Picture) (lines []string) {
	for _, line := range p.Joined().Lines() {
		lines = append(lines, line.String())
	}
	return lines
}

// shows reports whether pattern matches on a screen, or in a region of it. region may be nil.
func shows(p *picture.Picture, region *picture.Region, pattern *regexp.Regexp) bool {
	matches := func(lines []string) bool { return pattern.MatchString(textOf(lines)) }
	if region == nil {
		return matches(linesOf(p))
	}
	return slices.ContainsFunc(readings(p, *region), matches)
}

// consumeMatchIn is like consumeMatch, but sees only a region of the screen. Each reading of each region has a
// matcher of its own, which starts from the screen at the input.
func (m *matcher) consumeMatchIn(region picture.Region, pattern *regexp.Regexp, now *screen) bool {
	if m.regions[region] == nil {
		for _, lines := range readings(m.shown[0](), region) {
			m.regions[region] = append(m.regions[region], &matcher{before: lines, echo: m.echo.fresh()})
		}
	}
	matchers, current := m.regions[region], readings(now.picture(), region)
	matched := make([]bool, len(current))
	for i, lines := range current {
		matched[i] = matchers[i].consumeOnScreen(pattern, &screen{lines: lines}, m.redrawn(now))
	}
	if !slices.Contains(matched, true) {
		return false
	}
	for i, lines := range current {
		if !matched[i] {
			matchers[i].markOld(&screen{lines: lines}, nil, 0)
		}
	}
	return true
}

// wasWritten reports whether the output since the input, apart from its echo, matches pattern.
func (m *matcher) wasWritten(pattern *regexp.Regexp, now *screen, output *stream) bool {
	raw, _ := output.between(m.began.offset, now.at.offset)
	text := escapePattern().ReplaceAllString(strings.ReplaceAll(raw, "\r", "\n"), "")
	candidate := newMaskedText([]addedLine{{text: text}})
	if !pattern.MatchString(text) {
		return false
	}
	m.echo.fresh().mask(candidate, pattern.MatchString, true)
	return pattern.MatchString(candidate.visible())
}
