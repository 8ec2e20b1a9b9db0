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
	// maxDepth limits how deeply an expression may nest.
	maxDepth = 256
	// maxVisits limits the total work. The parser shares a node in a ?: b, so a short
	// expression can take exponential time to walk.
	maxVisits = 50_000
)

// rewriter builds a new tree from the parser's, in which variables, members and operators
// are calls of the hooks in hooks.go. It also collects the names that the expression reads.
type rewriter struct {
	program       *Program
	bound         []string                     // the names that let has bound at this point
	inPredicate   bool                         // inside the predicate of a function such as all or filter
	soughtAt      map[*ast.MemberNode]ast.Node // for list[index] == literal, the literal
	nothings      map[ast.Node]*nothing
	depth, visits int
	err           error // the first error
}

// fail records an error, and returns a dummy node so that the walk can go on.
func (r *rewriter) fail(format string, args ...any) ast.Node {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	return &ast.NilNode{}
}

// hook returns a node that calls a hook. Every hook takes the evaluation as its first argument.
func hook(name string, args ...ast.Node) ast.Node {
	evaluation := &ast.IdentifierNode{Value: "$env"}
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: append([]ast.Node{evaluation}, args...)}
}

func stringNode(value string) ast.Node { return &ast.StringNode{Value: value} }

// operand rewrites one side of a comparison, and records its value if it is computed.
func (r *rewriter) operand(node ast.Node) ast.Node {
	switch node.(type) {
	case *ast.BuiltinNode, *ast.BinaryNode, *ast.SliceNode, *ast.ConditionalNode:
		return r.recorded(node, r.node(node))
	}
	return r.node(node) // This is a literal, or r.node records it anyway.
}

// recorded wraps a rewritten node so that its value is recorded under the original's text.
// Nothing is recorded inside a predicate, which runs once for each member of a list.
func (r *rewriter) recorded(original, rewritten ast.Node) ast.Node {
	if r.inPredicate || r.err != nil {
		return rewritten
	}
	return hook("$record", stringNode(original.String()), rewritten)
}

func (r *rewriter) nodes(nodes []ast.Node) []ast.Node {
	out := make([]ast.Node, len(nodes))
	for i, node := range nodes {
		out[i] = r.node(node)
	}
	return out
}

// node rewrites any node. It records the values of variables, members and calls.
func (r *rewriter) node(node ast.Node) ast.Node {
	if node == nil {
		return nil
	}
	rewritten := r.unrecorded(node, false)
	switch node.(type) {
	case *ast.IdentifierNode, *ast.MemberNode, *ast.ChainNode, *ast.CallNode:
		rewritten = r.recorded(node, rewritten)
	}
	if n := r.nothings[node]; n != nil && r.err == nil {
		n.source = node.String()
		return hook("$mayBeNothing", &ast.ConstantNode{Value: n}, rewritten)
	}
	return rewritten
}

// unrecorded rewrites a node without recording its value. optional is true if ?. follows it.
func (r *rewriter) unrecorded(node ast.Node, optional bool) ast.Node {
	r.depth++
	defer func() { r.depth-- }()
	r.visits++
	if r.depth > maxDepth || r.visits > maxVisits {
		return r.fail("the expression is nested more than %d deep, or too long: split it", maxDepth)
	}
	r.markNothings(node)
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return r.variable(n.Value)
	case *ast.MemberNode:
		return r.member(n, optional)
	case *ast.ChainNode:
		return hook("$absentToNil", r.unrecorded(n.Node, optional))
	case *ast.SliceNode:
		// An optional slice of nil jumps to the end of its chain. Give it a chain of its
		// own, so that the jump skips no hook.
		list := r.recorded(n.Node, hook("$absentToNil", r.unrecorded(n.Node, n.Optional)))
		return &ast.ChainNode{Node: &ast.SliceNode{Node: list, From: r.node(n.From), To: r.node(n.To), Optional: n.Optional}}
	case *ast.CallNode:
		return r.call(n)
	case *ast.BuiltinNode:
		return r.builtin(n)
	case *ast.BinaryNode:
		return r.binary(n)
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return hook("$negate", r.node(n.Node))
		}
		if n.Operator == "!" || n.Operator == "not" {
			return &ast.UnaryNode{Operator: n.Operator, Node: hook("$orZero", r.node(n.Node), &ast.BoolNode{})}
		}
		return &ast.UnaryNode{Operator: n.Operator, Node: r.node(n.Node)}
	case *ast.PredicateNode:
		wasInPredicate := r.inPredicate
		defer func() { r.inPredicate = wasInPredicate }()
		r.inPredicate = true
		return &ast.PredicateNode{Node: hook("$inTime", r.node(n.Node))}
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
	r.program.wholeUses[name]++
	return hook("$variable", stringNode(name))
}

func (r *rewriter) member(n *ast.MemberNode, optional bool) ast.Node {
	r.collectMember(n)
	from := r.unrecorded(n.Node, n.Optional)
	key := r.node(n.Property)
	if r.err != nil {
		return from
	}
	if sought := r.soughtAt[n]; sought != nil {
		from = hook("$indexed", from, n.Property, sought, stringNode(n.Node.String()))
	}
	return hook("$member", from, key, &ast.BoolNode{Value: optional || n.Optional}, stringNode(n.Node.String()))
}

