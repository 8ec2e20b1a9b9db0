package assertions

import (
	"bytes"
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
		if a.negated {
			a.warnOfList(ctx, s, out)
		}
		warnOfSearch(ctx, s, result.Search{Sought: a.Value, Saved: strings.HasSuffix(writtenValue(s), "}"), Field: a.stream}, out, f.found)
		return nil
	}
	value := show(s, a.Value)
	if a.negated {
		return mismatch(a.stream+" without "+value, showMatch(s, f), "%s contains %s", a.stream, value)
	}
	return mismatch(a.stream+" contains "+value, showOutput(s, out), "%s does not contain %s", a.stream, value)
}

// writtenValue returns the value of a contains assertion as its file has it, with its placeholders.
func writtenValue(s Subject) string {
	if source, ok := s.(interface{ Written() Kind }); ok {
		if written, ok := source.Written().(*contains); ok {
			return written.Value
		}
	}
	return ""
}

// warnOfList warns if the value is a list, of which the output has a member. Where the output may
// have a list too, the list as a whole may be meant.
func (a *contains) warnOfList(ctx context.Context, s Subject, out result.Output) {
	written, env := writtenValue(s), s.Env()
	if !strings.HasPrefix(a.Value, "[") || written == a.Value || env.Lookup == nil || bytes.Contains(out.Data, []byte(`["`)) {
		return
	}
	value, _, _ := env.Lookup(strings.Trim(written, "{}"))
	members, _ := value.([]any)
	for _, member := range members {
		if text, _ := member.(string); text != "" && bytes.Contains(out.Data, []byte(text)) {
			warning.Raise(ctx, warning.NeverEqual, "%s is a list, which was looked for as one text, and %s has a member of it: write none(%s, %[2]s contains #) in an expression",
				written, a.stream, strings.Trim(written, "{}"))
			return
		}
	}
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
