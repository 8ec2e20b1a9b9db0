package variables

import (
	"slices"
	"strings"
)

// Unknown returns the names that a field has in braces, as if they were placeholders, but that are not variables.
func (n *Names) Unknown(f Field) []string {
	if !f.takesPlaceholders() {
		return nil
	}
	// These make the braces another language's: the shell's, git's, curl's, or an escape.
	otherSyntax := []string{"{", "$", "^", "@", "%", `\`}
	if f.As == "regexp" {
		otherSyntax = append(otherSyntax, `\p`, `\P`, `\x`)
	}
	var unknown []string
	for at := range len(f.Text) {
		name, ok := cutPlaceholder(f.Text[at:])
		if !ok || n.Has(name) || slices.Contains(unknown, name) {
			continue
		}
		if n.OtboxSyntax() && belongsToScript(f.Text[:at]) {
			continue
		}
		if !slices.ContainsFunc(otherSyntax, func(mark string) bool { return strings.HasSuffix(f.Text[:at], mark) }) {
			unknown = append(unknown, name)
		}
	}
	return unknown
}
