package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/terminal"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// Refresh is what came of one scenario, or in a dry run what would be done.
type Refresh struct {
	Scenario       string         `json:"scenario"`
	Verdict        report.Verdict `json:"verdict"` // none in a dry run, unless it would skip
	Reason         string         `json:"reason"`
	DurationS      float64        `json:"duration_s"`
	BaseCheckpoint string         `json:"base_checkpoint"`
	Template       string         `json:"template"`
	Argv           []string       `json:"argv"` // none for the built-in agent
	Prompts        []string       `json:"prompts"`
	ArtifactDir    string         `json:"artifact_dir"`

	Metadata *captures.Metadata `json:"metadata,omitempty"`
	Warnings []string           `json:"warnings,omitempty"`
	PaneLog  string             `json:"pane_log,omitempty"`
	BoxID    string             `json:"box_id,omitempty"` // of the box that stays up after a failure
	BoxRoot  string             `json:"box_root,omitempty"`
	Steps    []*report.Step     `json:"steps,omitempty"`
}

// RefreshCaptures records the captures of the scenarios with those names, or with none of all,
// one after the other, and hands each result to done. A base replaces their own checkpoints.
// An error says that nothing ran, or that ctx ended.
func (s *Session) RefreshCaptures(ctx context.Context, names []string, base string, done func(*Refresh)) (err error) {
	scenarios, err := s.scenarios(names, base)
	if err != nil {
		return err
	}
	if !s.opts.DryRun {
		if err := s.prepare(ctx); err != nil {
			return err
		}
		if err := s.beginRun(); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.endRun(ctx, nil)) }()
	}
	for _, sc := range scenarios {
		r := sc.plan()
		if s.opts.DryRun {
			sc.foresee(r)
		} else {
			began := time.Now()
			r.conclude(sc.refresh(ctx, r), s)
			r.DurationS = seconds(time.Since(began))
		}
		if done(r); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (sc scenario) plan() *Refresh {
	r := &Refresh{Scenario: sc.Name, BaseCheckpoint: sc.base, Template: sc.InitialState.Template, Argv: sc.argv(), ArtifactDir: sc.dir()}
	for _, turn := range sc.Turns {
		r.Prompts = append(r.Prompts, sc.s.Mask(turn.Prompt))
	}
	return r
}

// foresee says whether a refresh would skip, as far as that is known with nothing built.
func (sc scenario) foresee(r *Refresh) {
	if program := sc.program(); program != "" && !strings.Contains(program, "{") {
		if _, err := process.LookPath(program, []string{"PATH=" + box.BasePath()}, ""); err != nil {
			r.Verdict, r.Reason = report.Skip, err.Error()+", unless the build or the setup puts it there"
		}
	}
}

func (r *Refresh) conclude(err error, s *Session) {
	v, row := &verdict{}, &report.Row{}
	if err != nil {
		v.add(statusOf(err), err.Error())
	}
	v.write(row, s.Mask)
	r.Verdict, r.Reason = row.Verdict, row.Reason
}

func (sc scenario) refresh(ctx context.Context, r *Refresh) (err error) {
	draft := &captures.Draft{Secrets: sc.s.secrets, Metadata: captures.Metadata{
		Scenario: sc.Name, BaseCheckpoint: sc.base, Agent: sc.Agent, BinaryName: sc.program(), ProductDigest: sc.s.product.Digest,
	}}
	installed := false
	if draft.ScenarioDigest, err = sc.digest(); err == nil {
		draft.BinaryVersion, installed, err = sc.version(ctx)
	}
	if err == nil && !installed && len(sc.Setup) == 0 {
		return sc.missing()
	}
	var t *trial
	if err == nil {
		t, err = sc.open(ctx)
	}
	if err != nil {
		if failure, ok := errors.AsType[*buildError](err); ok {
			if r.Steps = failure.steps; failure.kept != nil {
				r.BoxID, r.BoxRoot = failure.kept.ID, failure.kept.Root
			}
		}
		return fault{err}
	}
	if err = sc.setUp(ctx, t, draft, installed); err == nil {
		err = sc.converse(ctx, t)
	}
	if err == nil {
		err = sc.write(ctx, t, draft, r)
	}
	return errors.Join(err, sc.finish(ctx, t, r, statusOf(err) >= failed && ctx.Err() == nil))
}

func (sc scenario) missing() error { return skip(sc.program() + " is not on the PATH") }

// setUp brings the box to where the program can start. One that is not installed may come with the setup.
func (sc scenario) setUp(ctx context.Context, t *trial, draft *captures.Draft, installed bool) (err error) {
	if err := draft.NoteBase(ctx, t.box.worker); err != nil {
		return fault{err}
	}
	broken := sc.copyTemplate(ctx, t)
	secretErr := sc.s.missingSecret(&catalogue.Journey{Setup: sc.Setup})
	if broken == nil && secretErr == nil {
		broken = t.runList(ctx, phaseSetup, sc.Setup)
	}
	if !installed && ctx.Err() == nil {
		if installed, err = sc.installed(ctx, t); err == nil && !installed {
			return sc.missing() // where the program is missing its login is too, so a failed setup is no news
		}
	}
	if broken != nil {
		return withStatus(max(errored, broken.status), t.failureOf(broken))
	}
	if err = errors.Join(err, secretErr, draft.NoteLogins(ctx, t.box.worker)); err != nil {
		return fault{err}
	}
	return nil
}

func (t *trial) failureOf(run *stepRun) error {
	return withStatus(run.status, fmt.Errorf("%s: %s: %s", run.step.Pos, run.step.ID, shownMessage(run.report.Check, run.redact)))
}

func (sc scenario) converse(ctx context.Context, t *trial) error {
	for i, turn := range sc.Turns {
		id := fmt.Sprintf("turn-%d", i+1)
		list := []*catalogue.Step{sc.step(id, turn.Pos, steps.AgentTurn(i == 0 || turn.FreshSession, sc.argv(), turn.Prompt, turn.ExpectRegex, turn.TimeoutS))}
		if len(turn.VerifyCommand) > 0 {
			list = append(list, sc.step(id+"-verify", turn.Pos, steps.Program(turn.VerifyCommand)))
		}
		if broken := t.runList(ctx, phaseSteps, list); broken != nil {
			return t.failureOf(broken)
		}
		if last := t.done[len(t.done)-1]; turn.VerifyRegex != "" {
			if err := t.verifyOutput(ctx, last, turn); err != nil {
				last.status, last.report.OK, last.report.Message = failed, false, err.Error()
				return t.failureOf(last)
			}
		}
	}
	faults, _, err := t.checkBoxes(ctx)
	if len(faults) > 0 {
		return errors.New(faults[0])
	}
	return err
}

func (t *trial) verifyOutput(ctx context.Context, run *stepRun, turn catalogue.ScenarioTurn) error {
	if len(turn.VerifyCommand) == 0 {
		return errors.New("verify_regex needs a verify_command whose output it reads")
	}
	source, err := t.top.view(ctx, t.box).placeholders().Regexp(turn.VerifyRegex)
	if err != nil {
		return err
	}
	pattern, err := regexp.Compile("(?m)" + source)
	stdout, stdoutErr := run.result.Stdout.Whole()
	stderr, stderrErr := run.result.Stderr.Whole()
	if err = errors.Join(err, stdoutErr, stderrErr); err == nil && !pattern.MatchString(stdout+stderr) {
		err = fmt.Errorf("its output does not match `%s`", source)
	}
	return err
}

// write ends the box's processes, so that its files are final, and captures them.
func (sc scenario) write(ctx context.Context, t *trial, draft *captures.Draft, r *Refresh) error {
	w, scope := t.box.worker, t.top.view(ctx, t.box).placeholders()
	expected, err := scope.Argv(sc.Capture.ExpectedPaths)
	if err == nil {
		draft.Exclude, err = scope.Argv(sc.Capture.Exclude)
	}
	if err == nil {
		_, _, err = w.Finish(ctx, nil)
	}
	if err != nil {
		return fault{err}
	}
	for i, glob := range draft.Exclude {
		draft.Exclude[i] = strings.TrimSuffix(strings.TrimPrefix(glob, w.Box.Root+"/"), "/")
	}
	for _, path := range expected {
		if _, found, err := w.Files(ctx).Stat(path); err != nil {
			return fault{err}
		} else if !found {
			return fmt.Errorf("%s: %s is among expected_paths, and is not there", sc.Path, path)
		}
		draft.Expected = append(draft.Expected, strings.TrimPrefix(filepath.Clean(w.Box.Path(path)), w.Box.Root+"/"))
	}
	warnings, err := draft.Write(ctx, w, sc.dir())
	if err != nil {
		return err
	}
	r.Metadata = &draft.Metadata
	for _, warning := range warnings {
		r.Warnings = append(r.Warnings, sc.s.Mask(warning))
	}
	return nil
}

// finish closes the box, or leaves it up as a person's, and puts the transcript with its evidence.
func (sc scenario) finish(ctx context.Context, t *trial, r *Refresh, keep bool) error {
	s, c := sc.s, closing{}
	if keep {
		c.record = &Box{Row: "scenario " + sc.Name, Runs: []string{s.run.name}}
	}
	transcript, err := t.transcript()
	if paneLog := filepath.Join(s.run.dir, t.evidenceName(nil, "pane.log")); t.ran > 0 {
		if err = errors.Join(err, os.MkdirAll(filepath.Dir(paneLog), 0o755), os.WriteFile(paneLog, []byte(terminal.NewConcealer(s.secrets.Values()).Text(transcript)), 0o644)); err == nil {
			r.PaneLog = paneLog
		}
	}
	out, closeErr := t.finish(ctx, c)
	if r.Steps = t.publishSteps(t.done); out.kept {
		r.BoxID, r.BoxRoot = c.record.ID, c.record.Root
	}
	if err = errors.Join(err, closeErr); err != nil {
		return fault{err}
	}
	return nil
}

// transcript gives the last screen, with its scrollback, of each terminal that the trial opened.
func (t *trial) transcript() (string, error) {
	var all strings.Builder
	var last *stepRun
	var err error
	flush := func() {
		if last != nil {
			text := last.result.Stdout
			text.Cut = false // what is left of it is still worth reading
			err = errors.Join(err, text.Copy(&all))
		}
	}
	for _, run := range t.done {
		if run.result == nil || len(run.result.Screens) == 0 || run.report.Sensitive {
			continue
		}
		if last != nil && !slices.Equal(last.result.Evidence, run.result.Evidence) {
			flush()
		}
		last = run
	}
	flush()
	return all.String(), err
}
