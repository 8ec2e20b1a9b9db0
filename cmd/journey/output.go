package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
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
// progress and notices.
func (a *app) newTerminal(asJSON bool) *render.Terminal {
	w, options := terminalSetup(a.textOutput(asJSON))
	options.Quiet = asJSON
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

func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printResult prints a command's result: the value under --json, else one line.
func (a *app) printResult(asJSON bool, value any, format string, args ...any) error {
	if asJSON {
		return a.printJSON(value)
	}
	_, err := fmt.Fprintf(a.stdout, format+"\n", args...)
	return err
}

// printTable prints what write writes, with tab-separated cells aligned in columns.
func printTable(to io.Writer, write func(io.Writer)) error {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	write(w)
	return w.Flush()
}

// countOf returns a count with its noun, such as "1 row" or "2 rows".
func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// firstLine returns the first line of a description.
func firstLine(description string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(description), "\n")
	return strings.Join(strings.Fields(line), " ")
}

// indented indents every line of text that is not empty.
func indented(text string) string {
	return regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(text, "    $1")
}

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print the result as JSON")
}
