package report

import (
	"fmt"
	"slices"

	"github.com/journey/journey/internal/lang/keys"
)

// The kinds of lie. A lie is a deliberate fault in the product, which a good journey notices.
const (
	LieSilent = "silent" // every cli step exits 0, prints nothing and does nothing
	LieHollow = "hollow" // one step prints its recorded output and does nothing
	LieOutput = "output" // one step really runs, and its output is wrong
)

// The outcomes of a lie, and of a challenged row. Either may also be OutcomeError.
const (
	OutcomeCaught    = "caught"
	OutcomeFooled    = "fooled"
	OutcomeNotScored = "not-scored"
)

// Challenge is the result of `journey challenge`. Secrets are masked before anything enters it.
type Challenge struct {
	Schema      int              `json:"schema"`
	Verdict     Verdict          `json:"verdict"`
	Reason      string           `json:"reason,omitempty"`
	Caught      int              `json:"caught"`
	Fooled      int              `json:"fooled"`
	Total       int              `json:"total"` // all lies, including those that ended in an error
	Score       float64          `json:"score"` // percent
	MinScore    float64          `json:"min_score"`
	Product     Product          `json:"product"`
	DurationS   float64          `json:"duration_s"`
	Interrupted bool             `json:"interrupted,omitempty"`
	Notices     []string         `json:"notices,omitempty"`
	Command     []string         `json:"command,omitempty"` // the test runner that was challenged; the rows are then its tests
	Deep        bool             `json:"deep,omitempty"`
	Rows        []*ChallengedRow `json:"rows"`
}

// ChallengedRow is one row, with the lies that it was run against.
type ChallengedRow struct {
	ID             string         `json:"id"`
	Journey        string         `json:"journey"`
	Test           string         `json:"test,omitempty"` // its name, if it is a test of another runner
	BaseCheckpoint string         `json:"base_checkpoint"`
	Params         map[string]any `json:"params"`
	File           string         `json:"file"`
	Outcome        string         `json:"outcome"`
	Honest         Verdict        `json:"honest"` // its verdict against the real product
	Reason         string         `json:"reason,omitempty"`
	Rerun          string         `json:"rerun,omitempty"`  // the command that runs the row, if it fails against the real product
	Output         string         `json:"output,omitempty"` // the end of what another runner printed, if that failed against the real product
	Lies           []*Lie         `json:"lies"`
	Exempt         []Exemption    `json:"exempt"`
	NotTried       NotTried       `json:"not_tried,omitzero"`
}

// NotTried counts what a challenge told no lie about.
type NotTried struct {
	Output     int `json:"output,omitempty"`      // steps or calls that print, and got no output lie
	Steps      int `json:"steps,omitempty"`       // steps other than cli ones, in which the product would have been real
	LongOutput int `json:"long_output,omitempty"` // calls that act, and print too much to be replayed
}

// Lie is one run of a row against a product that lies.
type Lie struct {
	Kind    string `json:"lie"`
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"` // the check that caught it, or what went wrong
	// Step is the step that a hollow lie replaced. For a silent lie that went unnoticed, it is the step
	// that needs a check. A step inside a flow is written as caller/step.
	Step string `json:"step,omitempty"`
	// Call counts from 1 among the calls of the product in that step or test. It is 0 for a lie about a whole step.
	Call int `json:"call,omitempty"`
	keys.Pos
	Argv      []string     `json:"argv,omitempty"`
	Unchecked []FileChange `json:"unchecked,omitempty"` // files that the real step changes and nothing checks
	Fix       *Fix         `json:"fix,omitempty"`
	DurationS float64      `json:"duration_s"`
}

// FileChange is what a step did to one path, which is relative to the box's root.
type FileChange struct {
	Path string `json:"path"`
	Kind string `json:"kind"` // created, modified or deleted
}

// Fix is a check that would catch a lie. If no check can be suggested, it has only Advice.
type Fix struct {
	TOML     string `json:"toml,omitempty"`
	keys.Pos        // the step or list to add it to; with no line, it goes at the end of the file
	Advice   string `json:"advice"` // where it goes, in words
}

// Exemption is a step with challenge = false.
type Exemption struct {
	Step string `json:"step"`
	keys.Pos
	Reason string `json:"reason"`
}

// CountLies returns how many of the row's lies had the given outcome.
func CountLies(r *ChallengedRow, outcome string) (n int) {
	for _, lie := range r.Lies {
		if lie.Outcome == outcome {
			n++
		}
	}
	return n
}

// Tally sets the rows' outcomes, the score and the verdict, from the lies and Reason.
func (c *Challenge) Tally() {
	c.Caught, c.Fooled, c.Total, c.Score = 0, 0, 0, 0
	for _, row := range c.Rows {
		c.Caught += CountLies(row, OutcomeCaught)
		c.Fooled += CountLies(row, OutcomeFooled)
		c.Total += len(row.Lies)
		switch {
		case CountLies(row, OutcomeFooled) > 0:
			row.Outcome = OutcomeFooled
		case row.hasError():
			row.Outcome = OutcomeError
		case len(row.Lies) > 0:
			row.Outcome = OutcomeCaught
		default:
			row.Outcome = OutcomeNotScored
		}
	}
	if c.Total > 0 {
		c.Score = float64(100*c.Caught) / float64(c.Total)
	}
	switch {
	case c.Reason != "":
		c.Verdict = Error
	case c.Interrupted:
		c.Verdict, c.Reason = Error, "the run was interrupted"
	case slices.ContainsFunc(c.Rows, (*ChallengedRow).hasError):
		c.Verdict, c.Reason = Error, "an ERROR proves nothing: only a FAIL catches a lie"
	case len(c.Rows) == 0: // nothing changed, or the shard is empty
		if c.Verdict != NothingChanged {
			c.Verdict = Pass
		}
	case c.Total == 0:
		c.Verdict, c.Reason = NothingChecked, "no row could be scored"
	case c.Score >= c.MinScore:
		c.Verdict = Pass
	case c.MinScore < 100:
		c.Verdict, c.Reason = Fail, fmt.Sprintf("--min-score asks for %g%%", c.MinScore)
	default:
		c.Verdict = Fail
	}
}

func (r *ChallengedRow) hasError() bool { return r.Honest == Error || CountLies(r, OutcomeError) > 0 }

// ExitCode returns 0 for a green challenge, else 1.
func (c *Challenge) ExitCode() int { return (&Document{Verdict: c.Verdict}).ExitCode() }
