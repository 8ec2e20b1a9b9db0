package main

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/host/drivers"
)

// choices gives the words for one place of a command line, each with an optional tab and description.
// A completion has nowhere to show an error, so what cannot be read offers nothing.
type choices func() []string

// addCompletion adds the completion and help commands, and says what the others' arguments and flags complete to.
func addCompletion(root *cobra.Command, a *app) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	n := completer{a}
	arguments := map[string]cobra.CompletionFunc{
		"journey": n.orFiles(n.journeys), "run": n.orFiles(n.journeys), "check": n.orFiles(n.journeys),
		"challenge": each(n.journeys), "explain": one(n.journeys, n.seeds), "capture-refresh": each(n.scenarios),
		"seed": one(n.seeds), "snapshot-rm": one(n.snapshots, n.seeds), "down": each(n.boxes),
		"report": cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	for _, cmd := range append(root.Commands(), root) {
		switch name := cmd.Name(); {
		case name == "help":
			cmd.Example = "  journey help matrix"
		case name == "completion":
			describeCompletion(cmd)
		case arguments[name] != nil:
			cmd.ValidArgsFunction = arguments[name]
		case cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil && name != "exec" && name != "ssh":
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if complete := n.flag(cmd.Name(), flag.Name); complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // a command's own comes first
			}
		})
	}
	_ = root.MarkPersistentFlagDirname("dir") // main.go has defined it
}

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
	cmd.Args, cmd.RunE = cobra.ArbitraryArgs, func(*cobra.Command, []string) error {
		return errors.New("name the shell: bash, zsh or fish")
	}
	for _, shell := range slices.Clone(cmd.Commands()) {
		if shell.Example = "  " + examples[shell.Name()]; examples[shell.Name()] == "" {
			cmd.RemoveCommand(shell)
		}
	}
}

// completer reads names from the project, only when one is asked for.
type completer struct{ *app }

func (n completer) flag(command, name string) cobra.CompletionFunc {
	switch name {
	case "journey":
		return value(n.journeys)
	case "checkpoint", "seed":
		return value(n.seeds)
	case "from":
		if command == "new" {
			return value(n.seeds)
		}
		return value(n.snapshots, n.seeds)
	case "box":
		return value(n.boxes)
	case "tag":
		return value(n.labels(func(j *catalogue.Journey) []string { return j.Tags }))
	case "ci-lane":
		return value(n.labels(func(j *catalogue.Journey) []string { return []string{j.CILane} }))
	case "driver":
		return value(drivers.Names)
	case "lane":
		return value(words("core extended diagnostic"))
	case "tier":
		return value(words("0 1"))
	case "tier-label":
		return value(words("bronze silver gold"))
	case "keep":
		return value(words("always failed never"))
	case "cache":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case "jobs", "repeat", "shard", "where", "var", "name", "expect", "timeout", "description", "product-sha256", "min-score":
		return cobra.NoFileCompletions
	}
	return nil
}

func words(text string) choices { return func() []string { return strings.Fields(text) } }

// offer gives the choices that begin with what was typed, less those that are on the line.
func offer(typed string, taken []string, from []choices) (offered []string) {
	for _, list := range from {
		for _, choice := range list() {
			word, _, _ := strings.Cut(choice, "\t")
			if word != "" && strings.HasPrefix(word, typed) && !slices.Contains(taken, word) {
				offered, taken = append(offered, strings.TrimSuffix(choice, "\t")), append(slices.Clip(taken), word)
			}
		}
	}
	return offered
}

// value completes a flag's value, or the last of several with commas between them.
func value(from ...choices) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		before := typed[:strings.LastIndex(typed, ",")+1]
		offered := offer(typed[len(before):], strings.Split(before, ","), from)
		for i := range offered {
			offered[i] = before + offered[i]
		}
		return offered, cobra.ShellCompDirectiveNoFileComp
	}
}

// each completes any number of arguments.
func each(from ...choices) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(typed, args, from), cobra.ShellCompDirectiveNoFileComp
	}
}

// one completes a single argument.
func one(from ...choices) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return each(from...)(cmd, args, typed)
	}
}

// orFiles completes names, and leaves to the shell a word that begins none: it may be a path.
func (completer) orFiles(from choices) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		offered, directive := each(from)(cmd, args, typed)
		if len(offered) == 0 {
			directive = cobra.ShellCompDirectiveDefault
		}
		return offered, directive
	}
}

func (n completer) catalogue() *catalogue.Catalogue {
	cat, err := n.load()
	if err != nil {
		return &catalogue.Catalogue{}
	}
	return cat
}

func (n completer) journeys() (all []string) {
	for _, j := range n.catalogue().Journeys {
		all = append(all, j.Name+"\t"+summary(j.Description))
	}
	return all
}

func (n completer) seeds() (all []string) {
	checkpoints := n.catalogue().Checkpoints
	for _, name := range slices.Sorted(maps.Keys(checkpoints)) {
		all = append(all, name+"\t"+summary(checkpoints[name].Description))
	}
	return all
}

func (n completer) scenarios() []string { return slices.Sorted(maps.Keys(n.catalogue().Scenarios)) }

func (n completer) labels(of func(*catalogue.Journey) []string) choices {
	return func() (all []string) {
		for _, j := range n.catalogue().Journeys {
			all = append(all, of(j)...)
		}
		return slices.Sorted(slices.Values(all))
	}
}

func (n completer) boxes() (all []string) {
	_ = n.withBoxes(func(s *engine.Session) error {
		boxes, current, err := s.Boxes()
		for _, b := range boxes {
			doc := describeBox(b, current)
			about := "\t" + summary(doc.State+", "+doc.origin()+" "+doc.Row)
			all = append(all, b.Name+about, b.ID+about)
		}
		return err
	})
	return all
}

func (n completer) snapshots() (all []string) {
	_ = n.withBoxes(func(s *engine.Session) error {
		snapshots, err := s.Snapshots()
		for _, snapshot := range snapshots {
			if snapshot.Kind == "named" {
				all = append(all, snapshot.Name+"\ta named snapshot")
			}
		}
		return err
	})
	return all
}
