package steps_test

import (
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/steps"
)

// The shared code keeps a check from passing without having looked, by what its kind declares.
// These tests ask for the declarations, and tests/fast/checks tries them.

const operandAdvice = `%s: tag the key %s with operand:"true" if an empty one would check nothing, or else with operand:"false"`

// undeclaredOperands returns the text keys of a table, and of those in it, that are picked and do not say whether they are operands.
func undeclaredOperands(table reflect.Type, picked func(keys.Key) bool) (names []string) {
	for _, key := range keys.Of(table) {
		_, tagged := table.FieldByIndex(key.Index).Tag.Lookup("operand")
		if key.Type.Kind() == reflect.String && key.Enum == nil && !key.Operand && !tagged && picked(key) {
			names = append(names, key.Name)
		}
		if key.Type.Kind() == reflect.Slice && key.Type.Elem().Kind() == reflect.Struct && key.Type.Elem() != table {
			names = append(names, undeclaredOperands(key.Type.Elem(), picked)...)
		}
	}
	return names
}

func TestEveryStepTypeSaysWhatItCollectsAndChecks(t *testing.T) {
	checkName := regexp.MustCompile(`^(expect|ready|await|wait|until|never)`)
	for _, entry := range steps.Types() {
		kind := entry.New()
		if _, ok := kind.(steps.Collector); !ok {
			t.Errorf("%s: add the method Collects() (stdout, stderr bool), which says which streams its result has", entry.Name)
		}
		for _, name := range undeclaredOperands(reflect.TypeOf(kind).Elem(), func(key keys.Key) bool { return checkName.MatchString(key.Name) }) {
			t.Errorf(operandAdvice, entry.Name, name)
		}
	}
}

func TestEveryAssertionKindSaysWhatItReads(t *testing.T) {
	for _, entry := range assertions.Types() {
		kind := entry.New()
		table := reflect.TypeOf(kind).Elem()
		_, inspects := kind.(assertions.Inspector)
		_, stepless := kind.(assertions.Stepless)
		isExpression := slices.ContainsFunc(keys.Of(table), func(key keys.Key) bool { return key.As == "expr" })
		if !inspects && !stepless && !isExpression {
			t.Errorf("%s: add the method Inspects() (field string, finds bool), as assertions.Inspector describes, or ReadsNoStep()", entry.Name)
		}
		for _, name := range undeclaredOperands(table, func(keys.Key) bool { return true }) {
			t.Errorf(operandAdvice, entry.Name, name)
		}
	}
}
