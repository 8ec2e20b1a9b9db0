package expression

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
)

// Inspection is what the text of an expression shows about it as a check.
type Inspection struct {
	// Reads are its variables, and the fields of other steps' results.
	Reads []result.Read
	// Fixed says why it is true whatever happened, or why a part of it is. It is "" if nothing shows that.
	Fixed string
	// Absent are the constant texts and paths that it asks not to find.
	Absent []string
	// Equal are the pairs of a variable and a part of the step's result that it asks to be equal, as source text.
	Equal [][2]string

	notOnScreen []screenSearch
}

// Inspection returns what the program's text shows. The caller must not change its lists.
func (p *Program) Inspection() Inspection { return p.inspection() }

// IsCondition reports whether the expression's text shows that it gives true or false.
func (p *Program) IsCondition() bool {
	switch n := p.tree.(type) {
	case *ast.UnaryNode:
		return n.Operator == "!" || n.Operator == "not"
	case *ast.BinaryNode:
		return !slices.Contains([]string{"+", "-", "*", "/", "%", "**", "^", "??", ".."}, n.Operator)
	case *ast.CallNode:
		return n.Callee.String() == "exists"
	}
	return isBuiltin(p.tree, "all", "any", "none", "one", "hasPrefix", "hasSuffix")
}

// polarity is the value that a part of an expression should have for the whole to be true.
type polarity int

const (
	wantsFalse polarity = iota - 1
	wantsEither
	wantsTrue
)

func inspect(root ast.Node) Inspection {
	var in Inspection
	in.visit(root, wantsTrue)
	looks := ast.Find(root, func(node ast.Node) bool {
		_, isName := node.(*ast.IdentifierNode)
		builtin, isBuiltin := node.(*ast.BuiltinNode)
		return isName || isBuiltin && builtin.Name == "now"
	})
	if looks == nil {
		if value, isBool := root.(*ast.BoolNode); !isBool || value.Value {
			in.Fixed = "it reads no variable, result or file"
		}
	}
	return in
}

func (in *Inspection) visit(node ast.Node, wants polarity) {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			in.visit(n.Node, -wants)
			return
		}
	case *ast.BinaryNode:
		in.visitBinary(n, wants)
		return
	case *ast.CallNode:
		if wants == wantsFalse {
			in.noteAbsent(n.Arguments...)
		}
		for _, argument := range n.Arguments {
			in.noteReads(argument, false)
		}
		return
	}
	in.noteReads(node, false)
}

func (in *Inspection) visitBinary(n *ast.BinaryNode, wants polarity) {
	switch n.Operator {
	case "&&", "and", "||", "or":
		isOr := n.Operator == "||" || n.Operator == "or"
		for _, side := range []ast.Node{n.Left, n.Right} {
			if value, ok := side.(*ast.BoolNode); ok && value.Value == isOr && isOr == (wants == wantsTrue) {
				in.Fixed = fmt.Sprintf("%s %t hides the other side", n.Operator, isOr)
			}
			in.visit(side, wants)
		}
		if isOr && wants == wantsTrue && differsFromTwo(n) {
			in.Fixed = "no value equals both constants: write && in place of ||"
		}
		if isOr && wants == wantsTrue && coversAllNumbers(n) {
			in.Fixed = "every number is within one of the two bounds: write && in place of ||"
		}
		return
	case "contains", "startsWith", "endsWith", "matches":
		pattern, isConstant := n.Right.(*ast.StringNode)
		isRegexp := n.Operator == "matches"
		if isConstant && wants == wantsTrue && (pattern.Value == "" || isRegexp && keys.MatchesAnything(pattern.Value)) {
			in.Fixed = fmt.Sprintf("every text %s %q", n.Operator, pattern.Value)
		}
		if wants == wantsFalse && !isRegexp {
			in.noteAbsent(n.Right)
		}
		if wants == wantsFalse {
			in.noteScreenSearch(n)
		}
		needsEnd := n.Operator == "endsWith" || isRegexp && isConstant && NeedsEnd(pattern.Value)
		in.noteReads(n.Left, wants == wantsTrue && !needsEnd)
		in.noteLack(n.Left, wants == wantsFalse)
		in.noteReads(n.Right, false)
		return
	case "==", "!=", "<", "<=", ">", ">=":
		if value, why := fixedComparison(n); why != "" && value == (wants == wantsTrue) {
			in.Fixed = why
		}
		if n.Operator == "!=" && wants == wantsTrue {
			in.noteAbsent(n.Left, n.Right)
			in.noteLack(n.Left, n.Left.String() == "exit_code" && n.Right.String() != "nil")
		}
		if n.Operator == "==" && wants == wantsTrue {
			in.noteEqual(n.Left, n.Right)
			in.noteEqual(n.Right, n.Left)
		}
	}
	in.noteReads(n, false)
}

