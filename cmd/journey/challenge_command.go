package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/report"
)

// namesCommand reports whether the words after -- are a command. They are not if they all select journeys.
func (f *challengeFlags) namesCommand(a *app, cmd *cobra.Command, args []string) bool {
	if len(f.command.Programs) > 0 || f.command.Each != "" {
		return true
	}
	dash := cmd.ArgsLenAtDash()
	if dash < 0 || dash == len(args) {
		return false
	}
	words := args[dash:]
	cat, _, err := f.load(a, args...)
	if err != nil { // Either a journey is broken, or a word is the path of a test.
		program := words[0]
		if strings.Contains(program, "/") {
			program, _ = filepath.Abs(a.resolvePath(program)) // With no current folder, it is not found.
		}
		_, err := exec.LookPath(program)
		return err == nil
	}
	return slices.ContainsFunc(words, func(word string) bool {
		found, _ := cat.Match(word)
		return len(found) == 0
	})
}

// runCommand challenges the test runner that the words after -- start.
func (f *challengeFlags) runCommand(a *app, cmd *cobra.Command, args []string) (err error) {
	if cmd.ArgsLenAtDash() != 0 || len(args) == 0 {
		return errors.New("give the command of the tests after --, and no journey before it, as in `journey challenge -- bats test`")
	}
	usable := []string{"dir", "program", "each", "deep", "jobs", "min-score", "min-timeout", "json", "verbose"}
	if len(f.command.Programs) == 0 {
		usable = append(usable, "product", "product-sha256", "var")
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(usable, flag.Name) {
			err = fmt.Errorf("--%s is for journeys and the product of journey.toml, and does nothing for this command", flag.Name)
		}
	})
	if err != nil {
		return err
	}
	c := f.command
	c.Argv, c.Observer = args, a.newTerminal(true)
	if cmd.Flags().Changed("jobs") { // Nothing isolates the runs, so only the user knows whether they may overlap.
		c.Jobs = f.options.Jobs
	}
	if c.Dir, err = filepath.Abs(a.dir); err != nil {
		return err
	}
	challenge := func(s *engine.Session) error {
		return f.report(a, func() (*report.Challenge, error) { return engine.ChallengeCommand(cmd.Context(), s, c, f.challenge) })
	}
	if len(c.Programs) > 0 {
		return challenge(nil)
	}
	if _, err := catalogue.FindRoot(a.dir); err != nil {
		return errors.New("there is no journey.toml to say what the product is: name it with --program NAME")
	}
	cat, options, err := f.load(a)
	if err != nil {
		return err
	}
	options.Observer = c.Observer
	return a.session(cat, options, challenge)
}
