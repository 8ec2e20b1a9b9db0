package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/authoring/importing"
	"github.com/journey/journey/internal/authoring/scaffold"
	"github.com/journey/journey/internal/lang/tomlfile"
)

type importFlags struct {
	name, into string
	programs   []string
	json       bool
}

// importDocument is what import --json prints.
type importDocument struct {
	Schema   int              `json:"schema"`
	Scripts  []importedScript `json:"scripts"`
	Problems []string         `json:"problems"` // what journey check says of the new files
}

type importedScript struct {
	Script  string               `json:"script"`
	File    string               `json:"file"`
	Written bool                 `json:"written"`
	Error   string               `json:"error,omitempty"`
	Omitted []importing.Omission `json:"not_imported"`
}

func newImportCommand(a *app) *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Turn testscript files into journeys",
		Long: "Import writes a journey for each script, or for each .txtar and .txt file of a folder. A line that has no\n" +
			"translation gives its journey a disposition that names it. Nothing is overwritten, and nothing is run.\n" +
			"It exits 1 when a script got no journey, or an invalid one.",
		Example: "  journey import testdata/script\n  journey import cmd/age/testdata --program age-keygen --into age",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the scripts or their folder, as in: journey import testdata/script")
			}
			doc, err := f.importAll(a, args)
			if err != nil {
				return err
			}
			if f.json {
				err = a.printJSON(doc)
			} else {
				doc.print(a)
			}
			if err == nil && (len(doc.Problems) > 0 || slices.ContainsFunc(doc.Scripts, func(s importedScript) bool { return !s.Written })) {
				return exitError{code: 1}
			}
			return err
		},
	}
	addJSONFlag(cmd, &f.json)
	cmd.Flags().StringVar(&f.name, "name", "", "the scripts call the product `NAME` (default the name of its program)")
	cmd.Flags().StringArrayVar(&f.programs, "program", nil, "`NAME` is another of the product's binaries")
	cmd.Flags().StringVar(&f.into, "into", "", "write into `FOLDER`, under the catalogue's journeys/")
	return cmd
}

func (f *importFlags) importAll(a *app, args []string) (*importDocument, error) {
	if f.into != "" && !filepath.IsLocal(f.into) {
		return nil, errors.New("--into takes a folder under the catalogue's journeys/, such as imported")
	}
	cat, err := catalogue.Load(catalogue.Options{Dir: a.dir, OnlyNeeded: true})
	if err != nil {
		return nil, err
	}
	if len(cat.Project.CLI.Argv) == 0 && (f.name != "" || len(f.programs) > 0) {
		return nil, errors.New("--name and --program need a product: give it as argv under [cli] in journey.toml")
	}
	var scripts []importing.Script
	for _, arg := range args {
		found, err := importing.Find(a.resolvePath(arg))
		if err != nil {
			return nil, err
		}
		scripts = append(scripts, found...)
	}
	options := f.options(cat)
	doc := &importDocument{Schema: 1, Problems: []string{}}
	runsProduct := false
	for _, script := range scripts {
		path := filepath.Join(cat.Dir, "journeys", f.into, script.Name+".toml")
		options.Schema = schemaFor(cat, path)
		absolute, _ := filepath.Abs(script.Path) // Load has found the current folder.
		out := importedScript{Script: a.displayPath(absolute), File: a.displayPath(path), Omitted: []importing.Omission{}}
		j, err := out.write(script.Path, path, options)
		if err != nil {
			out.Error = err.Error()
		} else {
			out.Written, out.Omitted = true, append(out.Omitted, j.Omitted...)
		}
		runsProduct = runsProduct || j == nil || j.RunsProduct
		doc.Scripts = append(doc.Scripts, out)
	}
	if !runsProduct {
		fmt.Fprintf(a.stderr, "notice  no script runs the product as %q: if they call it something else, remove the journeys and give --name\n", options.Product)
	}
	return doc, doc.checkFiles(a, cat)
}

func (f *importFlags) options(cat *catalogue.Catalogue) importing.Options {
	project := cat.Project
	o := importing.Options{Product: f.name, Programs: f.programs, Vars: slices.Sorted(maps.Keys(project.Vars))}
	// With more words, the first may be an interpreter, which a script can run for other ends.
	if len(project.CLI.Argv) == 1 {
		o.Product = cmp.Or(f.name, filepath.Base(project.CLI.Argv[0]))
	}
	o.HasEnv = func(name string) bool {
		_, isSet := project.Env[name]
		return isSet || slices.ContainsFunc(slices.Concat(project.PassEnv, project.Secrets), func(pattern string) bool {
			matches, _ := filepath.Match(pattern, name) // Load has checked the pattern.
			return matches
		})
	}
	return o
}

// write translates the script at from, and creates its journey at to.
func (s *importedScript) write(from, to string, o importing.Options) (*importing.Journey, error) {
	if info, err := os.Stat(from); err == nil && (!info.Mode().IsRegular() || info.Size() > tomlfile.MaxSize) {
		return nil, fmt.Errorf("%s: a script must be a regular file of at most %d MiB, as a journey is", s.Script, tomlfile.MaxSize>>20)
	}
	source, err := os.ReadFile(from)
	if err != nil {
		return nil, err
	}
	j, err := importing.Translate(s.Script, source, o)
	if err != nil {
		return nil, err
	}
	err = scaffold.Create(to, j.Text)
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s: %s is there already: remove it, or choose another folder with --into", s.Script, s.File)
	}
	return j, err
}

// checkFiles loads the catalogue again, and records what is wrong with the files that were written.
func (doc *importDocument) checkFiles(a *app, cat *catalogue.Catalogue) error {
	checked, err := checkCatalogue(catalogue.Options{Dir: a.dir, Strict: true})
	if err != nil {
		return err
	}
	for _, problem := range checked.Problems {
		file := a.displayPath(filepath.Join(cat.Root, problem.File))
		if slices.ContainsFunc(doc.Scripts, func(s importedScript) bool { return s.Written && s.File == file }) {
			doc.Problems = append(doc.Problems, problem.Error())
		}
	}
	return nil
}

func (doc *importDocument) print(a *app) {
	var written, disposed, lines int
	for _, s := range doc.Scripts {
		if !s.Written {
			fmt.Fprintln(a.stderr, s.Error)
			continue
		}
		written++
		fmt.Fprintln(a.stdout, "wrote", s.File)
		for _, o := range s.Omitted {
			fmt.Fprintf(a.stdout, "  %s:%d: not imported: %s: %s\n", s.Script, o.Line, o.Text, o.Why)
		}
		lines += len(s.Omitted)
		disposed += min(len(s.Omitted), 1)
	}
	for _, problem := range doc.Problems {
		fmt.Fprintln(a.stderr, problem)
	}
	summary := []string{fmt.Sprintf("Imported %d of %s.", written, countOf(len(doc.Scripts), "script"))}
	if disposed > 0 {
		summary = append(summary, fmt.Sprintf("Not imported: %s, in %s with a disposition.", countOf(lines, "line"), countOf(disposed, "journey")))
	}
	fmt.Fprintln(a.stdout, strings.Join(summary, " "))
}
