package inventory

import (
	"cmp"
	"fmt"
	"strings"
)

// Markdown returns the text of journey-inventory.md. It has no line numbers,
// so that adding a comment to a journey does not make it out of date.
func (d *Document) Markdown() string {
	var trajectories, gaps, dispositions [][]string
	for _, t := range d.Trajectories {
		trajectories = append(trajectories, []string{t.Name, t.Job, list(t.Commands), list(t.Journeys), t.BestTier, t.MinTier})
	}
	for _, gap := range d.Gaps {
		gaps = append(gaps, []string{gap.Rule, gap.Problem, gap.Fix})
	}
	for _, j := range d.Dispositions {
		dispositions = append(dispositions, []string{j.Journey, j.Disposition, j.Reason})
	}

	var out strings.Builder
	fmt.Fprintf(&out, "# Journey inventory\n\n<!-- Written by `journey inventory`, format %d. Do not edit. -->\n\n%s\n", Schema, d.Summary())
	writeSection(&out, "Commands", []string{"command", "trajectory", "owners", "best tier"}, commandRows(d.Commands))
	if len(d.Flags) > 0 {
		writeSection(&out, "Flags", []string{"flag", "trajectory", "owners", "best tier"}, commandRows(d.Flags))
	}
	writeSection(&out, "Trajectories", []string{"trajectory", "job", "commands", "journeys", "best tier", "min tier"}, trajectories)
	writeSection(&out, "Gaps", []string{"rule", "gap", "to close it"}, gaps)
	writeSection(&out, "Journeys with a disposition", []string{"journey", "disposition", "reason"}, dispositions)
	return out.String()
}

func commandRows(commands []Command) (rows [][]string) {
	for _, c := range commands {
		trajectory := list(c.Trajectories)
		if c.Ignored {
			trajectory = strings.TrimSpace(trajectory + " (ignored)")
		}
		rows = append(rows, []string{c.Name, trajectory, list(c.Owners), c.BestTier})
	}
	return rows
}

func list(names []string) string { return strings.Join(names, ", ") }

// writeSection writes a title and a table, or "None." if there are no rows.
func writeSection(out *strings.Builder, title string, columns []string, rows [][]string) {
	fmt.Fprintf(out, "\n## %s\n\n", title)
	if len(rows) == 0 {
		out.WriteString("None.\n")
		return
	}
	fmt.Fprintf(out, "| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat(" --- |", len(columns)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(out, "| %s ", cmp.Or(escapeCell(cell), "-"))
		}
		out.WriteString("|\n")
	}
}

// escapeCell returns text on one line, escaped so that a Markdown table shows it literally.
func escapeCell(text string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if strings.ContainsRune("\\`*_[]<>|&~", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
