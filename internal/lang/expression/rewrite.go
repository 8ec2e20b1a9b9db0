package expression

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"github.com/journey/journey/internal/base/suggest"
)

const (
	maxDepth = 256
	// maxVisits bounds the work where the parser shares a node, as it does in a ?: b.
	maxVisits = 50_000
)

// rewriter makes a new tree from the parser's, in which variables, members and comparisons are
// calls of our hooks. It also collects the names that the expression reads.
type rewriter struct {
	program       *Program
	bound         []string // by let
	inPredicate   bool
	depth, visits int
	err           error
}

func (r *rewriter) fail(format string, args ...any) ast.Node {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	return &ast.NilNode{}
}

// hook calls one of our hooks, which all take the evaluation first.
func hook(name string, args ...ast.Node) ast.Node {
	evaluation := &ast.IdentifierNode{Value: "$env"}
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: append([]ast.Node{evaluation}, args...)}
}

func text(value string) ast.Node { return &ast.StringNode{Value: value} }

// operand rewrites a node whose value a failure shows.
func (r *rewriter) operand(node ast.Node) ast.Node {
	switch node.(type) {
	case *ast.BuiltinNode, *ast.BinaryNode, *ast.SliceNode, *ast.ConditionalNode:
		return r.noted(node, r.node(node))
	}
	return r.node(node) // a literal, or noted wherever it stands
}

func (r *rewriter) noted(original, rewritten ast.Node) ast.Node {
	if r.inPredicate || r.err != nil {
		return rewritten
	}
	return hook("$note", text(original.String()), rewritten)
}

func (r *rewriter) nodes(nodes []ast.Node) []ast.Node {
	out := make([]ast.Node, len(nodes))
	for i, node := range nodes {
		out[i] = r.node(node)
	}
	return out
}

func (r *rewriter) node(node ast.Node) ast.Node {
	switch node.(type) {
	case nil:
		return nil
	case *ast.IdentifierNode, *ast.MemberNode, *ast.ChainNode, *ast.CallNode:
		return r.noted(node, r.plain(node, false))
	}
	return r.plain(node, false)
}

// plain rewrites a node without noting its value. With optional, a ?. follows it.
func (r *rewriter) plain(node ast.Node, optional bool) ast.Node {
	r.depth++
	defer func() { r.depth-- }()
	if r.visits++; r.depth > maxDepth || r.visits > maxVisits {
		return r.fail("the expression is nested more than %d deep, or too long: split it", maxDepth)
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return r.variable(n.Value)
	case *ast.MemberNode:
		return r.member(n, optional)
	case *ast.ChainNode:
		return hook("$settle", r.plain(n.Node, optional))
	case *ast.SliceNode:
		// A chain of its own, so that its jump over a nil passes over no hook.
		list := hook("$settle", r.plain(n.Node, n.Optional))
		return &ast.ChainNode{Node: &ast.SliceNode{Node: list, From: r.node(n.From), To: r.node(n.To), Optional: n.Optional}}
	case *ast.CallNode:
		return r.call(n)
	case *ast.BuiltinNode:
		if n.Name == "fromJSON" {
			return r.function(n.Name, n.Arguments)
		}
		return &ast.BuiltinNode{Name: n.Name, Arguments: r.nodes(n.Arguments)}
	case *ast.BinaryNode:
		return r.binary(n)
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return hook("$negate", r.node(n.Node))
		}
		return &ast.UnaryNode{Operator: n.Operator, Node: r.node(n.Node)}
	case *ast.PredicateNode:
		defer func(was bool) { r.inPredicate = was }(r.inPredicate)
		r.inPredicate = true
		return &ast.PredicateNode{Node: r.node(n.Node)}
	case *ast.VariableDeclaratorNode:
		value := r.node(n.Value)
		r.bound = append(r.bound, n.Name)
		defer func() { r.bound = r.bound[:len(r.bound)-1] }()
		return &ast.VariableDeclaratorNode{Name: n.Name, Value: value, Expr: r.node(n.Expr)}
	case *ast.SequenceNode:
		return r.fail("only the part after the last ; would count: join checks with &&")
	case *ast.ConditionalNode:
		return &ast.ConditionalNode{Cond: r.node(n.Cond), Exp1: r.node(n.Exp1), Exp2: r.node(n.Exp2)}
	case *ast.ArrayNode:
		return &ast.ArrayNode{Nodes: r.nodes(n.Nodes)}
	case *ast.MapNode:
		return &ast.MapNode{Pairs: r.nodes(n.Pairs)}
	case *ast.PairNode:
		return &ast.PairNode{Key: r.node(n.Key), Value: r.node(n.Value)}
	}
	return node
}

