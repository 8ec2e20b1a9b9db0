package main

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
)

// boxFlags are the flags of the commands that act on one box.
type boxFlags struct {
	box  string
	json bool
}

func (f *boxFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.box, "box", "", "act on the box with this `ID` or name (default the current box)")
	addJSONFlag(cmd, &f.json)
}

// withBoxes opens a session for a command that needs no journey. It works with an invalid catalogue,
// so that a file in the middle of an edit locks nobody out of a box.
func (a *app) withBoxes(use func(*engine.Session) error) error {
	cat, err := a.load()
	_, isInvalid := errors.AsType[*catalogue.InvalidError](err)
	if isInvalid || errors.Is(err, catalogue.ErrNoProject) {
		cat, err = a.emptyCatalogue()
	}
	if err != nil {
		return err
	}
	return a.session(cat, engine.Options{Observer: a.progress()}, use)
}

// emptyCatalogue returns a catalogue with no files, at the project's root. Outside a project it
// uses the current folder, where a journey that was run by path keeps its boxes.
func (a *app) emptyCatalogue() (*catalogue.Catalogue, error) {
	root, err := catalogue.FindRoot(a.dir)
	if err != nil {
		root, err = filepath.Abs(a.dir)
	}
	if err != nil {
		return nil, err
	}
	return &catalogue.Catalogue{Root: root, Dir: root, Names: variables.Builtin(), Expressions: expression.NewCache()}, nil
}

// withBox is withBoxes for the box that the flags name.
func (f *boxFlags) withBox(a *app, use func(*engine.Session, *engine.Box) error) error {
	return a.withBoxes(func(s *engine.Session) error {
		b, err := s.FindBox(f.box)
		if err != nil {
			return err
		}
		return use(s, b)
	})
}
