package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/report"
)

func newLogsCommand(a *app) *cobra.Command {
	var f boxFlags
	cmd := &cobra.Command{
		Use:     "logs",
		Short:   "Show what has run in a box, with its output",
		Example: "  journey logs\n  journey logs --box k3f9x2ab",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return f.withBox(a, func(s *engine.Session, b *engine.Box) error {
				logs, err := s.Logs(b)
				commands := s.Commands(b)
				switch {
				case err != nil:
					return err
				case f.json:
					return a.printJSON(struct {
						Schema   int          `json:"schema"`
						ID       string       `json:"box_id"`
						Runs     []engine.Log `json:"runs"`
						Commands string       `json:"commands"`
					}{1, b.ID, append([]engine.Log{}, logs...), commands})
				case len(logs) == 0 && commands == "":
					_, err := fmt.Fprintf(a.stdout, "nothing has run in box %s\n", b.ID)
					return err
				}
				for _, log := range logs {
					printLog(a.stdout, log)
				}
				if commands != "" {
					fmt.Fprintln(a.stdout, "== by hand")
					printText(a.stdout, commands)
				}
				return nil
			})
		},
	}
	f.add(cmd)
	return cmd
}

func printLog(w io.Writer, log engine.Log) {
	for _, row := range log.Rows {
		fmt.Fprintf(w, "== %s %s, in run %s\n", row.Verdict, row.ID, log.Run)
		printSteps(w, row.Steps)
	}
	for _, name := range log.Evidence {
		path := filepath.Join(log.Dir, name)
		fmt.Fprintln(w, "==", path)
		if filepath.Ext(name) != ".log" {
			continue
		}
		if text, err := os.ReadFile(path); err == nil {
			printText(w, string(text))
		}
	}
}

func printSteps(w io.Writer, steps []*report.Step) {
	for _, step := range steps {
		r := step.Result
		if len(step.Steps) > 0 {
			printSteps(w, step.Steps)
		} else if r != nil {
			printText(w, "$ "+cmp.Or(r.Command, strings.Join(r.Argv, " "), step.Type))
			printText(w, r.Stdout)
			printText(w, r.Stderr)
			fmt.Fprintf(w, "[step %s: returncode %d]\n", step.StepID, r.Returncode)
		}
	}
}

// printText prints text without its control characters, so that a product's output cannot drive the terminal.
func printText(w io.Writer, text string) {
	text = strings.TrimSuffix(text, "\n")
	if text != "" {
		fmt.Fprintln(w, strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\n' && r != '\t' {
				return -1
			}
			return r
		}, text))
	}
}
