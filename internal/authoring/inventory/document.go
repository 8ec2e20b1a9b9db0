// Package inventory holds what the inventory says, and renders it as journey-inventory.md.
package inventory

import (
	"cmp"
	"fmt"
	"strings"
)

// Schema is the version of the document, as JSON and as Markdown.
const Schema = 1

// FileName is the Markdown file's, in the catalogue.
const FileName = "journey-inventory.md"

// The rules that a strict inventory holds to.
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
	Schema       int          `json:"schema"`
	Commands     []Command    `json:"commands"`
	Trajectories []Trajectory `json:"trajectories"`
	Gaps         []Gap        `json:"gaps"`
	Dispositions []SetAside   `json:"dispositions"`
}

// Command is one command of the product.
type Command struct {
	Name         string   `json:"name"`
	Trajectories []string `json:"trajectories"`
	Owners       []string `json:"owners"`
	BestTier     string   `json:"best_tier"`
	Ignored      bool     `json:"ignored"`
}

// Trajectory is one job of the product's users.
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

// SetAside is a journey with a disposition.
type SetAside struct {
	Journey     string `json:"journey"`
	Disposition string `json:"disposition"`
	Reason      string `json:"reason"`
}

// Summary gives the counts in one line.
func (d *Document) Summary() string {
	var owned, ignored int
	for _, c := range d.Commands {
		if c.Ignored {
			ignored++
		} else if len(c.Owners) > 0 {
			owned++
		}
	}
	return fmt.Sprintf("Commands with a journey: %d of %d. Ignored: %d. Gaps: %d.", owned, len(d.Commands)-ignored, ignored, len(d.Gaps))
}

// Markdown gives journey-inventory.md. It has no line numbers, so that a comment in a file does not outdate it.
func (d *Document) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# Journey inventory\n\n<!-- Written by `journey inventory`, format %d. Do not edit. -->\n\n%s\n", Schema, d.Summary())
	table := func(title string, count int, row func(i int) []string, heads ...string) {
		if fmt.Fprintf(&out, "\n## %s\n\n", title); count == 0 {
			out.WriteString("None.\n")
			return
		}
		fmt.Fprintf(&out, "| %s |\n|%s\n", strings.Join(heads, " | "), strings.Repeat(" --- |", len(heads)))
		for i := range count {
			for _, cell := range row(i) {
				fmt.Fprintf(&out, "| %s ", cmp.Or(escape(cell), "-"))
			}
			out.WriteString("|\n")
		}
	}
	list := func(names []string) string { return strings.Join(names, ", ") }
	table("Commands", len(d.Commands), func(i int) []string {
		c := d.Commands[i]
		trajectories := list(c.Trajectories)
		if c.Ignored {
			trajectories = strings.TrimSpace(trajectories + " (ignored)")
		}
		return []string{c.Name, trajectories, list(c.Owners), c.BestTier}
	}, "command", "trajectory", "owners", "best tier")
	table("Trajectories", len(d.Trajectories), func(i int) []string {
		t := d.Trajectories[i]
		return []string{t.Name, t.Job, list(t.Commands), list(t.Journeys), t.BestTier, t.MinTier}
	}, "trajectory", "job", "commands", "journeys", "best tier", "min tier")
	table("Gaps", len(d.Gaps), func(i int) []string {
		return []string{d.Gaps[i].Rule, d.Gaps[i].Problem, d.Gaps[i].Fix}
	}, "rule", "gap", "to close it")
	table("Journeys with a disposition", len(d.Dispositions), func(i int) []string {
		return []string{d.Dispositions[i].Journey, d.Dispositions[i].Disposition, d.Dispositions[i].Reason}
	}, "journey", "disposition", "reason")
	return out.String()
}

// escape makes any text one cell of a table.
func escape(text string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if strings.ContainsRune("\\`*_[]<>|&~", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
