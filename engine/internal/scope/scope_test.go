package scope

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/variables"
)

type table = map[string]any

func newProject(vars table, overrides map[string]string, environ ...string) *Project {
	cat := &catalogue.Catalogue{Root: "/repo", Dir: "/repo/e2e"}
	cat.Project.Vars = vars
	cat.Project.Secrets = []string{"TOKEN", "UNSET"}
	cat.Project.PassEnv = []string{"LC_*", "TOKEN"}
	return NewProject(cat, overrides, environ)
}

func rowResolver(t *testing.T, p *Project, journeyVars, matrix table) Resolver {
	t.Helper()
	s, err := p.ForRow(&catalogue.Journey{Vars: journeyVars}, matrix)
	if err != nil {
		t.Fatal(err)
	}
	return Resolver{Scope: s, Names: variables.Builtin().With("a", "b"), Ctx: t.Context()}
}

func TestEachLayerOverridesThoseBeforeIt(t *testing.T) {
	order := []string{"project", "checkpoint", "journey", "matrix", "flag", "saved", "flow"}
	for i, want := range order {
		in := func(source string) table {
			if slices.Index(order, source) > i {
				return nil
			}
			return table{"a": source}
		}
		p := newProject(in("project"), nil)
		if in("flag") != nil {
			p.Overrides = map[string]string{"a": "flag"}
		}
		r := rowResolver(t, p, in("journey"), in("matrix"))
		r.Scope.SetCheckpointValues(in("checkpoint"))
		if in("saved") != nil {
			r.Scope.Save("a", "saved")
		}
		r.Params = in("flow")
		if got, _, err := r.Lookup("a"); got != want || err != nil {
			t.Errorf("got %v, %v, want %s", got, err, want)
		}
	}
}

func TestOverrideTakesTheTypeOfItsVariable(t *testing.T) {
	p := newProject(table{"a": int64(1)}, map[string]string{"a": "2"})
	if got, _, _ := rowResolver(t, p, nil, nil).Lookup("a"); got != int64(2) {
		t.Errorf("got %#v, want the integer 2", got)
	}
	p.Overrides["a"] = "two"
	if _, err := p.ForRow(&catalogue.Journey{}, nil); err == nil || !strings.Contains(err.Error(), "--var a") {
		t.Errorf("got %v, want an error about --var a", err)
	}
}

func TestCheckpointSeesNoOverrideAndNoNonce(t *testing.T) {
	s := newProject(table{"a": "project"}, map[string]string{"a": "flag"}).Base()
	if err := s.ApplyOverrides(); err != nil {
		t.Fatal(err)
	}
	if got, _, _ := (Resolver{Scope: s}).Lookup("a"); got != "project" || s.HasNonce() {
		t.Errorf("got a = %v and the nonce %q", got, s.nonce)
	}
}

