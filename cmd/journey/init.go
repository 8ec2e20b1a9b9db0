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

// initializer holds the state of one run of init.
type initializer struct {
	*app
	initDocument
	json        bool
	withSchemas bool
}

func newInitCommand(a *app) *cobra.Command {
	in := &initializer{app: a, initDocument: initDocument{Schema: 1, Journey: firstJourney}}
	var cli string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Start a project: write journey.toml and a first journey that passes",
		Long: "Init recognises a Go, Cargo, npm, Python or Make project or a lone shell script, or takes the command from --cli.\n" +
			"It builds the product, and runs it in a box with --help, else --version, else no argument, to write the first journey.\n" +
			"It overwrites nothing. After a failed build, fix the cause or journey.toml, and run it again.",
		Example: "  journey init\n  journey init --cli git\n  journey init --cli 'ruby bin/tool.rb'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := in.writeProject(cmd.Context(), cli, cmd.Flags().Changed("cli")); err != nil {
				return err
			}
			if err := in.writeFirstJourney(cmd.Context()); err != nil {
				return err
			}
			if in.json {
				return a.printJSON(in.initDocument)
			}
			fmt.Fprintln(a.stdout, "\nNext:")
			journey := "journey"
			if a.dir != "" {
				journey += " -C " + a.dir
			}
			return printTable(a.stdout, func(w io.Writer) {
				fmt.Fprintf(w, "  %s %s\trun it\n", journey, firstJourney)
				fmt.Fprintf(w, "  %s new NAME -- ARGS...\twrite a journey from one run of the product\n", journey)
				fmt.Fprintf(w, "  %s run\trun them all\n", journey)
			})
		},
	}
	addJSONFlag(cmd, &in.json)
	cmd.Flags().BoolVar(&in.withSchemas, "schema", false, "also write JSON Schemas to e2e/schema, for completion in editors")
	cmd.Flags().StringVar(&cli, "cli", "", "test this `COMMAND`: a program on PATH or a path, with any first arguments")
	return cmd
}

// printf prints a line, except under --json.
func (in *initializer) printf(format string, args ...any) {
	if !in.json {
		fmt.Fprintf(in.stdout, format+"\n", args...)
	}
}

// create writes a new file, and reports it.
func (in *initializer) create(path, text string) error {
	err := scaffold.Create(path, text)
	if err == nil {
		in.Files = append(in.Files, in.displayPath(path))
		in.printf("wrote %s", in.displayPath(path))
	}
	return err
}

// writeProject writes journey.toml, unless it exists. cliGiven is whether --cli was given.
func (in *initializer) writeProject(ctx context.Context, cli string, cliGiven bool) error {
	dir, err := filepath.Abs(in.dir)
	if err != nil {
		return err
	}
	if _, err := os.Stat(dir); err != nil {
		return err
	}
	path := filepath.Join(dir, "journey.toml")
	if _, err := os.Lstat(path); err == nil {
		if cliGiven {
			return errors.New("journey.toml is there already, and init overwrites nothing: set argv under [cli] in it")
		}
		return nil
	}
	var p *scaffold.Project
	if cliGiven {
		p, err = scaffold.Given(ctx, dir, cli)
	} else {
		p, err = scaffold.Recognise(ctx, dir)
	}
	if err != nil {
		return err
	}
	in.Kind = p.Kind
	in.Program = p.Name
	in.Others = p.Others
	if !cliGiven {
		in.printf("found the %s program %s", p.Kind, p.Name)
	}
	if len(p.Others) > 0 {
		in.printf("to test another (%s), change [cli] in journey.toml", strings.Join(p.Others, ", "))
	}
	schema := ""
	if in.withSchemas {
		schema = "./" + schemaPath("e2e", "project")
	}
	return in.create(path, p.TOML(schema))
}

// writeSchemas writes those JSON Schemas that the catalogue lacks.
func (in *initializer) writeSchemas(cat *catalogue.Catalogue) error {
	for _, kind := range []string{"project", "journey"} {
		schema, err := catalogue.Schema(kind)
		if err != nil {
			return err
		}
		err = in.create(schemaPath(cat.Dir, kind), string(schema)+"\n")
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// schemaPath returns where a catalogue keeps the JSON Schema of a kind of file, for editors.
func schemaPath(catalogueDir, kind string) string {
	return filepath.Join(catalogueDir, "schema", kind+".json")
}

// schemaFor returns the path of the journey schema relative to the journey at path, or "" if the catalogue has none.
func schemaFor(cat *catalogue.Catalogue, path string) string {
	schema := schemaPath(cat.Dir, "journey")
	if _, err := os.Stat(schema); err != nil {
		return ""
	}
	rel, _ := filepath.Rel(filepath.Dir(path), schema) // both are absolute
	return rel
}

// writeFirstJourney builds and runs the product, and writes a journey from what it did.
func (in *initializer) writeFirstJourney(ctx context.Context) error {
	cat, err := in.load()
	if err != nil {
		return err
	}
	isProject := len(in.Files) == 0 // journey.toml was there before
	if in.withSchemas {
		if err := in.writeSchemas(cat); err != nil {
			return err
		}
	}
	path, nameErr := freeJourneyPath(cat, firstJourney)
	if len(in.Files) == 0 && len(cat.Journeys) > 0 {
		return errors.New("this is a project already, and init overwrites nothing: `journey new NAME` adds a journey")
	}
	if nameErr != nil || isProject && len(cat.Journeys) > 0 {
		return nil // the user has written journeys already
	}
	err = in.session(cat, engine.Options{Observer: in.progress()}, func(session *engine.Session) error {
		seen, err := findWorkingRun(ctx, session)
		if err != nil {
			return err
		}
		description := strings.TrimSpace(cmp.Or(in.Program, "The product")+" "+strings.Join(seen.Args, " ")) + " starts, and answers."
		text, err := scaffold.Journey{Schema: schemaFor(cat, path), Description: description, Brief: true}.Of(seen)
		if err != nil {
			return err
		}
		return in.create(path, text)
	})
	if err != nil && ctx.Err() == nil {
		return exitError{code: 1, err: fmt.Errorf("%w\nThere is no first journey yet. Mend that, or [cli] in journey.toml, and run `journey init` again;\nor write one with `journey new NAME -- ARGS...`", err)}
	}
	return err
}

// findWorkingRun tries --help, --version and no arguments. It returns the first run that succeeds and does
// something, or else one that prints a usage message. A crash must not become the expected result.
func findWorkingRun(ctx context.Context, s *engine.Session) (*scaffold.Seen, error) {
	var first *scaffold.Seen // the run with --help
	var usage *scaffold.Seen // the first run that printed a usage message
	for _, args := range [][]string{{"--help"}, {"--version"}, nil} {
		seen, err := s.Observe(ctx, engine.Call{Args: args, Timeout: 30 * time.Second})
		if err != nil && usage == nil {
			return nil, err
		}
		if err != nil {
			break
		}
		seen.Timeout = 0 // the journey gets the default
		if first == nil {
			first = seen
		}
		if seen.Returncode == 0 && !seen.Idle() {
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
