package row

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/terminal"
	"github.com/journey/journey/internal/report"
)

// Results become reports here, and only when their execution is over, so that a
// secret which a late step saved is masked in the output of an early one too.

// Seconds returns a duration as reports write it.
func Seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

// NewReport returns a row's report before it has run.
func NewReport(deps Deps, row *plan.Row) *report.Row {
	return &report.Row{
		ID:             row.Label(),
		Journey:        row.Journey.Name,
		File:           row.Journey.Path,
		Description:    row.Journey.Description,
		BaseCheckpoint: row.CheckpointName,
		Params:         row.Params,
		Order:          row.Order,
		Repeat:         row.Repeat,
		Changed:        row.Changed,
		Declared:       row.Support(),
		Dir:            deps.RunDir,
	}
}

// mask hides the secrets in a text.
func (e *Execution) mask(text string) string { return e.deps.Project.Secrets.Mask(text) }

// maskForReport is mask, and also hides long parts of a secret if a terminal may have split one.
func (e *Execution) maskForReport(text string) string {
	secrets := e.deps.Project.Secrets
	if !e.usedTerminal || text == "" || secrets.Empty() {
		return secrets.Mask(text)
	}
	return terminal.NewConcealer(secrets.Values()).Text(text)
}

// ReportSteps returns the masked reports of every step that ran. Call it after Close, which collects their evidence.
func (e *Execution) ReportSteps() []*report.Step { return e.reportSteps(e.finished) }

func (e *Execution) reportSteps(runs []*StepRun) []*report.Step {
	reports := make([]*report.Step, len(runs))
	for i, run := range runs {
		step := run.report
		e.maskCheck(&step.Check, run.redacted)
		if run.Result != nil {
			step.Result = e.ReportResult(run.Result, step.Sensitive)
		}
		if len(run.children) > 0 {
			step.Steps = e.reportSteps(run.children)
		}
		for _, effect := range run.effects {
			step.Effects = append(step.Effects, e.reportEffect(effect))
		}
		step.Evidence = e.collectedPaths(run.box, step.Evidence)
		reports[i] = &step
	}
	return reports
}

func (e *Execution) reportAssertions(runs []*assertionRun) []*report.Assertion {
	reports := make([]*report.Assertion, len(runs))
	for i, run := range runs {
		reports[i] = new(run.report)
		e.maskCheck(&reports[i].Check, run.redacted)
	}
	return reports
}

func (e *Execution) maskCheck(check *report.Check, redacted bool) {
	if redacted && !check.OK {
		check.Mismatch = result.Mismatch{}
		check.Message = redactedMessage
	}
	check.Operands = slices.Clone(check.Operands)
	texts := []*string{&check.Message, &check.Hint, &check.Expected, &check.Actual, &check.Diff}
	for i := range check.Operands {
		texts = append(texts, &check.Operands[i].Value)
	}
	if !check.OK && !redacted {
		check.Source = e.sourceOf(check)
	}
	for i := range check.Source {
		texts = append(texts, &check.Source[i].Text)
	}
	for _, text := range texts {
		*text = e.maskForReport(*text)
	}
}

// ReportResult returns a result masked and shortened for a report. A sensitive one has no output there.
func (e *Execution) ReportResult(res *result.Result, sensitive bool) *report.Result {
	r := &report.Result{
		Argv:       make([]string, len(res.Argv)),
		Command:    e.maskForReport(res.Command),
		Cwd:        e.maskForReport(res.Cwd),
		Returncode: res.Returncode,
		TimedOut:   res.TimedOut,
		DurationS:  Seconds(res.Duration),
		Cut:        res.Stdout.Cut || res.Stderr.Cut,
	}
	for i, arg := range res.Argv {
		r.Argv[i] = e.maskForReport(arg)
	}
	if sensitive {
		return r
	}
	r.Stdout, r.StdoutBytes = e.excerpt(res.Stdout)
	r.Stderr, r.StderrBytes = e.excerpt(res.Stderr)
	r.StreamsApart = res.StreamsApart
	for _, screen := range res.Screens {
		text := screen.Content().Rewrite(e.maskForReport(screen.Text), e.mask)
		r.Screens = append(r.Screens, result.NewScreen(e.maskForReport(screen.Input), text, screen.OK))
	}
	return r
}

// excerpt returns a stream masked. Of a long one it returns only the two ends, with the whole size.
func (e *Execution) excerpt(out result.Output) (text string, size int64) {
	secrets := e.deps.Project.Secrets
	head := e.maskForReport(secrets.MaskOutput(string(out.Data)))
	tail := e.maskForReport(secrets.MaskOutput(string(out.Tail)))

	// Masking misses a secret that a cut has split, so the length of the longest one is dropped at each cut.
	margin := secrets.Longest()
	endMargin := 0
	if out.Cut {
		endMargin = margin
	}
	switch {
	case out.Spill != "":
		head = head[:max(0, len(head)-margin)]
		tail = tail[min(margin, len(tail)):]
	case len(head) > 2*result.EdgeSize:
		tail = head[len(head)-result.EdgeSize : len(head)-min(endMargin, result.EdgeSize)]
		head = head[:result.EdgeSize]
	default:
		return head[:max(0, len(head)-endMargin)], 0
	}
	omitted := max(0, out.Size-int64(len(head)+len(tail)))
	return fmt.Sprintf("%s\n[… %d bytes are left out …]\n%s", head, omitted, tail), out.Size
}

func (e *Execution) reportEffect(run *effectRun) *report.Effect {
	effect := &report.Effect{
		Check:  run.check,
		Read:   run.effect.Read.Type,
		Before: e.readValue(run.before),
		After:  e.readValue(run.after),
	}
	if run.restored != nil {
		effect.Restored = new(e.readValue(run.restored))
	}
	for _, read := range []*StepRun{run.before, run.after, run.restored} {
		if read != nil && read.Result != nil {
			effect.Read = e.maskForReport(cmp.Or(read.Result.Command, strings.Join(read.Result.Argv, " "), effect.Read))
		}
	}
	e.maskCheck(&effect.Check, run.step.redacted)
	return effect
}

// readValue returns what one read of an effect saw.
func (e *Execution) readValue(read *StepRun) string {
	if read == nil || read.Result == nil {
		return "(not read)"
	}
	if read.Sensitive() {
		return "(sensitive)"
	}
	if stdout, _ := e.excerpt(read.Result.Stdout); stdout != "" {
		return stdout
	}
	if read.Result.Returncode != 0 {
		return fmt.Sprintf("(returncode %d)", read.Result.Returncode)
	}
	stderr, _ := e.excerpt(read.Result.Stderr)
	return stderr
}
