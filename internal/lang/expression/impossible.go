package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/picture"
)

// Impossible returns why a constant in the expression can never match, or cannot serve to sort by, or "".
// ofRequest says whether the variable request is an HTTP request there.
func (p *Program) Impossible(ofRequest bool) (why string) {
	if p.hasBackspaceInPattern() {
		return "in quotes, \\b is a backspace, and not the edge of a word: put the pattern in backticks, and the expression in TOML's single quotes"
	}
	if p.hasByteEscape() {
		return "in quotes, an escape from \\x80 up is a character and not a byte: write bytes as fromBase64(…), or compare sha256()"
	}
	if ast.Find(p.tree, sortsByConstant) != nil {
		return "sortBy has a constant for its key, so it keeps any order: write .name for a member"
	}
	p.eachTextTest(func(subject ast.Node, operator, text string) {
		rule := brokenRule(subject, text, ofRequest)
		if isLowerCaseMethod(subject, text) && p.Calls("requests") && !strings.Contains(p.source, ".json") {
			rule = methodRule
		}
		if rule != "" && operator == "==" && why == "" {
			why = fmt.Sprintf("%s is never %q: %s", subject, text, rule)
		}
	})
	return why
}

// byteEscape matches an escape that is meant for a byte: one of two in a row, or the start of a PNG or gzip file.
var byteEscape = lazy.Regexp(`(?i)\\x(?:[89a-f][0-9a-f]\\x[89a-f]|89PNG|1f\\x8b)`)

func (p *Program) hasByteEscape() bool {
	// In backticks the escape stays as it is written.
	hasLatin1 := func(node ast.Node) bool {
		text, ok := node.(*ast.StringNode)
		return ok && strings.ContainsFunc(text.Value, func(r rune) bool { return r >= 0x80 && r <= 0xff })
	}
	return strings.Contains(p.source, `\x`) && byteEscape().MatchString(p.source) && ast.Find(p.tree, hasLatin1) != nil
}

func sortsByConstant(node ast.Node) bool {
	call, ok := node.(*ast.BuiltinNode)
	if !ok || call.Name != "sortBy" || len(call.Arguments) < 2 {
		return false
	}
	key, ok := call.Arguments[1].(*ast.PredicateNode)
	return ok && sideOf(key.Node).literal
}

const methodRule = "write a method in capitals"

// isLowerCaseMethod reports whether a predicate compares .method with one of HTTP's, in lower case.
func isLowerCaseMethod(node ast.Node, text string) bool {
	owner, name := constantMember(node)
	_, inPredicate := owner.(*ast.PointerNode)
	return inPredicate && name == "method" && slices.Contains([]string{"get", "head", "post", "put", "patch", "delete"}, text)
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
		return methodRule
	case isRequest && name == "path" && (!strings.HasPrefix(text, "/") && text != "*" && text != "" || strings.Contains(text, "?")):
		return "a path starts with /, and its query is request.query"
	}
	return ""
}
