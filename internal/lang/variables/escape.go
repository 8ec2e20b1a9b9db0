package variables

import "strings"

// Escape returns the string that becomes text when its placeholders are replaced.
func (n *Names) Escape(text string) string {
	if n.OtboxSyntax() {
		return strings.NewReplacer("{", "{{", "}", "}}").Replace(text)
	}
	var out strings.Builder
	copied := 0
	for at := range len(text) {
		name, ok := cutPlaceholder(text[at:])
		otherSyntax := at > 0 && strings.IndexByte("$^@", text[at-1]) >= 0
		if ok && !otherSyntax && (n.Has(name) || typoError(name, n) != nil) {
			out.WriteString(text[copied:at] + "{{" + name + "}}")
			copied = at + len(name) + 2
		}
	}
	return out.String() + text[copied:]
}

// EscapeStruct returns a pointer to a copy of the struct at ptr, in which Escape has been applied
// to every string that takes placeholders.
func (n *Names) EscapeStruct(ptr any) any {
	escaped, _ := Scope{Known: n, escapes: true}.Struct(ptr) // Only looking up a value can fail.
	return escaped
}
