package catalogue

import (
	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// Catalogue is a project's files, all valid.
type Catalogue struct {
	Root          string // {repo_root}, absolute
	Dir           string // {catalogue}, absolute
	Project       Project
	Journeys      []*Journey // sorted by name
	Checkpoints   map[string]*Checkpoint
	Flows         map[string]*Flow
	Scenarios     map[string]*Scenario
	Trajectories  *Trajectories     // nil without the file
	Warnings      []string          // each starts with file:line
	NamedWarnings []warning.Warning // the same warnings, in their parts
	Ignored       []Problem         // those of the broken files that Options.OnlyNeeded left out
	Digest        string            // of the files' paths and contents
	Expressions   *expression.Cache
	Names         *variables.Names // the built-in variables, the project's, and those that checkpoints save

	workDir string // the folder that relative paths on the command line start from
}

// Project is journey.toml.
type Project struct {
	Catalogue    string                 `toml:"catalogue" help:"The folder that holds journeys/, checkpoints/ and the rest. Default: e2e."`
	PassEnv      []string               `toml:"pass_env" help:"Your environment variables to pass into every box. A name may be a glob, such as AWS_*."`
	Secrets      []string               `toml:"secrets" help:"Your environment variables to pass into boxes, usable as {env.NAME}, and masked everywhere."`
	Dialect      string                 `toml:"dialect" enum:"otbox" help:"Read an otbox catalogue as it is."`
	Strict       bool                   `toml:"strict" help:"Make every warning a failure. A later release may add a warning."`
	Allow        []string               `toml:"allow" as:"literal" help:"Names of warnings to accept in the whole project."`
	CLI          CLI                    `toml:"cli" help:"The product under test."`
	Env          map[string]string      `toml:"env" unsets:"true" help:"Environment variables set in every box. false unsets one."`
	Vars         map[string]any         `toml:"vars" help:"More variables, which may use the built-in ones."`
	Capabilities map[string][]string    `toml:"capabilities" help:"Your own names for requires. Each is a command that exits 0 when the capability is there."`
	Driver       keys.OneOrMany[string] `toml:"driver" as:"literal" help:"Where boxes live unless --driver is given: local, sandbox, docker, ssh or lima. Of a list, the first that works on this machine. Default: local."`
	Drivers      drivers.Config         `toml:"drivers" help:"Settings of the drivers that boxes live on."`
	Inventory    InventorySource        `toml:"inventory" help:"Where the inventory finds the product's commands."`
}

// CLI is the product under test.
type CLI struct {
	Argv   []string `toml:"argv" as:"argv" help:"The product's command. A cli step appends its argv to this."`
	Build  []string `toml:"build" as:"argv" help:"A command that builds the product into {stage}: once a run, on the host, in {repo_root}. In it, {cover} is true under --cover, and else false. {guest_os} and {guest_arch} say where the product will run, as Go names it."`
	Inputs []string `toml:"inputs" help:"Globs of other files that belong to the product. A change to one counts as a new product."`
}

// InventorySource says where the product's commands come from.
type InventorySource struct {
	Commands []string `toml:"commands" as:"argv" help:"A command that prints the product's commands, one a line. Default: crawl its --help."`
	Flags    bool     `toml:"flags" help:"Count flags too, as --flags does. Default: only for a product with no subcommand."`
}

// File holds the fields that every loaded file has.
type File struct {
	Path  string           // relative to Root where it is inside it
	Names *variables.Names // the variables that it may name
	// Definition is its content without comments, layout, key order or description.
	// It is slow to make, so a journey has one only if the project has secrets to look for in it.
	Definition []byte
}

// Journey is one test.
type Journey struct {
	File `toml:"-"`
	// FullName is FOLDER/FILE, or FOLDER/FILE/CASE, below journeys/. Name has the folders only if it needs them to be unique.
	FullName string `toml:"-"`
	// Pos is the start of its file, or of its case.
	Pos keys.Pos `toml:"-"`
	// Case is the name of its [[cases]] table, if it is one.
	Case string `toml:"-"`

	Name            string            `toml:"name" help:"What commands and reports call it. Default: the file's name without .toml."`
	Description     string            `toml:"description" help:"What it proves."`
	Lane            string            `toml:"lane" enum:"core,extended,diagnostic" help:"A label, for --lane. Default: core."` // never empty once loaded
	Tier            int               `toml:"tier" enum:"0,1" help:"1 is opt-in: skipped unless the driver is ssh or --tier 1 is given. Default: 0."`
	TierLabel       string            `toml:"tier_label" enum:"bronze,silver,gold" help:"How close it is to real use. gold must start from a capture; the others are your own claim. Default: bronze."` // never empty once loaded
	Trajectories    []string          `toml:"trajectories" help:"The user jobs in trajectories.toml that it tests."`
	Requires        []string          `toml:"requires" help:"Capabilities, operating systems or programs, without which it is skipped."`
	Persona         string            `toml:"persona" help:"A label: the kind of user that it stands for."`
	CILane          string            `toml:"ci_lane" help:"A label: which CI job runs it."`
	Tags            []string          `toml:"tags" help:"Labels, for --tag."`
	FromCheckpoints []string          `toml:"from_checkpoints" help:"Checkpoints to run on, a row for each."`
	Seed            string            `toml:"seed" help:"The checkpoint to start from."`
	Timeout         keys.Duration     `toml:"timeout" help:"The most that one row may take before its cleanup."`
	Vars            map[string]any    `toml:"vars" help:"Its own variables."`
	Env             map[string]string `toml:"env" unsets:"true" help:"Environment variables of all its steps. false unsets one."`
	Covers          []string          `toml:"covers" help:"Globs of the repository's files that it tests, for --changed-since."`
	Locks           []string          `toml:"locks" help:"Names of shared resources. Rows with the same name never run at once, even in different runs."`
	Network         string            `toml:"network" enum:"loopback,host" help:"On the sandbox driver, host lets its steps use this machine's network. Default: as in [drivers.sandbox]."`
	Leaks           string            `toml:"leaks" enum:"report,fail" help:"What to do when a process outlives the cleanup. Default: report."`
	Manual          bool              `toml:"manual" help:"It costs money or needs a login: skipped unless it is named or --manual is given."`
	Reruns          int               `toml:"reruns" enum:"0,1,2,3,4,5" help:"How many more times a red row is tried, each in a fresh fork. A late pass is green, and reported as flaky."`
	Record          []string          `toml:"record" help:"Variables to show in reports."`
	Disposition     string            `toml:"disposition" enum:"outstanding,owner-decision,blocked,unimplemented" help:"Skips it, with this status. Needs a reason."`
	Reason          string            `toml:"reason" help:"Why it has a disposition or a quarantine."`
	QuarantineUntil Date              `toml:"quarantine_until" help:"A date. Until it ends in UTC, the journey runs but does not fail the run. After it, the journey fails even if it passes."`
	Allow           []string          `toml:"allow" as:"literal" help:"Names of warnings to accept in this journey."`
	Preconditions   map[string]any    `toml:"preconditions" help:"What its checkpoint must provide: min_X or requires_X_min (X is at least this), requires_X (the list X has these members, or X or has_X is true), or X (at least this number, or this value)."`
	Matrix          Matrix            `toml:"matrix" help:"Variables with a list of values each: plain values, or tables with a name. A row for each combination."`
	Declared        []Declared        `toml:"declared" help:"Rows that are known not to pass. The first entry that matches a row applies, and a row that contradicts it fails."`
	Setup           []*Step           `toml:"setup" as:"nested" help:"Steps that prepare the box. A failure is an ERROR."`
	Steps           []*Step           `toml:"steps" as:"nested" help:"The steps under test. A failure is a FAIL."`
	Assertions      []*Assertion      `toml:"assertions" as:"nested" help:"Checks made after the steps, while services still run."`
	Cleanup         []*Step           `toml:"cleanup" as:"nested" help:"Steps that all run last, whatever failed. A failure is an ERROR."`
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
	When    string   `toml:"when" as:"expr" operand:"false" help:"An expression over the row's variables that picks the rows. Default: all."`
	Support string   `toml:"support" required:"true" enum:"full,partial,none" help:"full must pass, partial must fail at fails_at, none is not attempted."`
	FailsAt string   `toml:"fails_at" as:"literal" help:"The id of the step at which a partial row must fail."`
	Reason  string   `toml:"reason" help:"Why, for the report."`
}

// Step holds the keys that every step has. Kind holds those of its type.
type Step struct {
	Pos  keys.Pos   `toml:"-"`
	Kind steps.Kind `toml:"-"`
	// Compared is true if an assertion needs the box compared before and after this step.
	Compared bool `toml:"-"`
	// Lenient is true if the step accepts any return code only because an assertion checks the code.
	Lenient bool `toml:"-"`
	// Measured is true if an assertion reads its peak memory.
	Measured bool `toml:"-"`
	// FileChecks are the assertions that read a file as this step leaves it.
	FileChecks []*Assertion `toml:"-"`
	// Texts are those of ExpectStdout, ExpectStderr and ExpectFiles, with their places in the file.
	Texts []ExpectedText `toml:"-"`

	Type             string                 `toml:"type" as:"literal" help:"The step's type. Default: cli."`                                                // never empty once loaded
	ID               string                 `toml:"id" as:"literal" help:"Its name, unique in the file. Default: the type, a hyphen and its index from 0."` // never empty once loaded
	Cmd              string                 `toml:"cmd" as:"literal" help:"Its argv as one string, split with a shell's quoting. No shell runs, so an unquoted pipe, redirection, *, ~ or $NAME is an error. A placeholder's value is never split."`
	Raw              bool                   `toml:"raw" help:"true turns placeholders off in this step, for jq programs and templates."`
	Timeout          keys.Duration          `toml:"timeout" help:"Running out fails the step, with return code 124. Default: 120 seconds for most types."`
	Cwd              string                 `toml:"cwd" as:"path" help:"Where its process starts. Default: {project}."`
	Env              map[string]string      `toml:"env" unsets:"true" help:"More environment variables, for a step that starts a process. false unsets one."`
	Stdin            *string                `toml:"stdin" help:"Its process's standard input. Default: empty."`
	ExpectReturncode Returncodes            `toml:"expect_returncode" help:"The return codes that pass, or a placeholder for them. nonzero is any failure except a timeout, a signal (but for Ctrl-C in a terminal, or a service's action signal), a program that could not start, a syntax error in run, or a Go, Python, Rust or Node stack trace on the step's stdout or stderr. A listed 124 also accepts the step's timeout, and 127 a program that could not start. Default: 0, or any when expect (with == or in) or a returncode assertion gives the code."`
	Expect           keys.OneOrMany[string] `toml:"expect" as:"expr" help:"Expressions that must be true of its result."`
	ExpectStdout     *string                `toml:"expect_stdout" help:"Its whole standard output. [..] is any text within a line, and a line of ... any lines. --update rewrites it."`
	ExpectStderr     *string                `toml:"expect_stderr" help:"Its whole standard error, written as expect_stdout is."`
	ExpectFiles      map[string]string      `toml:"expect_files" help:"The whole text of files after it, by their paths, written as expect_stdout is."`
	Save             map[string]string      `toml:"save" as:"expr" help:"Variables for later steps, each from an expression. A nil value fails the step."`
	If               string                 `toml:"if" as:"expr" operand:"false" help:"An expression. False skips the step."`
	Retry            *Retry                 `toml:"retry" help:"Repeat the step until it passes."`
	Soft             bool                   `toml:"soft" help:"true goes on to the next step after a failure. The row still fails."`
	Hint             Hints                  `toml:"hint" help:"What to tell the reader of a failure: a text, or a list chosen from by the output."`
	Sensitive        bool                   `toml:"sensitive" help:"Its output is never shown or stored, and what it saves is a secret."`
	On               string                 `toml:"on" help:"The lab, or the named box, to run in."`
	Refusal          string                 `toml:"refusal" help:"Expects an error: a non-zero exit, this text in the output, and no changed file. With effects, only they must be unchanged."`
	Effects          []*Effect              `toml:"effects" as:"nested" help:"Independent reads before and after the step."`
	Challenge        *bool                  `toml:"challenge" help:"false keeps journey challenge from replacing this step with a lie. Needs a reason."`
	Reason           string                 `toml:"reason" as:"literal" help:"Why the step is not challenged."`
	Allow            []string               `toml:"allow" as:"literal" help:"Names of warnings to accept in this step."`
}

// Returncodes are the return codes that a step accepts. The zero value means that the file names none.
// The loader sets Any if a returncode assertion names the step.
type Returncodes struct {
	Any   bool
	Codes []int
	// Nonzero accepts any failure that is not a crash.
	Nonzero bool
	// Placeholder, such as {case.rc}, stands for one of the others.
	Placeholder string
}

// Given reports whether any codes are named.
func (r Returncodes) Given() bool {
	return r.Any || r.Nonzero || len(r.Codes) > 0 || r.Placeholder != ""
}

// Retry repeats a step until it passes.
type Retry struct {
	Within keys.Duration `toml:"within" required:"true" help:"How long to keep trying."`
	Every  keys.Duration `toml:"every" help:"The pause between tries. Default: 0.1 seconds."`
}

// Hints are tried in order. A plain text is one hint with no Match.
type Hints []Hint

// Hint is what the author tells the reader of a failure.
type Hint struct {
	Match   string `toml:"match" as:"regexp" operand:"false" help:"A regular expression over the output. Default: any output."`
	Say     string `toml:"say" required:"true" help:"The text to show."`
	Outcome string `toml:"outcome" enum:"fail,error" help:"error blames the environment, not the product. Default: fail."`
}

// Effect is an independent read before and after a step.
type Effect struct {
	Pos       keys.Pos      `toml:"-"`
	Read      *Step         `toml:"read" as:"nested" required:"true" help:"The step that reads the state: any but a cli one."`
	Before    string        `toml:"before" as:"expr" help:"An expression that must be true of the first read."`
	After     string        `toml:"after" as:"expr" sees:"before" help:"An expression that must be true of the second read. It sees the first as before.stdout and so on. Default: the output or the return code changed."`
	Unchanged bool          `toml:"unchanged" help:"Asks for no change, in place of after."`
	Within    keys.Duration `toml:"within" help:"How long to keep reading, every 50 ms, until the effect holds. The time starts once the effects before it are decided. With unchanged, it must hold the whole time, and also for that long from the step's end."`
	Restored  bool          `toml:"restored" help:"Read again after the cleanup, which must equal the first read."`
}

// Assertion holds the keys that every assertion has. Check holds those of its kind.
type Assertion struct {
	Pos   keys.Pos        `toml:"-"`
	Check assertions.Kind `toml:"-"`
	// AfterItsStep is true if it is among the FileChecks of its step.
	AfterItsStep bool `toml:"-"`
	// StepIsDefault is true if the file names no step.
	StepIsDefault bool `toml:"-"`

	Kind  string   `toml:"kind" as:"literal" required:"true" help:"The assertion's kind."`
	Step  string   `toml:"step" as:"literal" help:"The id of the step whose result it reads. Default: the last of steps."` // the default is filled in once loaded, but not for a stepless kind
	If    string   `toml:"if" as:"expr" operand:"false" help:"An expression. False skips the assertion."`
	Hint  Hints    `toml:"hint" help:"What to tell the reader of a failure: a text, or a list chosen from by the output."`
	On    string   `toml:"on" help:"The lab, or the named box, whose files it reads."`
	Allow []string `toml:"allow" as:"literal" help:"Names of warnings to accept in this assertion."`
}

// Checkpoint is a named state of a box.
type Checkpoint struct {
	File         `toml:"-"`
	Name         string         `toml:"name" help:"What journeys call it. Default: the file's name without .toml."`
	Description  string         `toml:"description" help:"The state that it holds."`
	ComposedFrom string         `toml:"composed_from" help:"The checkpoint that it starts from. Default: an empty box."`
	Capture      string         `toml:"capture" help:"A folder of captures/ to restore on top of the parent. If it exists, steps do not run."`
	Inputs       []string       `toml:"inputs" help:"Globs of the repository's files that are part of its cache key. Needed only for what tracing does not see."`
	Cache        *bool          `toml:"cache" help:"false builds it in every run, and lets it have secrets. Default: true."`
	Trace        *bool          `toml:"trace" help:"false builds it without tracing, so only its inputs, the paths that it names and the product rebuild it. Default: true."`
	Network      string         `toml:"network" enum:"loopback,host" help:"On the sandbox driver, host lets its build use this machine's network. Default: as in [drivers.sandbox]."`
	UsesCLI      *bool          `toml:"uses_cli" help:"false keeps the staged product off its PATH, and out of its cache key where it is not traced. Default: true."`
	Requires     []string       `toml:"requires" help:"Capabilities, operating systems or programs, without which its rows are skipped."`
	Provides     map[string]any `toml:"provides" help:"What preconditions are matched against. A child inherits it, and may override it."`
	Steps        []*Step        `toml:"steps" as:"nested" help:"The steps that build the state. They are skipped when its capture exists."`
	Audit        []*Step        `toml:"audit" as:"nested" help:"Steps that run after the steps or the capture, to read the real state. What they save must satisfy provides."`
}

// Flow is a list of steps that journeys share.
type Flow struct {
	File        `toml:"-"`
	Name        string   `toml:"name" help:"What flow steps call it. Default: the file's name without .toml."`
	Description string   `toml:"description" help:"What it does."`
	Params      []string `toml:"params" help:"The variables that every caller must set in its with table."`
	Steps       []*Step  `toml:"steps" as:"nested" required:"true" help:"Its steps. The flow's result is that of the last one that ran, with the duration and peak memory of them all."`
}

// Scenario drives a real program to record a capture.
type Scenario struct {
	File           `toml:"-"`
	Name           string   `toml:"name" help:"What capture-refresh calls it. Default: the file's name without .toml."`
	Description    string   `toml:"description" help:"What it records."`
	Agent          string   `toml:"agent" help:"A label. echo is a built-in stand-in that needs nothing installed."`
	BinaryName     string   `toml:"binary_name" help:"The program to drive. When it is not on PATH the scenario is skipped."`
	Argv           []string `toml:"argv" as:"argv" help:"The command to drive, where the program's name alone is not it."`
	VersionArgv    []string `toml:"version_argv" as:"argv" help:"The command that prints the program's version, for the capture's metadata."`
	Network        string   `toml:"network" enum:"loopback,host" help:"On the sandbox driver, host lets its program use this machine's network. Default: as in [drivers.sandbox]."`
	FromCheckpoint string   `toml:"from_checkpoint" help:"The checkpoint that it starts from. Default: an empty box."`
	Setup          []*Step  `toml:"setup" as:"nested" help:"Steps that run before the program starts."`
	InitialState   struct {
		Template string `toml:"template" help:"A folder of templates/ to copy into the project."`
	} `toml:"initial_state" help:"What the project holds at the start."`
	InitialCommit bool           `toml:"initial_commit" help:"Make the project a git repository with an author, and commit the template on the branch main, before the setup."`
	Turns         []ScenarioTurn `toml:"turns" required:"true" help:"The exchanges with the program, in order."`
	Audit         []*Step        `toml:"audit" as:"nested" help:"Steps that run after the last turn. If one fails, no capture is written."`
	Capture       struct {
		ArtifactDir   string   `toml:"artifact_dir" help:"The folder of captures/ to write. Default: the scenario's name."` // never empty once loaded
		ExpectedPaths []string `toml:"expected_paths" help:"Paths under the project that must exist, or the refresh fails."`
		Exclude       []string `toml:"exclude" help:"Globs under the box's root to leave out."`
	} `toml:"capture" help:"What is written."`

	// Otbox is what a scenario in the otbox dialect asks for without our keys.
	Otbox struct {
		Repository  bool  // the project needs a first commit, if the setup makes none
		RevertAfter []int // the turns, from 0, after which the history must have a revert
	} `toml:"-"`
}

// ScenarioTurn is one exchange with the program.
type ScenarioTurn struct {
	Pos      keys.Pos `toml:"-"`
	Prompt   string   `toml:"prompt" help:"Typed, then Enter."`
	NoPrompt bool     `toml:"-"` // the turn has no prompt key, which differs from an empty prompt
	steps.TurnKeys
	ExpectRegex   string        `toml:"expect_regex" as:"regexp" help:"What the program must answer. A prompt needs this, gone or expect."`
	TimeoutS      keys.Duration `toml:"timeout_s" help:"How long to wait for the answer. Default: 60 seconds."`
	VerifyCommand []string      `toml:"verify_command" as:"argv" help:"A command to run in the project after the turn, which must exit 0."`
	VerifyRegex   string        `toml:"verify_regex" as:"regexp" help:"What that command must print."`
	FreshSession  bool          `toml:"fresh_session" help:"Start the program again first."`
}

// Trajectories is trajectories.toml.
type Trajectories struct {
	File         `toml:"-"`
	Ignore       []string     `toml:"ignore" help:"Commands that need no journey. A * stands for any text."`
	Trajectories []Trajectory `toml:"trajectories" help:"The jobs that users do."`
}

// Trajectory is a job that users do, with the commands that it takes.
type Trajectory struct {
	Pos      keys.Pos `toml:"-"`
	Name     string   `toml:"name" required:"true" help:"What journeys call it."`
	Job      string   `toml:"job" help:"What the user wants done."`
	Commands []string `toml:"commands" help:"The product's commands that it takes."`
	MinTier  string   `toml:"min_tier" enum:"bronze,silver,gold" help:"At least one of its journeys must have this tier_label or a higher one."`
}
