package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/values"
)

// This file finds the places where null, or an empty text or list, turns into a value that looks like a result.

// nothing is a part of an expression that misleads if it has no real value.
type nothing struct {
	is      func(value any) bool
	problem string
	source  string // set when it is rewritten
	// inAnyUse is true if the result is wrong in a saved value too, and not only in a check.
	inAnyUse bool
}

// markNothings notes which of a node's parts are such. It is called before they are rewritten.
func (r *rewriter) markNothings(node ast.Node) {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		if len(n.Arguments) == 1 {
			r.markArgument(n.Name, n.Arguments[0])
		}
	case *ast.BinaryNode:
		if slices.Contains([]string{"==", "!=", "<", "<=", ">", ">="}, n.Operator) {
			r.markSide(n.Operator, n.Left, n.Right)
			r.markSide(n.Operator, n.Right, n.Left)
		}
		if slices.Contains([]string{"== 1", ">= 1", "> 0", "!= 0"}, n.Operator+" "+literalInteger(n.Right)) && !r.inPredicate {
			r.markCountOfParts(n.Left)
		}
		// An author who compares something with 0 has thought of a divisor that is.
		if n.Operator == "/" && !sideOf(n.Right).literal && !strings.Contains(r.program.source, "== 0") {
			r.nothings[n.Right] = &nothing{is: isZero, problem: "is 0, so dividing by it gave no ratio: check it first"}
		}
	}
	if node == r.program.tree {
		r.markCountOfParts(node)
	}
}

// literalInteger returns the text of an integer, and "" for any other node.
func literalInteger(node ast.Node) string {
	if _, ok := node.(*ast.IntegerNode); ok {
		return node.String()
	}
	return ""
}

// markCountOfParts marks len(split(…)), which is 1 for an empty text.
func (r *rewriter) markCountOfParts(node ast.Node) {
	if parts := argumentOf(node, "len"); isBuiltin(parts, "split") {
		r.nothings[parts] = &nothing{is: isOneEmptyText, inAnyUse: true, problem: "has one part although the text is empty: count with count_matches()"}
	}
}

// markNullAsText marks the argument of string(), for a check that only asks that the text be not empty.
func (r *rewriter) markNullAsText(node ast.Node) {
	if value := argumentOf(node, "string"); value != nil {
		r.nothings[value] = &nothing{is: isNull, problem: `is null, of which string() makes "<nil>": compare it with nil, or give it a default with ??`}
	}
}

func (r *rewriter) markArgument(function string, argument ast.Node) {
	switch {
	case function == "len":
		r.markNullAsText(argument)
	case function == "mean" || function == "median":
		r.nothings[argument] = &nothing{is: isEmptyList, inAnyUse: true, problem: "is empty, so its " + function + " is only a stand-in: check its len() first"}
	case function == "uniq" && !r.namesNil():
		r.nothings[argument] = &nothing{is: isOnlyNulls, problem: "has only nulls, so uniq() compared nothing: correct the member's name"}
	}
}

func (r *rewriter) markSide(operator string, side, other ast.Node) {
	if text, ok := other.(*ast.StringNode); ok && text.Value == "" && operator == "!=" && !r.namesNil() {
		r.nothings[side] = &nothing{is: isNull, problem: `is null, which differs from "" too: give it a default with ?? ""`}
		r.markNullAsText(side)
	}
	if empty := emptyCollection(other); empty != "" && operator == "!=" && !r.namesNil() {
		r.nothings[side] = &nothing{is: isNull, problem: "is null, which differs from " + empty + " too: give it a default with ?? " + empty}
	}
	if list := argumentOf(side, "len"); list != nil && operator == "==" && !r.inPredicate && countsIn(other, list) {
		r.nothings[list] = &nothing{is: isEmptyList, problem: "is empty, so count() equals its len() whatever is asked: check its len() too, or write none()"}
	}
	for _, position := range positionsIn(side) {
		r.nothings[position] = &nothing{is: isNoPosition, problem: "found nothing, and its -1 was computed with: correct the search"}
	}
}

// emptyCollection returns the text of [] or {}, and "" for any other node.
func emptyCollection(node ast.Node) string {
	if list, ok := node.(*ast.ArrayNode); ok && len(list.Nodes) == 0 {
		return "[]"
	}
	if table, ok := node.(*ast.MapNode); ok && len(table.Pairs) == 0 {
		return "{}"
	}
	return ""
}

// countsIn reports whether node is a call of count on list.
func countsIn(node, list ast.Node) bool {
	call, ok := node.(*ast.BuiltinNode)
	return ok && call.Name == "count" && len(call.Arguments) > 0 && call.Arguments[0].String() == list.String()
}

// namesNil reports whether the expression has nil in it, which shows that its author has thought of that.
func (r *rewriter) namesNil() bool { return strings.Contains(r.program.source, "nil") }

// argumentOf returns the only argument of a call of a builtin, and nil for any other node.
func argumentOf(node ast.Node, name string) ast.Node {
	if call, ok := node.(*ast.BuiltinNode); ok && call.Name == name && len(call.Arguments) == 1 {
		return call.Arguments[0]
	}
	return nil
}

func isBuiltin(node ast.Node, names ...string) bool {
	builtin, ok := node.(*ast.BuiltinNode)
	return ok && slices.Contains(names, builtin.Name)
}

// positionsIn returns the calls of indexOf and lastIndexOf that are terms of a sum.
func positionsIn(node ast.Node) (calls []ast.Node) {
	sum, ok := node.(*ast.BinaryNode)
	if !ok || sum.Operator != "+" && sum.Operator != "-" {
		return nil
	}
	for _, term := range []ast.Node{sum.Left, sum.Right} {
		if isBuiltin(term, "indexOf", "lastIndexOf") {
			calls = append(calls, term)
		}
		calls = append(calls, positionsIn(term)...)
	}
	return calls
}

func isNull(value any) bool         { return value == nil }
func isZero(value any) bool         { return values.Equal(value, int64(0)) }
func isNoPosition(value any) bool   { return values.Equal(value, int64(-1)) }
func isEmptyList(value any) bool    { return values.Equal(value, []any{}) }
func isOneEmptyText(value any) bool { return values.Equal(value, []any{""}) }

func isOnlyNulls(value any) bool {
	list, _ := value.([]any)
	return len(list) > 1 && !slices.ContainsFunc(list, func(member any) bool { return member != nil })
}

// doubtNothing looks at the value of such a part.
func (e *evaluation) doubtNothing(n *nothing, value any) {
	switch {
	case e.filter || !e.checking && !n.inAnyUse || !n.is(normalOrSelf(value)):
	case e.checking:
		e.doubts.add(n.source, warning.NothingFound, "%s %s", n.source, n.problem)
	default:
		warning.Raise(e.env.Context(), warning.NothingFound, "%s %s", n.source, n.problem)
	}
}
