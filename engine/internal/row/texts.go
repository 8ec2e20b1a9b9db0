package row

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/lang/wildcard"
)

// maxUpdatedText is the size of the longest text that --update puts in a journey's file.
const maxUpdatedText = 256 << 10

// checkTexts compares a step's output and files with expect_stdout, expect_stderr and expect_files.
// If update is true, a text that differs is noted for rewriting, and is no failure.
func (f *callFrame) checkTexts(ctx context.Context, run *StepRun, update bool) error {
	run.textDiffers, run.texts = false, nil
	for _, expected := range run.Step.Texts {
		resolver := f.resolver(ctx, run.box)
		pattern, err := wildcard.Parse(expected.Written, resolver.Placeholders().Text)
		if err != nil {
			return err
		}
		if pattern.ChecksNothing() {
			return AsError(fmt.Errorf("%s has only wildcards in this row, so it checks nothing", expected.Key))
		}
		source, actual, err := actualText(ctx, run, expected, resolver.Placeholders())
		if err != nil {
			return err
		}
		if expected.Key != "expect_files" {
			f.warnOfUnfinished(ctx, run.Result, result.Read{Field: source})
		}
		wanted := wantedText{ExpectedText: expected, text: expected.Written, row: f.exec.label}
		if !pattern.Matches(actual) {
			run.textDiffers = true
			if !update {
				return f.textMismatch(run, expected, pattern, source, actual, nil)
			}
			wanted.changed = true
			if wanted.text, err = f.refit(run, resolver, expected, pattern, actual); err != nil {
				return f.textMismatch(run, expected, pattern, source, actual, err)
			}
		}
		run.texts = append(run.texts, wanted)
	}
	return nil
}

// actualText returns the stream or the file that an expected text is about, and what messages call it.
func actualText(ctx context.Context, run *StepRun, expected catalogue.ExpectedText, placeholders variables.Scope) (source, text string, err error) {
	switch expected.Key {
	case "expect_stdout":
		text, err = run.Result.Stdout.Whole()
		return "stdout", text, err
	case "expect_stderr":
		text, err = run.Result.Stderr.Whole()
		return "stderr", text, err
	}
	if source, err = placeholders.Text(expected.Path); err != nil {
		return "", "", err
	}
	if text, err = expression.ReadText(run.box.Files(ctx), source); err != nil {
		return "", "", fmt.Errorf("expect_files: %w", err)
	}
	return source, text, nil
}

// textMismatch returns the failure for a text that differs. notUpdated is why --update left it, if it tried.
func (f *callFrame) textMismatch(run *StepRun, expected catalogue.ExpectedText, pattern wildcard.Pattern, source, actual string, notUpdated error) error {
	mask := values.Mask(f.exec.deps.Project.Secrets.MaskOutput)
	m := &result.Mismatch{Message: fmt.Sprintf("%s differs from %s on line %d", source, expected.Key, expected.Pos.Line)}
	switch {
	case pattern.Matches(strings.TrimSuffix(actual, "\n")):
		m.Message += `, which lacks the \n at its end`
	case pattern.Matches(actual + "\n"):
		m.Message += `, as it has no \n at its end`
	case pattern.Matches(strings.ReplaceAll(actual, "\r\n", "\n")):
		m.Message += `, as its lines end in \r\n`
	}
	if notUpdated != nil {
		m.Message += ", and --update cannot write it: " + notUpdated.Error()
	} else if f.isInOwnFile(run) {
		m.Message += ": if the change is right, run again with --update"
	}
	if strings.Count(expected.Written, "\n") <= 1 && strings.Count(actual, "\n") <= 1 || !utf8.ValidString(actual) {
		m.Expected, m.Actual = mask.Show(expected.Written), mask.Show(actual)
		return m
	}
	// Lines that match are shown as they are written. Masking comes first, since a wildcard may cut a secret in two.
	m.Diff = mask.Diff(expected.Key, source, expected.Written, pattern.Refit(mask(actual), wildcard.Escape))
	return m
}

// isInOwnFile reports whether a step is one of the journey's own, whose output may be written down.
func (f *callFrame) isInOwnFile(run *StepRun) bool {
	return f.parent == nil && !run.redacted && slices.Contains([]Phase{PhaseSetup, PhaseSteps, PhaseCleanup}, f.phase)
}

// mayUpdateTexts reports whether --update may rewrite the expected texts of a step.
func (f *callFrame) mayUpdateTexts(run *StepRun) bool {
	return f.exec.updatesTexts && f.isInOwnFile(run) && !run.Result.TimedOut && !run.Result.NotFound
}

// refit returns what to write in place of an expected text, so that it matches actual here and in any other box.
func (f *callFrame) refit(run *StepRun, resolver scope.Resolver, expected catalogue.ExpectedText, old wildcard.Pattern, actual string) (string, error) {
	switch {
	case f.exec.vars.Secrets.MaskOutput(actual) != actual:
		return "", errors.New("the text holds a secret; write it by hand, with [..] or {env.NAME} there")
	case !utf8.ValidString(actual) || strings.Contains(actual, "\x00") || len(actual) > maxUpdatedText:
		return "", errors.New("the text is binary, or longer than 256 KiB; use a golden assertion")
	}
	placeholders := resolver.Placeholders()
	quote := f.quoter(run, resolver, expected)
	// Where kept wildcards and new text run together into something else, the whole text is written anew.
	for _, text := range []string{old.Refit(actual, quote), wildcard.Pattern{}.Refit(actual, quote)} {
		pattern, err := wildcard.Parse(text, placeholders.Text)
		namesBox := slices.ContainsFunc(f.exec.openBoxes(), func(b *openBox) bool {
			return strings.Contains(text, b.Paths().Root) || strings.Contains(text, b.Paths().ID)
		})
		if err != nil || namesBox || pattern.ChecksNothing() || !pattern.Matches(actual) {
			continue
		}
		if run.Step.Raw {
			return placeholders.Text(text) // This undoes the escapes that the loader added.
		}
		return text, nil
	}
	return "", errors.New("no placeholder can stand for a path of the box where the text has it; write it by hand, with [..] there")
}

// quoter returns the function that writes new output as expected text. A value that differs between
// runs, or that the old text named, becomes its placeholder, or in a raw step a wildcard.
func (f *callFrame) quoter(run *StepRun, resolver scope.Resolver, expected catalogue.ExpectedText) func(string) string {
	escape := func(text string) string { return f.names.Escape(wildcard.Escape(text)) }
	named := resolver.Volatile()
	for _, after := range strings.Split(expected.Written, "{")[1:] {
		if name, _, closed := strings.Cut(after, "}"); closed && !run.Step.Raw && f.names.Has(name) {
			named[name], _ = resolver.Placeholders().Text("{" + name + "}") // One with no value is left out below.
		}
	}
	var r rewrite.Rewriter
	for _, name := range slices.Sorted(maps.Keys(named)) {
		switch {
		case len(named[name]) < 2: // One character would be found all over the text.
		case run.Step.Raw:
			r.Text(escape(named[name]), wildcard.AnyText)
		default:
			r.Text(escape(named[name]), "{"+name+"}")
		}
	}
	return func(text string) string { return r.String(escape(text)) }
}
