// Package report defines the result of a run.
//
// A [Document] holds one [Row] for each journey that ran, with its steps and assertions. The engine
// fills it in, tells an [Observer] as it goes, and calls [Document.Tally] to get the run's verdict.
// A [Challenge] is the same for `journey challenge`.
//
// [WriteJSON] and [Read] store and load a document, and [Merge] joins the documents of a run's shards.
// The JSON field names are a released format. Package render shows a document in every other format.
package report

import (
	"fmt"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/keys"
)

// Schema is the version of the document's format.
const Schema = 1

// Verdict is the result of a row or of a whole run.
type Verdict string

// The verdicts. The last two apply only to a whole run.
const (
	Pass           Verdict = "PASS"
	Fail           Verdict = "FAIL"
	Error          Verdict = "ERROR"
	Skip           Verdict = "SKIP"
	NothingChecked Verdict = "NOTHING_CHECKED"
	NothingChanged Verdict = "NOTHING_CHANGED"
)

// The outcomes of a row, which are more specific than its verdict. A journey's disposition can also be an outcome.
const (
	OutcomePass         = "pass"
	OutcomeRefusal      = "asserted-refusal"
	OutcomeFlaky        = "flaky"
	OutcomeKnownFailure = "known-failure"
	OutcomeQuarantined  = "quarantined"
	OutcomeFail         = "fail"
	OutcomeError        = "error"
	OutcomeUnavailable  = "tier-unavailable"
	OutcomeSkipped      = "skipped"
	OutcomeNotAttempted = "not-attempted"
)

// Document is the result of a whole run. Secrets are masked before anything enters it.
type Document struct {
	Schema     int     `json:"schema"`
	Verdict    Verdict `json:"verdict"`
	Reason     string  `json:"reason,omitempty"` // why the run is not green, when no row explains it
	PassCount  int     `json:"pass_count"`
	FailCount  int     `json:"fail_count"`
	ErrorCount int     `json:"error_count"`
	SkipCount  int     `json:"skip_count"`
	Product    Product `json:"product"`

	// QuarantinedCount is the number of red rows that a quarantine excuses. They are in no other count.
	QuarantinedCount int `json:"quarantined_count,omitempty"`

	Run          string    `json:"run,omitempty"` // the name of the run's folder under .journey/runs
	Dir          string    `json:"dir,omitempty"` // the path of that folder; evidence paths are relative to it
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
	Updated      []string  `json:"updated,omitempty"` // the golden files and cassettes that the run rewrote

	// RequireImplemented is true if a journey with the disposition "unimplemented" fails the run.
	RequireImplemented bool `json:"require_implemented,omitempty"`

	// Coverage has an entry for each language that counted something, under --cover.
	Coverage []Coverage `json:"coverage,omitempty"`

	// Warnings are those of the files, and those of all the rows, each once.
	Warnings []warning.Warning `json:"warnings,omitempty"`

	Rows []*Row `json:"rows"`
}

// Coverage is how much of the product's code in one language the rows ran.
type Coverage struct {
	Language string `json:"language"` // go, python, node or llvm
	Covered  int    `json:"covered"`
	Total    int    `json:"total"`
	Unit     string `json:"unit,omitempty"`   // statements or lines
	Path     string `json:"path"`             // the merged file, or else the folder of the raw ones
	Reason   string `json:"reason,omitempty"` // why there is no total
}

// Product identifies the program that was tested.
type Product struct {
	SHA256 string `json:"sha256"`           // of the program that ran, as sha256sum prints it
	Digest string `json:"digest,omitempty"` // covers the program, the staged files and the inputs
	Path   string `json:"path,omitempty"`
}

