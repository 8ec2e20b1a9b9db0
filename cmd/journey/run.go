package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/suggest"
)

func newRunCommand(a *app) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:     "run [NAME|PATH|FOLDER|GLOB...]",
		Aliases: []string{"journey"},
		Short:   "Run all journeys, or those named, each in a fresh fork",
		Example: "  journey run\n  journey run undo-a-commit\n  journey run merge/ 'stash-*' -x\n  journey run draft.toml --json",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 && !cmd.HasParent() {
				if cmd.Flags().NFlag() == 0 {
					fmt.Fprint(a.stdout, overview)
					return exitError{code: 2}
				}
				return errors.New("name a journey, or run them all with `journey run`")
			}
			selection, err := f.filters.resolve(cmd, names)
			if err != nil {
				return err
			}
			selection.Current = len(names) > 0 && !f.options.LyingActions && !f.watch
			return f.run(a, cmd, selection)
		},
	}
	f.add(cmd)
	cmd.Flags().StringVar(&f.filters.selection.Box, "box", "", "run in the box `ID`, which is up, in place of a fresh fork")
	return cmd
}

// withCommandHint adds a suggestion to err if the first name is not a journey and looks like a mistyped command.
// cat is nil if the catalogue did not load.
func withCommandHint(cmd *cobra.Command, cat *catalogue.Catalogue, names []string, err error) error {
	if cmd.HasParent() || len(names) == 0 || catalogue.IsPath(names[0]) {
		return err
	}
	if cat == nil && !errors.Is(err, catalogue.ErrNoProject) {
		return err
	}
	if cat != nil {
		if _, findErr := cat.Match(names[0]); findErr == nil {
			return err
		}
	}
	if near, found := suggest.Nearest(names[0], commandNames(cmd)); found {
		return fmt.Errorf("%q is not a command (did you mean %q?), and %w", names[0], near, err)
	}
	return err
}
