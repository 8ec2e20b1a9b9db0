package catalogue

import (
	"reflect"
	"slices"
	"testing"

	"github.com/journey/journey/internal/lang/variables"
)

func loadInDialect(t *testing.T, otbox bool, files tree) *Catalogue {
	t.Helper()
	files["journey.toml"] = withProduct
	if otbox {
		files["journey.toml"] = "dialect = 'otbox'\n" + withProduct
	}
	c, err := Load(Options{Dir: write(t, files)})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryFilesNamesKnowTheSyntaxOfItsDialect(t *testing.T) {
	for otbox, want := range map[bool]string{false: "${home} {{}}", true: "$H {}"} {
		c := loadInDialect(t, otbox, tree{"e2e/journeys/a.toml": oneStep, "e2e/checkpoints/c.toml": oneStep, "e2e/flows/f.toml": oneStep})
		for _, names := range []*variables.Names{c.Names, c.Journeys[0].Names, c.Checkpoints["c"].Names, c.Flows["f"].Names} {
			scope := variables.Scope{Known: names, Lookup: func(string) (any, bool, error) { return "H", true, nil }}
			if got, err := scope.Text("${home} {{}}"); got != want || err != nil {
				t.Errorf("otbox %t: got %q, %v; want %q", otbox, got, err, want)
			}
		}
	}
}

func TestOtboxsTerminalStepsAreMarkedAsTheyLoad(t *testing.T) {
	for _, otbox := range []bool{false, true} {
		c := loadInDialect(t, otbox, tree{"e2e/flows/f.toml": "[[steps]]\ntype = 'pty_runner'\neffects = [{ read = { type = 'tmux', run = 'ls' } }]\n"})
		step := c.Flows["f"].Steps[0]
		for field, step := range map[string]*Step{"PrintVerdict": step, "HangUpUnnamed": step.Effects[0].Read} {
			if got := reflect.ValueOf(step.Kind).Elem().FieldByName(field).Bool(); got != otbox {
				t.Errorf("otbox %t: %s is %t", otbox, field, got)
			}
		}
	}
}

func TestOtboxsRepeatedIdsBecomeUnique(t *testing.T) {
	j := loadInDialect(t, true, tree{"e2e/journeys/a.toml": "steps = [{ id = 'a' }, { id = 'a' }]\nsetup = [{ id = 'b' }, { id = 'a' }]\n"}).Journeys[0]
	got := []string{j.Steps[0].ID, j.Steps[1].ID, j.Setup[1].ID}
	if want := []string{"a", "a#1", "a#1#1"}; !slices.Equal(got, want) {
		t.Errorf("the ids are %q, want %q", got, want)
	}
}
