package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
)

// combinations returns every set of matrix values, with the first axis changing slowest.
func combinations(matrix catalogue.Matrix) []map[string]any {
	all := []map[string]any{{}}
	for _, axis := range matrix {
		wider := make([]map[string]any, 0, len(all)*len(axis.Values))
		for _, params := range all {
			for _, value := range axis.Values {
				with := maps.Clone(params)
				with[axis.Name] = value
				wider = append(wider, with)
			}
		}
		all = wider
	}
	return all
}

// overridden returns matrix with each axis that --var sets reduced to that value, so that a row's id shows the value that it runs with.
func overridden(matrix catalogue.Matrix, overrides map[string]string) catalogue.Matrix {
	matrix = slices.Clone(matrix)
	for i, axis := range matrix {
		text, isGiven := overrides[axis.Name]
		if !isGiven || len(axis.Values) == 0 {
			continue
		}
		if value, err := variables.ParseAs(text, axis.Values[0]); err == nil { // The row's scope reports an error.
			matrix[i].Values = []any{value}
		}
	}
	return matrix
}

// valueName returns what a matrix value is called: a table's name, or else the value itself.
func valueName(value any) any {
	if table, ok := value.(map[string]any); ok {
		return table["name"]
	}
	return value
}

func rowID(j *catalogue.Journey, checkpoint string, params map[string]any) string {
	id := j.Name
	if checkpoint != "" {
		id += " @ " + checkpoint
	}
	if len(j.Matrix) == 0 {
		return id
	}
	pairs := make([]string, len(j.Matrix))
	for i, axis := range j.Matrix {
		pairs[i] = axis.Name + "=" + variables.Format(valueName(params[axis.Name]))
	}
	return id + " [" + strings.Join(pairs, ", ") + "]"
}

// AxisTest is the comparison that is true where one axis of a matrix has a row's value.
type AxisTest struct {
	Variable string // such as shell, or shell.name for a table
	Literal  string // the value as written, in the syntax of expressions
	// HasPlaceholder is true if the variable differs from Literal once its placeholders are replaced.
	HasPlaceholder bool
}

// AxisTests returns one comparison for each axis of the row's matrix.
func (r *Row) AxisTests() []AxisTest {
	tests := make([]AxisTest, len(r.Journey.Matrix))
	for i, axis := range r.Journey.Matrix {
		value := r.Params[axis.Name]
		text, _ := valueName(value).(string)
		tests[i] = AxisTest{Variable: axis.Name, Literal: values.JSON(valueName(value)), HasPlaceholder: strings.Contains(text, "{")}
		if _, isTable := value.(map[string]any); isTable {
			tests[i].Variable += ".name"
		}
	}
	return tests
}

// matrixFilter returns the --where expression that picks the row's matrix values.
func (r *Row) matrixFilter() string {
	var terms []string
	for _, test := range r.AxisTests() {
		if test.HasPlaceholder {
			test.Variable = "params." + test.Variable // params has the values as they are written
		}
		terms = append(terms, test.Variable+" == "+test.Literal)
	}
	return strings.Join(terms, " && ")
}
