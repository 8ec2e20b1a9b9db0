// Package variables replaces placeholders such as {project} with values, so that
// a value stays data wherever it lands.
//
// Names is the set of variables that a file may use. When a file is loaded, Fields lists the
// strings of a struct, and Names.Check finds the mistakes in each. When it runs, a Scope adds
// the values, and expands a string or a whole struct. Builtins lists the variables that always exist.
//
// Braces are special only around a known name, and {{name}} is the text {name}. The otbox
// dialect has other rules: see Names.WithOtboxSyntax.
//
// A struct field's `as` tag says what its strings are:
//
//	(none)   plain text
//	path     plain text that names a file of the box
//	argv     a command line: a list is spliced in
//	script   a script for the shell that the sibling field Shell names
//	regexp   a regular expression: values match literally
//	glob     a glob: values match literally
//	url      values are escaped, but for a base URL at the start
//	address  as url where it begins with sse:, ws:// or wss://, and otherwise plain text
//	data     a string that is exactly one placeholder keeps the variable's type
//	expr     an expression, which takes no placeholders
//	step     a step's id, left alone
//	literal  left alone
//	nested   a step of its own, which is skipped
package variables