func TestOnlyWrittenValuesHavePlaceholders(t *testing.T) {
	r := rowResolver(t, newProject(table{"a": "x"}, nil), table{"a": "{a}y"}, nil)
	r.Scope.Save("b", "{a}")
	if got, err := r.Placeholders().Text("{a} {b}"); got != "xy {a}" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestVariableDefinedByItselfIsAnError(t *testing.T) {
	for _, vars := range []table{{"a": "{a}"}, {"a": "{b}", "b": "{a}"}} {
		_, _, err := rowResolver(t, newProject(nil, nil), vars, nil).Lookup("a")
		if _, ok := errors.AsType[*CycleError](err); !ok {
			t.Errorf("%v: got %v, want a cycle", vars, err)
		}
	}
}

func TestPidDoesNotPersist(t *testing.T) {
	s := newProject(table{"written": 1}, nil).Base()
	s.SetCheckpointValues(table{"a": 1, "b": 1})
	s.Save("b", 2)
	s.Save("pid.web", 3)
	if got := s.Persistent(); !maps.Equal(got, table{"a": 1, "b": 2}) {
		t.Errorf("got %v", got)
	}
}

func TestHostVariablesAreLetInOnlyAsDeclared(t *testing.T) {
	p := newProject(nil, nil, "TOKEN=hunter2", "UNSET=", "LC_ALL=C", "OTHER=x")
	for _, c := range []struct {
		name        string
		seesSecrets bool
		want        string
		err         string
	}{
		{name: "LC_ALL", want: "C"},
		{name: "OTHER", seesSecrets: true},
		{name: "TOKEN", seesSecrets: true, want: "hunter2"},
		{name: "TOKEN", err: "cache = false"},
		{name: "UNSET", seesSecrets: true, err: "is not set"},
	} {
		s := p.Base()
		s.SeesSecrets = c.seesSecrets
		value, _, err := Resolver{Scope: s}.Lookup("env." + c.name)
		got, _ := value.(string)
		if got != c.want || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
	if _, passed := p.PassedEnv["TOKEN"]; passed || p.Secrets.Mask("hunter2") == "hunter2" {
		t.Error("a secret that pass_env names too must still be a secret")
	}
}

func TestSavedSecretMasksItsLongMembers(t *testing.T) {
	p := newProject(nil, nil)
	p.Base().AddSecret("a", table{"id": int64(1), "keys": []any{"long-enough"}})
	p.Base().AddSecret("b", "pin")
	for text, want := range map[string]bool{"long-enough": true, "pin": true, "1": false} {
		if masked := p.Secrets.Mask(text) != text; masked != want {
			t.Errorf("%q: masked is %v, want %v", text, masked, want)
		}
	}
}

func TestUnsetSecretStopsOnlyAJourneyThatUsesIt(t *testing.T) {
	p := newProject(table{"key": "{env.UNSET}"}, nil)
	for text, want := range map[string]bool{"{env.UNSET}": true, "{key}": true, "{env.UNSET_TOO}": false, "set UNSET": false} {
		err := p.CheckSecrets(&catalogue.Journey{Env: map[string]string{"X": text}})
		if (err != nil) != want {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

// remoteBox counts how often it is asked for the repository.
type remoteBox struct {
	Box
	uploads int
}

func (*remoteBox) Paths() box.Paths {
	return box.Paths{ID: "id", Root: "/b", Project: "/b/project", Home: "/b/home", Tmp: "/b/tmp", Stage: "/stage", RepoRoot: "/b/repo"}
}
func (*remoteBox) Port(context.Context, string) (int, error) { return 8000, nil }
func (*remoteBox) Ports() map[string]int                     { return map[string]int{"web": 8001} }
func (*remoteBox) Remote() bool                              { return true }

func (b *remoteBox) EnsureRepo(context.Context) error {
	b.uploads++
	return nil
}

func TestEveryBuiltinVariableResolves(t *testing.T) {
	r := rowResolver(t, newProject(nil, nil), nil, nil)
	r.Box = &remoteBox{}
	want := table{
		"project": "/b/project", "home": "/b/home", "tmp": "/b/tmp", "box_root": "/b", "box_id": "id", "stage": "/stage",
		"repo_root": "/b/repo", "catalogue": "/b/repo/e2e", "nonce": r.Scope.nonce, "port": int64(8000),
	}
	for _, variable := range variables.Builtins() {
		if got, found, err := r.Lookup(variable.Name); !found || err != nil || got != want[variable.Name] {
			t.Errorf("{%s}: got %v, %v, want %v", variable.Name, got, err, want[variable.Name])
		}
	}
}

func TestRepositoryIsUploadedOnlyWhenNamed(t *testing.T) {
	b := &remoteBox{}
	r := rowResolver(t, newProject(nil, nil), nil, nil)
	r.Box = b
	if got := r.Volatile(); got["repo_root"] != "/b/repo" || got["port.web"] != "8001" || b.uploads != 0 {
		t.Errorf("got %v after %d uploads", got, b.uploads)
	}
	if _, err := r.Placeholders().Text("{project} {catalogue}"); err != nil || b.uploads != 1 {
		t.Errorf("got %v after %d uploads", err, b.uploads)
	}
}
