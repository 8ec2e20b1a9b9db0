package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/journey/journey/internal/report"
)

// reportFlags choose the renderings of a run.
type reportFlags struct {
	json, record, verbose bool
	out, junit, html      string

	terminal *report.Terminal
}

func (f *reportFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print the JSON report, and nothing else, on standard output")
	flags.StringVar(&f.out, "out", "", "write the JSON report to `FILE`")
	flags.StringVar(&f.junit, "junit", "", "write JUnit XML to `FILE`")
	flags.StringVar(&f.html, "html", "", "write a self-contained HTML report to `FILE`")
	flags.BoolVar(&f.record, "record", false, "print a Markdown block to paste into a pull request")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show every step, and end with a table of checks")
}

// reportFile is one rendering that goes to a file.
type reportFile struct {
	flag, path string
	render     func(io.Writer, *report.Document) error
}

func (f *reportFlags) files(a *app) (files []reportFile) {
	for _, file := range []reportFile{{"--out", f.out, report.WriteJSON}, {"--junit", f.junit, report.WriteJUnit}, {"--html", f.html, report.WriteHTML}} {
		if file.path != "" {
			file.path = fromDir(a, file.path)
			files = append(files, file)
		}
	}
	return files
}

// fromDir reads a path as if journey had been started in the folder of -C.
func fromDir(a *app, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(a.dir, path)
}

// check refuses a report that could not be written, before a run is spent on it.
func (f *reportFlags) check(a *app) error {
	taken := map[string]string{}
	for _, file := range f.files(a) {
		if other := taken[file.path]; other != "" {
			return fmt.Errorf("%s and %s both name %s: give each a file of its own", other, file.flag, file.path)
		}
		taken[file.path] = file.flag
		if err := report.Writable(file.path); err != nil {
			return fmt.Errorf("%s: %w: give a file that can be written", file.flag, err)
		}
	}
	return nil
}

// prose is where all that is for people goes. Under --json standard output is the document's.
func (f *reportFlags) prose(a *app) io.Writer {
	if f.json {
		return a.stderr
	}
	return a.stdout
}

func (f *reportFlags) observer(a *app) report.Observer {
	if f.terminal == nil {
		w := f.prose(a)
		file, isFile := w.(*os.File)
		live := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
		if inGitHubActions() {
			w = report.ActionsLog(w)
		}
		f.terminal = report.NewTerminal(w, report.TerminalOptions{
			Verbose: f.verbose, Live: live, Color: live && os.Getenv("NO_COLOR") == "", Quiet: f.json && !f.verbose,
		})
	}
	return f.terminal
}

// finish gives every rendering that was asked for. One that fails does not cost the others.
func (f *reportFlags) finish(a *app, doc *report.Document) error {
	doc.LocateEvidence()
	var problems []error
	for _, file := range f.files(a) {
		if err := report.WriteFile(file.path, doc, file.render); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", file.flag, err))
		}
	}
	f.observer(a)
	f.terminal.Summary(doc)
	if f.record {
		home, _ := os.UserHomeDir() // with none there is none to hide
		fmt.Fprintln(f.prose(a))
		problems = append(problems, report.WriteRecord(f.prose(a), doc, report.Places{Temp: os.TempDir(), Home: home}))
	}
	if inGitHubActions() && !doc.DryRun {
		problems = append(problems, report.WriteAnnotations(f.prose(a), doc, os.Getenv("GITHUB_WORKSPACE")))
		if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
			if err := report.AppendJobSummary(path, doc); err != nil {
				fmt.Fprintf(a.stderr, "notice  no job summary: %v\n", err) // nobody asked for it, so it fails no run
			}
		}
	}
	if f.json {
		problems = append(problems, report.WriteJSON(a.stdout, doc))
	}
	return errors.Join(problems...)
}

func inGitHubActions() bool {
	value := os.Getenv("GITHUB_ACTIONS")
	return value != "" && value != "false"
}
