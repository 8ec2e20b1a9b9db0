// Package catalogue finds, decodes and validates a project's TOML files.
package catalogue

import (
	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/drivers"
	"github.com/journey/journey/internal/expression"
	"github.com/journey/journey/internal/keys"
	"github.com/journey/journey/internal/variables"
	"github.com/journey/journey/steps"
)

// Catalogue is a project's files, all valid.
type Catalogue struct {
	Root         string // {repo_root}, absolute
	Dir          string // {catalogue}, absolute
	Project      Project
	Journeys     []*Journey // by name
	Checkpoints  map[string]*Checkpoint
	Flows        map[string]*Flow
	Scenarios    map[string]*Scenario
	Trajectories *Trajectories // nil without the file
	Warnings     []string      // each starts with file:line
	Digest       string        // of the files' paths and contents
	Expressions  *expression.Cache
	Names        *variables.Names // the variables that every file may name
}

// Project is journey.toml.
type Project struct {
	Catalogue    string              `toml:"catalogue"`
	PassEnv      []string            `toml:"pass_env"`
	Secrets      []string            `toml:"secrets"`
	Dialect      string              `toml:"dialect"`
	CLI          CLI                 `toml:"cli"`
	Env          map[string]string   `toml:"env"`
	Vars         map[string]any      `toml:"vars"`
	Capabilities map[string][]string `toml:"capabilities"`
	Drivers      drivers.Config      `toml:"drivers"`
	Inventory    InventorySource     `toml:"inventory"`
}

// Otbox says whether the files are read in otbox's dialect.
func (p *Project) Otbox() bool { return p.Dialect == "otbox" }

// CLI is the product under test.
type CLI struct {
	Argv   []string `toml:"argv"`
	Build  []string `toml:"build"`
	Inputs []string `toml:"inputs"`
}

// InventorySource says where the product's commands come from.
type InventorySource struct {
	Commands []string `toml:"commands"`
}

// File is what every loaded file has.
type File struct {
	Path  string           // relative to Root where it is inside it
	Names *variables.Names // the variables that it may name
	// Definition is its content without comments, layout, key order or description.
	Definition []byte
}

// Journey is one test.
type Journey struct {
	File            `toml:"-"`
	Name            string            `toml:"name"`
	Description     string            `toml:"description"`
	Lane            string            `toml:"lane"` // never empty once loaded
	Tier            int               `toml:"tier"`
	TierLabel       string            `toml:"tier_label"` // never empty once loaded
	Trajectories    []string          `toml:"trajectories"`
	Requires        []string          `toml:"requires"`
	Persona         string            `toml:"persona"`
	CILane          string            `toml:"ci_lane"`
	Tags            []string          `toml:"tags"`
	FromCheckpoints []string          `toml:"from_checkpoints"`
	Seed            string            `toml:"seed"`
	Timeout         keys.Duration     `toml:"timeout"`
	Vars            map[string]any    `toml:"vars"`
	Env             map[string]string `toml:"env"`
	Covers          []string          `toml:"covers"`
	Locks           []string          `toml:"locks"`
	Leaks           string            `toml:"leaks"`
	Manual          bool              `toml:"manual"`
	Record          []string          `toml:"record"`
	Disposition     string            `toml:"disposition"`
	Reason          string            `toml:"reason"`
	Preconditions   map[string]any    `toml:"preconditions"`
	Matrix          Matrix            `toml:"matrix"`
	Declared        []Declared        `toml:"declared"`
	Setup           []*Step           `toml:"setup"`
	Steps           []*Step           `toml:"steps"`
	Assertions      []*Assertion      `toml:"assertions"`
	Cleanup         []*Step           `toml:"cleanup"`
}

// Matrix is a journey's axes, in the file's order.
type Matrix []Axis

// Axis is one variable of a matrix. A value is a scalar, or a table with a name.
type Axis struct {
	Name   string
	Values []any
}

// Declared is what a journey claims of some of its rows.
type Declared struct {
	Pos     keys.Pos `toml:"-"`
	When    string   `toml:"when" as:"expr"`
	Support string   `toml:"support"`
	FailsAt string   `toml:"fails_at"`
	Reason  string   `toml:"reason"`
}

// Step is the keys of every step, with those of its kind.
type Step struct {
	Pos  keys.Pos   `toml:"-"`
	Kind steps.Kind `toml:"-"`
	// Compared says that an assertion needs the box compared before and after this step.
	Compared bool `toml:"-"`

	Type             string                 `toml:"type"` // never empty once loaded
	ID               string                 `toml:"id"`   // never empty once loaded
	Timeout          keys.Duration          `toml:"timeout"`
	Env              map[string]string      `toml:"env"`
	Cwd              string                 `toml:"cwd"`
	Stdin            *string                `toml:"stdin"`
	ExpectReturncode Returncodes            `toml:"expect_returncode"`
	Expect           keys.OneOrMany[string] `toml:"expect" as:"expr"`
	Save             map[string]string      `toml:"save" as:"expr"`
	If               string                 `toml:"if" as:"expr"`
	Retry            *Retry                 `toml:"retry"`
	Soft             bool                   `toml:"soft"`
	Hint             Hints                  `toml:"hint"`
	Sensitive        bool                   `toml:"sensitive"`
	On               string                 `toml:"on"`
	Refusal          string                 `toml:"refusal"`
	Effects          []*Effect              `toml:"effects"`
	Challenge        *bool                  `toml:"challenge"`
	Reason           string                 `toml:"reason"`
}

