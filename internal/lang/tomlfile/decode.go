package tomlfile

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/keys"
)

// Decoding decodes one document, and gathers every fault in it.
type Decoding struct {
	Types *Types
	// Lenient makes unknown keys warnings.
	Lenient bool

	Problems []Problem
	Warnings []Problem
	// Choices are the values outside their key's enum that may be placeholders. The caller judges them.
	Choices []Choice
}

// Choice is a text given for a key that takes one of a few.
type Choice struct {
	At   Place
	Key  string
	Text string
	Enum []string
}

// Fault says that the text is not one of those that the key takes.
func (c Choice) Fault(text string) string {
	return fmt.Sprintf("%s cannot be %q%s: it is one of %s", c.Key, text, suggest.Hint(text, c.Enum), strings.Join(c.Enum, ", "))
}

// Value is a parsed value, with the key and place that messages give it.
type Value struct {
	Raw any
	Key string
	At  Place
}

// Table says how to speak of a table.
type Table struct {
	// Called completes "unknown key in …".
	Called string
	// Advice, which may be nil, says where a key belongs that is unknown here, or gives "".
	Advice func(key string) string
	// Open says that the table has keys which cannot be known, so none is unknown.
	Open bool
}

// Fault records a problem.
func (d *Decoding) Fault(at Place, format string, args ...any) {
	d.Problems = append(d.Problems, Problem{at.Pos(), fmt.Sprintf(format, args...)})
}

// Warn records a warning.
func (d *Decoding) Warn(at Place, format string, args ...any) {
	d.Warnings = append(d.Warnings, Problem{at.Pos(), fmt.Sprintf(format, args...)})
}

// Doubt records a problem, or when Lenient a warning.
func (d *Decoding) Doubt(at Place, format string, args ...any) {
	if d.Lenient {
		d.Warn(at, format, args...)
	} else {
		d.Fault(at, format, args...)
	}
}

// Decode fills what ptr points to.
func (d *Decoding) Decode(v Value, ptr any) {
	into := reflect.ValueOf(ptr).Elem()
	d.decode(v, into, d.Types.plan(into.Type()))
}

// Structs fills the structs that share one table. A field of type keys.Pos gets the table's place.
func (d *Decoding) Structs(v Value, t Table, ptrs ...any) {
	targets := make([]target, 0, 2)
	for _, ptr := range ptrs {
		into := reflect.ValueOf(ptr).Elem()
		targets = append(targets, target{into, d.Types.plan(into.Type())})
	}
	d.structs(v, t, targets...)
}

type target struct {
	into reflect.Value
	plan *plan
}

func (d *Decoding) structs(v Value, t Table, targets ...target) {
	table, ok := v.Raw.(map[string]any)
	if !ok {
		d.mismatch(v, "a table")
		return
	}
	var meant []string
	for name, raw := range table {
		member, known := Value{raw, name, v.At.Key(name)}, t.Open
		for _, target := range targets {
			if field := target.plan.byName[name]; field != nil {
				known = true
				d.decode(member, target.into.FieldByIndex(field.Index), field.plan)
				d.choose(member, &field.Key)
			}
		}
		if !known {
			meant = append(meant, d.unknown(member, t, targets))
		}
	}
	for _, target := range targets {
		if target.plan.pos != nil {
			*target.into.FieldByIndex(target.plan.pos).Addr().Interface().(*keys.Pos) = v.At.Pos()
		}
		for _, name := range target.plan.required {
			// A mistyped key is one fault, not two.
			if _, given := table[name]; !given && (d.Lenient || !slices.Contains(meant, name)) {
				d.Fault(v.At, "missing key %q in %s", name, t.Called)
			}
		}
	}
}

// unknown reports a key, and gives the one that was probably meant.
func (d *Decoding) unknown(v Value, t Table, targets []target) string {
	var names []string
	for _, target := range targets {
		names = append(names, target.plan.names...)
	}
	advice := suggest.Hint(v.Key, names)
	if t.Advice != nil {
		if elsewhere := t.Advice(v.Key); elsewhere != "" {
			advice += ": " + elsewhere
		}
	}
	if advice == "" && !d.Lenient {
		advice = ": its keys are " + strings.Join(names, ", ")
	}
	d.Doubt(v.At, "unknown key %q in %s%s", v.Key, t.Called, advice)
	meant, _ := suggest.Nearest(v.Key, names)
	return meant
}

