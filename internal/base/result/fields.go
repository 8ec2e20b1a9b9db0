package result

import (
	"maps"

	"github.com/journey/journey/internal/base/picture"
)

// Variable is the name of the member that is the *Result itself. No expression can spell it as a variable.
const Variable = "the result"

// commonFields lists the fields that every result has, under the names that expressions use.
var commonFields = []struct {
	name string
	get  func(*Result) (any, error)
}{
	{"returncode", func(r *Result) (any, error) {
		code, err := r.Code()
		return int64(code), err
	}},
	{"stdout", func(r *Result) (any, error) { return r.Stdout.Whole() }},
	{"stderr", func(r *Result) (any, error) { return r.Stderr.Whole() }},
	{"json", (*Result).JSON},
	{"duration_ms", func(r *Result) (any, error) { return r.DurationMS(), nil }},
}

// FieldNames returns the names of the fields that every result has. The caller may change the slice.
func FieldNames() []string {
	names := make([]string, len(commonFields))
	for i, field := range commonFields {
		names[i] = field.name
	}
	return names
}

// YieldsToVariable reports whether a variable of this name hides the result's field. Other fields hide
// variables, but files had variables with these names before there were such fields.
func YieldsToVariable(field string) bool {
	return field == "url" || field == "redirects" || field == "header_values"
}

// DurationMS returns the step's duration in milliseconds, to the microsecond.
func (r *Result) DurationMS() float64 { return float64(r.Duration.Microseconds()) / 1000 }

// Member returns the field with the given name: one of FieldNames, or an entry of r.Fields.
func (r *Result) Member(name string) (value any, found bool, err error) {
	for _, field := range commonFields {
		if field.name == name {
			value, err = field.get(r)
			return value, true, err
		}
	}
	if name == Variable {
		return r, true, nil
	}
	if name == picture.Variable {
		return r.Picture, r.Picture != nil, nil
	}
	value, found = r.Fields[name]
	return value, found, nil
}

// Plain returns all fields of the result as plain data. It leaves out a field that
// cannot be read, such as json when the output is prose.
func (r *Result) Plain() map[string]any {
	plain := map[string]any{}
	maps.Copy(plain, r.Fields)
	for _, field := range commonFields {
		if value, err := field.get(r); err == nil {
			plain[field.name] = value
		}
	}
	return plain
}