// Shard says which part of a suite a document covers. Index counts from 1.
type Shard struct {
	Index int    `json:"index"`
	Count int    `json:"count"`
	Plan  string `json:"plan,omitempty"` // a digest of all the rows, before they were divided
	Vars  string `json:"vars,omitempty"` // a digest of the --var flags, if there were any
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
	Dir         string         `json:"dir,omitempty"` // the base of its evidence paths, if that is not Document.Dir
	File        string         `json:"file,omitempty"`
	Description string         `json:"description,omitempty"`
	Repeat      int            `json:"repeat,omitempty"`   // which repetition of --repeat this is, from 1
	Changed     string         `json:"changed,omitempty"`  // why --changed-since picked it
	Declared    string         `json:"declared,omitempty"` // the support that the journey declares for this row, such as "partial"
	Agrees      *bool          `json:"agrees,omitempty"`   // whether the result matches Declared
	Lied        bool           `json:"lied,omitempty"`     // --lying-actions replaced one of its steps
	Kept        bool           `json:"box_kept,omitempty"`
	Rerun       string         `json:"rerun,omitempty"`   // the command that runs just this row
	Inspect     string         `json:"inspect,omitempty"` // the command that opens a shell in its kept box
	Record      map[string]any `json:"record,omitempty"`  // the variables that the journey asks to have reported
	Evidence    []string       `json:"evidence,omitempty"`
	Notices     []string       `json:"notices,omitempty"`
	Errors      []string       `json:"errors,omitempty"`    // what went wrong in addition to Reason
	FirstTry    *Row           `json:"first_try,omitempty"` // the failed try before this one

	// QuarantineUntil is the last day of its journey's quarantine, if it has one.
	QuarantineUntil string `json:"quarantine_until,omitempty"`

	// Trace is set under --trace.
	Trace *Trace `json:"trace,omitempty"`

	Conversations []Conversation `json:"conversations,omitempty"`

	// Warnings are those that were raised while the row ran.
	Warnings []warning.Warning `json:"warnings,omitempty"`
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
	Skipped bool   `json:"skipped,omitempty"` // it did not run, and counts as OK; Message says why
	Hint    string `json:"hint,omitempty"`
	keys.Pos

	// Source has the lines that a failed check is written on. It is not stored.
	Source []SourceLine `json:"-"`
}

// SourceLine is one line of a catalogue's file, masked.
type SourceLine struct {
	Number int
	Text   string
	Failed bool // it has the key that failed
}

// Step is one step of a row. The steps of a checkpoint are included only if it failed to build.
type Step struct {
	Index  int    `json:"index"`
	StepID string `json:"step_id"`
	Type   string `json:"type"`
	Phase  string `json:"phase"` // setup, steps, cleanup, checkpoint or audit
	Check
	Result    *Result   `json:"result"` // nil if the step did not run
	On        string    `json:"on,omitempty"`
	Attempts  int       `json:"attempts,omitempty"`
	Sensitive bool      `json:"sensitive,omitempty"`
	Effects   []*Effect `json:"effects,omitempty"`
	Steps     []*Step   `json:"steps,omitempty"` // the steps of the flow that this step called
	Evidence  []string  `json:"evidence,omitempty"`
}

// Result is what a step ran and what came of it. Long output is shortened in the middle.
type Result struct {
	Argv        []string        `json:"argv"`
	Command     string          `json:"command,omitempty"`
	Cwd         string          `json:"cwd"`
	Returncode  int             `json:"returncode"`
	TimedOut    bool            `json:"timed_out"`
	DurationS   float64         `json:"duration_s"`
	Stdout      string          `json:"stdout"`
	Stderr      string          `json:"stderr"`
	StdoutBytes int64           `json:"stdout_bytes,omitempty"` // the full size, if Stdout is shortened
	StderrBytes int64           `json:"stderr_bytes,omitempty"`
	Cut         bool            `json:"cut,omitempty"`
	Screens     []result.Screen `json:"screens,omitempty"`
	// StreamsApart is true if a step has screens, and its stdout is not their text.
	StreamsApart bool `json:"streams_apart,omitempty"`
}

// Effect is a check that reads some state before and after a step, to see what the step changed.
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
