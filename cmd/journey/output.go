package main

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/render"
)

// textOutput returns where text for people goes: standard output, unless JSON is printed there.
func (a *app) textOutput(asJSON bool) io.Writer {
	if asJSON {
		return a.stderr
	}
	return a.stdout
}

// newTerminal returns the observer that shows a run. When JSON is printed, it shows only
// progress and notices, unless it is verbose.
func (a *app) newTerminal(asJSON, verbose bool) *render.Terminal {
	w, options := terminalSetup(a.textOutput(asJSON))
	options.Verbose = verbose
	options.Quiet = asJSON && !verbose
	return render.NewTerminal(w, options)
}

// terminalSetup returns the writer and the options with which to print a run to w.
// Progress and colour are on only when w is a terminal that can show them.
func terminalSetup(w io.Writer) (io.Writer, render.TerminalOptions) {
	file, isFile := w.(*os.File)
	isTerminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	if inGitHubActions() {
		w = render.ActionsLog(w)
	}
	return w, render.TerminalOptions{Live: isTerminal, Color: isTerminal && os.Getenv("NO_COLOR") == ""}
}

func inGitHubActions() bool {
	value := os.Getenv("GITHUB_ACTIONS")
	return value != "" && value != "false"
}

// progress returns an observer that prints builds and notices on standard error, as plain lines.
func (a *app) progress() report.Observer {
	return render.NewTerminal(a.stderr, render.TerminalOptions{})
}
