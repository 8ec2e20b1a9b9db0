package refresh

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/steps"
)

// recorder records one scenario's capture.
type recorder struct {
	scenario
	folder *run.Folder
	result *Refresh
	draft  *captures.Draft
	exec   *row.Execution
}

// record returns an error whose status is the scenario's verdict.
func (r *recorder) record(ctx context.Context) error {
	installed, err := r.startDraft(ctx)
	if err != nil {
		return r.startError(err)
	}
	if !installed && len(r.Setup) == 0 {
		return r.skipMissingProgram()
	}
	if r.exec, err = r.openBox(ctx); err != nil {
		return r.startError(err)
	}
	err = r.setUp(ctx, installed)
	if err == nil {
		err = r.runTurns(ctx)
	}
	if err == nil {
		err = r.audit(ctx)
	}
	if err == nil {
		err = r.writeCapture(ctx)
	}
	keep := row.StatusOf(err) >= row.Failed && ctx.Err() == nil
	return errors.Join(err, r.closeBox(ctx, keep))
}

// startDraft notes what the capture is made from, and reports whether the program is installed before the setup.
func (r *recorder) startDraft(ctx context.Context) (installed bool, err error) {
	r.draft = &captures.Draft{
		Secrets: r.session.Project.Secrets,
		Metadata: captures.Metadata{
			Scenario:       r.Name,
			BaseCheckpoint: r.base,
			Agent:          r.Agent,
			BinaryName:     r.program(),
			ProductDigest:  r.session.Pool.Product.Digest,
		},
	}
	if r.draft.ScenarioDigest, err = r.digest(); err != nil {
		return false, err
	}
	r.draft.BinaryVersion, installed, err = r.version(ctx)
	return installed, err
}

// startError returns err as an ERROR. If a checkpoint failed to build, it adds the steps and the kept box to the result.
func (r *recorder) startError(err error) error {
	if failure, ok := errors.AsType[*row.BuildError](err); ok {
		r.result.Steps = failure.Steps
		if failure.Kept != nil {
			r.result.BoxID, r.result.BoxRoot = failure.Kept.ID, failure.Kept.Root
		}
	}
	return row.AsError(err)
}

func (r *recorder) skipMissingProgram() error { return row.Skip(r.program() + " is not on the PATH") }

// setUp copies the template and runs the setup, which may install the program.
func (r *recorder) setUp(ctx context.Context, installed bool) error {
	if err := r.draft.NoteBase(ctx, r.exec.Worker()); err != nil {
		return row.AsError(err)
	}
	failed := r.copyTemplate(ctx, r.exec)
	secretErr := r.session.Project.CheckSecrets(&catalogue.Journey{Setup: r.Setup, Steps: r.Audit})
	if failed == nil && r.InitialCommit {
		failed = r.commitProject(ctx, firstCommit)
	}
	if failed == nil && secretErr == nil {
		failed = r.exec.Run(ctx, row.PhaseSetup, r.Setup).Failed
	}
	if failed == nil && r.Otbox.Repository {
		failed = r.commitProject(ctx, otboxStart+firstCommit)
	}
	var lookupErr error
	if !installed && ctx.Err() == nil {
		installed, lookupErr = r.isInstalled(ctx, r.exec)
		// A machine without the program lacks its login too, so a failed setup is expected there.
		if lookupErr == nil && !installed {
			return r.skipMissingProgram()
		}
	}
	if failed != nil {
		return row.WithStatus(max(row.Errored, failed.Status), stepError(failed))
	}
	return row.AsError(errors.Join(lookupErr, secretErr, r.draft.NoteLogins(ctx, r.exec.Worker())))
}

// stepError returns a failed step's position and message, as an error with its status.
func stepError(failed *row.StepRun) error {
	return row.WithStatus(failed.Status, fmt.Errorf("%s: %s: %s", failed.Step.Pos, failed.Step.ID, failed.Message()))
}

