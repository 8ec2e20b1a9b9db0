package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/report"
)

// fact is one labelled value.
type fact struct {
	label string
	text  string
	form  form
}

type form int

const (
	prose  form = iota // ours, or the author's
	output             // the product's, where every byte counts
	diff
)

type facts []fact

func (f *facts) add(label, text string, form form) {
	if text != "" {
		*f = append(*f, fact{label, text, form})
	}
}

func (f *facts) mismatch(c *report.Check) {
	where, restated := restatesExpected(c)
	if !restated {
		f.add("problem", c.Message, prose)
	}
	if c.Diff == "" || restated || len(c.Operands) > 0 {
		f.value("expected", where+c.Expected)
		f.value("got", c.Actual)
	}
	for _, operand := range c.Operands {
		f.value(operand.Name, operand.Value)
	}
	f.add("diff", c.Diff, diff)
}

// restatesExpected says whether the message only denies what was expected. where is
// what it says before that, such as "after the step: ".
func restatesExpected(c *report.Check) (where string, restated bool) {
	if c.Expected == "" {
		return "", false
	}
	if where, isFalse := strings.CutSuffix(c.Message, c.Expected+" is false"); isFalse {
		return where, true
	}
	for _, verb := range [][2]string{{" contains ", " does not contain "}, {" matches ", " does not match "}, {" exists", " does not exist"}} {
		if denial := strings.Replace(c.Expected, verb[0], verb[1], 1); denial != c.Expected && denial == c.Message {
			return "", true
		}
	}
	return "", c.Actual != "" && strings.HasPrefix(c.Message, c.Actual+", expected ")
}

// value adds what a check saw. A long quoted text of several lines reads better as those lines.
func (f *facts) value(label, text string) {
	if len(text) > 70 && text[0] == '"' {
		if plain, err := strconv.Unquote(text); err == nil && len(lines(plain)) > 1 {
			f.add(label, plain, output)
			return
		}
	}
	f.add(label, text, prose)
}

// result adds what a step gave, less what the check c has shown already.
func (f *facts) result(step *report.Step, c *report.Check) {
	if step.Attempts > 1 {
		f.add("attempts", strconv.Itoa(step.Attempts), prose)
	}
	if step.Sensitive {
		f.add("output", "not shown: the step is sensitive", prose)
		return
	}
	r := step.Result
	if r == nil {
		return
	}
	if code := strconv.Itoa(r.Returncode); r.Returncode != 0 && !r.TimedOut && !checkShows(c, code) && !checkShows(c, "returncode "+code) {
		f.add("returned", code, prose)
	}
	for _, stream := range []struct {
		name, text string
		size       int64
	}{{"stdout", r.Stdout, r.StdoutBytes}, {"stderr", r.Stderr, r.StderrBytes}} {
		if !checkShows(c, stream.text) && !strings.Contains(c.Diff, "\n+++ "+stream.name+"\n") {
			f.add(stream.name, stream.text, output)
		}
		if stream.size > int64(len(stream.text)) {
			f.add("", fmt.Sprintf("(%s was %d bytes in all)", stream.name, stream.size), prose)
		}
	}
}

// checkShows says whether the check gives all of a text as what came.
func checkShows(c *report.Check, text string) bool {
	gives := func(value string) bool {
		plain, _ := strconv.Unquote(value)
		return value == text || slices.Equal([]rune(plain), []rune(text)) // as runes, since JSON keeps no stray bytes
	}
	return gives(c.Actual) || slices.ContainsFunc(c.Operands, func(o result.Operand) bool { return gives(o.Value) })
}

func (f *facts) effects(step *report.Step) {
	for _, effect := range step.Effects {
		heading := effect.Read
		if effect.Line > 0 {
			heading = effect.Pos.String() + "  " + heading
		}
		*f = append(*f, fact{"effect", heading, prose})
		if !effect.OK {
			f.mismatch(&effect.Check)
		}
		// An empty read is a value too.
		*f = append(*f, fact{"before", effect.Before, output})
		if !effect.Skipped {
			*f = append(*f, fact{"after", effect.After, output})
		}
		if effect.Restored != nil {
			*f = append(*f, fact{"restored", *effect.Restored, output})
		}
		if effect.Hint != step.Hint {
			f.add("hint", effect.Hint, prose)
		}
	}
}
