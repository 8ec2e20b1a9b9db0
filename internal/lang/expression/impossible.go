package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/journey/journey/internal/base/picture"
)

// Impossible returns why a constant in the expression can never be the value that it is compared with, or "".
// ofRequest says whether the variable request is an HTTP request there.
func (p *Program) Impossible(ofRequest bool) (why string) {
	if p.hasBackspaceInPattern() {
		return "in quotes, \\b is a backspace, and not the edge of a word: put the pattern in backticks, and the expression in TOML's single quotes"
	}
	p.eachTextTest(func(subject ast.Node, operator, text string) {
		if rule := brokenRule(subject, text, ofRequest); rule != "" && operator == "==" && why == "" {
			why = fmt.Sprintf("%s is never %q: %s", subject, text, rule)
		}
	})
	return why
}

// typeNames are what type() gives for the values that an expression can have.
var typeNames = []string{"nil", "bool", "int", "uint", "float", "string", "array", "map", "time.Time", "time.Duration"}

// brokenRule returns the rule for the values of node that text breaks, or "".
func brokenRule(node ast.Node, text string, ofRequest bool) string {
	owner, name := constantMember(node)
	call, isCall := owner.(*ast.CallNode)
	isStyle := isCall && call.Callee.String() == "style"
	isRequest := ofRequest && owner != nil && owner.String() == "request"
	switch {
	case isBuiltin(node, "type") && !slices.Contains(typeNames, text):
		return "a type is one of " + strings.Join(typeNames, ", ")
	case isStyle && (name == "fg" || name == "bg") && !picture.IsColorName(text):
		return `a colour is "default", a name such as "red" or "bright-red", or "#rrggbb", in lower case`
	case isRequest && name == "method" && text != strings.ToUpper(text):
		return "write a method in capitals"
	case isRequest && name == "path" && (!strings.HasPrefix(text, "/") && text != "*" && text != "" || strings.Contains(text, "?")):
		return "a path starts with /, and its query is request.query"
	}
	return ""
}
