package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/render"
)

type challengeFlags struct {
	sessionFlags
	filters       filterFlags
	challenge     engine.ChallengeOptions
	command       engine.ChallengedCommand
	minScore      string
	json, verbose bool
}

func newChallengeCommand(a *app) *cobra.Command {
	var f challengeFlags
	cmd := &cobra.Command{
		Use:   "challenge [NAME|PATH|FOLDER|GLOB...] [-- COMMAND...]",
		Short: "Test the tests: find the journeys that still pass when the product lies",
		Long: "Runs each row honestly, and then against lies. Silent: every cli step exits 0, prints nothing and does nothing.\n" +
			"Hollow: one step that acts gives its recorded output and does nothing.\n" +
			"Output, with --deep: one step really runs, and its output is wrong. A row that still passes is fooled.\n" +
			"After --, a COMMAND such as bats or pytest is challenged in place of journeys: it runs once for each lie about a call.",
		Example: "  journey challenge\n  journey challenge 'merge-*' -v\n  journey challenge --min-score 90 --json\n  journey challenge --program todo --each 'test/*.bats' -- bats {}",
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(a, cmd, args) },
	}
	f.add(cmd)
	f.addJobs(cmd, "run `N` rows at once")
	f.filters.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.minScore, "min-score", "100", "green when this `PERCENT` of the lies is caught; 0.9 is 90")
	flags.DurationVar(&f.challenge.MinTimeout, "min-timeout", 10*time.Second, "against a lie, cut no wait shorter than this `DURATION`")
	flags.BoolVar(&f.challenge.Deep, "deep", false, "also lie about output, and about the product where any other step starts it")
	flags.StringArrayVar(&f.command.Programs, "program", nil, "with a COMMAND, lie about the program `NAME`, and need no journey.toml")
	flags.StringVar(&f.command.Each, "each", "", "run the COMMAND once for each file that `GLOB` matches, given as {}")
	flags.BoolVar(&f.json, "json", false, "print the JSON report, and nothing else, on standard output")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show what caught each lie, and every unchecked file")
	return cmd
}

func (f *challengeFlags) run(a *app, cmd *cobra.Command, args []string) (err error) {
	if f.challenge.MinScore, err = parseScore(f.minScore); err != nil {
		return err
	}
	if f.challenge.MinTimeout <= 0 {
		return errors.New("--min-timeout must be more than 0, such as 30s")
	}
	if f.namesCommand(a, cmd, args) {
		return f.runCommand(a, cmd, args)
	}
	selection, err := f.filters.resolve(cmd, nil)
	if err != nil {
		return err
	}
	cat, options, err := f.load(a, args...)
	if err != nil {
		return err
	}
	for _, glob := range args {
		found, err := cat.Match(glob)
		switch {
		case err != nil && catalogue.IsPath(glob) && !strings.ContainsAny(glob, "*?["):
			return err
		case err != nil:
			selection.Journeys = append(selection.Journeys, glob)
		}
		for _, j := range found {
			selection.Journeys = append(selection.Journeys, j.Name)
		}
	}
	options.Command = f.rerunCommand(a, cmd.Root())
	// A row has no result until all its lies have run, so only progress and notices are shown on the way, as under --json.
	options.Observer = a.newTerminal(true)
	return a.session(cat, options, func(s *engine.Session) error {
		plan, err := s.Plan(selection)
		if err != nil {
			return err
		}
		return f.report(a, func() (*report.Challenge, error) { return s.Challenge(cmd.Context(), plan, f.challenge) })
	})
}

// report runs a challenge and prints its result. A red one returns an exitError.
func (f *challengeFlags) report(a *app, challenge func() (*report.Challenge, error)) error {
	doc, err := runRows(challenge)
	if err != nil {
		return err
	}
	err = f.print(a, doc)
	if err != nil || doc.ExitCode() != 0 {
		return exitError{code: 1, err: err}
	}
	return nil
}

func (f *challengeFlags) print(a *app, doc *report.Challenge) error {
	if f.json {
		return a.printJSON(doc)
	}
	w, options := terminalSetup(a.stdout)
	options.Verbose = f.verbose
	return render.WriteChallenge(w, doc, options)
}

// parseScore returns the value of --min-score as a percentage. A number up to 1 is a fraction,
// since 0.9 read as 0.9% would let nearly anything pass.
func parseScore(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	score, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(score) || score < 0 || score > 100 {
		return 0, fmt.Errorf("--min-score %s: give a percentage from 0 to 100, such as 90", text)
	}
	if score <= 1 && !isPercent {
		score = math.Round(score*1e8) / 1e6
	}
	return score, nil
}
