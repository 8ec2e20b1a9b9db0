package keys

import (
	"reflect"
	"strings"
)

// Key is one key of the table that a struct describes.
type Key struct {
	Name     string
	Help     string
	As       string
	Required bool
	Operand  bool // see IsOperand
	Unsets   bool
	Enum     []string
	Type     reflect.Type
	Index    []int // for reflect.Value.FieldByIndex
}

// Of lists the keys of a struct type in the order of its fields, with embedded structs flattened.
func Of(t reflect.Type) []Key {
	var list []Key
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		switch {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			for _, key := range Of(field.Type) {
				key.Index = append([]int{field.Index[0]}, key.Index...)
				list = append(list, key)
			}
		case name != "" && name != "-" && field.IsExported():
			key := Key{
				Name: name, Help: field.Tag.Get("help"), As: field.Tag.Get("as"),
				Required: field.Tag.Get("required") == "true", Type: field.Type, Index: field.Index,
				Unsets: field.Tag.Get("unsets") == "true",
			}
			key.Operand = IsOperand(key.As, field.Tag.Get("operand"))
			if enum := field.Tag.Get("enum"); enum != "" {
				key.Enum = strings.Split(enum, ",")
			}
			list = append(list, key)
		}
	}
	return list
}

// Unmarshaler is a type that reads its own value.
type Unmarshaler interface{ UnmarshalTOML(value any) error }

// Shaped is a type whose TOML form differs from its Go type. WrittenAs returns an example value
// of each form that it accepts, from whose types the schema and the reference page are made.
type Shaped interface{ WrittenAs() []any }

// Word is an example value for Shaped that stands for exactly this string, such as "any".
type Word string

// Placeholder is an example value for Shaped that stands for a string which is one placeholder.
type Placeholder string
