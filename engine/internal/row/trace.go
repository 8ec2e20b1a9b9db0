package row

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/trace"
	"github.com/journey/journey/internal/report"
)

// tracing says why a row's boxes are traced. The zero value traces nothing.
type tracing struct {
	forChecks bool   // an assertion counts the calls of a program that has no stub
	forStubs  bool   // under strict, an assertion limits the calls that a stub saw, and others may go round it
	forReport bool   // --trace
	disturbed string // why an earlier try showed that the row must run untraced
}

// countsUnstubbedCalls reports whether an assertion of j may count the calls of a program that no step stubs.
func countsUnstubbedCalls(cat *catalogue.Catalogue, j *catalogue.Journey) bool {
	isStubbed := func(program string) bool {
		for step := range cat.Walk(j.Setup, j.Steps) {
			if stub, ok := step.Kind.(interface{ StandsInFor() string }); ok && stub.StandsInFor() == program {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(j.Assertions, func(a *catalogue.Assertion) bool {
		counter, ok := a.Check.(interface{ CountsCallsOf() string })
		return ok && !isStubbed(counter.CountsCallsOf())
	})
}

// mustSeeEveryCall reports whether an assertion of j limits a program's calls, and a call that it missed would fail the row.
func mustSeeEveryCall(cat *catalogue.Catalogue, j *catalogue.Journey) bool {
	return cat.Project.Strict && slices.ContainsFunc(j.Assertions, func(a *catalogue.Assertion) bool {
		counter, ok := a.Check.(interface{ LimitsCalls() bool })
		return ok && counter.LimitsCalls() && !slices.Contains(slices.Concat(a.Allow, j.Allow, cat.Project.Allow), string(warning.CouldNotLook))
	})
}

// startTrace traces a box that has just been opened, if the row needs that.
func (e *Execution) startTrace(ctx context.Context, b *openBox) (err error) {
	needsAll := e.tracing.forChecks || e.tracing.forReport && b.name == ""
	switch {
	case !needsAll && !e.tracing.forStubs:
	case e.tracing.disturbed != "":
		b.whyUntraced = e.tracing.disturbed
	case needsAll:
		b.whyUntraced, err = b.lease.Worker.StartTrace(ctx)
	default:
		b.whyUntraced, err = b.lease.Worker.TracePrograms(ctx)
	}
	return err
}

// records returns what a stub or a mock in b has recorded. The calls of a program with no stub come from the trace.
func (e *Execution) records(ctx context.Context, b *openBox, kind, name string) ([]map[string]any, error) {
	if kind != "calls" || !e.tracing.forChecks {
		return b.Records(ctx, kind, name)
	}
	calls, err := b.Records(ctx, box.TracedCalls, name)
	if err == nil {
		return calls, nil
	}
	why := b.whyUntraced
	if why == "" {
		log, logErr := b.lease.Worker.Trace(ctx, false)
		if logErr != nil {
			return nil, AsError(errors.Join(err, logErr))
		}
		why = log.Disturbed
	}
	if why != "" {
		return nil, result.Unavailable(fmt.Errorf("without a stub, ran needs to trace the row, but %s: add a stub with passthrough = true", why))
	}
	return nil, err
}

// finishTrace returns the log of the execution's own box, which is empty if it was not traced.
func (e *Execution) finishTrace(ctx context.Context) trace.Log {
	if !e.Worker().Traced || e.box.Lost() {
		return trace.Log{Partial: e.box.whyUntraced}
	}
	log, err := e.Worker().Trace(context.WithoutCancel(ctx), e.tracing.forReport)
	if err != nil {
		log.Partial = err.Error()
	}
	return log
}

// playUntraced closes an execution that tracing has disturbed, and plays its row again in a new box.
func (e *Execution) playUntraced(ctx context.Context, row *plan.Row, why string, o PlayOptions) *report.Row {
	if _, err := e.Close(ctx, CloseOptions{}); err != nil {
		out := NewReport(e.deps, row)
		SetError(out, err, e.mask)
		return out
	}
	o.disturbed = why
	out := Play(ctx, e.deps, row, o)
	out.Notices = append(out.Notices, e.mask("it ran again untraced, because "+why))
	return out
}

// reportTrace returns a log as a report shows it, or nil without --trace.
func (e *Execution) reportTrace(log trace.Log, dirs box.Paths) *report.Trace {
	if !e.tracing.forReport {
		return nil
	}
	out := &report.Trace{Programs: []report.Program{}, Read: []string{}, Written: []string{}, Addresses: []string{}}
	for _, address := range log.Addresses {
		out.Addresses = append(out.Addresses, e.maskForReport(address))
	}
	out.Partial = e.maskForReport(log.Partial)
	hideArguments := hasSensitive(e.finished)
	for _, p := range log.Programs {
		if hideArguments {
			p.Argv = p.Argv[:1] // They may hold what a sensitive step printed or read.
		}
		out.Programs = append(out.Programs, e.reportProgram(p))
	}
	repo := dirs.RepoRoot
	if resolved, err := filepath.EvalSymlinks(repo); err == nil && !e.box.Remote() {
		repo = resolved
	}
	for _, file := range log.Files {
		name, inRepo := paths.Below(repo, file.Path)
		if inRepo && file.Access&trace.Read != 0 && file.Before.IsRegular() && !paths.Contains(".journey", name) {
			out.Read = append(out.Read, e.maskForReport(name))
		}
		if file.Access&trace.Written != 0 {
			out.Written = append(out.Written, e.maskForReport(file.Path))
		}
	}
	return out
}

func (e *Execution) reportProgram(p trace.Program) report.Program {
	out := report.Program{
		Parent: p.Parent,
		Path:   e.maskForReport(p.Path),
		Argv:   e.maskArgv(p.Argv),
		Cwd:    e.maskForReport(p.Cwd),
		Script: e.maskForReport(p.Script),
		StartS: Seconds(p.Start),
	}
	if p.Exited {
		out.DurationS, out.Returncode = Seconds(p.End-p.Start), &p.Code
	}
	return out
}

// maskArgv masks each argument. An unquoted secret with spaces becomes several arguments, so
// those that hold a secret only together are returned as one.
func (e *Execution) maskArgv(texts []string) []string {
	masked := make([]string, len(texts))
	for i, text := range texts {
		masked[i] = e.maskForReport(text)
	}
	joined := strings.Join(masked, " ")
	if together := e.maskForReport(joined); together != joined {
		return []string{together}
	}
	return masked
}

func hasSensitive(runs []*StepRun) bool {
	return slices.ContainsFunc(runs, func(run *StepRun) bool { return run.Sensitive() || hasSensitive(run.children) })
}
