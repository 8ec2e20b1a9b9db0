package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/journey/journey/internal/report"
)

// Run runs a plan's rows, and keeps the report in a new folder under .journey/runs.
// An error means that the run was refused, and nothing ran. When ctx ends, the
// rows under way are cleaned up, and the report says what was done so far.
func (s *Session) Run(ctx context.Context, plan *Plan) (*report.Document, error) {
	doc := &report.Document{
		Schema: report.Schema, Version: s.opts.Version, Started: time.Now().UTC(), Driver: s.opts.Driver,
		Platform: runtime.GOOS + "/" + runtime.GOARCH, RepoRoot: s.cat.Root, Catalogue: s.catalogueDigest(plan),
		Shard: plan.shard, DryRun: s.opts.DryRun, AllowFlaky: s.opts.AllowFlaky,
	}
	if plan.nothingChanged {
		doc.Verdict = report.NothingChanged
	}
	if s.opts.LyingActions {
		s.lieAboutActions(plan.Rows)
	}
	if err := s.ready(ctx, plan); err != nil {
		return nil, err
	}
	commit := s.describeCommit(ctx)
	if !s.opts.DryRun {
		if err := s.beginRun(); err != nil {
			return nil, err
		}
		doc.Run, doc.Dir = s.run.name, s.run.dir
	}
	doc.Rows = make([]*report.Row, len(plan.Rows))
	for i, row := range plan.Rows {
		if doc.Rows[i] = s.blankRow(row); s.opts.DryRun && row.skip != "" {
			doc.Rows[i] = s.skippedRow(row, row.skip, row.outcome)
		}
	}
	s.observer.tell(func(to report.Observer) { to.Planned(doc.Rows) })
	if !s.opts.DryRun {
		doc.Rows = s.schedule(ctx, plan.Rows, s.tryRow)
	}
	doc.Commit, doc.Dirty = commit()
	s.conclude(ctx, plan, doc)
	return doc, nil
}

// ready stages the product, and finds the rows that cannot run here.
func (s *Session) ready(ctx context.Context, plan *Plan) error {
	// A dry run builds nothing, and so cannot know what a row will find.
	unbuilt := s.opts.DryRun && len(s.cat.Project.CLI.Build) > 0 && s.opts.Product == ""
	if !unbuilt && !plan.nothingChanged {
		if err := s.prepare(ctx); err != nil {
			return err
		}
		if err := s.skipUnmet(ctx, plan.Rows); err != nil {
			return err
		}
	}
	var skips []string
	for _, row := range plan.Rows {
		if _, err := s.listOf(row, "locks", row.journey.Locks); err != nil && !unbuilt {
			return err
		}
		// A row that is declared unsupported is an answer, not a gap.
		if row.skip != "" && row.outcome != report.OutcomeNotAttempted {
			skips = append(skips, fmt.Sprintf("  %s: %s", row.ID, row.skip))
		}
	}
	if s.opts.NoSkips && len(skips) > 0 {
		return errors.New("--no-skips refuses this run, since these rows would skip:\n" + strings.Join(skips, "\n"))
	}
	return nil
}

// tryRow runs a row, and under --rerun once more when it is red.
func (s *Session) tryRow(ctx context.Context, row *Row) *report.Row {
	out := s.runRow(ctx, row)
	if s.opts.Rerun && isRed(out) && row.liar == nil && row.up == nil && ctx.Err() == nil {
		first := out
		out = s.runRow(ctx, row)
		if out.FirstTry = first; out.Verdict == report.Pass {
			out.Outcome, out.Reason = report.OutcomeFlaky, "it passed only on the rerun; the first try: "+first.Reason
		} else if out.Verdict == report.Skip {
			out = first
		}
	}
	if out.Verdict == report.Skip && s.opts.NoSkips {
		out.Verdict, out.Outcome, out.Reason = report.Error, report.OutcomeError, out.Reason+", which --no-skips refuses"
	}
	if l, ok := row.liar.(*actionLiar); ok {
		out.Lied = l.lied
	}
	if out.Verdict != report.Pass || out.FirstTry != nil || out.Lied {
		out.Rerun = s.rerunCommand(row)
	}
	for _, try := range []*report.Row{out, out.FirstTry} {
		if try != nil && try.Kept {
			try.Inspect = s.commandLine("ssh", "--box", try.BoxID)
		}
	}
	return out
}

// commandLine gives one of our commands as the user would type it where they are.
func (s *Session) commandLine(words ...string) string {
	if s.opts.Dir != "" {
		words = append([]string{"-C", s.opts.Dir}, words...)
	}
	return "journey " + shellLine(words)
}

func isRed(row *report.Row) bool { return row.Verdict == report.Fail || row.Verdict == report.Error }

// conclude gives the run its verdict, and stores what later runs read.
func (s *Session) conclude(ctx context.Context, plan *Plan, doc *report.Document) {
	var problems []error
	doc.Interrupted = ctx.Err() != nil
	if s.product != nil {
		doc.Product = report.Product{SHA256: s.product.SHA256, Digest: s.product.Digest, Path: s.product.Path}
		problems = append(problems, s.product.Verify())
		s.describeGuests(doc)
	}
	if s.run != nil && errors.Join(problems...) == nil && !doc.Interrupted {
		updated, err := s.goldens.Finish()
		for _, name := range updated {
			doc.Updated = append(doc.Updated, strings.TrimPrefix(filepath.Join(s.goldenDir(), name), s.cat.Root+"/"))
		}
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		doc.Reason = s.Mask(err.Error())
	}
	doc.Tally()
	if s.opts.LyingActions && !s.opts.DryRun {
		judgeLies(doc)
	}
	if s.run != nil {
		if !s.opts.LyingActions {
			s.noteHistory(plan.Rows, doc.Rows)
		}
		s.noteRunInBoxes(plan.Rows)
	}
	doc.Notices, doc.DurationS = s.observer.notices, seconds(time.Since(doc.Started))
	if s.run != nil {
		if err := s.endRun(ctx, doc); err != nil {
			s.observer.Notice(err.Error())
		}
	}
}
