package variables

import (
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Field is one string of a struct.
type Field struct {
	Key   string // dotted, with list indices as numbers
	As    string // its `as` tag, or that of the field that it is inside
	Sees  string // its `sees` tag
	Shell string // for a script, its shell
	Text  string
}

// member is a field of a struct type that can hold strings.
type member struct {
	index         int
	key, as, sees string
	shell         []int // where a script's shell is
}

// plans remembers members for each type. It is a function of the type alone, not state.
var plans sync.Map

func members(t reflect.Type) []member {
	if plan, ok := plans.Load(t); ok {
		return plan.([]member)
	}
	var plan []member
	for i := range t.NumField() {
		field := t.Field(i)
		m := member{index: i, as: field.Tag.Get("as"), sees: field.Tag.Get("sees")}
		m.key, _, _ = strings.Cut(field.Tag.Get("toml"), ",")
		reachable := field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct
		if !reachable || m.key == "-" || m.as == "nested" || field.Type.Kind() <= reflect.Complex128 {
			continue
		}
		if m.as == "script" {
			shell, _ := t.FieldByName("Shell")
			m.shell = shell.Index
		}
		plan = append(plan, m)
	}
	plans.Store(t, plan)
	return plan
}

// inside gives the description of a member of the struct v, which f describes.
func (f Field) inside(v reflect.Value, m member) Field {
	if m.as != "" {
		f.As, f.Sees = m.as, m.sees
	}
	if m.shell != nil {
		f.Shell = v.FieldByIndex(m.shell).String()
	}
	return f
}

func (f Field) under(key string) Field {
	if f.Key != "" && key != "" {
		f.Key += "."
	}
	f.Key += key
	return f
}

// takesPlaceholders says whether the field's strings are expanded.
func (f Field) takesPlaceholders() bool {
	return f.As != "expr" && f.As != "step" && f.As != "literal"
}

// Fields gives every string that is set in the struct at ptr, and every key of a table that has a brace.
func Fields(ptr any) iter.Seq[Field] {
	return func(yield func(Field) bool) { visit(reflect.ValueOf(ptr), Field{}, yield) }
}

func visit(v reflect.Value, f Field, yield func(Field) bool) bool {
	switch v.Kind() {
	case reflect.String:
		f.Text = v.String()
		return yield(f)
	case reflect.Pointer, reflect.Interface:
		return visit(v.Elem(), f, yield)
	case reflect.Struct:
		for _, m := range members(v.Type()) {
			if field := v.Field(m.index); !field.IsZero() && !visit(field, f.inside(v, m).under(m.key), yield) {
				return false
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			if !visit(v.Index(i), f.under(strconv.Itoa(i)), yield) {
				return false
			}
		}
	case reflect.Map:
		for _, key := range sortedKeys(v) {
			entry := f.under(key.String())
			if f.takesPlaceholders() && hasBrace(key.String()) && !yield(Field{Key: entry.Key, Text: key.String()}) {
				return false
			}
			if !visit(v.MapIndex(key), entry, yield) {
				return false
			}
		}
	}
	return true
}

// sortedKeys makes the first of several errors the same one in every run.
func sortedKeys(table reflect.Value) []reflect.Value {
	keys := table.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return keys
}
