// Package report holds the one document that a run produces, and its renderings.
package report

import (
	"fmt"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
)

// Schema is the version of the document's format.
const Schema = 1

// Verdict is a row's or a run's.
type Verdict string

// The verdicts. The last two are a run's only.
const (
	Pass           Verdict = "PASS"
	Fail           Verdict = "FAIL"
	Error          Verdict = "ERROR"
	Skip           Verdict = "SKIP"
	NothingChecked Verdict = "NOTHING_CHECKED"
	NothingChanged Verdict = "NOTHING_CHANGED"
)

// The outcomes, which say more than a verdict. A journey's disposition is one too.
const (
	OutcomePass         = "pass"
	OutcomeRefusal      = "asserted-refusal"
	OutcomeFlaky        = "flaky"
	OutcomeKnownFailure = "known-failure"
	OutcomeFail         = "fail"
	OutcomeError        = "error"
	OutcomeUnavailable  = "tier-unavailable"
	OutcomeSkipped      = "skipped"
	OutcomeNotAttempted = "not-attempted"
)

// Document is a whole run. Secrets are masked before anything enters it.
type Document struct {
	Schema     int     `json:"schema"`
	Verdict    Verdict `json:"verdict"`
	Reason     string  `json:"reason,omitempty"` // why the run is not green, where no row says it
	PassCount  int     `json:"pass_count"`
	FailCount  int     `json:"fail_count"`
	ErrorCount int     `json:"error_count"`
	SkipCount  int     `json:"skip_count"`
	Product    Product `json:"product"`

	Run          string    `json:"run,omitempty"` // its folder's name under .journey/runs
	Dir          string    `json:"dir,omitempty"` // that folder; evidence paths are relative to it
	Version      string    `json:"version,omitempty"`
	Started      time.Time `json:"started,omitzero"`
	DurationS    float64   `json:"duration_s"`
	Driver       string    `json:"driver,omitempty"`
	Platform     string    `json:"platform,omitempty"`
	RepoRoot     string    `json:"repo_root,omitempty"`
	Commit       string    `json:"commit,omitempty"`
	Dirty        bool      `json:"dirty,omitempty"`
	Catalogue    string    `json:"catalogue_sha256,omitempty"`
	Shard        *Shard    `json:"shard,omitempty"`
	Interrupted  bool      `json:"interrupted,omitempty"`
	DryRun       bool      `json:"dry_run,omitempty"`
	LyingActions bool      `json:"lying_actions,omitempty"`
	AllowFlaky   bool      `json:"allow_flaky,omitempty"`
	Notices      []string  `json:"notices,omitempty"`
	Updated      []string  `json:"updated,omitempty"` // golden files that --update rewrote

	Rows []*Row `json:"rows"`
}

// Product names what was tested.
type Product struct {
	SHA256 string `json:"sha256"`           // of the program that ran, as sha256sum gives it
	Digest string `json:"digest,omitempty"` // of that, the stage and the inputs
	Path   string `json:"path,omitempty"`
}

// Shard says which part of a suite a document covers. Index counts from 1.
type Shard struct {
	Index int    `json:"index"`
	Count int    `json:"count"`
	Plan  string `json:"plan,omitempty"` // a digest of the rows that were divided
}

