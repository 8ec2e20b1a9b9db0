package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// overview is what journey prints when it is given nothing.
const overview = `End-to-end tests as TOML files, each in a private box forked from a cached checkpoint.

Usage:
  journey init                  start a project, with a first journey that passes
  journey new NAME -- ARGS...   write a journey from a run of the product
  journey run                   run every journey
  journey NAME...               run some, by name, path, folder or glob
  journey list                  show the journeys, checkpoints and boxes
  journey check                 find the mistakes in the files, and run nothing
  journey report                show the last run again
  journey ssh --box ID          open a shell in the box that a failure kept
  journey challenge             find the journeys that pass when the product lies

Often given to a run:
  -x        stop at the first failure     --failed   only what failed last time
  -q, -v    print less, or more           --watch    run again when a file is saved

journey --help lists every command, and journey COMMAND --help its flags.
`

// The headings under which a command's help lists flags, after those that have none.
const (
	flagsSelect  = "Selection flags"
	flagsProduct = "Product and box flags"
	flagsReport  = "Report flags"
)

// groupAnnotation is the key under which a flag keeps its heading.
const groupAnnotation = "group"

func groupFlag(f *pflag.Flag, heading string) {
	f.Annotations = map[string][]string{groupAnnotation: {heading}}
}

// groupNewFlags returns a function that puts the flags which cmd has gained meanwhile under a heading.
func groupNewFlags(cmd *cobra.Command, heading string) (done func()) {
	before := map[string]bool{}
	cmd.Flags().VisitAll(func(f *pflag.Flag) { before[f.Name] = true })
	return func() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !before[f.Name] {
				groupFlag(f, heading)
			}
		})
	}
}

// groupFlagsInHelp makes the help of every command list its flags under their headings.
func groupFlagsInHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), ".LocalFlags.FlagUsages", "groupedFlags .LocalFlags", 1))
}

// groupedFlags returns the help of the flags that have no heading, and then that of each heading's.
func groupedFlags(flags *pflag.FlagSet) string {
	var text strings.Builder
	for _, heading := range []string{"", flagsSelect, flagsProduct, flagsReport} {
		group := pflag.NewFlagSet(heading, pflag.ContinueOnError)
		flags.VisitAll(func(f *pflag.Flag) {
			own := f.Annotations[groupAnnotation]
			if slices.Contains(own, heading) || heading == "" && len(own) == 0 {
				group.AddFlag(f)
			}
		})
		if heading != "" && group.HasAvailableFlags() {
			fmt.Fprintf(&text, "\n%s:\n", heading)
		}
		text.WriteString(group.FlagUsages())
	}
	return text.String()
}
