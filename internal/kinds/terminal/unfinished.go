package terminal

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"
)

// openLine is an unfinished line whose end a pattern needed, as one with $ does. A prompt is never finished, so a turn
// cannot wait for that. Instead the line is looked at again, before any input adds to it.
type openLine struct {
	index   int
	text    string
	pattern *regexp.Regexp
	source  string
}

func (o *openLine) matches(line string) bool {
	return o.pattern.MatchString(line) || o.pattern.MatchString(trimmed(line))
}

// noteOpenLine remembers the screen's last line, if the turn's match may depend on its ending there.
func (t *Terminal) noteOpenLine(turn Turn, pattern *regexp.Regexp, now *screen) {
	t.reviewOpenLine(now)
	lines := withoutBlankEnd(now.lines)
	if len(lines) == 0 || turn.Region != nil {
		return
	}
	last := len(lines) - 1
	open := &openLine{last, lines[last], pattern, turn.Expect}
	if open.matches(open.text) && !open.matches(open.text+"_") && now.picture().Cursor.Col > 1 {
		t.open = open
	}
}

// reviewOpenLine notes a pattern that no longer matches, now that its line has gone on.
func (t *Terminal) reviewOpenLine(now *screen) {
	o := t.open
	t.open = nil
	if o != nil && o.index < len(now.lines) && strings.HasPrefix(now.lines[o.index], trimmed(o.text)) && !slices.ContainsFunc(now.lines, o.matches) {
		t.outgrown = append(t.outgrown, o.source)
	}
}

// Outgrown returns the patterns since its last call that matched only the start of a line. It waits, for at most
// bound, for a program that may be pausing in the middle of one.
func (t *Terminal) Outgrown(ctx context.Context, bound time.Duration) ([]string, error) {
	if t.open != nil {
		now, err := t.settle(ctx, bound, func(a activity, _ bool) time.Duration {
			if a.reading || !a.lineMode {
				return 0
			}
			return longQuiet
		}, nil)
		if err != nil {
			return nil, err
		}
		t.reviewOpenLine(now)
	}
	patterns := t.outgrown
	t.outgrown = nil
	return patterns, nil
}
