// Package refresh records captures from scenarios, and checks whether they are still fresh.
//
// A scenario drives a program, usually an agent, through turns in a terminal. RefreshCaptures
// forks the scenario's checkpoint, copies its template, runs its setup, its turns and its audit, and
// stores the box's files as a capture. A scenario whose program is not installed is skipped,
// and the box of one that fails stays up. CheckCaptures records nothing: it compares each
// capture with the current scenario, product and version of the agent.
package refresh

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/report"
)

// Refresh is the result of recording one scenario, or in a dry run what would be done.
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

// RefreshCaptures records the named scenarios, or all of them if names is empty, one after
// the other, and calls done with each result. A base replaces their own checkpoints.
// An error means that nothing ran, or that ctx ended.
func RefreshCaptures(ctx context.Context, s *run.Session, names []string, base string, done func(*Refresh)) (err error) {
	scenarios, err := findScenarios(s, names, base)
	if err != nil {
		return err
	}
	var folder *run.Folder
	if !s.Options.DryRun {
		if err := s.Prepare(ctx); err != nil {
			return err
		}
		if folder, err = s.BeginRun(); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.EndRun(ctx, nil)) }()
	}
	for _, sc := range scenarios {
		result := sc.describe()
		if s.Options.DryRun {
			sc.predictSkip(result)
		} else {
			sc.refresh(ctx, folder, result)
		}
		done(result)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// describe returns the part of a scenario's result that is known before it runs.
func (sc scenario) describe() *Refresh {
	result := &Refresh{
		Scenario:       sc.Name,
		BaseCheckpoint: sc.base,
		Template:       sc.InitialState.Template,
		Argv:           sc.argv(),
		ArtifactDir:    sc.captureDir(),
	}
	for _, w := range sc.session.Catalogue.NamedWarnings {
		if w.File == sc.Path {
			result.Warnings = append(result.Warnings, sc.session.Mask(w.String()))
		}
	}
	for _, turn := range sc.Turns {
		if !turn.NoPrompt {
			result.Prompts = append(result.Prompts, sc.session.Mask(turn.Prompt))
		}
	}
	return result
}

// predictSkip marks a dry run's result as skipped if the program is missing, as far as that is known with nothing built.
func (sc scenario) predictSkip(result *Refresh) {
	program := sc.program()
	if program == "" || strings.Contains(program, "{") {
		return
	}
	if _, err := process.LookPath(program, []string{"PATH=" + box.BasePath()}, ""); err != nil {
		result.Verdict = report.Skip
		result.Reason = err.Error() + ", unless the build or the setup puts it there"
	}
}

// refresh records the scenario, and fills in the rest of its result.
func (sc scenario) refresh(ctx context.Context, folder *run.Folder, result *Refresh) {
	began := time.Now()
	r := &recorder{scenario: sc, folder: folder, result: result}
	err := r.record(ctx)
	result.Verdict = row.VerdictOf(err)
	if err != nil {
		result.Reason = sc.session.Mask(err.Error())
	}
	result.DurationS = row.Seconds(time.Since(began))
}
