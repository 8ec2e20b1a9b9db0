package expression

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

// Masking does not recognise upper(stdout) or stdout[1:] as the secret in stdout. So once an
// expression has read a secret, a failure does not show the texts that it computes after that.

// withheld stands for the value of such an operand.
const withheld = "(not shown: it may be computed from a secret)"

// plainPath matches a variable and its members, whose values are as the product gave them.
var plainPath = lazy.Regexp(`^[\w$]+(\??\.\w+|\[-?\d+\]|\["[^"]*"\])*$`)

func isWithheld(o result.Operand) bool { return o.Value == withheld }

// holdsSecret reports whether masking would hide a part of an operand.
func (e *evaluation) holdsSecret(o operand) bool {
	value, err := values.Normalize(o.value)
	if e.env.Mask == nil || err != nil {
		return false
	}
	text, isText := value.(string)
	if !isText {
		text = values.JSON(value)
	}
	return e.env.Mask(text) != text
}

// mayDisguise reports whether the operand with this source and value is computed, and can hold text.
func (p *Program) mayDisguise(source string, value any) bool {
	switch value.(type) {
	case string, []any, map[string]any:
		return !plainPath().MatchString(source) || p.binds(source[:strings.IndexAny(source+".", ".?[")])
	}
	return false
}

// binds reports whether a let in the expression defines name.
func (p *Program) binds(name string) bool {
	return ast.Find(p.tree, func(node ast.Node) bool {
		let, ok := node.(*ast.VariableDeclaratorNode)
		return ok && let.Name == name
	}) != nil
}

// altersText reports whether the expression changes a text, or takes a part of one.
func (p *Program) altersText() bool {
	altering := []string{"capture", "lower", "replace", "split", "splitAfter", "toBase64", "trimPrefix", "trimSuffix", "upper"}
	return ast.Find(p.tree, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.SliceNode:
			return true
		case *ast.BuiltinNode:
			return slices.Contains(altering, n.Name) || n.Name == "trim" && len(n.Arguments) > 1
		case *ast.CallNode:
			return slices.Contains(altering, n.Callee.String())
		}
		return false
	}) != nil
}

// failure returns the error of an evaluation that err has ended. One that is about
// a value quotes it, as int() and read() do, so that text may be withheld too.
func (e *evaluation) failure(p *Program, err error) error {
	message := err.Error()
	_, ofContent := errors.AsType[contentError](err)
	if (ofContent || errors.Is(err, errMissing)) && p.altersText() && slices.ContainsFunc(e.operands, e.holdsSecret) {
		message = "a value is missing, or has the wrong content " + withheld
	}
	return evalError{e.mismatch(p, message), err}
}
