package row

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
)

// finishCheck records how a step or an assertion ended, adds the first hint that matches a
// failure, and returns the status. b and res may be nil.
func (f *callFrame) finishCheck(ctx context.Context, check *report.Check, err error, hints catalogue.Hints, b *openBox, res *result.Result) Status {
	status := recordCheck(check, err)
	if status < Failed {
		return status
	}
	if ctx.Err() != nil {
		return Errored
	}
	placeholders := f.resolver(ctx, cmp.Or(b, f.exec.box)).Placeholders()
	for _, hint := range hints {
		pattern, err := placeholders.Regexp(hint.Match)
		if err != nil || !hintMatches(pattern, res, check.Message) {
			continue
		}
		check.Hint, err = placeholders.Text(hint.Say)
		if err != nil {
			check.Hint = hint.Say // a hint that names an unsaved variable still helps as it is written
		}
		if hint.Outcome == report.OutcomeError {
			return max(status, Errored)
		}
		break
	}
	if wall := wallHint(cmp.Or(b, f.exec.box), res, check.Message); wall != "" {
		check.Hint = strings.TrimSpace(check.Hint + "\n" + wall)
	}
	return status
}

// wallHint returns what opens the sandbox's wall that a failure seems to have come from, or "".
func wallHint(b *openBox, res *result.Result, message string) string {
	if b == nil || b.lease == nil {
		return ""
	}
	texts := []string{message}
	if res != nil {
		texts = append(texts, res.Failure, string(res.Stderr.Data), string(res.Stderr.Tail), string(res.Stdout.Data), string(res.Stdout.Tail), res.Command)
	}
	for i, text := range texts {
		texts[i] = text[max(0, len(text)-maxWallText):]
	}
	return b.lease.WallHint(strings.Join(texts, "\n"))
}

// maxWallText is how much of the end of each stream is searched for a wall.
const maxWallText = 16 << 10

// hintMatches searches the step's output, or our own message if the step has no result.
func hintMatches(pattern string, res *result.Result, message string) bool {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return false
	}
	if res == nil {
		return re.MatchString(message)
	}
	texts := [][]byte{res.Stdout.Data, res.Stdout.Tail, res.Stderr.Data, res.Stderr.Tail, []byte(res.Failure)}
	return pattern == "" || slices.ContainsFunc(texts, func(text []byte) bool { return len(text) > 0 && re.Match(text) })
}

// commandLine matches what looks like a command and its arguments.
var commandLine = lazy.Regexp(`^[\w./-]+( \S+)+$`)

// unsplitArgvHint returns advice for a step that failed with a whole command line as its one argument, or "".
func unsplitArgvHint(run *StepRun) string {
	res := run.Result
	if res == nil || res.Returncode == 0 || res.TimedOut || run.Step.Cmd != "" {
		return ""
	}
	var argv []string
	for field := range variables.Fields(run.Step.Kind) {
		if field.As == "argv" {
			argv = append(argv, field.Text)
		}
	}
	// A product such as sh -c takes a whole command line.
	followsFlag := len(res.Argv) > 1 && strings.HasPrefix(res.Argv[len(res.Argv)-2], "-")
	if len(argv) != 1 || followsFlag || !commandLine().MatchString(argv[0]) {
		return ""
	}
	return "argv has one argument, with spaces in it: to split it as a shell would, write cmd = " + tomlfile.FormatString(argv[0])
}
