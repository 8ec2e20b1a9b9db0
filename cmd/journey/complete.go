package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/host/drivers"
)

// choices returns the possible words for an argument or a flag, each with an optional tab and description.
// A completion has nowhere to show an error, so on an error it offers nothing.
type choices func() []string

// addCompletion adds the completion and help commands, and sets the completions of every command's arguments and flags.
func addCompletion(root *cobra.Command, a *app) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	c := completer{a}
	arguments := map[string]cobra.CompletionFunc{
		"journey":         completeArgsOrFiles(c.journeys),
		"run":             completeArgsOrFiles(c.journeys),
		"matrix":          completeArgsOrFiles(c.journeys),
		"check":           completeArgsOrFiles(c.journeys),
		"challenge":       completeArgs(c.journeys),
		"explain":         completeOneArg(c.journeys, c.seeds),
		"capture-refresh": completeArgs(c.scenarios),
		"seed":            completeOneArg(c.seeds),
		"snapshot-rm":     completeOneArg(c.snapshots, c.seeds),
		"down":            completeArgs(c.boxes),
		"report":          cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	for _, cmd := range append(root.Commands(), root) {
		name := cmd.Name()
		switch {
		case name == "help":
			cmd.Example = "  journey help matrix"
		case name == "completion":
			describeCompletion(cmd)
		case arguments[name] != nil:
			cmd.ValidArgsFunction = arguments[name]
		case name == "exec" || name == "ssh":
		// Their arguments are another command line, so the shell completes files.
		case cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil:
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if complete := c.flag(cmd.Name(), flag.Name); complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // fails if the command has set its own, which then stays
			}
		})
	}
	_ = root.MarkPersistentFlagDirname("dir") // main.go has defined it
}

// describeCompletion rewrites the help of cobra's completion command, and removes the shells that we do not support.
func describeCompletion(cmd *cobra.Command) {
	examples := map[string]string{
		"bash": "journey completion bash > ~/.local/share/bash-completion/completions/journey",
		"zsh":  `journey completion zsh > "${fpath[1]}/_journey"`,
		"fish": "journey completion fish > ~/.config/fish/completions/journey.fish",
	}
	cmd.Short = "Print the script that completes commands, flags and names in bash, zsh or fish"
	cmd.Long = cmd.Short + ".\nNames come from the project that you are in. Bash needs the bash-completion package."
	cmd.Example = "  source <(journey completion bash)\n  journey completion fish | source"
	// Without these a mistyped shell would print the help, and a profile would source it.
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(*cobra.Command, []string) error {
		return errors.New("name the shell: bash, zsh or fish")
	}
	for _, shell := range slices.Clone(cmd.Commands()) {
		example, supported := examples[shell.Name()]
		if supported {
			shell.Example = "  " + example
		} else {
			cmd.RemoveCommand(shell)
		}
	}
}

// flag returns the completion of a command's flag, or nil to let the shell complete files.
func (c completer) flag(command, name string) cobra.CompletionFunc {
	switch name {
	case "journey":
		return completeFlag(c.journeys)
	case "checkpoint", "seed":
		return completeFlag(c.seeds)
	case "from":
		if command == "new" {
			return completeFlag(c.seeds)
		}
		return completeFlag(c.snapshots, c.seeds)
	case "box":
		return completeFlag(c.boxes)
	case "tag":
		return completeFlag(c.labels(func(j *catalogue.Journey) []string { return j.Tags }))
	case "ci-lane":
		return completeFlag(c.labels(func(j *catalogue.Journey) []string { return []string{j.CILane} }))
	case "driver":
		return completeFlag(drivers.Names)
	case "lane":
		return completeFlag(fixed("core", "extended", "diagnostic"))
	case "tier":
		return completeFlag(fixed("0", "1"))
	case "tier-label":
		return completeFlag(fixed("bronze", "silver", "gold"))
	case "keep":
		return completeFlag(keepChoices)
	case "cache":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case "jobs", "repeat", "shard", "where", "var", "name", "expect", "timeout", "description", "product-sha256", "min-score":
		return cobra.NoFileCompletions
	}
	return nil
}

func fixed(words ...string) choices { return func() []string { return words } }

// matchingChoices returns each choice that begins with what was typed, except those that are already taken.
func matchingChoices(typed string, taken []string, from []choices) (offered []string) {
	for _, list := range from {
		for _, choice := range list() {
			word, _, _ := strings.Cut(choice, "\t")
			if word != "" && strings.HasPrefix(word, typed) && !slices.Contains(taken, word) {
				offered = append(offered, strings.TrimSuffix(choice, "\t"))
				taken = append(slices.Clip(taken), word)
			}
		}
	}
	return offered
}

// completeFlag completes a flag's value, or the last of several with commas between them.
func completeFlag(from ...choices) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		before := typed[:strings.LastIndex(typed, ",")+1]
		offered := matchingChoices(typed[len(before):], strings.Split(before, ","), from)
		for i := range offered {
			offered[i] = before + offered[i]
		}
		return offered, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeArgs completes any number of arguments.
func completeArgs(from ...choices) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return matchingChoices(typed, args, from), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeOneArg completes a single argument.
func completeOneArg(from ...choices) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeArgs(from...)(cmd, args, typed)
	}
}

// completeArgsOrFiles completes any number of arguments. If no choice matches, the shell completes files.
func completeArgsOrFiles(from choices) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		offered, directive := completeArgs(from)(cmd, args, typed)
		if len(offered) == 0 {
			directive = cobra.ShellCompDirectiveDefault
		}
		return offered, directive
	}
}
