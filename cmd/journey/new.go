package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/authoring/scaffold"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/suggest"
)

type newFlags struct {
	sessionFlags
	journey     scaffold.Journey
	timeout     string
	once        bool
	stdin, json bool
	terminal    bool
}

// newDocument is what new --json prints.
type newDocument struct {
	Schema   int      `json:"schema"`
	Journey  string   `json:"journey"`
	File     string   `json:"file"`
	Text     string   `json:"text"`
	Warnings []string `json:"warnings"`
}

func newNewCommand(a *app) *cobra.Command {
	var f newFlags
	cmd := &cobra.Command{
		Use:   "new NAME [-- ARGS...]",
		Short: "Write a journey from a run of the product, or a blank one to fill in",
		Long: "With --, new runs the product twice with ARGS, each in a fresh box, and writes a journey that checks the exit\n" +
			"code, the output and the changed files that it saw. ARGS may hold placeholders, such as {repo_root}.\n" +
			"With --terminal, you use the product yourself, and new writes what you did as turns and replays them twice.\n" +
			"A small file that ARGS names is put in the box, and words that differ between the runs become wildcards.\n" +
			"Without --, it writes a journey to fill in. NAME may start with a folder. Nothing is overwritten.",
		Example: "  journey new add-a-note -- add 'buy milk'\n  journey new undo --from c-three-commits -- revert --no-edit {head_sha}\n  journey new sync/offline",
		RunE: func(cmd *cobra.Command, args []string) error {
			names := args // the arguments before any --
			dash := cmd.ArgsLenAtDash()
			if dash >= 0 {
				names = args[:dash]
			}
			if len(names) > 1 {
				return fmt.Errorf("new takes one name, and the product's arguments after --: journey new %s -- %s", args[0], strings.Join(args[1:], " "))
			}
			if len(names) == 0 {
				return errors.New("name the journey, as in: journey new add-a-note -- add milk")
			}
			if f.terminal {
				if err := f.checkTerminalFlags(); err != nil {
					return err
				}
			}
			doc, err := f.write(cmd.Context(), a, args[0], args[1:], dash == 1 || f.terminal)
			if err != nil {
				return err
			}
			if f.json {
				return a.printJSON(doc)
			}
			fmt.Fprintf(a.stdout, "wrote %s\n\n%s\n", doc.File, indented(doc.Text))
			for _, warning := range doc.Warnings {
				fmt.Fprintln(a.stderr, "warning:", warning)
			}
			if f.terminal {
				if err := f.replay(cmd.Context(), a, doc); err != nil {
					return err
				}
			}
			_, err = fmt.Fprintf(a.stdout, "Make it say what should happen, then run: %s\n", strings.Join(f.rerunCommand(a, cmd.Root())(doc.Journey), " "))
			return err
		},
	}
	addJSONFlag(cmd, &f.json)
	flags := cmd.Flags()
	flags.StringVar(&f.journey.Seed, "from", "", "start from the checkpoint `NAME`")
	flags.StringVar(&f.journey.Description, "description", "", "what the journey proves, as `TEXT` (default its name)")
	flags.StringVar(&f.timeout, "timeout", "", "end the product after `TIME`: seconds, or such as 1m30s (default 120)")
	flags.BoolVar(&f.terminal, "terminal", false, "use the product yourself in a terminal, and record what you do as turns")
	flags.BoolVar(&f.once, "once", false, "run the product only once; a second run finds output that varies")
	flags.BoolVar(&f.stdin, "stdin", false, "pass standard input on to the product, and save it in the step")
	flags.StringVar(&f.options.Driver, "driver", "", "where the box lives: local, sandbox, docker, ssh or lima (default: driver in journey.toml, else local)")
	flags.StringVar(&f.options.Product, "product", "", "test the file or folder at `PATH` instead of building the product")
	return cmd
}

