package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/authoring/scaffold"
)

// firstJourney is the name of the journey that init writes.
const firstJourney = "smoke"

// initDocument is what init --json prints.
type initDocument struct {
	Schema  int      `json:"schema"`
	Kind    string   `json:"kind,omitempty"`
	Program string   `json:"program,omitempty"`
	Others  []string `json:"other_programs,omitempty"`
	Journey string   `json:"journey"`
	Files   []string `json:"files"`
}

// starter is one run of init.
type starter struct {
	*app
	initDocument
	json bool
}

func newInitCommand(a *app) *cobra.Command {
	s := &starter{app: a, initDocument: initDocument{Schema: 1, Journey: firstJourney}}
	var cli string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Start a project: write journey.toml and a first journey that passes",
		Long: "Init recognises a Go, Cargo, npm or Python project, or takes the command to test from --cli. It builds\n" +
			"the product, and runs it in a box with --help, else --version, else no argument, to write the first journey.\n" +
			"It overwrites nothing. After a failed build, mend the cause or journey.toml, and run it again.",
		Example: "  journey init\n  journey init --cli git\n  journey init --cli 'ruby bin/tool.rb'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := s.project(cmd.Context(), cli, cmd.Flags().Changed("cli")); err != nil {
				return err
			}
			if err := s.journey(cmd.Context()); err != nil {
				return err
			} else if s.json {
				return a.printJSON(s.initDocument)
			}
			fmt.Fprintln(a.stdout, "\nNext:")
			journey := strings.TrimSuffix("journey -C "+a.dir, " -C ")
			return table(a.stdout, func(w io.Writer) {
				fmt.Fprintf(w, "  %s %s\trun it\n", journey, firstJourney)
				fmt.Fprintf(w, "  %s new NAME -- ARGS...\twrite a journey from one run of the product\n", journey)
				fmt.Fprintf(w, "  %s matrix\trun them all\n", journey)
			})
		},
	}
	addJSON(cmd, &s.json)
	cmd.Flags().StringVar(&cli, "cli", "", "test this `COMMAND`: a program on PATH or a path, with any first arguments")
	return cmd
}

func (s *starter) tell(format string, args ...any) {
	if !s.json {
		fmt.Fprintf(s.stdout, format+"\n", args...)
	}
}

func (s *starter) create(path, text string) error {
	err := scaffold.Create(path, text)
	if err == nil {
		s.Files = append(s.Files, shownPath(s.app, path))
		s.tell("wrote %s", shownPath(s.app, path))
	}
	return err
}

// project writes journey.toml, unless it is there.
func (s *starter) project(ctx context.Context, cli string, given bool) error {
	dir, err := filepath.Abs(s.dir)
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "journey.toml")
	if _, err := os.Lstat(path); err == nil && given {
		return errors.New("journey.toml is there already, and init overwrites nothing: set argv under [cli] in it")
	} else if err == nil {
		return nil
	}
	var p *scaffold.Project
	if given {
		p, err = scaffold.Given(dir, cli)
	} else if p, err = scaffold.Recognise(ctx, dir); err == nil {
		s.tell("found the %s program %s", p.Kind, p.Name)
	}
	if err != nil {
		return err
	}
	if s.Kind, s.Program, s.Others = p.Kind, p.Name, p.Others; len(p.Others) > 0 {
		s.tell("to test another (%s), change [cli] in journey.toml", strings.Join(p.Others, ", "))
	}
	if err := s.create(path, p.TOML("./"+schemaPath("e2e", "project"))); err != nil {
		return err
	}
	for _, kind := range []string{"project", "journey"} {
		schema, err := catalogue.Schema(kind)
		if err == nil {
			err = s.create(schemaPath(filepath.Join(dir, "e2e"), kind), string(schema)+"\n")
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// schemaPath is where a catalogue keeps the JSON Schema of a kind of file, for editors.
func schemaPath(catalogueDir, kind string) string {
	return filepath.Join(catalogueDir, "schema", kind+".json")
}

// schemaFor gives the way from a journey's file to its schema, where the catalogue has one.
func schemaFor(cat *catalogue.Catalogue, path string) string {
	schema := schemaPath(cat.Dir, "journey")
	if _, err := os.Stat(schema); err != nil {
		return ""
	}
	rel, _ := filepath.Rel(filepath.Dir(path), schema) // both are absolute
	return rel
}

// journey writes the first one.
func (s *starter) journey(ctx context.Context) error {
	cat, err := s.load()
	if err != nil {
		return err
	}
	path, taken := freeJourneyPath(cat, firstJourney)
	if len(s.Files) == 0 && len(cat.Journeys) > 0 {
		return errors.New("this is a project already, and init overwrites nothing: `journey new NAME` adds a journey")
	} else if taken != nil {
		return nil // the user's own, from before there was a journey.toml
	}
	err = s.session(cat, engine.Options{Observer: s.progress()}, func(session *engine.Session) error {
		seen, err := firstRun(ctx, session)
		if err != nil {
			return err
		}
		description := strings.TrimSpace(cmp.Or(s.Program, "The product")+" "+strings.Join(seen.Args, " ")) + " starts, and answers."
		text, err := scaffold.Journey{Schema: schemaFor(cat, path), Description: description, Brief: true}.Of(seen)
		if err != nil {
			return err
		}
		return s.create(path, text)
	})
	if err != nil && ctx.Err() == nil {
		return exitError{1, fmt.Errorf("%w\nThere is no first journey yet. Mend that, or [cli] in journey.toml, and run `journey init` again;\nor write one with `journey new NAME -- ARGS...`", err)}
	}
	return err
}

// firstRun finds a run that shows the product working. A crash is none, and must not become what is expected.
func firstRun(ctx context.Context, s *engine.Session) (*scaffold.Seen, error) {
	var usage, first *scaffold.Seen
	for _, args := range [][]string{{"--help"}, {"--version"}, nil} {
		seen, err := s.Observe(ctx, engine.Call{Args: args, Timeout: 30 * time.Second})
		if err != nil && usage == nil {
			return nil, err
		} else if err != nil {
			break
		}
		if seen.Timeout, first = 0, cmp.Or(first, seen); seen.Returncode == 0 && !seen.Idle() {
			return seen, nil
		}
		if usage == nil && seen.ShowsUsage() {
			usage = seen
		}
	}
	if usage != nil {
		return usage, nil
	}
	output := cmp.Or(strings.TrimSpace(first.Stderr.Text+first.Stdout.Text), "(no output)")
	return nil, fmt.Errorf("in a box, which has its own HOME and none of your variables, the product answered no --help, --version or bare call.\n"+
		"With --help it exited %d:\n%s", first.Returncode, indented(output[max(0, len(output)-2000):]))
}
