package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// ReadsFiles reports whether the expression looks at the files of the box.
func (p *Program) ReadsFiles() bool { return p.Calls("read", "exists", "glob") }

// Paths returns the texts that the expression may give to read, exists or glob: their arguments, and
// whatever else it joins with +. variable gives the text of a variable, and unknown stands for any other part.
func (p *Program) Paths(variable func(name string) string, unknown string) []string {
	if !p.ReadsFiles() {
		return nil
	}
	parts := map[ast.Node]bool{}
	var text func(ast.Node) string
	text = func(node ast.Node) string {
		switch n := node.(type) {
		case *ast.StringNode:
			return n.Value
		case *ast.IdentifierNode:
			return variable(n.Value)
		case *ast.BinaryNode:
			if n.Operator == "+" {
				parts[n.Left], parts[n.Right] = true, true
				return text(n.Left) + text(n.Right)
			}
		}
		return unknown
	}
	var candidates []ast.Node
	ast.Find(p.tree, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.BinaryNode:
			candidates = append(candidates, n)
		case *ast.CallNode:
			if functions[n.Callee.String()].needsBox {
				candidates = append(candidates, n.Arguments...)
			}
		}
		return false
	})
	// Nodes were found from the inside out, so going backwards meets a sum before its parts.
	var paths []string
	for _, node := range slices.Backward(candidates) {
		if !parts[node] {
			paths = append(paths, text(node))
		}
	}
	return paths
}