func (r *rewriter) variable(name string) ast.Node {
	if slices.Contains(r.bound, name) {
		return &ast.IdentifierNode{Value: name}
	}
	if !slices.Contains(r.program.names, name) {
		r.program.names = append(r.program.names, name)
	}
	return hook("$variable", text(name))
}

func (r *rewriter) member(n *ast.MemberNode, optional bool) ast.Node {
	owner, isName := n.Node.(*ast.IdentifierNode)
	if key, ok := n.Property.(*ast.StringNode); ok && isName && !slices.Contains(r.bound, owner.Value) {
		if r.program.members == nil {
			r.program.members = map[string][]string{}
		}
		if known := r.program.members[owner.Value]; !slices.Contains(known, key.Value) {
			r.program.members[owner.Value] = append(known, key.Value)
		}
	}
	from, key := r.plain(n.Node, n.Optional), r.node(n.Property)
	if r.err != nil {
		return from
	}
	return hook("$member", from, key, &ast.BoolNode{Value: optional || n.Optional}, text(n.Node.String()))
}

func (r *rewriter) binary(n *ast.BinaryNode) ast.Node {
	switch n.Operator {
	case "in":
		if name, constant := n.Left.(*ast.StringNode); constant && headers().MatchString(n.Right.String()) {
			has := func(name string) ast.Node { return hook("$compare", text("in"), text(name), r.operand(n.Right)) }
			return &ast.BinaryNode{Operator: "||", Left: has(name.Value), Right: has(strings.ToLower(name.Value))}
		}
		fallthrough
	case "==", "!=", "<", "<=", ">", ">=":
		return hook("$compare", text(n.Operator), r.operand(n.Left), r.operand(n.Right))
	case "+", "-", "*", "%":
		return hook("$compute", text(n.Operator), r.node(n.Left), r.node(n.Right))
	case "matches":
		r.checkRegexp(n.Right)
		fallthrough
	case "contains", "startsWith", "endsWith":
		operator := text(n.Operator)
		right := r.operand(n.Right)
		if _, constant := right.(*ast.StringNode); !constant {
			right = hook("$text", operator, right)
		}
		return &ast.BinaryNode{Operator: n.Operator, Left: hook("$text", operator, r.operand(n.Left)), Right: right}
	}
	return &ast.BinaryNode{Operator: n.Operator, Left: r.node(n.Left), Right: r.node(n.Right)}
}

func (r *rewriter) checkRegexp(node ast.Node) {
	if constant, ok := node.(*ast.StringNode); ok {
		if _, err := regexp.Compile(constant.Value); err != nil {
			r.fail("not a regular expression: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		}
	}
}

func (r *rewriter) call(n *ast.CallNode) ast.Node {
	switch callee := n.Callee.(type) {
	case *ast.IdentifierNode:
		return r.function(callee.Value, n.Arguments)
	case *ast.MemberNode:
		// Only dates and durations have methods, and they have Go's names.
		if method, ok := callee.Property.(*ast.StringNode); ok && strings.IndexFunc(method.Value, unicode.IsUpper) == 0 {
			return &ast.CallNode{Callee: &ast.MemberNode{Node: r.node(callee.Node), Property: method}, Arguments: r.nodes(n.Arguments)}
		}
	}
	return r.fail("a value has no such method: write a function, as in trim(stdout), or an operator, as in stdout contains \"x\"")
}

func (r *rewriter) function(name string, args []ast.Node) ast.Node {
	f, ok := functions[name]
	if !ok {
		known := slices.AppendSeq(slices.Clone(builtin.Names), maps.Keys(functions))
		return r.fail("there is no function %q%s", name, suggest.Hint(name, known))
	}
	if len(args) != len(f.params) {
		return r.fail("%s takes %d, not %d arguments: write %[1]s(%[4]s)", name, len(f.params), len(args), strings.Join(f.params, ", "))
	}
	if f.params[0] == "regex" {
		r.checkRegexp(args[0])
	}
	return hook("$call", append([]ast.Node{text(name)}, r.nodes(args)...)...)
}
