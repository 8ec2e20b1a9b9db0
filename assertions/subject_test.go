package assertions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
)

const secret = "hunter2-hunter2"

// row is a Subject over a real folder, with results that the test gives.
type row struct {
	name    string
	project string
	results map[string]*result.Result // "" is the assertion's own step
	vars    map[string]any
	records map[string][]map[string]any
	changes []box.Change
	goldens *Goldens
	secrets *secrets.Set
}

func newRow(t testing.TB, stdout string) *row {
	project := t.TempDir()
	return &row{
		name: "row", project: project, results: map[string]*result.Result{"": {Stdout: result.Text(stdout)}},
		vars: map[string]any{"project": project}, secrets: secrets.FromValues(map[string]string{"TOKEN": secret}),
	}
}

func (r *row) Result(id string) (*result.Result, error) {
	if r.results[id] == nil {
		return nil, errors.New("the step never ran")
	}
	return r.results[id], nil
}

func (r *row) lookup(name string) (any, bool, error) {
	value, found := r.vars[name]
	return value, found, nil
}

func (r *row) Env() expression.Env {
	env := expression.Env{Lookup: r.lookup}
	if own := r.results[""]; own != nil {
		return env.Over(own)
	}
	return env
}

func (r *row) Records(_ context.Context, kind, name string) ([]map[string]any, error) {
	records, found := r.records[kind+" "+name]
	if !found {
		return nil, errors.New("nothing records that")
	}
	return records, nil
}

func (r *row) Volatile() map[string]string {
	return map[string]string{"project": r.project, "box_root": filepath.Dir(r.project), "port": "40123", "nonce": "n0nc3"}
}

func (r *row) Compile(source string) (*expression.Program, error) { return expression.Compile(source) }
func (r *row) Files() (box.Files, error)                          { return box.Paths{Project: r.project}.Files(), nil }
func (r *row) Changes() ([]box.Change, error)                     { return r.changes, nil }
func (r *row) Mask(text string) string                            { return r.secrets.Mask(text) }
func (r *row) Goldens() *Goldens                                  { return r.goldens }
func (r *row) Row() string                                        { return r.name }

// check decodes, validates, expands and checks an assertion, and gives all that its failure says.
func (r *row) check(t testing.TB, kind, keys string) string {
	t.Helper()
	types := Types()
	a := types[slices.IndexFunc(types, func(t Type) bool { return t.Name == kind })].New()
	var table struct{ A toml.Primitive }
	meta, err := toml.Decode("A = {"+keys+"}", &table)
	if err = errors.Join(err, meta.PrimitiveDecode(table.A, a)); err != nil {
		t.Fatalf("%s: %v", keys, err)
	}
	if v, ok := a.(interface{ Validate() error }); ok && v.Validate() != nil {
		return "invalid: " + v.Validate().Error()
	}
	if v, ok := a.(Vacuous); ok {
		if key, why := v.AlwaysHolds(); key != "" {
			return "invalid: " + why
		}
	}
	known := variables.Builtin()
	for name := range r.vars {
		known = known.With(name)
	}
	expanded, err := variables.Scope{Known: known, Lookup: r.lookup}.Struct(a)
	if err != nil {
		t.Fatal(err)
	}
	var m *result.Mismatch
	if err = expanded.(Kind).Check(t.Context(), r); errors.As(err, &m) {
		return fmt.Sprintf("%s\nexpected %s\nactual %s\n%v\n%s", m.Message, m.Expected, m.Actual, m.Operands, m.Diff)
	} else if err != nil {
		return err.Error()
	}
	return ""
}

// holds is in place of a failure's text where there must be none.
const holds = ""

type example struct{ kind, keys, failure string }

func (r *row) try(t *testing.T, examples ...example) {
	t.Helper()
	for _, e := range examples {
		got := r.check(t, e.kind, e.keys)
		if (got == holds) != (e.failure == holds) || !strings.Contains(got, e.failure) || len(got) > 4000 || strings.Contains(got, secret[:5]) {
			t.Errorf("%s %s\n got %.4000s\nwant %s", e.kind, e.keys, got, e.failure)
		}
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}
