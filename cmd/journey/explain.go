package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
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
		Short: "Show how a journey resolves, and why a cache key changed",
		Long: "Explain shows a journey's rows, the checkpoint chosen and why the others lost, whether each one of its chain\n" +
			"comes from a capture, and which inputs changed its key. NAME may also be a checkpoint's.\n" +
			"It builds the product, whose digest is in the keys, and runs no step.",
		Example: "  journey explain undo-a-commit\n  journey explain c-three-commits --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cat, options, err := f.load(a, args...)
			if err != nil {
				return err
			}
			options.Observer = a.newTerminal(asJSON, false)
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
	heading := func(text string, items int) {
		if items > 0 {
			fmt.Fprintf(w, "\n%s\n", text)
		}
	}
	heading(countOf(len(e.Rows), "row"), len(e.Rows))
	for _, row := range e.Rows {
		fmt.Fprintf(w, "  %s\t%s\n", row.ID, rowFate(row))
	}
	heading("preconditions", len(e.Preconditions))
	for _, key := range slices.Sorted(maps.Keys(e.Preconditions)) {
		fmt.Fprintf(w, "  %s = %s\n", key, values.JSON(e.Preconditions[key]))
	}
	heading("choice", len(e.Candidates))
	for _, k := range e.Candidates {
		fate := "lost"
		if k.Chosen {
			fate = "chosen"
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\n", k.Name, fate, k.Reason)
	}
	heading("chain", len(e.Checkpoints))
	for _, s := range e.Checkpoints {
		fmt.Fprintf(w, "  %s\t%.12s\t%s\t%s\n", s.Name, s.Key, origin(s), standing(s.State))
	}
	for _, s := range e.Checkpoints {
		const shown = 20
		heading(fmt.Sprintf("the key of %s differs from that of its build of %s", s.Name, s.Since.Format(time.DateTime)), len(s.Changes))
		for _, c := range s.Changes[:min(len(s.Changes), shown)] {
			fmt.Fprintf(w, "  %s\t%s\n", c.Change, c.Input)
		}
		if len(s.Changes) > shown {
			fmt.Fprintf(w, "  and %d more, which --json lists\n", len(s.Changes)-shown)
		}
	}
	heading("problems\n  "+strings.Join(e.Problems, "\n  "), len(e.Problems))
	return w.Flush()
}

func rowFate(row engine.ExplainedRow) string {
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

func origin(s checkpoints.Status) string {
	switch {
	case s.Capture == "":
		return s.Source
	case s.Source == "artifact":
		return "artifact: capture " + s.Capture
	}
	return "synthetic: capture " + s.Capture + " is absent"
}

func standing(state string) string {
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
