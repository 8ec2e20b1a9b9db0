package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/lang/values"
)

func newExplainCommand(a *app) *cobra.Command {
	var f sessionFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain NAME",
		Short: "Show which checkpoint a journey gets, and why it will be rebuilt",
		Long: "Explain shows a journey's rows, the checkpoint chosen and why the others lost, whether each one of its chain\n" +
			"comes from a capture and is traced, and which inputs changed its key. NAME may also be a checkpoint's.\n" +
			"It builds the product, whose digest is in the keys, and runs no step.",
		Example: "  journey explain undo-a-commit\n  journey explain c-three-commits --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cat, options, err := f.load(a, args...)
			if err != nil {
				return err
			}
			options.Observer = a.newTerminal(asJSON)
			return a.session(cat, options, func(s *engine.Session) error {
				e, err := s.Explain(cmd.Context(), args[0])
				switch {
				case err != nil:
					return err
				case asJSON:
					return a.printJSON(e)
				}
				return printExplanation(a.stdout, e)
			})
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the explanation as JSON")
	return cmd
}

func printExplanation(out io.Writer, e *engine.Explanation) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, e.File)
	// heading starts a section, unless it has no items.
	heading := func(text string, items int) {
		if items > 0 {
			fmt.Fprintf(w, "\n%s\n", text)
		}
	}
	heading(countOf(len(e.Rows), "row"), len(e.Rows))
	for _, row := range e.Rows {
		fmt.Fprintf(w, "  %s\t%s\n", row.ID, describeRow(row))
	}
	heading("preconditions", len(e.Preconditions))
	for _, key := range slices.Sorted(maps.Keys(e.Preconditions)) {
		fmt.Fprintf(w, "  %s = %s\n", key, values.JSON(e.Preconditions[key]))
	}
	heading("choice", len(e.Candidates))
	for _, candidate := range e.Candidates {
		result := "lost"
		if candidate.Chosen {
			result = "chosen"
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\n", candidate.Name, result, candidate.Reason)
	}
	heading("chain", len(e.Checkpoints))
	for _, s := range e.Checkpoints {
		fmt.Fprintf(w, "  %s\t%.12s\t%s\t%s\t%s\n", s.Name, s.Key, describeSource(s), describeCacheState(s.State), describeRule(s))
	}
	for _, s := range e.Checkpoints {
		const maxChanges = 20
		heading(fmt.Sprintf("the key of %s differs from that of its build of %s", s.Name, s.Since.Format(time.DateTime)), len(s.Changes))
		for _, c := range s.Changes[:min(len(s.Changes), maxChanges)] {
			fmt.Fprintf(w, "  %s\t%s\n", c.Change, c.Input)
		}
		if len(s.Changes) > maxChanges {
			fmt.Fprintf(w, "  and %d more, which --json lists\n", len(s.Changes)-maxChanges)
		}
	}
	heading("problems", len(e.Problems))
	for _, problem := range e.Problems {
		fmt.Fprintf(w, "  %s\n", problem)
	}
	return w.Flush()
}

// describeRow returns the words for what a row will do.
func describeRow(row engine.ExplainedRow) string {
	switch {
	case row.Skip != "":
		return "SKIP: " + row.Skip
	case row.Declared == "partial":
		return "runs, and is declared to fail"
	case row.Checkpoint == "":
		return "runs in an empty box"
	}
	return "runs"
}

// describeSource returns the words for where a checkpoint comes from: a capture, or its steps.
func describeSource(s checkpoints.Status) string {
	switch {
	case s.Capture == "":
		return s.Source
	case s.Source == "artifact":
		return "artifact: capture " + s.Capture
	}
	return "synthetic: capture " + s.Capture + " is absent"
}

// describeRule returns the words for how a checkpoint's freshness is judged.
func describeRule(s checkpoints.Status) string {
	if s.RuleReason != "" {
		return s.Rule + ": " + s.RuleReason
	}
	return s.Rule
}

// describeCacheState puts the state of a checkpoint's snapshot into words.
func describeCacheState(state string) string {
	switch state {
	case "missing":
		return "not built yet"
	case "damaged":
		return "damaged, so it will be rebuilt"
	case "shared":
		return "in the cache folder"
	case "uncached":
		return "built by every run (cache = false)"
	}
	return state
}