// Returncodes are those that a step accepts. The zero value says that the file names none.
// The loader sets Any where a returncode assertion names the step.
type Returncodes struct {
	Any   bool
	Codes []int
}

// Retry repeats a step until it passes.
type Retry struct {
	Within keys.Duration `toml:"within"`
	Every  keys.Duration `toml:"every"`
}

// Hints are tried in order. A plain text is one hint with no Match.
type Hints []Hint

// Hint is what the author tells the reader of a failure.
type Hint struct {
	Match   string `toml:"match" as:"regexp"`
	Say     string `toml:"say"`
	Outcome string `toml:"outcome"`
}

// Effect is an independent read before and after a step.
type Effect struct {
	Pos       keys.Pos      `toml:"-"`
	Read      *Step         `toml:"read"`
	Before    string        `toml:"before" as:"expr"`
	After     string        `toml:"after" as:"expr"`
	Unchanged bool          `toml:"unchanged"`
	Within    keys.Duration `toml:"within"`
	Restored  bool          `toml:"restored"`
}

// Assertion is the keys of every assertion, with those of its kind.
type Assertion struct {
	Pos   keys.Pos        `toml:"-"`
	Check assertions.Kind `toml:"-"`

	Kind string `toml:"kind"`
	Step string `toml:"step"` // the default is filled in once loaded, but not for a stepless kind
	If   string `toml:"if" as:"expr"`
	Hint Hints  `toml:"hint"`
	On   string `toml:"on"`
}

// Checkpoint is a named state of a box.
type Checkpoint struct {
	File         `toml:"-"`
	Name         string         `toml:"name"`
	Description  string         `toml:"description"`
	ComposedFrom string         `toml:"composed_from"`
	Capture      string         `toml:"capture"`
	Inputs       []string       `toml:"inputs"`
	Cache        *bool          `toml:"cache"`
	UsesCLI      *bool          `toml:"uses_cli"`
	Requires     []string       `toml:"requires"`
	Provides     map[string]any `toml:"provides"`
	Steps        []*Step        `toml:"steps"`
	Audit        []*Step        `toml:"audit"`
}

// Flow is steps that journeys share.
type Flow struct {
	File        `toml:"-"`
	Name        string   `toml:"name"`
	Description string   `toml:"description"`
	Params      []string `toml:"params"`
	Steps       []*Step  `toml:"steps"`
}

// Scenario drives a real program to record a capture.
type Scenario struct {
	File           `toml:"-"`
	Name           string   `toml:"name"`
	Description    string   `toml:"description"`
	Agent          string   `toml:"agent"`
	BinaryName     string   `toml:"binary_name"`
	Argv           []string `toml:"argv" as:"argv"`
	VersionArgv    []string `toml:"version_argv" as:"argv"`
	FromCheckpoint string   `toml:"from_checkpoint"`
	Setup          []*Step  `toml:"setup"`
	InitialState   struct {
		Template string `toml:"template"`
	} `toml:"initial_state"`
	Turns   []ScenarioTurn `toml:"turns"`
	Capture struct {
		ArtifactDir   string   `toml:"artifact_dir"` // never empty once loaded
		ExpectedPaths []string `toml:"expected_paths"`
		Exclude       []string `toml:"exclude"`
	} `toml:"capture"`
}

// ScenarioTurn is one exchange with the program.
type ScenarioTurn struct {
	Pos           keys.Pos      `toml:"-"`
	Prompt        string        `toml:"prompt"`
	ExpectRegex   string        `toml:"expect_regex" as:"regexp"`
	TimeoutS      keys.Duration `toml:"timeout_s"`
	VerifyCommand []string      `toml:"verify_command" as:"argv"`
	VerifyRegex   string        `toml:"verify_regex" as:"regexp"`
	FreshSession  bool          `toml:"fresh_session"`
}

// Trajectories is trajectories.toml.
type Trajectories struct {
	File         `toml:"-"`
	Ignore       []string     `toml:"ignore"`
	Trajectories []Trajectory `toml:"trajectories"`
}

// Trajectory is a job that users do, with the commands that it takes.
type Trajectory struct {
	Pos      keys.Pos `toml:"-"`
	Name     string   `toml:"name"`
	Job      string   `toml:"job"`
	Commands []string `toml:"commands"`
	MinTier  string   `toml:"min_tier"`
}
