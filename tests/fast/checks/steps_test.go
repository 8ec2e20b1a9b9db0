package checks_test

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/testkit"
	"github.com/journey/journey/steps"
)

// eachKey visits the keys of a table and of the tables in it. set returns the TOML that gives the key a value.
func eachKey(t reflect.Type, wrap func(string) string, visit func(key keys.Key, set func(value string) string)) {
	for _, key := range keys.Of(t) {
		visit(key, func(value string) string { return wrap(key.Name + " = " + value) })
		inner, format := key.Type, "%s = { %s }"
		if inner.Kind() == reflect.Slice {
			inner, format = inner.Elem(), "%s = [{ %s }]"
		}
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct && inner != t && inner != reflect.TypeFor[catalogue.Step]() {
			eachKey(inner, func(pair string) string { return wrap(fmt.Sprintf(format, key.Name, pair)) }, visit)
		}
	}
}

func TestEveryStepTypeRefusesAnEmptyOperandAndAWrongType(t *testing.T) {
	t.Parallel()
	files := testkit.Files{"journey.toml": product}
	want := map[string]string{} // a part of the message, by file
	add := func(stepType, pair, message string) {
		name := fmt.Sprintf("e2e/journeys/%d.toml", len(want))
		files[name] = fmt.Sprintf("[[steps]]\ntype = %q\n%s\n", stepType, pair)
		want[name] = message
	}
	addKeys := func(stepType string, table reflect.Type) {
		eachKey(table, func(pair string) string { return pair }, func(key keys.Key, set func(string) string) {
			if key.Operand && isText(key) {
				add(stepType, set(`""`), key.Name+" is empty")
			}
			if key.Type.Kind() != reflect.Interface && !isData(key) {
				add(stepType, set(`[[[true]]]`), key.Name)
			}
		})
	}
	addKeys("cli", reflect.TypeFor[catalogue.Step]())
	for _, stepType := range steps.Types() {
		addKeys(stepType.Name, reflect.TypeOf(stepType.New()).Elem())
	}
	var checked struct{ Problems []tomlfile.Problem }
	testkit.New(t, files).Run("check", "--json").Want(2).JSON(&checked)
	for _, problem := range checked.Problems {
		if strings.Contains(problem.Message, want[problem.File]) && !strings.HasPrefix(problem.Message, "missing key") {
			delete(want, problem.File)
		}
	}
	for name, message := range want {
		t.Errorf("no problem says %s of:\n%s", strconv.Quote(message), files[name])
	}
}