// String returns the shard as --shard takes it, such as "2/5".
func (s *Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Row is one journey on one checkpoint with one set of matrix values.
type Row struct {
	Journey            string          `json:"journey"`
	BaseCheckpoint     string          `json:"base_checkpoint"`
	Params             map[string]any  `json:"params"`
	Verdict            Verdict         `json:"verdict"`
	Outcome            string          `json:"outcome"`
	Reason             string          `json:"reason"`
	DurationS          float64         `json:"duration_s"`
	BoxID              string          `json:"box_id"`
	BoxRoot            string          `json:"box_root"`
	CheckpointCacheHit bool            `json:"checkpoint_cache_hit"`
	CaptureMetadata    CaptureMetadata `json:"capture_metadata"`
	Leaks              []Leak          `json:"leaks"`
	Steps              []*Step         `json:"steps"`
	Assertions         []*Assertion    `json:"assertions"`

	ID          string         `json:"id"`            // journey, checkpoint and matrix values, as people read them
	Order       int            `json:"order"`         // its place among all the planned rows, before sharding
	Dir         string         `json:"dir,omitempty"` // what its evidence paths are relative to, where that is not the document's
	File        string         `json:"file,omitempty"`
	Description string         `json:"description,omitempty"`
	Repeat      int            `json:"repeat,omitempty"`  // from 1, under --repeat
	Changed     string         `json:"changed,omitempty"` // why --changed-since picked it
	Declared    string         `json:"declared,omitempty"`
	Agrees      *bool          `json:"agrees,omitempty"`
	Lied        bool           `json:"lied,omitempty"`
	Kept        bool           `json:"box_kept,omitempty"`
	Rerun       string         `json:"rerun,omitempty"`   // the command that runs just this row
	Inspect     string         `json:"inspect,omitempty"` // the command that opens a shell in its kept box
	Record      map[string]any `json:"record,omitempty"`
	Evidence    []string       `json:"evidence,omitempty"`
	Notices     []string       `json:"notices,omitempty"`
	Errors      []string       `json:"errors,omitempty"`    // what else went wrong, beside Reason
	FirstTry    *Row           `json:"first_try,omitempty"` // under --rerun
}

// CaptureMetadata says where a checkpoint's state came from: "artifact", "synthetic", or "" with no checkpoint.
type CaptureMetadata struct {
	Source string `json:"source"`
}

// Leak is a process that outlived a row's cleanup.
type Leak struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
}

// Check is what steps and assertions have in common.
type Check struct {
	OK bool `json:"ok"`
	result.Mismatch
	Message string `json:"message"`
	Skipped bool   `json:"skipped,omitempty"` // OK, but it did not run; Message says why
	Hint    string `json:"hint,omitempty"`
	keys.Pos
}

// Step is one step of a row. A checkpoint's are there only when it failed to build.
type Step struct {
	Index  int    `json:"index"`
	StepID string `json:"step_id"`
	Type   string `json:"type"`
	Phase  string `json:"phase"` // setup, steps, cleanup, checkpoint or audit
	Check
	Result    *Result   `json:"result"` // nil where it did not run
	On        string    `json:"on,omitempty"`
	Attempts  int       `json:"attempts,omitempty"`
	Sensitive bool      `json:"sensitive,omitempty"`
	Effects   []*Effect `json:"effects,omitempty"`
	Steps     []*Step   `json:"steps,omitempty"` // a flow's
	Evidence  []string  `json:"evidence,omitempty"`
}

// Result is a step's, with long output shortened in the middle.
type Result struct {
	Argv        []string        `json:"argv"`
	Command     string          `json:"command,omitempty"`
	Cwd         string          `json:"cwd"`
	Returncode  int             `json:"returncode"`
	TimedOut    bool            `json:"timed_out"`
	DurationS   float64         `json:"duration_s"`
	Stdout      string          `json:"stdout"`
	Stderr      string          `json:"stderr"`
	StdoutBytes int64           `json:"stdout_bytes,omitempty"` // the whole size, where Stdout is shortened
	StderrBytes int64           `json:"stderr_bytes,omitempty"`
	Cut         bool            `json:"cut,omitempty"`
	Screens     []result.Screen `json:"screens,omitempty"`
}

// Effect is an independent read around a step.
type Effect struct {
	Check
	Read     string  `json:"read"`
	Before   string  `json:"before"`
	After    string  `json:"after"`
	Restored *string `json:"restored,omitempty"`
}

// Assertion is one assertion of a row.
type Assertion struct {
	Index int    `json:"index"`
	Kind  string `json:"kind"`
	Check
	Step string `json:"step,omitempty"` // the id of the step that it read
}

// Observer follows a run as it goes. Its methods are never called at the same time.
type Observer interface {
	// Planned comes once, with the rows in the catalogue's order and no verdicts yet.
	Planned(rows []*Row)
	// Notice is something that the user should know, such as a damaged snapshot being rebuilt.
	Notice(text string)
	// Building and Built surround the build of the product or of a checkpoint.
	Building(what string)
	Built(what string, took time.Duration, ok bool)
	Started(id string)
	Finished(row *Row)
}