// choose checks a value, or each member of a list, against its key's enum.
func (d *Decoding) choose(v Value, key *keys.Key) {
	if key.Enum == nil {
		return
	}
	switch raw := v.Raw.(type) {
	case []any:
		for i, member := range raw {
			d.choose(Value{member, v.Key, v.At.Index(i)}, key)
		}
	case string, int64:
		choice := Choice{v.At, v.Key, fmt.Sprint(raw), key.Enum}
		switch {
		case slices.Contains(key.Enum, choice.Text):
		case key.As != "literal" && strings.Contains(choice.Text, "{"):
			d.Choices = append(d.Choices, choice)
		default:
			d.Fault(v.At, "%s", choice.Fault(choice.Text))
		}
	}
}

func (d *Decoding) decode(v Value, into reflect.Value, p *plan) {
	switch {
	case p.custom != nil:
		p.custom(d, v, into.Addr().Interface())
	case p.unmarshals:
		if err := into.Addr().Interface().(keys.Unmarshaler).UnmarshalTOML(d.plain(v)); err != nil {
			d.Fault(v.At, "%s: %v", v.Key, err)
		}
	case p.kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(v, into.Elem(), p.elem)
	case p.kind == reflect.Interface:
		into.Set(reflect.ValueOf(d.plain(v)))
	case p.kind == reflect.Struct:
		d.structs(v, Table{Called: v.Key}, target{into, p})
	case p.kind == reflect.Slice:
		d.list(v, into, p)
	case p.kind == reflect.Map:
		d.table(v, into, p)
	case !setScalar(into, v.Raw):
		d.mismatch(v, p.wants)
	}
}

func (d *Decoding) list(v Value, into reflect.Value, p *plan) {
	members, ok := Members(v.Raw)
	if !ok && !p.oneOrMany {
		d.mismatch(v, p.wants)
		return
	}
	if !ok {
		into.Set(reflect.MakeSlice(into.Type(), 1, 1))
		d.decode(v, into.Index(0), p.elem)
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(members), len(members)))
	for i, raw := range members {
		d.decode(Value{raw, p.elem.member(v.Key, raw), v.At.Index(i)}, into.Index(i), p.elem)
	}
}

func (d *Decoding) table(v Value, into reflect.Value, p *plan) {
	table, ok := v.Raw.(map[string]any)
	if !ok {
		d.mismatch(v, p.wants)
		return
	}
	into.Set(reflect.MakeMapWithSize(into.Type(), len(table)))
	for name, raw := range table {
		member := reflect.New(into.Type().Elem()).Elem()
		d.decode(Value{raw, v.Key + "." + name, v.At.Key(name)}, member, p.elem)
		into.SetMapIndex(reflect.ValueOf(name).Convert(into.Type().Key()), member)
	}
}

// plain gives a value in the types that variables and JSON have.
func (d *Decoding) plain(v Value) any {
	if members, ok := Members(v.Raw); ok {
		list := make([]any, len(members))
		for i, raw := range members {
			list[i] = d.plain(Value{raw, v.Key, v.At.Index(i)})
		}
		return list
	}
	switch raw := v.Raw.(type) {
	case map[string]any:
		table := make(map[string]any, len(raw))
		for name, member := range raw {
			table[name] = d.plain(Value{member, name, v.At.Key(name)})
		}
		return table
	case time.Time:
		d.Fault(v.At, "%s cannot be a date or a time: put it in quotes", v.Key)
	case float64:
		if math.IsNaN(raw) || math.IsInf(raw, 0) {
			d.Fault(v.At, "%s cannot be %v: give a finite number", v.Key, raw)
		}
	}
	return v.Raw
}

// Members gives the members of a parsed list, whether it was written with brackets or with [[headers]].
func Members(raw any) ([]any, bool) {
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

func setScalar(into reflect.Value, raw any) bool {
	switch v := raw.(type) {
	case string:
		if into.Kind() != reflect.String {
			return false
		}
		into.SetString(v)
	case bool:
		if into.Kind() != reflect.Bool {
			return false
		}
		into.SetBool(v)
	case float64:
		if !into.CanFloat() || math.IsNaN(v) || math.IsInf(v, 0) {
			return v == math.Trunc(v) && math.Abs(v) < 1<<53 && setScalar(into, int64(v))
		}
		into.SetFloat(v)
	case int64:
		switch {
		case into.CanInt() && !into.OverflowInt(v):
			into.SetInt(v)
		case into.CanUint() && v >= 0 && !into.OverflowUint(uint64(v)):
			into.SetUint(uint64(v))
		case into.CanFloat():
			into.SetFloat(float64(v))
		default:
			return false
		}
	default:
		return false
	}
	return true
}
