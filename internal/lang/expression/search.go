package expression

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/expr-lang/expr/ast"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
)

// search is what the text of a contains or a matches shows.
type search struct {
	source   string
	isRegexp bool
	pattern  *regexp.Regexp // set if it is a constant
	saved    bool           // it looks for the value of a variable
	read     result.Read    // what it searches, if that is a variable or a field
	inJSON   bool           // it searches what toJSON gives
	// seeksHidden is true if the expression asks whether some text is concealed.
	seeksHidden bool
}

// search rewrites contains or matches, given its rewritten sides.
func (r *rewriter) search(n *ast.BinaryNode, text, sought ast.Node) ast.Node {
	if r.err != nil {
		return text
	}
	s := &search{source: n.String(), isRegexp: n.Operator == "matches", seeksHidden: strings.Contains(r.program.source, ".hidden")}
	s.read, _ = readOf(n.Left)
	builtin, isBuiltin := n.Left.(*ast.BuiltinNode)
	s.inJSON = isBuiltin && builtin.Name == "toJSON"
	_, s.saved = readOf(n.Right)
	if constant, ok := n.Right.(*ast.StringNode); ok && s.isRegexp {
		s.pattern, _ = regexp.Compile(constant.Value) // checkRegexp has reported any error.
	}
	return hook("$search", &ast.ConstantNode{Value: s}, text, sought)
}

// search evaluates contains or matches, and in a check doubts the answer.
func (e *evaluation) search(s *search, text, sought string) (found bool, err error) {
	look := result.Search{Sought: sought, Pattern: s.pattern, Saved: s.saved, Field: s.read.Field}
	if s.isRegexp && s.pattern == nil {
		if look.Pattern, err = regexp.Compile(sought); err != nil {
			return false, contentError{err}
		}
	}
	found = look.Finds(text)
	if d := e.openDoubts(); d != nil && s.inJSON && !found && look.Finds(unescapeJSON(text, look)) {
		d.add(s.source, warning.NearlyEqual, "%s: the text is there, but toJSON escapes <, >, &, quotes and line ends: search string() of the value", s.source)
	}
	if !e.checking {
		return found, nil
	}
	if s.read.Field != "" {
		look.In, _ = e.env.hiddenMember(s.read.Step, result.Variable).(*result.Result)
	}
	doubt := look.DoubtMissed
	if found {
		doubt = look.DoubtFound
	}
	if w, doubted := doubt(text); doubted && !s.seeksHidden {
		e.doubts.add(s.source, w.Name, "%s: %s", s.source, w.Message)
	}
	return found, nil
}

// unescapeJSON undoes the escapes of toJSON that may hide what is sought. A search for a bare quote or line end, or
// for a pattern, may be about the JSON's own form.
func unescapeJSON(text string, look result.Search) string {
	pairs := []string{`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&"}
	if look.Pattern == nil && strings.ContainsFunc(look.Sought, unicode.IsLetter) {
		pairs = append(pairs, `\"`, `"`, `\n`, "\n", `\t`, "\t")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// hiddenMember returns a member of a step's result that no expression names, or nil. The step "" is the check's own.
func (e Env) hiddenMember(step, name string) any {
	if step == "" {
		value, _, _ := e.lookup(name)
		return value
	}
	steps, _, _ := e.lookup("steps")
	owner, _ := member(steps, step, true, "")
	value, _ := member(owner, name, true, "")
	return value
}

// hasBackspaceInPattern reports whether a regular expression has a backspace that was not spelt by its number.
// In quotes, that is what becomes of \b.
func (p *Program) hasBackspaceInPattern() bool {
	if !strings.Contains(p.source, `\b`) && !strings.Contains(p.source, "\b") {
		return false
	}
	hasBackspace := func(node ast.Node) bool {
		text, ok := node.(*ast.StringNode)
		return ok && strings.Contains(text.Value, "\b")
	}
	return ast.Find(p.tree, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.BinaryNode:
			return n.Operator == "matches" && ast.Find(n.Right, hasBackspace) != nil
		case *ast.CallNode:
			f, known := functions[n.Callee.String()]
			return known && f.params[0] == "regex" && ast.Find(n.Arguments[0], hasBackspace) != nil
		}
		return false
	}) != nil
}

// Seeks reports whether the program looks for the value of a name in something else, as `name in argv` does.
func (p *Program) Seeks(name string) bool {
	isName := func(node ast.Node) bool {
		identifier, ok := node.(*ast.IdentifierNode)
		return ok && identifier.Value == name
	}
	isMember := func(node ast.Node) bool {
		_, ok := node.(*ast.MemberNode)
		return ok
	}
	return ast.Find(p.tree, func(node ast.Node) bool {
		n, ok := node.(*ast.BinaryNode)
		if !ok {
			return false
		}
		switch n.Operator {
		case "in":
			return isName(n.Left) && (n.Right.String() == "argv" || isMember(n.Right))
		case "contains", "startsWith", "endsWith":
			return isName(n.Right)
		case "==", "!=":
			return isName(n.Left) && isMember(n.Right) || isName(n.Right) && isMember(n.Left)
		}
		return false
	}) != nil
}
