package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/report"
)

// Variant lets a command run a plan in its own way. The zero value is an ordinary run.
type Variant struct {
	// Limits skips the rows that the command has no use for.
	Limits plan.Limits
	// PlayRow, if set, runs each row. Such a row is never run again, and is left out of the history.
	PlayRow PlayFunc
	// BeforeTally, if set, may change the document before its verdict is worked out.
	BeforeTally func(*report.Document)
}

// Run runs a plan's rows, and keeps the report in a new folder under .journey/runs.
// An error means that the run was refused, and nothing ran. When ctx ends, the
// rows under way are cleaned up, and the report says what was done so far.
func (s *Session) Run(ctx context.Context, p *plan.Plan, v Variant) (*report.Document, error) {
	doc := s.newDocument(p)
	if err := s.CheckPlan(ctx, p, v.Limits); err != nil {
		return nil, err
	}
	waitForCommit := s.describeCommit(ctx)
	if s.Options.DryRun {
		doc.Rows = s.dryRun(p.Rows, v)
	} else {
		folder, err := s.BeginRun()
		if err != nil {
			return nil, err
		}
		doc.Run, doc.Dir = folder.Name, folder.Dir
		doc.Rows = s.schedule(ctx, p.Rows, v.PlayRow == nil, func(ctx context.Context, r *plan.Row) *report.Row { return s.playRow(ctx, r, v) })
	}
	doc.Commit, doc.Dirty = waitForCommit()
	s.finishRun(ctx, p, doc, v)
	return doc, nil
}

func (s *Session) newDocument(p *plan.Plan) *report.Document {
	doc := &report.Document{
		Schema:     report.Schema,
		Version:    s.Options.Version,
		Started:    time.Now().UTC(),
		Driver:     s.Options.Driver,
		Platform:   runtime.GOOS + "/" + runtime.GOARCH,
		RepoRoot:   s.Catalogue.Root,
		Catalogue:  p.CatalogueDigest(s.Catalogue, s.Options.Update || s.Options.UpdateCassettes),
		Shard:      p.Shard,
		DryRun:     s.Options.DryRun,
		AllowFlaky: s.Options.AllowFlaky,

		RequireImplemented: s.Options.RequireImplemented,
	}
	if p.NothingChanged {
		doc.Verdict = report.NothingChanged
	}
	return doc
}

// CheckPlan prepares the session, and skips the rows that the limits exclude or whose requirements
// this machine lacks. It returns an error if the plan cannot run at all.
func (s *Session) CheckPlan(ctx context.Context, p *plan.Plan, limits plan.Limits) error {
	// A dry run builds nothing, and so cannot know what a row would find.
	unbuilt := s.Options.DryRun && len(s.Catalogue.Project.CLI.Build) > 0 && s.Options.Product == ""
	if !unbuilt && !p.NothingChanged {
		if err := s.Prepare(ctx); err != nil {
			return err
		}
		prober := s.NewProber(p.Tier1)
		defer prober.Close(ctx)
		limits.Missing = func(r *plan.Row) ([]string, error) { return prober.missing(ctx, r) }
	}
	if err := p.ApplyLimits(limits); err != nil {
		return err
	}
	var skips []string
	for _, r := range p.Rows {
		if _, err := s.expandList(r, "locks", r.Journey.Locks); err != nil && !unbuilt {
			return err
		}
		// A row that is declared unsupported is an answer, not a gap.
		if skip := r.Skip(); skip != nil && skip.Outcome != report.OutcomeNotAttempted {
			skips = append(skips, fmt.Sprintf("  %s: %s", r.ID, skip.Reason))
		}
	}
	if s.Options.NoSkips && len(skips) > 0 {
		return errors.New("--no-skips refuses this run, since these rows would skip:\n" + strings.Join(skips, "\n"))
	}
	return nil
}

// dryRun returns the rows' reports with no verdict, except for those that would skip.
func (s *Session) dryRun(rows []*plan.Row, v Variant) []*report.Row {
	reports := s.newReports(rows)
	for i, r := range rows {
		if r.Skip() != nil {
			reports[i] = s.reportSkipped(r, v.PlayRow == nil)
		}
	}
	s.Events.Planned(reports)
	return reports
}

func (s *Session) newReports(rows []*plan.Row) []*report.Row {
	deps := s.Deps()
	reports := make([]*report.Row, len(rows))
	for i, r := range rows {
		reports[i] = row.NewReport(deps, r)
	}
	return reports
}

