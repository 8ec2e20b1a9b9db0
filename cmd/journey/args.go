package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/keys"
)

// flagError adds a suggestion and a pointer to the help to an error of the flag parser.
func flagError(cmd *cobra.Command, err error) error {
	hint := ""
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		hint = suggest.Hint("--"+unknown.GetSpecifiedName(), names)
	}
	return fmt.Errorf("%w%s: see `%s --help`", err, hint, cmd.CommandPath())
}

// refuseEmptyFlags refuses a flag with an empty value. That usually comes from an unset variable in
// a script, and would silently turn off a filter or a check.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		text := f.Value.String()
		isEmpty := text == "" || text == "[]"
		if isEmpty && f.Name != "dir" {
			err = fmt.Errorf("--%s was given an empty value", f.Name)
		}
	})
	return err
}

// joinOptionalValues reads `--keep never` as --keep=never, and `--changed-since REF` likewise.
// Their values are optional, so the parser would take the word for a journey.
func joinOptionalValues(args []string) []string {
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		flag, next := args[i], args[i+1]
		isKeep := flag == "--keep" && slices.Contains(keepChoices(), next)
		isChangedSince := flag == "--changed-since" && !strings.HasPrefix(next, "-")
		if isKeep || isChangedSince {
			args = slices.Concat(args[:i], []string{flag + "=" + next}, args[i+2:])
		}
	}
	return args
}

func keepChoices() []string { return []string{"always", "failed", "never"} }

// commandNames returns the names and aliases of the commands that the help shows.
func commandNames(root *cobra.Command) (names []string) {
	for _, cmd := range root.Commands() {
		if !cmd.Hidden {
			names = append(names, cmd.Name())
			names = append(names, cmd.Aliases...)
		}
	}
	return names
}

// parseTimeout reads the value of --timeout as a journey's timeout key is read: seconds, or a duration such as 1m30s.
func parseTimeout(text string) (time.Duration, error) {
	var value any = text
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		value = seconds
	}
	var d keys.Duration
	if err := d.UnmarshalTOML(value); err != nil {
		return 0, fmt.Errorf("--timeout: %w", err)
	}
	return time.Duration(d), nil
}
