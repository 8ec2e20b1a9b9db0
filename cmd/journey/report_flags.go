package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/render"
)

// reportFlags are the flags that choose how a run is reported: one for each of render.Formats, --verbose and --quiet.
type reportFlags struct {
	formats  []*formatFlag
	verbose  bool
	quiet    bool
	terminal *render.Terminal // made on first use, and shared by all the runs of --watch
}

// formatFlag is a report format with the value of its flag.
type formatFlag struct {
	render.Format
	path    string // for a format that goes to a file
	enabled bool   // for a format that is printed
}

func (f *reportFlags) add(cmd *cobra.Command) {
	defer groupNewFlags(cmd, flagsReport)()
	for _, format := range render.Formats() {
		flag := &formatFlag{Format: format}
		if format.Destination == render.ToFile {
			cmd.Flags().StringVar(&flag.path, format.Flag, "", format.Help)
		} else {
			cmd.Flags().BoolVar(&flag.enabled, format.Flag, false, format.Help)
		}
		f.formats = append(f.formats, flag)
	}
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "show every step, and end with a table of checks")
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "show only what went wrong, and the counts")
}

// requested returns the formats that the user asked for and that go to the given destination.
func (f *reportFlags) requested(destination render.Destination) []*formatFlag {
	var formats []*formatFlag
	for _, format := range f.formats {
		given := format.enabled || format.path != ""
		if given && format.Destination == destination {
			formats = append(formats, format)
		}
	}
	return formats
}

// stdoutTaken reports whether a format, such as --json, has standard output to itself.
func (f *reportFlags) stdoutTaken() bool { return len(f.requested(render.ToStdout)) > 0 }

// check refuses a report file that could not be written, before time is spent on a run.
func (f *reportFlags) check(a *app) error {
	if printed := f.requested(render.ToStdout); len(printed) > 1 {
		return fmt.Errorf("--%s and --%s both need standard output: write the JSON to a file with --out", printed[0].Flag, printed[1].Flag)
	}
	if f.quiet && f.verbose {
		return errors.New("--quiet and --verbose contradict each other: give one")
	}
	flagByPath := map[string]string{}
	for _, file := range f.requested(render.ToFile) {
		path := a.resolvePath(file.path)
		if other := flagByPath[path]; other != "" {
			return fmt.Errorf("--%s and --%s both name %s: give each a file of its own", other, file.Flag, path)
		}
		flagByPath[path] = file.Flag
		if err := checkOutputFile(file.Flag, path); err != nil {
			return err
		}
		if err := report.Writable(path); err != nil {
			return fmt.Errorf("--%s: %w: give a file that can be written", file.Flag, err)
		}
	}
	return nil
}

// checkOutputFile refuses to write over a TOML file. A flag takes the first of
// the journeys that follow it for its own value, if that was forgotten.
func checkOutputFile(flag, path string) error {
	target, _ := filepath.EvalSymlinks(path) // it is empty for a new file
	if strings.EqualFold(filepath.Ext(path), ".toml") || strings.EqualFold(filepath.Ext(target), ".toml") {
		return fmt.Errorf("--%s would write over %s: give it a file of its own, before any journeys", flag, path)
	}
	return nil
}

// textOutput returns where text for people goes.
func (f *reportFlags) textOutput(a *app) io.Writer { return a.textOutput(f.stdoutTaken()) }

// observer returns the terminal that shows the run.
func (f *reportFlags) observer(a *app) *render.Terminal {
	if f.terminal == nil {
		w, options := terminalSetup(f.textOutput(a))
		options.Verbose, options.Brief = f.verbose, f.quiet
		options.Quiet = f.stdoutTaken() && !f.verbose
		f.terminal = render.NewTerminal(w, options)
	}
	return f.terminal
}

// write prints the summary and writes every report that was asked for. If one fails, the others are still written.
func (f *reportFlags) write(a *app, doc *report.Document) error {
	doc.LocateEvidence()
	var errs []error
	for _, file := range f.requested(render.ToFile) {
		if err := report.WriteFile(a.resolvePath(file.path), doc, file.Write); err != nil {
			errs = append(errs, fmt.Errorf("--%s: %w", file.Flag, err))
		}
	}
	f.observer(a).Summary(doc)
	text := f.textOutput(a)
	for _, format := range f.requested(render.AfterSummary) {
		fmt.Fprintln(text)
		errs = append(errs, format.Write(text, doc))
	}
	if inGitHubActions() && !doc.DryRun {
		errs = append(errs, render.WriteAnnotations(text, doc, os.Getenv("GITHUB_WORKSPACE")))
		appendJobSummary(a, doc)
	}
	for _, format := range f.requested(render.ToStdout) {
		errs = append(errs, format.Write(a.stdout, doc))
	}
	return errors.Join(errs...)
}

// appendJobSummary adds the run to the GitHub job's page. The user did not ask for that, so a failure is only a notice.
func appendJobSummary(a *app, doc *report.Document) {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return
	}
	if err := render.AppendJobSummary(path, doc); err != nil {
		fmt.Fprintf(a.stderr, "notice  no job summary: %v\n", err)
	}
}