// collectMember adds n to the program's members, if it reads a variable by a constant name.
func (r *rewriter) collectMember(n *ast.MemberNode) {
	owner, isName := n.Node.(*ast.IdentifierNode)
	key, isConstant := n.Property.(*ast.StringNode)
	if !isName || !isConstant || slices.Contains(r.bound, owner.Value) {
		return
	}
	r.program.wholeUses[owner.Value]-- // variable counts this use too
	if r.program.members == nil {
		r.program.members = map[string][]string{}
	}
	known := r.program.members[owner.Value]
	if !slices.Contains(known, key.Value) {
		r.program.members[owner.Value] = append(known, key.Value)
	}
}

func (r *rewriter) binary(n *ast.BinaryNode) ast.Node {
	switch n.Operator {
	case "in":
		name, constant := n.Left.(*ast.StringNode)
		if constant && headersExpr().MatchString(n.Right.String()) {
			// A header's name matches as written, or in lower case.
			has := func(name string) ast.Node {
				return hook("$compare", stringNode("in"), stringNode(name), r.operand(n.Right))
			}
			return &ast.BinaryNode{Operator: "||", Left: has(name.Value), Right: has(strings.ToLower(name.Value))}
		}
		if constant && mayBeHeaders(n.Right.String()) {
			return hook("$hasHeader", name, r.operand(n.Right))
		}
		fallthrough
	case "==", "!=", "<", "<=", ">", ">=":
		return r.comparison(n)
	case "+", "-", "*", "%":
		return hook("$compute", stringNode(n.Operator), r.node(n.Left), r.node(n.Right))
	case "/", "**", "^":
		return &ast.BinaryNode{Operator: n.Operator, Left: hook("$approximate", r.node(n.Left)), Right: hook("$approximate", r.node(n.Right))}
	case "matches":
		r.checkRegexp(n.Right)
		fallthrough
	case "contains", "startsWith", "endsWith":
		operator := stringNode(n.Operator)
		right := r.operand(n.Right)
		if constant, ok := right.(*ast.StringNode); !ok || constant.Value == "" {
			right = r.sought(n.Operator, n.Right, hook("$text", operator, right))
		}
		left := hook("$text", operator, r.operand(n.Left))
		if n.Operator == "contains" || n.Operator == "matches" {
			return r.search(n, left, right)
		}
		return &ast.BinaryNode{Operator: n.Operator, Left: left, Right: right}
	}
	return &ast.BinaryNode{Operator: n.Operator, Left: r.node(n.Left), Right: r.node(n.Right)}
}

// builtin rewrites a call of one of expr-lang's functions.
func (r *rewriter) builtin(n *ast.BuiltinNode) ast.Node {
	if n.Name == "fromJSON" {
		return r.function(n.Name, n.Arguments)
	}
	args := r.nodes(n.Arguments)
	if len(args) > 0 && slices.Contains([]string{"lower", "upper", "trim", "hasPrefix", "hasSuffix", "len"}, n.Name) {
		args[0] = hook("$orZero", args[0], stringNode(""))
	}
	switch {
	case exactBuiltins[n.Name] != nil:
		return hook("$builtin", append([]ast.Node{stringNode(n.Name)}, args...)...)
	case n.Name == "sum":
		if len(args) == 1 {
			args = append(args, &ast.PredicateNode{Node: &ast.PointerNode{}})
		}
		return hook("$sum", &ast.BuiltinNode{Name: "map", Arguments: args})
	case len(args) == 2 && slices.Contains([]string{"hasPrefix", "hasSuffix", "indexOf", "lastIndexOf"}, n.Name):
		args[1] = r.sought(n.Name, n.Arguments[1], args[1])
	case n.Name == "all" && len(args) > 0 && !r.inPredicate && r.err == nil:
		args[0] = hook("$allOf", args[0], stringNode(n.Arguments[0].String()))
	case n.Name == "sortBy" && len(args) > 1:
		args[1] = hook("$sortKey", args[1])
	case n.Name == "groupBy" && len(args) > 1:
		args[1] = hook("$groupKey", args[1])
	}
	return &ast.BuiltinNode{Name: n.Name, Arguments: args}
}

// checkRegexp fails if node is a constant that is not a valid regular expression.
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
		if callee.Value == "requests" {
			return r.requests(n.Arguments)
		}
		return r.function(callee.Value, n.Arguments)
	case *ast.MemberNode:
		// Only dates and durations have methods. Those are Go's, so they start with a capital.
		method, ok := callee.Property.(*ast.StringNode)
		if ok && strings.IndexFunc(method.Value, unicode.IsUpper) == 0 {
			return &ast.CallNode{Callee: &ast.MemberNode{Node: r.node(callee.Node), Property: method}, Arguments: r.nodes(n.Arguments)}
		}
	}
	return r.fail("a value has no such method: write a function, as in trim(stdout), or an operator, as in stdout contains \"x\"")
}

// function rewrites a call of one of the functions in functions.go.
func (r *rewriter) function(name string, args []ast.Node) ast.Node {
	f, ok := functions[name]
	if !ok {
		known := slices.AppendSeq(append([]string{"requests"}, builtin.Names...), maps.Keys(functions))
		return r.fail("there is no function %q%s", name, suggest.Hint(name, known))
	}
	if len(args) != len(f.params) {
		return r.fail("%s takes %d, not %d arguments: write %[1]s(%[4]s)", name, len(f.params), len(args), strings.Join(f.params, ", "))
	}
	if f.params[0] == "regex" {
		r.checkRegexp(args[0])
	}
	return hook("$call", append([]ast.Node{stringNode(name)}, r.nodes(args)...)...)
}