// NeedsEnd reports whether a regular expression may ask for the end of the whole text.
func NeedsEnd(pattern string) bool {
	endsLine := strings.Contains(pattern, "(?m")
	return strings.Contains(pattern, `\z`) || !endsLine && strings.Contains(strings.ReplaceAll(pattern, `\$`, ""), "$")
}

// fixedComparison returns the value of a comparison that can have only one, and the reason. That is "" for any other.
func fixedComparison(n *ast.BinaryNode) (value bool, why string) {
	left, right := staticKind(n.Left), staticKind(n.Right)
	isEquality := n.Operator == "==" || n.Operator == "!="
	switch {
	case n.Left.String() == n.Right.String():
		return slices.Contains([]string{"==", "<=", ">="}, n.Operator), fmt.Sprintf("it compares %s with itself", n.Left)
	case isEquality && left != "" && right != "" && left != right:
		return n.Operator == "!=", fmt.Sprintf("%s is %s, which never equals %s", n.Left, left, right)
	case isEquality && (left == "null" && alwaysCaptures(n.Right) || right == "null" && alwaysCaptures(n.Left)):
		return n.Operator == "!=", "the pattern of capture() matches the empty text, so it never gives nil"
	case isEquality && isBuiltin(n.Left, "toJSON") && n.Right.String() == `""`:
		return n.Operator == "!=", "toJSON() never gives an empty text"
	case (isCount(n.Left) || n.Left.String() == "duration_ms") && n.Right.String() == "0" && (n.Operator == ">=" || n.Operator == "<"):
		return n.Operator == ">=", fmt.Sprintf("%s is never below 0", n.Left)
	}
	return false, ""
}

// alwaysCaptures reports whether node is a call of capture that finds something in any text.
func alwaysCaptures(node ast.Node) bool {
	call, ok := node.(*ast.CallNode)
	if !ok || call.Callee.String() != "capture" || len(call.Arguments) == 0 {
		return false
	}
	pattern, isConstant := call.Arguments[0].(*ast.StringNode)
	if !isConstant || !keys.MatchesAnything(pattern.Value) {
		return false
	}
	found, _ := captureFunc(Env{}, []string{pattern.Value, ""}) // An optional group gives nil where it has no part in the match.
	return found != nil
}

func isCount(node ast.Node) bool {
	builtin, ok := node.(*ast.BuiltinNode)
	return ok && (builtin.Name == "len" || builtin.Name == "count")
}

// staticKind returns the type that a node always has, as values.Kind words it, or "" if that is not known.
func staticKind(node ast.Node) string {
	switch node.(type) {
	case *ast.StringNode:
		return "text"
	case *ast.IntegerNode, *ast.FloatNode:
		return "a number"
	case *ast.BoolNode:
		return "a boolean"
	case *ast.NilNode:
		return "null"
	}
	read, _ := readOf(node)
	switch {
	case read.Field == "stdout" || read.Field == "stderr":
		return "text"
	case isCount(node) || read.Field == "duration_ms" || read.Field == "returncode":
		return "a number"
	}
	return ""
}

