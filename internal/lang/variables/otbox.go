package variables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

// This file holds the placeholder syntax of the otbox dialect, which is that of Python's str.format.
// Such strings cannot be rewritten in our own syntax when a file is loaded: str.format replaces
// the name in ${name}, ^{name} and @{name}, and our syntax has no way to write that.

// WithOtboxSyntax returns the same names, for strings that are written in otbox's syntax.
// Every set that is derived from the result has that syntax too.
func (n *Names) WithOtboxSyntax() *Names { return &Names{parent: n, otboxSyntax: true} }

// OtboxSyntax reports whether the strings that use these names are written in otbox's syntax.
func (n *Names) OtboxSyntax() bool { return n != nil && n.otboxSyntax }

// keepsTypeOf reports whether a lone placeholder in the given key may keep its variable's type.
// otbox has an equals key too, and there str.format always makes it a string.
func (n *Names) keepsTypeOf(key string) bool { return !n.OtboxSyntax() || key != "equals" }

// pythonField matches a field of str.format, with any index, conversion and format specification.
var pythonField = lazy.Regexp(`^(\w+)(\[\w+\])*(![rsa])?(:(.?[<>=^])?[-+]?#?\d*[,_]?(\.\d+)?[b-gnosxEFGX%]?)?$`)

// isOnlyOurs reports whether name is a built-in variable that otbox lacks.
func isOnlyOurs(name string) bool {
	inOtbox := []string{"project", "home", "box_root", "box_id", "repo_root", "port"}
	return isBuiltin(name) && !slices.Contains(inOtbox, name) || strings.HasPrefix(name, "env.") || strings.HasPrefix(name, "port.")
}

// otboxNames are the variables that otbox defines, and that a project must define here.
var otboxNames = []string{
	"opentraces_dir", "state_dir", "fake_remote", "py_bin", "py_tag", "host_site_packages", "live_bucket_repo", "live_dataset_repo", "trace_id",
}

// UndefinedError is a placeholder that otbox would replace, and that the project does not define.
// Left as text, it would make a check for something's absence pass without having looked.
type UndefinedError struct{ Name string }

func (e *UndefinedError) Error() string {
	return fmt.Sprintf("{%s} is not a variable, though otbox has it: define it in [vars], or save it in a checkpoint", e.Name)
}

// Undefined returns the names in a field for which expanding it gives an UndefinedError.
func (n *Names) Undefined(f Field) []string { return parse(f.Text, n, false).undefined }

// scriptField matches a text that ends in the shell's $, or inside one of Python's f-strings.
var scriptField = lazy.Regexp(`(\$|(^|[^\w-])(?i:r?fr?)("""("?"?[^"])*|'''('?'?[^'])*|"[^"\n]*|'[^'\n]*))$`)

// belongsToScript reports whether the braces that follow a text are those of a script that it holds.
func belongsToScript(before string) bool { return scriptField().MatchString(before) }

// parsePythonFormat splits text as str.format does. A text that str.format would refuse has no placeholders.
func parsePythonFormat(text string, known *Names) template {
	var t template
	var literal strings.Builder
	unchanged := template{texts: []string{text}}
	for rest := text; ; {
		at := strings.IndexAny(rest, "{}")
		if at < 0 && len(t.undefined) > 0 {
			unchanged.undefined = t.undefined
			return unchanged
		}
		if at < 0 {
			t.texts = append(t.texts, literal.String()+rest)
			return t
		}
		literal.WriteString(rest[:at])
		brace := rest[at]
		rest = rest[at+1:]
		if rest != "" && rest[0] == brace {
			literal.WriteByte(brace)
			rest = rest[1:]
			continue
		}
		name, after, closed := strings.Cut(rest, "}")
		if brace == '}' || !closed {
			return unchanged
		}
		isUndefined := slices.Contains(otboxNames, name) && !known.Has(name)
		if (isOnlyOurs(name) || isUndefined) && belongsToScript(text[:len(text)-len(rest)-1]) {
			return unchanged
		}
		if isUndefined {
			t.undefined = append(t.undefined, name)
			rest = after
			continue
		}
		if !known.Has(name) || strings.Contains(name, "{") {
			match := pythonField().FindStringSubmatch(name)
			if match != nil && known.Has(match[1]) {
				unchanged.err = fmt.Errorf("{%s} formats its value, which is not supported: write {%s}, and format it in a save expression", name, match[1])
			}
			return unchanged
		}
		t.addPlaceholder(literal.String(), name)
		literal.Reset()
		rest = after
	}
}
