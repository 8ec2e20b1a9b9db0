// Package schema describes file formats from the tagged structs that decode them (see
// package keys): as a JSON Schema for editors, and as a reference page for people.
//
// The caller lists its files and families of tables in a Format, and calls JSON or Markdown.
package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	"github.com/journey/journey/internal/lang/keys"
)

// Format describes all the kinds of file that a program reads.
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

// Family describes tables that come in several kinds, such as steps. Every table has the keys of Common.
// Its key Selector names its kind, which adds more keys.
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

func (f *Format) familyOf(t reflect.Type) *Family {
	if i := slices.IndexFunc(f.Families, func(family Family) bool { return family.Common == t }); i >= 0 {
		return &f.Families[i]
	}
	return nil
}

// node is a JSON Schema. It uses draft 4, which is what Taplo, and so most TOML editors, support.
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
	// placeholders is true while describing keys whose strings may hold placeholders.
	placeholders bool
}

// JSON returns the schema that any one of the files satisfies.
func (f *Format) JSON(files ...File) ([]byte, error) {
	b := builder{Format: f, definitions: map[string]*node{}}
	root := &node{Title: "journey", Description: "A TOML file of a journey project."}
	for _, file := range files {
		n := b.typeSchema(file.Type)
		n.Title = file.Where
		n.Description = file.Help
		if len(files) == 1 {
			root = n
			break
		}
		b.definitions[file.Name] = n
		root.AnyOf = append(root.AnyOf, ref(file.Name))
	}
	root.Draft = "http://json-schema.org/draft-04/schema#"
	root.Definitions = b.definitions
	return json.MarshalIndent(root, "", "  ")
}

// writtenForms returns an example value of each form that t may be written in, or nil if t has only its own form.
func writtenForms(t reflect.Type) []any {
	if shaped, ok := reflect.New(t).Interface().(keys.Shaped); ok {
		return shaped.WrittenAs()
	}
	if keys.IsOneOrMany(t) {
		return []any{reflect.Zero(t.Elem()).Interface(), reflect.Zero(reflect.SliceOf(t.Elem())).Interface()}
	}
	return nil
}

// acceptsAnything reports whether the type t puts no limit on the TOML value.
func acceptsAnything(t reflect.Type) bool {
	if t == nil || t.Kind() == reflect.Interface {
		return true
	}
	return writtenForms(t) == nil && reflect.PointerTo(t).Implements(reflect.TypeFor[keys.Unmarshaler]())
}

func (b builder) typeSchema(t reflect.Type) *node {
	if acceptsAnything(t) {
		return &node{}
	}
	if family := b.familyOf(t); family != nil {
		return b.familySchema(family)
	}
	if list := writtenForms(t); list != nil {
		return b.anyOf(list)
	}
	if t == reflect.TypeFor[keys.Placeholder]() {
		return &node{Type: "string", Pattern: `^\{.+\}$`}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return b.typeSchema(t.Elem())
	case reflect.Struct:
		return b.tableSchema(keys.Of(t))
	case reflect.Map:
		return &node{Type: "object", Additional: b.typeSchema(t.Elem())}
	case reflect.Slice:
		return &node{Type: "array", Items: b.typeSchema(t.Elem())}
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
			n.AnyOf = append(n.AnyOf, b.typeSchema(reflect.TypeOf(form)))
		}
	}
	if len(n.AnyOf) == 1 {
		return n.AnyOf[0]
	}
	return n
}

func (b builder) tableSchema(list []keys.Key) *node {
	n := &node{Type: "object", Properties: map[string]*node{}, Additional: false}
	for _, key := range list {
		n.Properties[key.Name] = b.keySchema(key)
		if key.Required {
			n.Required = append(n.Required, key.Name)
		}
	}
	return n
}

func (b builder) keySchema(key keys.Key) *node {
	n := b.typeSchema(key.Type)
	if n.Ref != "" {
		n = &node{AnyOf: []*node{n}} // Draft 4 ignores a description that is next to a $ref.
	}
	n.Description = key.Help
	if key.Unsets {
		n.Additional = &node{AnyOf: []*node{{Type: "string"}, {Enum: []any{false}}}}
	}
	enumNode := n
	if n.Items != nil {
		enumNode = n.Items
	}
	for _, text := range key.Enum {
		if number, err := strconv.Atoi(text); err == nil && enumNode.Type == "integer" {
			enumNode.Enum = append(enumNode.Enum, number)
		} else {
			enumNode.Enum = append(enumNode.Enum, text)
		}
	}
	takesPlaceholder := b.placeholders && enumNode.Type == "string" && key.As != "literal"
	if key.Enum != nil && takesPlaceholder {
		enumNode.AnyOf = []*node{{Enum: enumNode.Enum}, {Pattern: `\{.+\}`}}
		enumNode.Enum = nil
	}
	return n
}

// familySchema returns a reference to the definition of a family. On first use it adds that
// definition, which has one table for each kind.
func (b builder) familySchema(family *Family) *node {
	if b.definitions[family.Name] != nil {
		return ref(family.Name)
	}
	all := &node{}
	b.definitions[family.Name] = all
	b.placeholders = true
	common := keys.Of(family.Common)
	for _, key := range common {
		if key.Name != family.Selector {
			b.definitions[family.Name+"-key-"+key.Name] = b.keySchema(key)
		}
	}
	for _, kind := range family.Kinds {
		n := b.tableSchema(keys.Of(kind.Type))
		n.Title = kind.Name
		n.Description = kind.Help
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
		b.definitions[name] = n
		all.AnyOf = append(all.AnyOf, ref(name))
	}
	return ref(family.Name)
}
