package tomlfile

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/keys"
)

// Decoder decodes one document into structs. It collects every problem, and does not stop at the first.
type Decoder struct {
	Types *Types
	// Lenient makes unknown keys warnings.
	Lenient bool

	Problems []Problem
	// PendingEnums are values that are not in their key's enum, but may hold a placeholder.
	// The caller must check them once it knows the variables.
	PendingEnums []EnumValue

	warnings []locatedWarning
	allowed  map[int32][]string // the names of warnings, by the node of the table that accepts them
}

// EnumValue is the text that a file has for a key with an enum tag.
type EnumValue struct {
	At   Location
	Key  string
	Text string
	Enum []string
}

// Message returns the error message for a text that is not in the enum.
func (c EnumValue) Message(text string) string {
	return fmt.Sprintf("%s cannot be %q%s: it is one of %s", c.Key, text, suggest.Hint(text, c.Enum), strings.Join(c.Enum, ", "))
}

// Value is a parsed value, with the key and location that messages about it show.
type Value struct {
	Raw any
	Key string
	At  Location
}

// TableOptions says how the keys of a table are checked, and how messages refer to it.
type TableOptions struct {
	// Name completes the message "unknown key in …".
	Name string
	// Advice, which may be nil, returns a hint on where an unknown key belongs, or "".
	Advice func(key string) string
	// AllowUnknown accepts any key, for a table whose type could not be determined.
	AllowUnknown bool
}

// Errorf records a problem.
func (d *Decoder) Errorf(at Location, format string, args ...any) {
	d.Problems = append(d.Problems, Problem{at.Pos(), fmt.Sprintf(format, args...)})
}

// Decode fills what ptr points to.
func (d *Decoder) Decode(v Value, ptr any) {
	dest := reflect.ValueOf(ptr).Elem()
	d.decode(v, dest, d.Types.infoFor(dest.Type()))
}

// DecodeTable decodes one table into several structs, each of which takes its own keys.
// A field named Pos, of type keys.Pos, is set to the table's position.
func (d *Decoder) DecodeTable(v Value, options TableOptions, ptrs ...any) {
	targets := make([]target, 0, 2)
	for _, ptr := range ptrs {
		dest := reflect.ValueOf(ptr).Elem()
		targets = append(targets, target{dest, d.Types.infoFor(dest.Type())})
	}
	d.decodeStructs(v, options, targets...)
}

// target is a struct that is being filled.
type target struct {
	dest reflect.Value
	info *typeInfo
}

func (d *Decoder) decodeStructs(v Value, options TableOptions, targets ...target) {
	table, ok := v.Raw.(map[string]any)
	if !ok {
		d.reportWrongType(v, "a table")
		return
	}
	var misspelled []string
	for name, raw := range table {
		member := Value{raw, name, v.At.Key(name)}
		known := options.AllowUnknown
		for _, target := range targets {
			if field := target.info.byName[name]; field != nil {
				known = true
				if field.Unsets {
					member.Raw = withUnset(raw)
				}
				d.decode(member, target.dest.FieldByIndex(field.Index), field.info)
				d.checkEnum(member, &field.Key)
				if field.Operand && raw == "" {
					d.ErrorUnlessLenient(member.At, warning.AlwaysTrue, "%s is empty, so it checks nothing: give it a value, or leave it out", name)
				}
			}
		}
		if !known {
			misspelled = append(misspelled, d.reportUnknownKey(member, options, targets))
		}
	}
	for _, target := range targets {
		if target.info.pos != nil {
			*target.dest.FieldByIndex(target.info.pos).Addr().Interface().(*keys.Pos) = v.At.Pos()
		}
		for _, name := range target.info.required {
			_, present := table[name]
			// A misspelled key is one problem, not two.
			reported := !d.Lenient && slices.Contains(misspelled, name)
			if !present && !reported {
				d.Errorf(v.At, "missing key %q in %s", name, options.Name)
			}
		}
	}
}

// withUnset returns a table with keys.Unset in place of each false.
func withUnset(raw any) any {
	table, ok := raw.(map[string]any)
	if !ok {
		return raw
	}
	table = maps.Clone(table)
	for name, value := range table {
		if value == false {
			table[name] = keys.Unset
		}
	}
	return table
}

// reportUnknownKey reports a key that no target has, and returns the one that was probably meant.
func (d *Decoder) reportUnknownKey(v Value, options TableOptions, targets []target) string {
	var names []string
	for _, target := range targets {
		names = append(names, target.info.names...)
	}
	advice := suggest.Hint(v.Key, names)
	if options.Advice != nil {
		if elsewhere := options.Advice(v.Key); elsewhere != "" {
			advice += ": " + elsewhere
		}
	}
	if advice == "" && !d.Lenient {
		advice = ": its keys are " + strings.Join(names, ", ")
	}
	d.ErrorUnlessLenient(v.At, warning.UnknownKey, "unknown key %q in %s%s", v.Key, options.Name, advice)
	nearest, _ := suggest.Nearest(v.Key, names)
	return nearest
}

