package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var update = flag.Bool("update", false, "rewrite docs/reference/commands.md")

func quietRoot() *cobra.Command { return newRootCommand(&app{stdout: io.Discard, stderr: io.Discard}) }

func withDescendants(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, withDescendants(child)...)
	}
	return all
}

// callsIn returns the arguments of each call of journey in a shell script.
func callsIn(t *testing.T, script string) (calls [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in the example\n%s", err, script)
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "journey" {
			args, err := expand.Fields(&expand.Config{}, call.Args[1:]...)
			if err != nil {
				t.Fatalf("%v in the example\n%s", err, script)
			}
			calls = append(calls, args)
		}
	}
	return calls
}

func TestEveryCommandHasAnExampleThatItAccepts(t *testing.T) {
	for _, cmd := range withDescendants(quietRoot()) {
		shown := false
		for _, args := range callsIn(t, cmd.Example) {
			called, rest, err := quietRoot().Find(args)
			if err == nil {
				err = called.ParseFlags(rest)
			}
			if err == nil {
				err = called.ValidateArgs(called.Flags().Args())
			}
			if err == nil {
				err = called.ValidateFlagGroups()
			}
			if err != nil {
				t.Errorf("the example `journey %s`: %v", strings.Join(args, " "), err)
			}
			shown = shown || strings.HasPrefix(called.CommandPath(), cmd.CommandPath())
		}
		if !shown {
			t.Errorf("the help of `%s` has no example of it", cmd.CommandPath())
		}
	}
}

const commandsHead = `# Commands

<!-- Generated from the commands' help: go test ./cmd/journey -run TestThePageOfCommands -update -->

Every command and flag, as ` + "`--help`" + ` shows them. Each command also takes ` + "`-C DIR`" + `, to act as if started there.
` + "`journey NAME`" + ` is short for ` + "`journey run NAME`" + `. [Reports](../guides/reports.md#verdicts) gives the exit codes.
`

func TestThePageOfCommandsIsCurrent(t *testing.T) {
	const path = "../../docs/reference/commands.md"
	root := quietRoot()
	var index, sections strings.Builder
	for _, group := range append(root.Groups(), &cobra.Group{Title: "The shell"}) {
		fmt.Fprintf(&index, "\n| %s | |\n| --- | --- |\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && !cmd.Hidden {
				fmt.Fprintf(&index, "| [`%s`](#%[1]s) | %s |\n", cmd.Name(), cmd.Short)
				describe(&sections, cmd)
			}
		}
	}
	page := commandsHead + index.String() + sections.String()
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || string(have) != page {
		t.Error("docs/reference/commands.md is stale: run `go test ./cmd/journey -run TestThePageOfCommands -update`")
	}
}

func describe(w io.Writer, cmd *cobra.Command) {
	about, examples := cmd.Long, cmd.Example
	if about == "" {
		about = cmd.Short + "."
	}
	for _, child := range cmd.Commands() {
		examples += "\n" + child.Example
	}
	fmt.Fprintf(w, "\n## %s\n\n`journey %s`\n\n%s\n\n```sh%s\n```\n", cmd.Name(), cmd.Use, about, strings.ReplaceAll("\n"+examples, "\n  ", "\n"))
	head := "\n| flag | meaning |\n| --- | --- |\n"
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.NoOptDefVal != "" && value != "" {
			name = "--" + f.Name + "[=" + value + "]"
		}
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if f.Name == "jobs" {
			usage += " (default one for each processor)"
		} else if !slices.Contains([]string{"", "false", "0", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(w, "%s| `%s` | %s |\n", head, name, strings.ReplaceAll(usage, "|", `\|`))
		head = ""
	})
}
