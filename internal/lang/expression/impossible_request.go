package expression

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// ImpossibleOfRequest returns why the expression looks for something that no request to a mock or a model has, or "".
// ofRequest says whether the variable request is one there.
func (p *Program) ImpossibleOfRequest(ofRequest bool) (why string) {
	isRequest := func(node ast.Node) bool { return ofRequest && node.String() == "request" || isRecordedRequest(node) }
	isMember := func(node ast.Node, name string) bool {
		owner, found := constantMember(node)
		return found == name && isRequest(owner)
	}
	// roles are the nodes that give the role of one of a request's messages.
	roles := map[ast.Node]bool{}
	ast.Find(p.tree, func(node ast.Node) bool {
		if n, ok := node.(*ast.BuiltinNode); ok && len(n.Arguments) == 2 && isMember(n.Arguments[0], "messages") {
			ast.Find(n.Arguments[1], func(inner ast.Node) bool {
				owner, name := constantMember(inner)
				if _, isPointer := owner.(*ast.PointerNode); isPointer && name == "role" {
					roles[inner] = true
				}
				return false
			})
		}
		owner, name := constantMember(node)
		if message, ok := owner.(*ast.MemberNode); ok && name == "role" && isMember(message.Node, "messages") {
			roles[node] = true
		}
		return false
	})
	p.eachTextTest(func(subject ast.Node, operator, text string) {
		rule := ""
		switch {
		case isMember(subject, "path"):
			rule = brokenPathRule(operator, text)
		case operator == "==" && isMember(subject, "format") && !slices.Contains([]string{"", "chat", "responses", "anthropic", "gemini"}, text):
			rule = "a format is chat, responses, anthropic or gemini"
		case operator == "==" && roles[subject] && (text == "system" || text == "developer"):
			rule = "such a message is in request.system"
		case operator != "matches":
			rule = brokenCaseRule(subject, text)
		}
		if rule != "" && why == "" {
			why = fmt.Sprintf("%s %s %q is never true: %s", subject, operator, text, rule)
		}
	})
	return why
}

// isRecordedRequest reports whether node is requests("ID")[index].
func isRecordedRequest(node ast.Node) bool {
	if member, ok := node.(*ast.MemberNode); ok {
		call, isCall := member.Node.(*ast.CallNode)
		return isCall && call.Callee.String() == "requests"
	}
	return false
}

// SoughtInPath returns the constant texts and patterns that the expression looks for inside request.path.
func (p *Program) SoughtInPath() (texts []string) {
	p.eachTextTest(func(subject ast.Node, operator, text string) {
		if operator != "==" && subject.String() == "request.path" {
			texts = append(texts, text)
		}
	})
	return texts
}

// eachTextTest calls visit for each test of a value against a constant text. It gives != and in a list as ==.
func (p *Program) eachTextTest(visit func(subject ast.Node, operator, text string)) {
	try := func(subject ast.Node, operator string, other ast.Node) {
		if constant, ok := other.(*ast.StringNode); ok {
			visit(subject, operator, constant.Value)
		}
	}
	ast.Find(p.tree, func(node ast.Node) bool {
		n, ok := node.(*ast.BinaryNode)
		if !ok {
			return false
		}
		switch n.Operator {
		case "==", "!=":
			try(n.Left, "==", n.Right)
			try(n.Right, "==", n.Left)
		case "contains", "startsWith", "endsWith", "matches":
			try(n.Left, n.Operator, n.Right)
		case "in":
			if list, isList := n.Right.(*ast.ArrayNode); isList {
				for _, member := range list.Nodes {
					try(n.Left, "==", member)
				}
			}
		}
		return false
	})
}

// brokenPathRule returns the rule for a request's path that a search for text breaks, or "". Equality is brokenRule's.
func brokenPathRule(operator, text string) string {
	if operator == "matches" {
		operator, text = "startsWith", anchoredPrefix(text)
	}
	switch {
	case operator == "startsWith" && text != "" && text[0] != '/' && text != "*":
		return "a path starts with /"
	case operator != "==" && strings.Contains(text, "?"):
		return "its query is request.query"
	}
	return ""
}

// anchoredPrefix returns the literal text that follows a ^ at the start of a regular expression, or "".
func anchoredPrefix(pattern string) string {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || re.Op != syntax.OpConcat || re.Sub[0].Op != syntax.OpBeginText || re.Sub[1].Op != syntax.OpLiteral {
		return ""
	}
	return string(re.Sub[1].Rune)
}

// brokenCaseRule returns why the result of lower() or upper() cannot have text, or "".
func brokenCaseRule(subject ast.Node, text string) string {
	call, ok := subject.(*ast.BuiltinNode)
	if ok && (call.Name == "lower" && text != strings.ToLower(text) || call.Name == "upper" && text != strings.ToUpper(text)) {
		return "write the text in " + call.Name + " case"
	}
	return ""
}
