package tomlfile

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/journey/journey/internal/lang/keys"
)

// Types caches how each Go type is decoded. Decoders that run concurrently may share it.
type Types struct {
	// Custom holds the decoding function of each type that has its own. It is passed a pointer to fill.
	Custom map[reflect.Type]func(d *Decoder, v Value, ptr any)

	cache sync.Map // reflect.Type to a finished *typeInfo
}

// typeInfo is what decoding needs to know about one Go type.
type typeInfo struct {
	kind       reflect.Kind
	expected   string // the type in words, for messages
	custom     func(d *Decoder, v Value, ptr any)
	unmarshals bool
	oneOrMany  bool
	elem       *typeInfo

	// Of a struct:
	byName   map[string]*field
	names    []string
	required []string
	pos      []int // the index of its Pos field, if it has one
}

type field struct {
	keys.Key
	info *typeInfo
}

func (ts *Types) infoFor(t reflect.Type) *typeInfo {
	if info, ok := ts.cache.Load(t); ok {
		return info.(*typeInfo)
	}
	info := ts.build(t, map[reflect.Type]*typeInfo{})
	ts.cache.Store(t, info)
	return info
}

// build works out the typeInfo of t. inProgress holds the unfinished ones, because a type may contain itself.
func (ts *Types) build(t reflect.Type, inProgress map[reflect.Type]*typeInfo) *typeInfo {
	if info := inProgress[t]; info != nil {
		return info
	}
	info := &typeInfo{
		kind: t.Kind(), expected: describeType(t), custom: ts.Custom[t], oneOrMany: keys.IsOneOrMany(t),
		unmarshals: reflect.PointerTo(t).Implements(reflect.TypeFor[keys.Unmarshaler]()),
	}
	inProgress[t] = info
	switch info.kind {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		info.elem = ts.build(t.Elem(), inProgress)
	case reflect.Struct:
		info.byName = map[string]*field{}
		for _, key := range keys.Of(t) {
			info.byName[key.Name] = &field{key, ts.build(key.Type, inProgress)}
			info.names = append(info.names, key.Name)
			if key.Required {
				info.required = append(info.required, key.Name)
			}
		}
		if pos, ok := t.FieldByName("Pos"); ok && pos.Type == reflect.TypeFor[keys.Pos]() {
			info.pos = pos.Index
		}
	}
	return info
}

// memberName returns what messages call a member of the list at key. For a member of the right
// type, which is the common case, it allocates nothing.
func (info *typeInfo) memberName(key string, raw any) string {
	switch raw.(type) {
	case string:
		if info.kind == reflect.String {
			return key
		}
	case map[string]any:
		if info.kind == reflect.Struct || info.kind == reflect.Pointer {
			return key
		}
	}
	return "each member of " + key
}

const expectedText, expectedTables = "text", "a list of tables"

// describeType returns the words by which a message asks for a value of type t.
func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describeType(t.Elem())
	case reflect.String:
		return expectedText
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Struct, reflect.Map:
		return "a table"
	case reflect.Slice:
		if describeType(t.Elem()) == "a table" {
			return expectedTables
		}
		return "a list"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	default:
		return "a whole number that fits " + t.Kind().String()
	}
}

// reportWrongType reports a value of the wrong type, and suggests a fix for common mistakes.
func (d *Decoder) reportWrongType(v Value, wanted string) {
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
		if wanted == expectedTables {
			advice = ": write its header with [[double brackets]]"
		}
	case time.Time, bool, int64, float64:
		got = fmt.Sprint(raw)
		if _, isTime := raw.(time.Time); isTime {
			got = "a date or a time"
		}
		if wanted == expectedText {
			advice = ": put it in quotes"
		}
	}
	d.Errorf(v.At, "%s must be %s, not %s%s", v.Key, wanted, got, advice)
}
