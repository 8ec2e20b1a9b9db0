// Package schema describes file formats from the tagged structs that decode them (see
// package keys): as a JSON Schema for editors, and as a reference page for people.
package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	"github.com/journey/journey/internal/lang/keys"
)

// Format is a set of kinds of file.
type Format struct {
	Files    []File
	Families []Family
}

// File is one kind of file.
type File struct {
	Name  string
	Where string // its path in a project
	Help  string
	Type  reflect.Type
}

// Family is a table whose keys are those of Common, and those of the kind that its key Selector names.
type Family struct {
	Name     string
	Common   reflect.Type
	Selector string
	Default  string // the kind when Selector is not given, or ""
	Kinds    []Kind
}

// Kind is one member of a family.
type Kind struct {
	Name    string
	Help    string
	Type    reflect.Type
	Without []string // the common keys that it does not take
}

func (f *Format) family(t reflect.Type) *Family {
	if i := slices.IndexFunc(f.Families, func(family Family) bool { return family.Common == t }); i >= 0 {
		return &f.Families[i]
	}
	return nil
}

// node is a schema of draft 4, the one that Taplo, and so most editors of TOML, supports.
type node struct {
	Draft       string           `json:"$schema,omitempty"`
	Ref         string           `json:"$ref,omitempty"`
	Title       string           `json:"title,omitempty"`
	Description string           `json:"description,omitempty"`
	Type        string           `json:"type,omitempty"`
	Enum        []any            `json:"enum,omitempty"`
	Pattern     string           `json:"pattern,omitempty"`
	Items       *node            `json:"items,omitempty"`
	Properties  map[string]*node `json:"properties,omitempty"`
	Required    []string         `json:"required,omitempty"`
	Additional  any              `json:"additionalProperties,omitempty"` // false or a *node
	AnyOf       []*node          `json:"anyOf,omitempty"`
	Definitions map[string]*node `json:"definitions,omitempty"`
}

func ref(name string) *node { return &node{Ref: "#/definitions/" + name} }

// builder makes one schema.
type builder struct {
	*Format
	definitions map[string]*node
	// placeholders says that the keys being described are expanded before use.
	placeholders bool
}

// JSON gives the schema that any one of the files satisfies.
func (f *Format) JSON(files ...File) ([]byte, error) {
	b := builder{Format: f, definitions: map[string]*node{}}
	root := &node{Title: "journey", Description: "A TOML file of a journey project."}
	for _, file := range files {
		n := b.of(file.Type)
		n.Title, n.Description = file.Where, file.Help
		if len(files) == 1 {
			root = n
			break
		}
		b.definitions[file.Name], root.AnyOf = n, append(root.AnyOf, ref(file.Name))
	}
	root.Draft, root.Definitions = "http://json-schema.org/draft-04/schema#", b.definitions
	return json.MarshalIndent(root, "", "  ")
}

// forms gives the types that t may be written as, or nil when that is t itself.
func forms(t reflect.Type) []any {
	if shaped, ok := reflect.New(t).Interface().(keys.Shaped); ok {
		return shaped.WrittenAs()
	}
	if keys.IsOneOrMany(t) {
		return []any{reflect.Zero(t.Elem()).Interface(), reflect.Zero(reflect.SliceOf(t.Elem())).Interface()}
	}
	return nil
}

// opaque says that any value may do for t, as far as its type tells.
func opaque(t reflect.Type) bool {
	return t == nil || t.Kind() == reflect.Interface ||
		forms(t) == nil && reflect.PointerTo(t).Implements(reflect.TypeFor[keys.Unmarshaler]())
}

func (b builder) of(t reflect.Type) *node {
	if opaque(t) {
		return &node{}
	}
	if family := b.family(t); family != nil {
		return b.define(family)
	}
	if list := forms(t); list != nil {
		return b.anyOf(list)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return b.of(t.Elem())
	case reflect.Struct:
		return b.table(keys.Of(t))
	case reflect.Map:
		return &node{Type: "object", Additional: b.of(t.Elem())}
	case reflect.Slice:
		return &node{Type: "array", Items: b.of(t.Elem())}
	case reflect.String:
		return &node{Type: "string"}
	case reflect.Bool:
		return &node{Type: "boolean"}
	case reflect.Float32, reflect.Float64:
		return &node{Type: "number"}
	default:
		return &node{Type: "integer"}
	}
}

func (b builder) anyOf(forms []any) *node {
	n := &node{}
	for _, form := range forms {
		if word, ok := form.(keys.Word); ok {
			n.AnyOf = append(n.AnyOf, &node{Enum: []any{word}})
		} else {
			n.AnyOf = append(n.AnyOf, b.of(reflect.TypeOf(form)))
		}
	}
	if len(n.AnyOf) == 1 {
		return n.AnyOf[0]
	}
	return n
}

func (b builder) table(list []keys.Key) *node {
	n := &node{Type: "object", Properties: map[string]*node{}, Additional: false}
	for _, key := range list {
		n.Properties[key.Name] = b.key(key)
		if key.Required {
			n.Required = append(n.Required, key.Name)
		}
	}
	return n
}

func (b builder) key(key keys.Key) *node {
	n := b.of(key.Type)
	if n.Ref != "" {
		n = &node{AnyOf: []*node{n}} // in draft 4 nothing beside a $ref is read
	}
	n.Description = key.Help
	chosen := n
	if n.Items != nil {
		chosen = n.Items
	}
	for _, text := range key.Enum {
		if number, err := strconv.Atoi(text); err == nil && chosen.Type == "integer" {
			chosen.Enum = append(chosen.Enum, number)
		} else {
			chosen.Enum = append(chosen.Enum, text)
		}
	}
	if key.Enum != nil && chosen.Type == "string" && b.placeholders && key.As != "literal" {
		chosen.AnyOf, chosen.Enum = []*node{{Enum: chosen.Enum}, {Pattern: `\{.+\}`}}, nil
	}
	return n
}

// define describes a family once, as one closed table for each kind, and refers to that.
func (b builder) define(family *Family) *node {
	if b.definitions[family.Name] != nil {
		return ref(family.Name)
	}
	all := &node{}
	b.definitions[family.Name], b.placeholders = all, true
	common := keys.Of(family.Common)
	for _, key := range common {
		if key.Name != family.Selector {
			b.definitions[family.Name+"-key-"+key.Name] = b.key(key)
		}
	}
	for _, kind := range family.Kinds {
		n := b.table(keys.Of(kind.Type))
		n.Title, n.Description = kind.Name, kind.Help
		for _, key := range common {
			if n.Properties[key.Name] == nil && !slices.Contains(kind.Without, key.Name) {
				n.Properties[key.Name] = ref(family.Name + "-key-" + key.Name)
			}
		}
		n.Properties[family.Selector] = &node{Description: kind.Help, Enum: []any{kind.Name}}
		if kind.Name != family.Default {
			n.Required = append(n.Required, family.Selector)
		}
		name := family.Name + "-" + kind.Name
		b.definitions[name], all.AnyOf = n, append(all.AnyOf, ref(name))
	}
	return ref(family.Name)
}
