package assertions

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/expression"
)

// stepOutput returns the stream "stdout" or "stderr" of the assertion's step.
func stepOutput(s Subject, stream string) (result.Output, error) {
	r, err := s.Result("")
	switch {
	case err != nil:
		return result.Output{}, err
	case stream == "stderr":
		return r.Stderr, nil
	}
	return r.Stdout, nil
}

// contains checks that a stream contains a text or, if negated, that it does not.
type contains struct {
	Value string `toml:"value" operand:"true" required:"true" help:"The text to look for."`

	stream  string
	negated bool
}

func (a *contains) Check(ctx context.Context, s Subject) error {
	out, err := stepOutput(s, a.stream)
	if err != nil {
		return err
	}
	f, err := find(out.Copy, a.Value)
	if err != nil {
		return err
	}
	if f.found != a.negated {
		warnOfSearch(ctx, s, result.Search{Sought: a.Value, Saved: a.endsInVariable(s), Field: a.stream}, out, f.found)
		return nil
	}
	value := show(s, a.Value)
	if a.negated {
		return mismatch(a.stream+" without "+value, showMatch(s, f), "%s contains %s", a.stream, value)
	}
	return mismatch(a.stream+" contains "+value, showOutput(s, out), "%s does not contain %s", a.stream, value)
}

// endsInVariable reports whether the file has a placeholder at the end of the value.
func (a *contains) endsInVariable(s Subject) bool {
	source, ok := s.(interface{ Written() Kind })
	if !ok {
		return false
	}
	written, ok := source.Written().(*contains)
	return ok && strings.HasSuffix(written.Value, "}")
}

// warnOfSearch warns of a search of out that passed by accident. Output that went to disk is not read again for that.
func warnOfSearch(ctx context.Context, s Subject, search result.Search, out result.Output, found bool) {
	if out.Spill != "" {
		return
	}
	search.In, _ = s.Result("") // out came from it
	doubt := search.DoubtMissed
	if found {
		doubt = search.DoubtFound
	}
	if w, doubted := doubt(string(out.Data)); doubted {
		warning.Raise(ctx, w.Name, "%s", w.Message)
	}
}

// showMatch returns the match with some text on each side, for a failure message.
func showMatch(s Subject, f *finder) string {
	const around = 120
	// Mask a wide window first. A secret that was cut in half would not be recognised.
	windowStart := max(0, f.at-maskMargin)
	windowEnd := min(len(f.window), f.at+len(f.text)+maskMargin)
	text := s.Mask(string(f.window[windowStart:windowEnd]))
	match := s.Mask(string(f.text))
	at := strings.Index(text, match)
	if at < 0 {
		return "it is part of a secret"
	}
	start := max(0, at-around)
	end := min(len(text), at+len(match)+around)
	shown := show(s, text[start:end])
	if start > 0 {
		shown = "… " + shown
	}
	if end < len(text) {
		shown += " …"
	}
	return shown
}

// matches checks that a regular expression matches somewhere in a stream.
type matches struct {
	Value string `toml:"value" as:"regexp" required:"true" help:"A regular expression, in Go's syntax. With (?m), ^ and $ match at each line."`

	stream string
}

func (a *matches) Check(ctx context.Context, s Subject) error {
	out, err := stepOutput(s, a.stream)
	if err != nil {
		return err
	}
	re, err := regexp.Compile(a.Value)
	if err != nil {
		return err
	}
	matched, err := matchOutput(out, re)
	if err != nil {
		return err
	}
	if matched {
		warnOfSearch(ctx, s, result.Search{Sought: a.Value, Pattern: re, Field: a.stream}, out, true)
		return nil
	}
	m := mismatch(fmt.Sprintf("%s matches %s", a.stream, a.Value), showOutput(s, out), "%s does not match %s", a.stream, a.Value)
	matchesByLine, _ := regexp.Match("(?m)"+a.Value, out.Data)
	if matchesByLine && out.Spill == "" {
		m.Message += ": ^ and $ are the ends of the whole output, unless the expression starts with (?m)"
	}
	return m
}

// matchOutput reports whether re matches in out, which may be in memory or on disk.
func matchOutput(out result.Output, re *regexp.Regexp) (bool, error) {
	if out.Spill == "" && !out.Cut && out.Uncollected == "" {
		return re.Match(out.Data), nil
	}
	return matchStream(out.Copy, re)
}

func (a *contains) Inspects() (field string, finds bool) { return a.stream, !a.negated }

func (a *matches) Inspects() (field string, finds bool) {
	return a.stream, !expression.NeedsEnd(a.Value)
}
