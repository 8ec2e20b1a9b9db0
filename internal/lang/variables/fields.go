package variables

import (
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/journey/journey/internal/lang/keys"
)

// Field is one string of a struct.
type Field struct {
	Key   string // dotted, with list indices as numbers
	As    string // its `as` tag, or that of the field that it is inside
	Sees  string // its `sees` tag
	Shell string // for a script, its shell
	Text  string

	operand string // its `operand` tag
}

// IsOperand reports whether a check looks for the field's text, so that an empty one would check nothing.
func (f Field) IsOperand() bool { return keys.IsOperand(f.As, f.operand) }

// structField is a field of a struct type that can hold strings.
type structField struct {
	index                  int
	key, as, sees, operand string
	shell                  []int // for a script, the index of the struct's Shell field
}

// stringFieldCache holds the result of stringFields for each type. That depends on the type alone.
var stringFieldCache sync.Map

// stringFields returns the fields of a struct type that may hold strings to check or expand.
func stringFields(t reflect.Type) []structField {
	if fields, ok := stringFieldCache.Load(t); ok {
		return fields.([]structField)
	}
	var fields []structField
	for i := range t.NumField() {
		field := t.Field(i)
		m := structField{index: i, as: field.Tag.Get("as"), sees: field.Tag.Get("sees"), operand: field.Tag.Get("operand")}
		m.key, _, _ = strings.Cut(field.Tag.Get("toml"), ",")
		reachable := field.IsExported() || (field.Anonymous && field.Type.Kind() == reflect.Struct)
		isNumberOrBool := field.Type.Kind() <= reflect.Complex128
		if !reachable || m.key == "-" || m.as == "nested" || isNumberOrBool {
			continue
		}
		if m.as == "script" {
			shell, _ := t.FieldByName("Shell")
			m.shell = shell.Index
		}
		fields = append(fields, m)
	}
	stringFieldCache.Store(t, fields)
	return fields
}

// child returns the description of the field m of the struct v, which f describes.
// A field with no `as` tag inherits that of f.
func (f Field) child(v reflect.Value, m structField) Field {
	if m.as != "" {
		f.As, f.Sees = m.as, m.sees
	}
	f.operand = m.operand
	if m.shell != nil {
		f.Shell = v.FieldByIndex(m.shell).String()
	}
	return f
}

func (f Field) withSubkey(key string) Field {
	if f.Key != "" && key != "" {
		f.Key += "."
	}
	f.Key += key
	return f
}

// takesPlaceholders reports whether the field's strings are expanded.
func (f Field) takesPlaceholders() bool {
	return f.As != "expr" && f.As != "step" && f.As != "literal"
}

// Fields returns every string that is set in the struct at ptr, and every key of a table that has a brace.
func Fields(ptr any) iter.Seq[Field] {
	return func(yield func(Field) bool) { visit(reflect.ValueOf(ptr), Field{}, yield) }
}

// visit yields the strings in v, and reports whether to go on.
func visit(v reflect.Value, f Field, yield func(Field) bool) bool {
	switch v.Kind() {
	case reflect.String:
		f.Text = v.String()
		return yield(f)
	case reflect.Pointer, reflect.Interface:
		return visit(v.Elem(), f, yield)
	case reflect.Struct:
		for _, m := range stringFields(v.Type()) {
			field := v.Field(m.index)
			if !field.IsZero() && !visit(field, f.child(v, m).withSubkey(m.key), yield) {
				return false
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			if !visit(v.Index(i), f.withSubkey(strconv.Itoa(i)), yield) {
				return false
			}
		}
	case reflect.Map:
		for _, key := range sortedKeys(v) {
			entry := f.withSubkey(key.String())
			keyIsExpanded := f.takesPlaceholders() && hasBrace(key.String())
			if keyIsExpanded && !yield(Field{Key: entry.Key, Text: key.String()}) {
				return false
			}
			if !visit(v.MapIndex(key), entry, yield) {
				return false
			}
		}
	}
	return true
}

// sortedKeys returns the keys of a map in order, so that every run reports the same error first.
func sortedKeys(table reflect.Value) []reflect.Value {
	list := table.MapKeys()
	slices.SortFunc(list, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return list
}
