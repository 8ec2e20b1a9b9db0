package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
)

func newDownCommand(a *app) *cobra.Command {
	var f boxFlags
	var all bool
	cmd := &cobra.Command{
		Use:     "down [ID|NAME...]",
		Short:   "Remove a box",
		Long:    "Down removes the current box, the boxes named, or all of this project's. It removes only what journey created.",
		Example: "  journey down\n  journey down --all",
		RunE: func(cmd *cobra.Command, names []string) error {
			useCurrent := len(names) == 0 && !all
			if f.box != "" || useCurrent {
				names = append(names, f.box) // an empty name means the current box
			}
			if all && len(names) > 0 {
				return errors.New("--all takes no box")
			}
			return a.withBoxes(func(s *engine.Session) (err error) {
				var boxes []*engine.Box
				if all {
					boxes, _, err = s.Boxes()
				}
				for _, name := range names {
					b, err := s.FindBox(name)
					if err != nil {
						return err
					}
					boxes = append(boxes, b)
				}
				removed := []string{}
				for _, b := range boxes {
					if downErr := s.Down(cmd.Context(), b); downErr != nil {
						err = errors.Join(err, downErr)
						continue
					}
					removed = append(removed, b.ID)
				}
				return errors.Join(err, printRemoved(a, f.json, removed))
			})
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "remove every box of this project, those that runs kept too")
	return cmd
}

func printRemoved(a *app, asJSON bool, ids []string) error {
	if asJSON {
		return a.printJSON(struct {
			Schema  int      `json:"schema"`
			Removed []string `json:"removed"`
		}{1, ids})
	}
	for _, id := range ids {
		fmt.Fprintln(a.stdout, "removed box", id)
	}
	if len(ids) == 0 {
		fmt.Fprintln(a.stdout, "removed no box")
	}
	return nil
}
