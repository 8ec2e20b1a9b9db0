package expression

import (
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// Pins reports whether an expression can only be true where a variable is equal to a value that it
// gives, or in a list that it gives. It is false for a source that does not parse.
func Pins(source, variable string) bool {
	tree, err := parser.Parse(source)
	return err == nil && pins(tree.Node, variable)
}

func pins(node ast.Node, variable string) bool {
	binary, ok := node.(*ast.BinaryNode)
	if !ok {
		return false
	}
	isVariable := func(side ast.Node) bool {
		name, ok := side.(*ast.IdentifierNode)
		return ok && name.Value == variable
	}
	mentions := func(side ast.Node) bool { return ast.Find(side, isVariable) != nil }
	switch binary.Operator {
	case "&&", "and":
		return pins(binary.Left, variable) || pins(binary.Right, variable)
	case "||", "or":
		return pins(binary.Left, variable) && pins(binary.Right, variable)
	case "==":
		return isVariable(binary.Left) && !mentions(binary.Right) || isVariable(binary.Right) && !mentions(binary.Left)
	case "in":
		return isVariable(binary.Left) && !mentions(binary.Right)
	}
	return false
}
