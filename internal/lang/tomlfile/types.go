package tomlfile

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/journey/journey/internal/lang/keys"
)

// Types holds how each Go type is decoded, worked out once. Decodings may share it.
type Types struct {
	// Custom gives the types that have a decoder of their own, which gets a pointer to fill.
	Custom map[reflect.Type]func(d *Decoding, v Value, ptr any)

	plans sync.Map // reflect.Type to a finished *plan
}

type plan struct {
	kind       reflect.Kind
	wants      string // what a message asks for
	custom     func(d *Decoding, v Value, ptr any)
	unmarshals bool
	oneOrMany  bool
	elem       *plan

	// Of a struct:
	byName   map[string]*field
	names    []string
	required []string
	pos      []int
}

type field struct {
	keys.Key
	plan *plan
}

func (ts *Types) plan(t reflect.Type) *plan {
	if p, ok := ts.plans.Load(t); ok {
		return p.(*plan)
	}
	p := ts.build(t, map[reflect.Type]*plan{})
	ts.plans.Store(t, p)
	return p
}

// build keeps the plans that it has begun, since a type may contain itself.
func (ts *Types) build(t reflect.Type, begun map[reflect.Type]*plan) *plan {
	if p := begun[t]; p != nil {
		return p
	}
	p := &plan{
		kind: t.Kind(), wants: wants(t), custom: ts.Custom[t], oneOrMany: keys.IsOneOrMany(t),
		unmarshals: reflect.PointerTo(t).Implements(reflect.TypeFor[keys.Unmarshaler]()),
	}
	begun[t] = p
	switch p.kind {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		p.elem = ts.build(t.Elem(), begun)
	case reflect.Struct:
		p.byName = map[string]*field{}
		for _, key := range keys.Of(t) {
			p.byName[key.Name] = &field{key, ts.build(key.Type, begun)}
			p.names = append(p.names, key.Name)
			if key.Required {
				p.required = append(p.required, key.Name)
			}
		}
		if pos, ok := t.FieldByName("Pos"); ok && pos.Type == reflect.TypeFor[keys.Pos]() {
			p.pos = pos.Index
		}
	}
	return p
}

// member names a member of the list key in messages. The common cases, which are right, allocate nothing.
func (p *plan) member(key string, raw any) string {
	switch raw.(type) {
	case string:
		if p.kind == reflect.String {
			return key
		}
	case map[string]any:
		if p.kind == reflect.Struct || p.kind == reflect.Pointer {
			return key
		}
	}
	return "each member of " + key
}

const wantsText, wantsTables = "text", "a list of tables"

func wants(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return wants(t.Elem())
	case reflect.String:
		return wantsText
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Struct, reflect.Map:
		return "a table"
	case reflect.Slice:
		if wants(t.Elem()) == "a table" {
			return wantsTables
		}
		return "a list"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	default:
		return "a whole number that fits " + t.Kind().String()
	}
}

// mismatch reports a value of the wrong type, with the way out where the slip is a common one.
func (d *Decoding) mismatch(v Value, wanted string) {
	got, advice := "a list", ""
	switch raw := v.Raw.(type) {
	case string:
		got = fmt.Sprintf("the text %.40q", raw)
		if strings.HasPrefix(wanted, "a list") {
			advice = `: write it as ["…", "…"]`
		} else if wanted != "a table" {
			advice = ": write it without quotes"
		}
	case map[string]any:
		got = "a table"
		if wanted == wantsTables {
			advice = ": write its header with [[double brackets]]"
		}
	case time.Time, bool, int64, float64:
		got = fmt.Sprint(raw)
		if _, isTime := raw.(time.Time); isTime {
			got = "a date or a time"
		}
		if wanted == wantsText {
			advice = ": put it in quotes"
		}
	}
	d.Fault(v.At, "%s must be %s, not %s%s", v.Key, wanted, got, advice)
}