// write creates the journey. If run is set, it runs the product with args and checks what that did.
// Otherwise it writes a skeleton to fill in.
func (f *newFlags) write(ctx context.Context, a *app, name string, args []string, run bool) (*newDocument, error) {
	cat, options, err := f.load(a)
	if err != nil {
		return nil, err
	}
	path, err := freeJourneyPath(cat, name)
	if err != nil {
		return nil, err
	}
	j := f.journey
	if j.Seed != "" && cat.Checkpoints[j.Seed] == nil {
		return nil, fmt.Errorf("there is no checkpoint %q%s: `journey list` shows them", j.Seed, suggest.Hint(j.Seed, slices.Sorted(maps.Keys(cat.Checkpoints))))
	}
	doc := &newDocument{Schema: 1, Journey: newJourneyName(cat, path), File: a.displayPath(path), Warnings: []string{}}
	j.Schema = schemaFor(cat, path)
	j.Description = cmp.Or(j.Description, nameAsSentence(filepath.Base(doc.Journey)))
	doc.Text = j.Skeleton()
	if run {
		call, err := f.call(args)
		if err != nil {
			return nil, err
		}
		options.Observer = a.progress()
		err = a.session(cat, options, func(s *engine.Session) error {
			if f.terminal {
				shown, err := demonstrate(ctx, a, s, call)
				if err == nil {
					doc.Text, doc.Warnings, err = j.OfTurns(shown)
				}
				return err
			}
			call.Files = filesNamedIn(a, args)
			seen, err := s.Observe(ctx, call)
			if err == nil && !f.once {
				seen.Again, err = s.Observe(ctx, call)
			}
			if err == nil {
				doc.Warnings = runWarnings(a, cat, seen)
				doc.Text, err = j.Of(seen)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return doc, scaffold.Create(path, doc.Text)
}

// call returns the run of the product that the flags and args describe.
func (f *newFlags) call(args []string) (c engine.Call, err error) {
	c = engine.Call{Args: args, Seed: f.journey.Seed}
	if f.timeout != "" {
		if c.Timeout, err = parseTimeout(f.timeout); err != nil {
			return c, err
		}
	}
	var input []byte
	if f.stdin {
		const limit = 1 << 20
		input, err = io.ReadAll(io.LimitReader(os.Stdin, limit))
		if len(input) == limit {
			return c, errors.New("the standard input is 1 MiB or more, too much for a journey: keep it in a file of the repository")
		}
		c.Stdin = new(string(input))
	}
	if !utf8.Valid(input) || !utf8.ValidString(strings.Join(args, " ")) {
		return c, errors.New("the arguments and the standard input must be UTF-8, as a TOML file is")
	}
	return c, err
}

// newJourneyName returns the name of the journey at path, which has its folders if another file is named alike.
func newJourneyName(cat *catalogue.Catalogue, path string) string {
	for _, j := range cat.Journeys {
		if filepath.Base(j.Path) == filepath.Base(path) {
			return strings.TrimSuffix(strings.TrimPrefix(path, cat.Folder("journeys")+"/"), ".toml")
		}
	}
	return strings.TrimSuffix(filepath.Base(path), ".toml")
}

// freeJourneyPath returns the file for a new journey, or an error if the name is invalid or taken.
func freeJourneyPath(cat *catalogue.Catalogue, name string) (string, error) {
	name = strings.TrimSuffix(name, ".toml")
	if !regexp.MustCompile(`^(/[\pL\pN_][\pL\pN_.-]{0,99})+$`).MatchString("/" + name) {
		return "", fmt.Errorf("%q cannot be the name of a journey: use letters, digits, dots, dashes and underscores, as in add-a-note", name)
	}
	path := filepath.Join(cat.Folder("journeys"), name+".toml")
	if found, err := cat.FindAll(name); err == nil {
		return "", fmt.Errorf("there is a journey named %s already, in %s: choose another name", found[0].Name, found[0].Path)
	}
	if _, err := os.Lstat(path); err == nil {
		return "", fmt.Errorf("%s is there already: choose another name", path)
	}
	return path, nil
}

// nameAsSentence turns a name such as add-a-note into "Add a note.".
func nameAsSentence(name string) string {
	letters := []rune(strings.NewReplacer("-", " ", "_", " ").Replace(name))
	return strings.ToUpper(string(letters[0])) + string(letters[1:]) + "."
}

// runWarnings returns the reasons that a run may not be the one that the user meant.
func runWarnings(a *app, cat *catalogue.Catalogue, seen *scaffold.Seen) []string {
	warnings := []string{}
	if seen.Idle() {
		warnings = append(warnings, "the product printed nothing and changed no file, so this journey would pass if it did nothing: add a check of what it is for")
	}
	if seen.Again != nil && seen.Again.Returncode != seen.Returncode {
		warnings = append(warnings, fmt.Sprintf("the product exited %d and then %d, so this journey will not always pass", seen.Returncode, seen.Again.Returncode))
	}
	if seen.Returncode == 0 {
		return warnings
	}
	warnings = append(warnings, fmt.Sprintf("the product exited %d, and the journey now expects that", seen.Returncode))
	for _, arg := range seen.Args {
		path, _ := filepath.Abs(a.resolvePath(arg))
		rel, inProject := paths.Below(cat.Root, path)
		info, err := os.Stat(path)
		isFile := err == nil && !info.IsDir()
		_, brought := seen.Files[filepath.Clean(arg)]
		if isFile && inProject && !filepath.IsAbs(arg) && !brought {
			warnings = append(warnings, fmt.Sprintf("a box does not start with your files: for %s, write {repo_root}/%s", arg, rel))
		}
	}
	return warnings
}

// filesNamedIn returns the contents of the small files below the current folder that args name, by path.
// A file may also be the value of a flag, as in --input=FILE.
func filesNamedIn(a *app, args []string) map[string]string {
	const maxBytes = 64 << 10
	files := map[string]string{}
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		info, err := os.Stat(a.resolvePath(arg))
		if err != nil || !filepath.IsLocal(arg) || strings.Contains(arg, "{") || !info.Mode().IsRegular() || info.Size() > maxBytes {
			continue
		}
		if data, err := os.ReadFile(a.resolvePath(arg)); err == nil {
			files[filepath.Clean(arg)] = string(data)
		}
	}
	return files
}
