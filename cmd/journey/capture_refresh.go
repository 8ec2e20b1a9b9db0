package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/report"
)

// refreshFailed is the exit code when a scenario could not be recorded.
const refreshFailed = 3

// refreshDocument is what capture-refresh --json prints.
type refreshDocument struct {
	Schema    int               `json:"schema"`
	Verdict   report.Verdict    `json:"verdict"` // the worst of the scenarios' verdicts; empty in a dry run
	DryRun    bool              `json:"dry_run"`
	Scenarios []*engine.Refresh `json:"scenarios"`
}

// freshnessDocument is what capture-refresh --check --json prints.
type freshnessDocument struct {
	Schema   int                `json:"schema"`
	Fresh    bool               `json:"fresh"`
	Captures []engine.Freshness `json:"captures"`
}

type refreshFlags struct {
	sessionFlags
	checkpoint       string
	all, check, json bool
}

func newCaptureRefreshCommand(a *app) *cobra.Command {
	var f refreshFlags
	cmd := &cobra.Command{
		Use:   "capture-refresh SCENARIO...",
		Short: "Record a capture by driving a real program through a scenario",
		Long: "Capture-refresh forks the scenario's checkpoint, copies its template, plays its turns and\n" +
			"writes what they left to captures/. A program that is not installed is a SKIP. When anything\n" +
			"fails it exits 3, leaves the old capture as it was, and keeps the box up.",
		Example: "  journey capture-refresh add-helper\n  journey capture-refresh --all --dry-run\n  journey capture-refresh --check",
		RunE: func(cmd *cobra.Command, names []string) error {
			switch {
			case f.all && len(names) > 0:
				return errors.New("name scenarios or give --all, not both")
			case !f.all && !f.check && len(names) == 0:
				return errors.New("name a scenario, or give --all or --check")
			}
			cat, options, err := f.load(a)
			if err != nil {
				return err
			}
			options.Observer = a.progress()
			return a.session(cat, options, func(session *engine.Session) error {
				if f.check {
					return f.checkCaptures(cmd.Context(), a, session, names)
				}
				return f.refresh(cmd.Context(), a, session, names)
			})
		},
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.all, "all", false, "record every scenario, one after the other")
	flags.BoolVar(&f.check, "check", false, "record nothing, and exit 1 when a capture's scenario, product or agent version has changed")
	flags.StringVar(&f.checkpoint, "checkpoint", "", "start from the checkpoint `NAME`, in place of the scenario's own")
	flags.BoolVar(&f.options.DryRun, "dry-run", false, "show what would be done, and build and run nothing")
	addJSONFlag(cmd, &f.json)
	cmd.MarkFlagsMutuallyExclusive("check", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("check", "checkpoint")
	return cmd
}

// refresh records the named scenarios, or all if there are no names, and prints each result as it comes.
func (f *refreshFlags) refresh(ctx context.Context, a *app, session *engine.Session, names []string) error {
	doc := refreshDocument{Schema: 1, DryRun: f.options.DryRun}
	bestToWorst := []report.Verdict{"", report.Skip, report.Pass, report.Fail, report.Error}
	err := session.RefreshCaptures(ctx, names, f.checkpoint, func(r *engine.Refresh) {
		doc.Scenarios = append(doc.Scenarios, r)
		if !doc.DryRun && slices.Index(bestToWorst, r.Verdict) > slices.Index(bestToWorst, doc.Verdict) {
			doc.Verdict = r.Verdict
		}
		switch {
		case f.json:
			// The whole document is printed at the end.
		case doc.DryRun:
			printPlan(a.stdout, r)
		default:
			printRefresh(a.stdout, r)
		}
	})
	if f.json && len(doc.Scenarios) > 0 {
		err = errors.Join(err, a.printJSON(doc))
	}
	if err == nil && (doc.Verdict == report.Fail || doc.Verdict == report.Error) {
		return exitError{code: refreshFailed}
	}
	return err
}

// printDetail prints a label and a text, with all lines of the text aligned. It prints nothing for an empty text.
func printDetail(w io.Writer, label, text string) {
	text = strings.TrimRight(text, "\n")
	if text != "" {
		fmt.Fprintf(w, "  %-10s %s\n", label, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 13)))
	}
}

// printPlan prints what a dry run would do for one scenario.
func printPlan(w io.Writer, r *engine.Refresh) {
	if r.Verdict == report.Skip {
		fmt.Fprintf(w, "SKIP  %s  %s\n", r.Scenario, r.Reason)
	} else {
		fmt.Fprintf(w, "PLAN  %s\n", r.Scenario)
	}
	printDetail(w, "checkpoint", r.BaseCheckpoint)
	printDetail(w, "template", r.Template)
	printDetail(w, "program", cmp.Or(strings.Join(r.Argv, " "), "the built-in echo agent"))
	for i, prompt := range r.Prompts {
		printDetail(w, fmt.Sprint("turn ", i+1), cmp.Or(prompt, "(Enter)"))
	}
	printDetail(w, "capture", r.ArtifactDir)
	printDetail(w, "warning", strings.Join(r.Warnings, "\n"))
}

// printRefresh prints the result of recording one scenario.
func printRefresh(w io.Writer, r *engine.Refresh) {
	if r.Verdict == report.Skip {
		fmt.Fprintf(w, "SKIP  %s  %s\n", r.Scenario, r.Reason)
		printDetail(w, "warning", strings.Join(r.Warnings, "\n"))
		return
	}
	fmt.Fprintf(w, "%s  %s  %.2fs\n", r.Verdict, r.Scenario, r.DurationS)
	printDetail(w, "reason", r.Reason)
	printDetail(w, "warning", strings.Join(r.Warnings, "\n"))
	if r.Metadata != nil {
		printDetail(w, "wrote", r.ArtifactDir)
		printDetail(w, "kept out", strings.Join(r.Metadata.Withheld, "\n"))
		return
	}
	for _, step := range r.Steps {
		if !step.OK {
			printFailedStep(w, step)
			break
		}
	}
	printDetail(w, "pane.log", r.PaneLog)
	if r.BoxID != "" {
		printDetail(w, "inspect", "journey ssh --box "+r.BoxID)
		printDetail(w, "remove", "journey down --box "+r.BoxID)
	}
}

// printFailedStep prints a step's last screen, or else its output, and then its hint.
func printFailedStep(w io.Writer, step *report.Step) {
	result := step.Result
	if result != nil && len(result.Screens) > 0 {
		printDetail(w, "screen", result.Screens[len(result.Screens)-1].Text)
	} else if result != nil {
		printDetail(w, "stdout", result.Stdout)
		printDetail(w, "stderr", result.Stderr)
	}
	printDetail(w, "hint", step.Hint)
}

// checkCaptures is --check: it prints the state of each capture, and fails if one is stale or damaged.
func (f *refreshFlags) checkCaptures(ctx context.Context, a *app, session *engine.Session, names []string) error {
	all, err := session.CheckCaptures(ctx, names)
	if err != nil {
		return err
	}
	doc := freshnessDocument{Schema: 1, Fresh: true, Captures: all}
	for _, c := range all {
		if c.State == engine.CaptureStale || c.State == engine.CaptureDamaged {
			doc.Fresh = false
		}
		if !f.json {
			fmt.Fprintln(a.stdout, strings.TrimSpace(fmt.Sprintf("%-8s %s  %s", c.State, c.Scenario, strings.Join(c.Notes, "; "))))
		}
	}
	if f.json {
		err = a.printJSON(doc)
	}
	if err == nil && !doc.Fresh {
		return exitError{code: 1}
	}
	return err
}
