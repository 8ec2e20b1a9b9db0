package catalogue

import (
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/journey/journey/internal/lang/keys"
)

var update = flag.Bool("update", false, "rewrite docs/reference/keys.md")

const referenceHead = `# Keys

<!-- Generated from the structs that decode the files: go test ./catalogue -run TestTheReference -update -->

Every key of every file. [Concepts](../start/concepts.md) defines the words, [Writing journeys](../guides/journeys.md) explains how keys work together, and
` + "`journey schema`" + ` prints the same keys as a JSON Schema for editors.

A *duration* is a number of seconds, or a text such as ` + "`\"1m30s\"`" + `. A *regular expression* has Go's RE2 syntax.
A dotted key is a key of the table, or of each table in the list, that is named before the dot.
`

func TestTheReferenceIsCurrent(t *testing.T) {
	const path = "../docs/reference/keys.md"
	page := referenceHead + schemaFormat().Markdown()
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || string(have) != page {
		t.Errorf("docs/reference/keys.md is stale: run `go test ./catalogue -run TestTheReference -update`")
	}
}

func TestEveryKeyHasHelpAndOneOwner(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch kind := typ.Kind(); {
		case seen[typ]:
		case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
			visit(typ.Elem())
		case kind == reflect.Struct:
			seen[typ] = true
			for _, key := range keys.Of(typ) {
				if key.Help == "" {
					t.Errorf("%s of %s has no help tag", key.Name, typ)
				}
				visit(key.Type)
			}
		}
	}
	f := schemaFormat()
	for _, file := range f.Files {
		visit(file.Type)
	}
	for _, family := range f.Families {
		for _, kind := range family.Kinds {
			visit(kind.Type)
			for _, key := range keys.Of(kind.Type) {
				if hasKey(family.Common, key.Name) {
					t.Errorf("%s of %s is already a key of every %s", key.Name, kind.Name, family.Name)
				}
			}
		}
	}
}

// validator returns a function that checks TOML text against the schema of a kind of file.
func validator(t *testing.T, kind string) func(text string) error {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	asJSON := func(data []byte, err error) any {
		must(err)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		must(err)
		return value
	}
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource("journey.json", asJSON(Schema(kind))))
	schema, err := compiler.Compile("journey.json")
	must(err)
	return func(text string) error {
		var table map[string]any
		if _, err := toml.Decode(text, &table); err != nil {
			return err
		}
		return schema.Validate(asJSON(json.Marshal(table)))
	}
}

// kindOf tells a file's kind from where it lies in a project, or gives "" for a fixture.
func kindOf(path string) string {
	for _, folder := range []string{"templates", "golden", "captures", ".journey"} {
		if strings.Contains(path, "/"+folder+"/") {
			return ""
		}
	}
	for _, kind := range []string{"journey", "checkpoint", "flow", "scenario"} {
		if strings.Contains(path, "/"+kind+"s/") {
			return kind
		}
	}
	return map[string]string{"journey.toml": "project", "trajectories.toml": "trajectories"}[filepath.Base(path)]
}

func TestEveryExampleSatisfiesTheSchema(t *testing.T) {
	validators := map[string]func(string) error{"": validator(t, "")}
	for _, kind := range FileKinds() {
		validators[kind] = validator(t, kind)
	}
	seen := map[string]int{}
	for _, root := range []string{"../examples", "../e2e", "../journey.toml"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			kind := kindOf(path)
			if err != nil || !isTOML(path) || kind == "" {
				return err
			}
			seen[kind]++
			text, err := os.ReadFile(path)
			for _, schema := range []string{kind, ""} {
				if err := validators[schema](string(text)); err != nil {
					t.Errorf("%s: %.1500v", path, err)
					break
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if seen["journey"] == 0 || seen["project"] == 0 {
		t.Errorf("found only %v", seen)
	}
}

func TestTheSchemaRejectsWhatTheLoaderDoes(t *testing.T) {
	validators := []func(string) error{validator(t, ""), validator(t, "journey")}
	for text, valid := range map[string]bool{
		"tier = 1\n[[steps]]\nexpect = ['true']\ntimeout = '1m'\nexpect_returncode = 'any'\nhint = 'x'":  true,
		"matrix.a = [1]\n[[steps]]\ntype = 'shell'\nrun = 'ls'\nexpect = 'true'\nhint = [{ say = 'x' }]": true,
		"deskription = 'x'\n" + oneStep:                                    false,
		"tier = 2\n" + oneStep:                                             false,
		"[[steps]]\nagrv = []":                                             false,
		"[[steps]]\nargv = 'a b'":                                          false,
		"[[steps]]\nrun = 'ls'":                                            false,
		"[[steps]]\ntype = 'shel'":                                         false,
		"[[steps]]\nexpect_returncode = 'all'":                             false,
		"[[steps]]\ntype = 'write_file'":                                   false,
		"[[steps]]\ntype = 'write_file'\npath = 'a'\ncwd = 'b'":            false,
		"[[steps]]\neffects = [{ read = { type = 'shell', rnu = 'x' } }]":  false,
		oneStep + "[[assertions]]\nkind = 'stdout_contains'\nvalue = 'x'":  true,
		oneStep + "[[assertions]]\nkind = 'stdout_contains'\nequals = 'x'": false,
		oneStep + "[[assertions]]\nvalue = 'x'":                            false,
	} {
		if _, err := Load(Options{Dir: write(t, tree{"e2e/journeys/a.toml": text})}); (err == nil) != valid {
			t.Errorf("the loader gives %v for %q", err, text)
		}
		for _, validate := range validators {
			if err := validate(text); (err == nil) != valid {
				t.Errorf("the schema gives %.300v for %q", err, text)
			}
		}
	}
}
