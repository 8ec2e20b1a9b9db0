package variables

import (
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
)

// BuiltinVariable describes a variable that every row has without defining it.
type BuiltinVariable struct {
	Name string
	Help string
	// IsPath is true if the value is the absolute path of a folder.
	IsPath bool
	// Varies is true if the value may differ between two runs of the same row,
	// so that it cannot be known before the row runs.
	Varies bool
}

var builtins = []BuiltinVariable{
	{Name: "project", IsPath: true, Varies: true, Help: "The box's project folder, where steps start."},
	{Name: "home", IsPath: true, Varies: true, Help: "The box's home folder."},
	{Name: "tmp", IsPath: true, Varies: true, Help: "The box's temporary folder."},
	{Name: "box_root", IsPath: true, Varies: true, Help: "The folder that holds the whole box."},
	{Name: "box_id", Varies: true, Help: "The box's id."},
	{Name: "repo_root", IsPath: true, Help: "The folder that holds journey.toml."},
	{Name: "catalogue", IsPath: true, Help: "The folder that holds journeys/, checkpoints/ and the rest."},
	{Name: "stage", IsPath: true, Varies: true, Help: "The folder that the product is built into."},
	{Name: "nonce", Varies: true, Help: "A random word that is new for each row. A checkpoint has none."},
	{Name: "port", Varies: true, Help: "A free TCP port. {port.NAME} is another one for each NAME."},
}

// expressionNames cannot be variables, because they mean something else in an expression.
var expressionNames = append(result.FieldNames(), "steps", "ports", "env")

// Builtins returns a description of every built-in variable.
func Builtins() []BuiltinVariable { return slices.Clone(builtins) }

// Builtin returns the names of the built-in variables as a set.
func Builtin() *Names {
	var names []string
	for _, variable := range builtins {
		names = append(names, variable.Name)
	}
	var empty *Names
	return empty.With(names...)
}

func isBuiltin(name string) bool {
	return slices.ContainsFunc(builtins, func(variable BuiltinVariable) bool { return variable.Name == name })
}

// Reserved reports whether a file may not define name, because it is built in or is a field of a result.
func Reserved(name string) bool {
	if prefix, _, dotted := strings.Cut(name, "."); dotted {
		return prefix == "port" || prefix == "env" || prefix == "pid"
	}
	return isBuiltin(name) || slices.Contains(expressionNames, name)
}