// readOf returns what a node reads, and reports whether it is a variable or steps.ID.FIELD.
func readOf(node ast.Node) (result.Read, bool) {
	if name, ok := node.(*ast.IdentifierNode); ok {
		return result.Read{Field: name.Value}, true
	}
	step, field := constantMember(node)
	owner, id := constantMember(step)
	if name, ok := owner.(*ast.IdentifierNode); ok && name.Value == "steps" {
		return result.Read{Step: id, Field: field}, true
	}
	return result.Read{}, false
}

// constantMember splits owner.name. The owner is nil for any other node.
func constantMember(node ast.Node) (owner ast.Node, name string) {
	if member, ok := node.(*ast.MemberNode); ok {
		if key, ok := member.Property.(*ast.StringNode); ok {
			return member.Node, key.Value
		}
	}
	return nil, ""
}

func (in *Inspection) noteReads(root ast.Node, finds bool) {
	ast.Find(root, func(node ast.Node) bool {
		if read, ok := readOf(node); ok {
			read.Finds = finds
			in.Reads = append(in.Reads, read)
		}
		return false
	})
}

func (in *Inspection) noteAbsent(nodes ...ast.Node) {
	for _, node := range nodes {
		if text, ok := node.(*ast.StringNode); ok {
			in.Absent = append(in.Absent, text.Value)
		}
	}
}

// noteLack notes that the check passes because something is not in a field, if lacks is true and node is one.
func (in *Inspection) noteLack(node ast.Node, lacks bool) {
	if read, ok := readOf(node); ok && lacks {
		read.Lacks = true
		in.Reads = append(in.Reads, read)
	}
}

func (in *Inspection) noteEqual(variable, other ast.Node) {
	readsMore := ast.Find(other, func(node ast.Node) bool {
		name, ok := node.(*ast.IdentifierNode)
		return ok && !slices.Contains(result.FieldNames(), name.Value)
	})
	if name, ok := variable.(*ast.IdentifierNode); ok && readsMore == nil && !sideOf(other).literal {
		in.Equal = append(in.Equal, [2]string{name.Value, other.String()})
	}
}

// differsFromTwo reports whether the sides of n are x != a and x != b, for two different constants.
func differsFromTwo(n *ast.BinaryNode) bool {
	left, leftOK := n.Left.(*ast.BinaryNode)
	right, rightOK := n.Right.(*ast.BinaryNode)
	return leftOK && rightOK && left.Operator == "!=" && right.Operator == "!=" && left.Left.String() == right.Left.String() &&
		sideOf(left.Right).literal && sideOf(right.Right).literal && left.Right.String() != right.Right.String()
}

// bound is a comparison of something with a constant number.
type bound struct {
	subject            string
	limit              float64
	isLower, inclusive bool
}

// boundOf returns the bound that a node sets, and reports whether it sets one.
func boundOf(node ast.Node) (bound, bool) {
	n, ok := node.(*ast.BinaryNode)
	if !ok || !slices.Contains([]string{"<", "<=", ">", ">="}, n.Operator) {
		return bound{}, false
	}
	subject, constant, isLower := n.Left, n.Right, n.Operator[0] == '>'
	if sideOf(subject).literal {
		subject, constant, isLower = constant, subject, !isLower
	}
	limit, err := strconv.ParseFloat(constant.String(), 64)
	return bound{subject.String(), limit, isLower, strings.HasSuffix(n.Operator, "=")}, err == nil && sideOf(constant).literal
}

// coversAllNumbers reports whether the sides of n are a lower and an upper bound of one value, with no gap between them.
func coversAllNumbers(n *ast.BinaryNode) bool {
	lower, leftOK := boundOf(n.Left)
	upper, rightOK := boundOf(n.Right)
	if !leftOK || !rightOK || lower.subject != upper.subject || lower.isLower == upper.isLower {
		return false
	}
	if upper.isLower {
		lower, upper = upper, lower
	}
	return lower.limit < upper.limit || lower.limit == upper.limit && (lower.inclusive || upper.inclusive)
}
