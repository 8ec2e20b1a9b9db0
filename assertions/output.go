package assertions

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/journey/journey/internal/base/result"
)

// output gives "stdout" or "stderr" of the assertion's step.
func output(s Subject, stream string) (result.Output, error) {
	r, err := s.Result("")
	switch {
	case err != nil:
		return result.Output{}, err
	case stream == "stderr":
		return r.Stderr, nil
	}
	return r.Stdout, nil
}

type contains struct {
	Value string `toml:"value" required:"true" help:"The text to look for."`

	stream  string
	negated bool
}

func (a *contains) Check(_ context.Context, s Subject) error {
	out, err := output(s, a.stream)
	if err != nil {
		return err
	}
	f, err := find(out.Copy, a.Value)
	if err != nil || f.found != a.negated {
		return err
	}
	value := show(s, a.Value)
	if a.negated {
		return mismatch(a.stream+" without "+value, showMatch(s, f), "%s contains %s", a.stream, value)
	}
	return mismatch(a.stream+" contains "+value, showOutput(s, out), "%s does not contain %s", a.stream, value)
}

// showMatch gives the text around a match.
func showMatch(s Subject, f *finder) string {
	const around = 120
	text := s.Mask(string(f.window[max(0, f.at-margin):min(len(f.window), f.at+len(f.text)+margin)]))
	match := s.Mask(string(f.text))
	at := strings.Index(text, match)
	if at < 0 {
		return "it is part of a secret"
	}
	start, end := max(0, at-around), min(len(text), at+len(match)+around)
	shown := show(s, text[start:end])
	if start > 0 {
		shown = "… " + shown
	}
	if end < len(text) {
		shown += " …"
	}
	return shown
}

type matches struct {
	Value string `toml:"value" as:"regexp" required:"true" help:"A regular expression, in Go's syntax. With (?m), ^ and $ match at each line."`

	stream string
}

func (a *matches) Check(_ context.Context, s Subject) error {
	out, err := output(s, a.stream)
	if err != nil {
		return err
	}
	re, err := regexp.Compile(a.Value)
	if err != nil {
		return err
	}
	matched := false
	if out.Spill == "" && !out.Cut {
		matched = re.Match(out.Data)
	} else if matched, err = matchStream(out.Copy, re); err != nil {
		return err
	}
	if matched {
		return nil
	}
	m := mismatch(fmt.Sprintf("%s matches %s", a.stream, a.Value), showOutput(s, out), "%s does not match %s", a.stream, a.Value)
	if byLine, _ := regexp.Match("(?m)"+a.Value, out.Data); byLine && out.Spill == "" {
		m.Message += ": ^ and $ are the ends of the whole output, unless the expression starts with (?m)"
	}
	return m
}