// checkEnum checks a value, or each member of a list, against its key's enum.
func (d *Decoder) checkEnum(v Value, key *keys.Key) {
	if key.Enum == nil {
		return
	}
	switch raw := v.Raw.(type) {
	case []any:
		for i, member := range raw {
			d.checkEnum(Value{member, v.Key, v.At.Index(i)}, key)
		}
	case string, int64:
		value := EnumValue{v.At, v.Key, fmt.Sprint(raw), key.Enum}
		switch {
		case slices.Contains(key.Enum, value.Text):
		case key.As != "literal" && strings.Contains(value.Text, "{"):
			d.PendingEnums = append(d.PendingEnums, value)
		default:
			d.Errorf(v.At, "%s", value.Message(value.Text))
		}
	}
}

func (d *Decoder) decode(v Value, dest reflect.Value, info *typeInfo) {
	switch {
	case info.custom != nil:
		info.custom(d, v, dest.Addr().Interface())
	case info.unmarshals:
		if err := dest.Addr().Interface().(keys.Unmarshaler).UnmarshalTOML(d.normalize(v)); err != nil {
			d.Errorf(v.At, "%s: %v", v.Key, err)
		}
	case info.kind == reflect.Pointer:
		dest.Set(reflect.New(dest.Type().Elem()))
		d.decode(v, dest.Elem(), info.elem)
	case info.kind == reflect.Interface:
		dest.Set(reflect.ValueOf(d.normalize(v)))
	case info.kind == reflect.Struct:
		d.decodeStructs(v, TableOptions{Name: v.Key}, target{dest, info})
	case info.kind == reflect.Slice:
		d.decodeList(v, dest, info)
	case info.kind == reflect.Map:
		d.decodeMap(v, dest, info)
	case !setScalar(dest, v.Raw):
		d.reportWrongType(v, info.expected)
	}
}

func (d *Decoder) decodeList(v Value, dest reflect.Value, info *typeInfo) {
	members, ok := listMembers(v.Raw)
	if !ok && !info.oneOrMany {
		d.reportWrongType(v, info.expected)
		return
	}
	if !ok {
		dest.Set(reflect.MakeSlice(dest.Type(), 1, 1))
		d.decode(v, dest.Index(0), info.elem)
		return
	}
	dest.Set(reflect.MakeSlice(dest.Type(), len(members), len(members)))
	for i, raw := range members {
		d.decode(Value{raw, info.elem.memberName(v.Key, raw), v.At.Index(i)}, dest.Index(i), info.elem)
	}
}

func (d *Decoder) decodeMap(v Value, dest reflect.Value, info *typeInfo) {
	table, ok := v.Raw.(map[string]any)
	if !ok {
		d.reportWrongType(v, info.expected)
		return
	}
	dest.Set(reflect.MakeMapWithSize(dest.Type(), len(table)))
	for name, raw := range table {
		member := reflect.New(dest.Type().Elem()).Elem()
		d.decode(Value{raw, v.Key + "." + name, v.At.Key(name)}, member, info.elem)
		dest.SetMapIndex(reflect.ValueOf(name).Convert(dest.Type().Key()), member)
	}
}

// normalize returns a value in the types that variables and JSON have. It reports those that have none.
func (d *Decoder) normalize(v Value) any {
	if members, ok := listMembers(v.Raw); ok {
		list := make([]any, len(members))
		for i, raw := range members {
			list[i] = d.normalize(Value{raw, v.Key, v.At.Index(i)})
		}
		return list
	}
	switch raw := v.Raw.(type) {
	case map[string]any:
		table := make(map[string]any, len(raw))
		for name, member := range raw {
			table[name] = d.normalize(Value{member, name, v.At.Key(name)})
		}
		return table
	case time.Time:
		d.Errorf(v.At, "%s cannot be a date or a time: put it in quotes", v.Key)
	case float64:
		if math.IsNaN(raw) || math.IsInf(raw, 0) {
			d.Errorf(v.At, "%s cannot be %v: give a finite number", v.Key, raw)
		}
	}
	return v.Raw
}

// listMembers returns the members of a parsed list, whether it was written with brackets or with [[headers]].
func listMembers(raw any) ([]any, bool) {
	if tables, ok := raw.([]map[string]any); ok {
		members := make([]any, len(tables))
		for i, table := range tables {
			members[i] = table
		}
		return members, true
	}
	members, ok := raw.([]any)
	return members, ok
}

// setScalar stores raw in dest, and reports whether it fits that type.
func setScalar(dest reflect.Value, raw any) bool {
	switch v := raw.(type) {
	case string:
		if dest.Kind() != reflect.String {
			return false
		}
		dest.SetString(v)
	case bool:
		if dest.Kind() != reflect.Bool {
			return false
		}
		dest.SetBool(v)
	case float64:
		if !dest.CanFloat() || math.IsNaN(v) || math.IsInf(v, 0) {
			isWhole := v == math.Trunc(v) && math.Abs(v) < 1<<53
			return isWhole && setScalar(dest, int64(v))
		}
		dest.SetFloat(v)
	case int64:
		switch {
		case dest.CanInt() && !dest.OverflowInt(v):
			dest.SetInt(v)
		case dest.CanUint() && v >= 0 && !dest.OverflowUint(uint64(v)):
			dest.SetUint(uint64(v))
		case dest.CanFloat():
			dest.SetFloat(float64(v))
		default:
			return false
		}
	default:
		return false
	}
	return true
}