// runTurns sends each prompt and verifies its effect. It stops at the first turn that fails.
func (r *recorder) runTurns(ctx context.Context) error {
	for i, turn := range r.Turns {
		id := fmt.Sprintf("turn-%d", i+1)
		newSession := i == 0 || turn.FreshSession
		typed := &turn.Prompt
		if turn.NoPrompt {
			typed = nil
		}
		prompt := turn.AgentTurn(newSession, r.argv(), typed, turn.ExpectRegex, turn.TimeoutS)
		list := []*catalogue.Step{r.newStep(id, turn.Pos, prompt)}
		if len(turn.VerifyCommand) > 0 {
			list = append(list, r.newStep(id+"-verify", turn.Pos, steps.Program(turn.VerifyCommand)))
		}
		if slices.Contains(r.Otbox.RevertAfter, i) {
			list = append(list, r.scriptStep(id+"-revert", turn.Pos, findRevert))
		}
		outcome := r.exec.Run(ctx, row.PhaseSteps, list)
		if outcome.Failed != nil {
			return stepError(outcome.Failed)
		}
		// A turn's own return code says only whether its pattern matched.
		agent := outcome.Steps[0]
		if code := agent.Result.Fields["exit_code"]; code != nil && fmt.Sprint(code) != "0" {
			agent.Fail(fmt.Errorf("the program exited with code %v", code))
			return stepError(agent)
		}
		if turn.VerifyRegex == "" {
			continue
		}
		verify := outcome.Steps[min(1, len(outcome.Steps)-1)]
		if err := r.verifyOutput(ctx, verify, turn); err != nil {
			verify.Fail(errors.New(err.Error())) // only the text is kept, so that the turn is a FAIL whatever the cause
			return stepError(verify)
		}
	}
	return nil
}

// audit runs the checks that decide whether the capture is written.
func (r *recorder) audit(ctx context.Context) error {
	if failed := r.exec.Run(ctx, row.PhaseSteps, r.Audit).Failed; failed != nil {
		return stepError(failed)
	}
	failures, _, err := r.exec.CheckBackground(ctx)
	if len(failures) > 0 {
		return errors.New(failures[0])
	}
	return errors.Join(err, r.exec.AnnounceWarnings())
}

// verifyOutput returns an error unless the output of a turn's verify_command matches its verify_regex.
func (r *recorder) verifyOutput(ctx context.Context, verify *row.StepRun, turn catalogue.ScenarioTurn) error {
	if len(turn.VerifyCommand) == 0 {
		return errors.New("verify_regex needs a verify_command whose output it reads")
	}
	source, err := r.exec.Resolver(ctx).Placeholders().Regexp(turn.VerifyRegex)
	if err != nil {
		return err
	}
	pattern, patternErr := regexp.Compile("(?m)" + source)
	stdout, stdoutErr := verify.Result.Stdout.Whole()
	stderr, stderrErr := verify.Result.Stderr.Whole()
	if err := errors.Join(patternErr, stdoutErr, stderrErr); err != nil {
		return err
	}
	if !pattern.MatchString(stdout + stderr) {
		return fmt.Errorf("its output does not match `%s`", source)
	}
	return nil
}

// writeCapture ends the box's processes, so that its files are final, and captures them.
func (r *recorder) writeCapture(ctx context.Context) error {
	w := r.exec.Worker()
	placeholders := r.exec.Resolver(ctx).Placeholders()
	expected, err := placeholders.Argv(r.Capture.ExpectedPaths)
	if err != nil {
		return row.AsError(err)
	}
	excluded, err := placeholders.Argv(r.Capture.Exclude)
	if err != nil {
		return row.AsError(err)
	}
	found, _, err := w.Finish(ctx, nil)
	if err != nil {
		return row.AsError(err)
	}
	if len(found.Faults) > 0 {
		return errors.New(found.Faults[0])
	}
	root := w.Box.Root + "/"
	for i, glob := range excluded {
		excluded[i] = strings.TrimSuffix(strings.TrimPrefix(glob, root), "/")
	}
	r.draft.Exclude = excluded
	for _, path := range expected {
		_, found, err := w.Files(ctx).Stat(path)
		if err != nil {
			return row.AsError(err)
		}
		if !found {
			return fmt.Errorf("%s: %s is among expected_paths, and is not there", r.Path, path)
		}
		r.draft.Expected = append(r.draft.Expected, strings.TrimPrefix(filepath.Clean(w.Box.Path(path)), root))
	}
	warnings, err := r.draft.Write(ctx, w, r.captureDir())
	if err != nil {
		return err
	}
	r.result.Metadata = &r.draft.Metadata
	for _, warning := range warnings {
		r.result.Warnings = append(r.result.Warnings, r.session.Mask(warning))
	}
	return nil
}

// closeBox saves the transcript, and removes the box or leaves it up until `journey down`.
func (r *recorder) closeBox(ctx context.Context, keep bool) error {
	var closing row.CloseOptions
	if keep {
		closing.Keep = &pool.Record{Row: "scenario " + r.Name, Runs: []string{r.folder.Name}}
	}
	logErr := r.writePaneLog()
	closed, closeErr := r.exec.Close(ctx, closing)
	r.result.Steps = r.exec.ReportSteps()
	if closed.Kept {
		r.result.BoxID, r.result.BoxRoot = closing.Keep.ID, closing.Keep.Root
	}
	return row.AsError(errors.Join(logErr, closeErr))
}
