// Package inventory defines the result of `journey inventory`: which of the product's commands the
// journeys run, and which they miss. The engine fills in a [Document], which is printed as JSON or
// written as journey-inventory.md.
package inventory

import "fmt"

// Schema is the version of the document, as JSON and as Markdown.
const Schema = 1

// FileName is the name of the Markdown file in the catalogue's folder.
const FileName = "journey-inventory.md"

// The rules that a Gap can break. With --strict, any gap fails the inventory.
const (
	NoTrajectory      = "no-trajectory"
	UnknownCommand    = "unknown-command"
	UnknownTrajectory = "unknown-trajectory"
	Unowned           = "unowned"
	BelowMinTier      = "below-min-tier"
	GoldNoCapture     = "gold-without-capture"
)

// Document says which journeys run which commands. Nothing in it depends on the machine or the time.
type Document struct {
	Schema       int               `json:"schema"`
	Commands     []Command         `json:"commands"`
	Flags        []Command         `json:"flags,omitempty"` // each named by its command and its longest name, if flags are counted
	Trajectories []Trajectory      `json:"trajectories"`
	Gaps         []Gap             `json:"gaps"`
	Dispositions []DisposedJourney `json:"dispositions"`
}

// Command is one command or flag of the product.
type Command struct {
	Name         string   `json:"name"`
	Trajectories []string `json:"trajectories"`
	Owners       []string `json:"owners"` // the journeys that run it
	BestTier     string   `json:"best_tier"`
	Ignored      bool     `json:"ignored"`
}

// Trajectory is one task that users do with the product, with the commands and journeys that belong to it.
type Trajectory struct {
	Name     string   `json:"name"`
	Job      string   `json:"job"`
	Commands []string `json:"commands"`
	Journeys []string `json:"journeys"`
	BestTier string   `json:"best_tier"`
	MinTier  string   `json:"min_tier"`
}

// Gap is one breach of a rule.
type Gap struct {
	Rule    string `json:"rule"`
	Subject string `json:"subject"` // a command, a trajectory or a journey
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
}

// DisposedJourney is a journey that has a disposition, such as "unimplemented".
type DisposedJourney struct {
	Journey     string `json:"journey"`
	Disposition string `json:"disposition"`
	Reason      string `json:"reason"`
}

// Summary returns the counts in one line.
func (d *Document) Summary() string {
	var text string
	var ignored int
	count := func(title string, list []Command) {
		var owned, counted int
		for _, c := range list {
			if c.Ignored {
				ignored++
				continue
			}
			counted++
			owned += min(len(c.Owners), 1)
		}
		if len(list) > 0 {
			text += fmt.Sprintf("%s with a journey: %d of %d. ", title, owned, counted)
		}
	}
	count("Commands", d.Commands)
	count("Flags", d.Flags)
	return fmt.Sprintf("%sIgnored: %d. Gaps: %d.", text, ignored, len(d.Gaps))
}
