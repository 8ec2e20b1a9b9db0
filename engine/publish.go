package engine

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/terminal"
	"github.com/journey/journey/internal/report"
)

// Results become reports here, and only when their trial is over, so that a
// secret which a late step saved is masked in the output of an early one too.

const withheldText = "it failed; what it saw is sensitive, and is not shown"

// mask hides the secrets in a text, and once a step has given a screen every long part of one too.
func (t *trial) mask(text string) string {
	if !t.drawn || text == "" || t.s.secrets.Empty() {
		return t.s.Mask(text)
	}
	return terminal.NewConcealer(t.s.secrets.Values()).Text(text)
}

func (t *trial) publishSteps(runs []*stepRun) []*report.Step {
	published := make([]*report.Step, len(runs))
	for i, run := range runs {
		step := run.report
		t.maskCheck(&step.Check, run.redact)
		if run.result != nil {
			step.Result = t.publishResult(run.result, step.Sensitive)
		}
		if len(run.children) > 0 {
			step.Steps = t.publishSteps(run.children)
		}
		for _, e := range run.effects {
			step.Effects = append(step.Effects, t.publishEffect(e))
		}
		step.Evidence = t.evidencePaths(step.Evidence, run.box)
		published[i] = &step
	}
	return published
}

func (t *trial) evidencePaths(names []string, b *openBox) (paths []string) {
	for _, name := range names {
		if collected := t.evidenceName(b, path.Base(box.EvidenceName(name))); slices.Contains(t.evidence, collected) {
			paths = append(paths, collected)
		}
	}
	return paths
}

func (t *trial) publishAssertions(runs []*assertionRun) []*report.Assertion {
	published := make([]*report.Assertion, len(runs))
	for i, run := range runs {
		published[i] = new(run.report)
		t.maskCheck(&published[i].Check, run.redact)
	}
	return published
}

func (t *trial) maskCheck(check *report.Check, redact bool) {
	if redact && !check.OK {
		check.Mismatch, check.Message = result.Mismatch{}, withheldText
	}
	check.Operands = slices.Clone(check.Operands)
	texts := []*string{&check.Message, &check.Hint, &check.Expected, &check.Actual, &check.Diff}
	for i := range check.Operands {
		texts = append(texts, &check.Operands[i].Value)
	}
	for _, text := range texts {
		*text = t.mask(*text)
	}
}

func (t *trial) publishResult(res *result.Result, sensitive bool) *report.Result {
	r := &report.Result{
		Argv: make([]string, len(res.Argv)), Command: t.mask(res.Command), Cwd: t.mask(res.Cwd),
		Returncode: res.Returncode, TimedOut: res.TimedOut, DurationS: seconds(res.Duration), Cut: res.Stdout.Cut || res.Stderr.Cut,
	}
	for i, arg := range res.Argv {
		r.Argv[i] = t.mask(arg)
	}
	if sensitive {
		return r
	}
	r.Stdout, r.StdoutBytes = t.excerpt(res.Stdout)
	r.Stderr, r.StderrBytes = t.excerpt(res.Stderr)
	for _, screen := range res.Screens {
		r.Screens = append(r.Screens, result.Screen{Input: t.mask(screen.Input), Text: t.mask(screen.Text), OK: screen.OK})
	}
	return r
}

// excerpt gives a stream masked, and where it is long only its two ends, with its whole size.
func (t *trial) excerpt(out result.Output) (text string, size int64) {
	head, tail := t.mask(t.s.secrets.MaskOutput(string(out.Data))), t.mask(t.s.secrets.MaskOutput(string(out.Tail)))
	// A secret that a cut has split is not recognised, so as much as the longest is left out there.
	margin := t.s.secrets.Longest()
	switch {
	case out.Spill != "":
		head, tail = head[:max(0, len(head)-margin)], tail[min(margin, len(tail)):]
	case len(head) > 2*result.EdgeSize:
		head, tail = head[:result.EdgeSize], head[len(head)-result.EdgeSize:len(head)-cutMargin(out, margin, result.EdgeSize)]
	default:
		return head[:len(head)-cutMargin(out, margin, len(head))], 0
	}
	return fmt.Sprintf("%s\n[… %d bytes are left out …]\n%s", head, max(0, out.Size-int64(len(head)+len(tail))), tail), out.Size
}

func cutMargin(out result.Output, margin, most int) int {
	if !out.Cut {
		return 0
	}
	return min(margin, most)
}

func (t *trial) publishEffect(e *effectRun) *report.Effect {
	published := &report.Effect{Check: e.check, Read: e.effect.Read.Type}
	redact := e.redact
	value := func(run *stepRun) string {
		if run == nil || run.result == nil {
			return "(not read)"
		}
		published.Read = t.mask(cmp.Or(run.result.Command, strings.Join(run.result.Argv, " "), published.Read))
		if run.report.Sensitive {
			redact = true
			return "(sensitive)"
		}
		text, _ := t.excerpt(run.result.Stdout)
		if text == "" && run.result.Returncode != 0 {
			return fmt.Sprintf("(returncode %d)", run.result.Returncode)
		} else if text == "" {
			text, _ = t.excerpt(run.result.Stderr)
		}
		return text
	}
	published.Before, published.After = value(e.before), value(e.after)
	if e.restored != nil {
		published.Restored = new(value(e.restored))
	}
	t.maskCheck(&published.Check, redact)
	return published
}
