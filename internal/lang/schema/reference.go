package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/lang/keys"
)

// Markdown returns a table of the keys of every file, family and kind.
func (f *Format) Markdown() string {
	var page strings.Builder
	for _, file := range f.Files {
		fmt.Fprintf(&page, "\n## %s\n\n`%s`: %s\n", capitalize(file.Name), file.Where, escapeMarkdown(file.Help))
		f.writeTable(&page, file.Type)
	}
	for _, family := range f.Families {
		fmt.Fprintf(&page, "\n## Keys of every %s\n", family.Name)
		f.writeTable(&page, family.Common)
		fmt.Fprintf(&page, "\n## %s %ss\n", capitalize(family.Name), family.Selector)
		for _, kind := range family.Kinds {
			fmt.Fprintf(&page, "\n### `%s`\n\n%s", kind.Name, escapeMarkdown(kind.Help))
			if len(kind.Without) > 0 {
				fmt.Fprintf(&page, " It takes no %s.", joinWithOr(backquoteAll(kind.Without)))
			}
			page.WriteString("\n")
			f.writeTable(&page, kind.Type)
		}
	}
	return page.String()
}

func (f *Format) writeTable(page *strings.Builder, t reflect.Type) {
	if len(keys.Of(t)) > 0 {
		page.WriteString("\n| key | value | meaning |\n| --- | --- | --- |\n")
		f.writeRows(page, "", t)
	}
}

// writeRows writes a row for each key of t, and for each key of the tables nested in it.
func (f *Format) writeRows(page *strings.Builder, prefix string, t reflect.Type) {
	for _, key := range keys.Of(t) {
		value := f.describeValue(key.Type, key)
		if key.Unsets {
			value += " or `false`"
		}
		if key.Required {
			value += ", **required**"
		}
		fmt.Fprintf(page, "| `%s%s` | %s | %s |\n", prefix, key.Name, value, strings.ReplaceAll(escapeMarkdown(key.Help), "|", `\|`))
		// A struct with no name is put together from others, whose keys are listed already.
		if inner := f.nestedStruct(key.Type); inner != nil && inner.Name() != "" {
			f.writeRows(page, prefix+key.Name+".", inner)
		}
	}
}

// nestedStruct returns the struct that a value of type t is or holds, or nil. A family has a section of its own.
func (f *Format) nestedStruct(t reflect.Type) reflect.Type {
	if acceptsAnything(t) || f.familyOf(t) != nil {
		return nil
	}
	if list := writtenForms(t); list != nil {
		for _, form := range list {
			if inner := f.nestedStruct(reflect.TypeOf(form)); inner != nil {
				return inner
			}
		}
		return nil
	}
	switch t.Kind() {
	case reflect.Struct:
		return t
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return f.nestedStruct(t.Elem())
	}
	return nil
}

// describeValue returns, in words, what a key of type t takes.
func (f *Format) describeValue(t reflect.Type, key keys.Key) string {
	if acceptsAnything(t) {
		return "any value"
	}
	if family := f.familyOf(t); family != nil {
		return fmt.Sprintf("[%s](#keys-of-every-%[1]s)", family.Name)
	}
	if t == reflect.TypeFor[keys.Duration]() {
		return "duration"
	}
	if t == reflect.TypeFor[keys.Placeholder]() {
		return "placeholder"
	}
	if list := writtenForms(t); list != nil {
		var words []string
		for _, form := range list {
			if word, ok := form.(keys.Word); ok {
				words = append(words, fmt.Sprintf("`%q`", word))
			} else {
				words = append(words, f.describeValue(reflect.TypeOf(form), key))
			}
		}
		return joinWithOr(words)
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return f.describeValue(t.Elem(), key)
	case kind == reflect.Struct, kind == reflect.Map && acceptsAnything(t.Elem()):
		return "table"
	case kind == reflect.Map:
		return "table of " + f.describeValue(t.Elem(), key)
	case kind == reflect.Slice && acceptsAnything(t.Elem()):
		return "list"
	case kind == reflect.Slice:
		return "list of " + f.describeValue(t.Elem(), key)
	case key.Enum != nil:
		return joinWithOr(backquoteAll(key.Enum))
	case kind == reflect.String:
		return describeString(key.As)
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Float32, kind == reflect.Float64:
		return "number"
	}
	return "integer"
}

func describeString(as string) string {
	switch as {
	case "expr":
		return "expression"
	case "regexp":
		return "regular expression"
	case "script":
		return "script"
	case "url":
		return "URL"
	case "step":
		return "step id"
	}
	return "text"
}

func capitalize(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

func backquoteAll(words []string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = "`" + word + "`"
	}
	return words
}

func joinWithOr(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// markup matches what Markdown would take for emphasis, a tag or a link.
var markup = lazy.Regexp(`[*<\[\\]`)

// escapeMarkdown escapes help text, except for the parts in backquotes.
func escapeMarkdown(help string) string {
	parts := strings.Split(help, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = markup().ReplaceAllString(parts[i], `\$0`)
	}
	return strings.Join(parts, "`")
}