// playRow runs a row, and adds to its report the commands that run it again and open its box.
func (s *Session) playRow(ctx context.Context, r *plan.Row, v Variant) *report.Row {
	play := v.PlayRow
	if play == nil {
		play = s.playWithRerun
	}
	out := play(ctx, r)
	if v.PlayRow == nil {
		applyQuarantine(out, r.Journey, time.Now())
	}
	if s.Options.NoSkips {
		row.RefuseSkip(out)
	}
	if out.Verdict != report.Pass || out.FirstTry != nil || out.Lied {
		out.Rerun = s.RerunCommand(r)
	}
	for try := out; try != nil; try = try.FirstTry {
		if try.Kept {
			try.Inspect = s.CommandLine("ssh", "--box", try.BoxID)
		}
	}
	return out
}

// playWithRerun runs a row, and again while it is red: as often as its journey's reruns says, or once under --rerun.
func (s *Session) playWithRerun(ctx context.Context, r *plan.Row) *report.Row {
	reruns := r.Journey.Reruns
	if s.Options.Rerun {
		reruns = max(reruns, 1)
	}
	unrestored := false
	options := row.PlayOptions{OnUnrestored: func() { unrestored = true }}
	out := row.Play(ctx, s.Deps(), r, options)
	for ; reruns > 0 && report.IsRed(out) && r.Box == nil && ctx.Err() == nil; reruns-- {
		if unrestored {
			out.Notices = append(out.Notices, "it was not run again, since a rerun would take what its cleanup left for the state to restore")
			break
		}
		out = row.AfterRerun(out, row.Play(ctx, s.Deps(), r, options))
	}
	return out
}

// flakyByReruns reports whether some rows are flaky, and the journey of each has reruns.
func flakyByReruns(rows []*plan.Row, reports []*report.Row) (found bool) {
	for i, out := range reports {
		if out.Outcome != report.OutcomeFlaky {
			continue
		}
		if rows[i].Journey.Reruns == 0 {
			return false
		}
		found = true
	}
	return found
}

// RerunCommand returns the command line that runs just one row, or "" if the options give none.
func (s *Session) RerunCommand(r *plan.Row) string {
	if s.Options.Command == nil {
		return ""
	}
	journey, flags := r.SelectingArgs()
	return s.Mask(shellword.Join(append(s.Options.Command(journey), flags...)...))
}

// CommandLine returns one of our commands as the user would type it where they are.
func (s *Session) CommandLine(words ...string) string {
	if s.Options.Dir != "" {
		words = append([]string{"-C", s.Options.Dir}, words...)
	}
	return "journey " + shellword.Join(words...)
}

// finishRun gives the run its verdict, and stores what later runs read.
func (s *Session) finishRun(ctx context.Context, p *plan.Plan, doc *report.Document, v Variant) {
	doc.Interrupted = ctx.Err() != nil
	if platform, known := s.Pool.RemotePlatform(s.Site()); known {
		doc.Platform = platform
	}
	var err error
	doc.Product, err = s.VerifyProduct()
	if err == nil && s.folder != nil && !doc.Interrupted {
		doc.Updated, err = s.writeUpdates()
	}
	if err != nil {
		doc.Reason = s.Mask(err.Error())
	}
	doc.Updated = append(doc.Updated, s.recorder.Written()...)
	if v.BeforeTally != nil {
		v.BeforeTally(doc)
	}
	doc.AllowFlaky = doc.AllowFlaky || flakyByReruns(p.Rows, doc.Rows)
	doc.Tally()
	if s.folder != nil {
		if v.PlayRow == nil {
			s.updateHistory(p.Rows, doc.Rows)
		}
		s.recordRunInBoxes(p.Rows)
	}
	if s.cover != nil && !doc.Interrupted {
		doc.Coverage = s.coverage(ctx)
	}
	doc.Warnings = s.warnings(doc.Rows)
	doc.Notices = s.Events.Notices()
	doc.DurationS = row.Seconds(time.Since(doc.Started))
	if s.folder != nil {
		if err := s.EndRun(ctx, doc); err != nil {
			s.Events.Notice(err.Error())
		}
	}
}

// writeUpdates writes the golden files and journeys that --update changes, and returns their paths from the repository's root.
func (s *Session) writeUpdates() ([]string, error) {
	names, err := s.goldens.Finish()
	var updated []string
	for _, name := range names {
		updated = append(updated, strings.TrimPrefix(filepath.Join(s.goldenDir(), name), s.Catalogue.Root+"/"))
	}
	if s.textUpdates == nil {
		return updated, err
	}
	journeys, textErr := s.textUpdates.Write(s.Catalogue.Root)
	for _, notice := range s.textUpdates.Untried(s.Catalogue.Journeys, journeys) {
		s.Events.Notice(notice)
	}
	return append(updated, journeys...), errors.Join(err, textErr)
}
