package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
)

// This file finds the comparisons that had no chance of finding two values equal, or that compared nothing.

// doubts holds the warnings about comparisons that may run many times, once for each member of a list or each
// record. One time in which a comparison was sound clears it for good. The zero value is ready to use.
type doubts map[doubtKey]*warning.Warning

// doubtKey is a kind of doubt, and the source text that it is about.
type doubtKey struct {
	name   warning.Name
	source string
}

func (d *doubts) add(source string, name warning.Name, format string, args ...any) {
	if _, known := (*d)[doubtKey{name, source}]; !known {
		d.set(doubtKey{name, source}, new(warning.New(name, format, args...)))
	}
}

func (d *doubts) clear(source string, name warning.Name) { d.set(doubtKey{name, source}, nil) }

func (d *doubts) set(key doubtKey, w *warning.Warning) {
	if *d == nil {
		*d = doubts{}
	}
	(*d)[key] = w
}

func (d *doubts) warnings() (all []warning.Warning) {
	for _, w := range *d {
		if w != nil {
			all = append(all, *w)
		}
	}
	return warning.Sorted(all)
}

// comparison is what the text of a comparison shows.
type comparison struct {
	operator, source string
	sides            [2]side
	fixed            bool // Inspection reports it of a check
}

// side is what the text of one side of a comparison shows.
type side struct {
	source   string
	literal  bool
	optional bool // it has ?. or get(), and so is meant to be missing at times
	notFound any  // what it gives if it is a search that finds nothing
	searches bool
}

func sideOf(node ast.Node) side {
	s := side{source: node.String()}
	function := ""
	switch n := node.(type) {
	case *ast.NilNode, *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		s.literal = true
	case *ast.UnaryNode:
		s.literal = sideOf(n.Node).literal
	case *ast.ChainNode:
		s.optional = true
	case *ast.BuiltinNode:
		function = n.Name
	case *ast.CallNode:
		function = n.Callee.String()
	}
	switch function {
	case "get":
		s.optional = true
	case "capture", "first", "last", "find", "findLast", "findIndex", "findLastIndex", "max", "min":
		s.searches = true
	case "indexOf", "lastIndexOf":
		s.searches, s.notFound = true, int64(-1)
	}
	return s
}

// comparison rewrites a comparison, or in.
func (r *rewriter) comparison(n *ast.BinaryNode) ast.Node {
	if member, ok := n.Left.(*ast.MemberNode); ok && n.Operator == "==" && sideOf(n.Right).literal {
		if _, byIndex := member.Property.(*ast.IntegerNode); byIndex {
			r.soughtAt[member] = n.Right
		}
	}
	left, right := r.operand(n.Left), r.operand(n.Right)
	if r.err != nil {
		return left
	}
	_, whyFixed := fixedComparison(n)
	c := &comparison{fixed: whyFixed != "", operator: n.Operator, source: n.String(), sides: [2]side{sideOf(n.Left), sideOf(n.Right)}}
	return hook("$doubtAndCompare", &ast.ConstantNode{Value: c}, left, right)
}

// openDoubts returns where the evaluation keeps its doubts, or nil if nobody will ask for them.
func (e *evaluation) openDoubts() *doubts {
	switch {
	case e.checking:
		return &e.doubts
	case e.env.Misses != nil:
		return &e.env.Misses.doubts
	}
	return nil
}

// doubt looks at the two values of a comparison.
func (e *evaluation) doubt(c *comparison, a, b any) {
	d := e.openDoubts()
	if d == nil || c.fixed && e.checking {
		return
	}
	a, b = normalOrSelf(a), normalOrSelf(b)
	if e.checking { // To a filter, a record that lacks something is no match.
		d.ofNothingFound(c, [2]any{a, b})
	}
	switch members, isList := b.([]any); {
	case c.operator == "in" && isList:
		for _, member := range members {
			d.ofEquality(c, a, member)
		}
	case c.operator == "==" || c.operator == "!=":
		d.ofEquality(c, a, b)
	}
}

// ofNothingFound doubts a comparison of what a search gives when it finds nothing, unless that is what it asks about.
func (d *doubts) ofNothingFound(c *comparison, both [2]any) {
	for i, s := range c.sides {
		other := c.sides[1-i]
		asksIfFound := other.literal && (both[1-i] == nil || s.notFound != nil)
		bothMissing := s.optional && !other.literal && both[0] == nil && both[1] == nil
		if bothMissing || s.searches && !asksIfFound && values.Equal(both[i], s.notFound) {
			d.add(c.source, warning.NothingFound, "%s found nothing, so %s compared nothing: correct it, or give it a default with ??", s.source, c.operator)
			return
		}
	}
	d.clear(c.source, warning.NothingFound)
}

// ofEquality doubts a comparison of two values that differ in their types, or only in a line end.
func (d *doubts) ofEquality(c *comparison, a, b any) {
	aText, aIsText := a.(string)
	bText, bIsText := b.(string)
	switch {
	case a == nil || b == nil, a == false || b == false: // Either may stand for "none" beside values of any type.
	case values.Kind(a) == values.Kind(b):
		d.clear(c.source, warning.NeverEqual)
	case !isTextOf(a, b) && !isTextOf(b, a): // warnIfNearlyEqual has a better message.
		d.add(c.source, warning.NeverEqual, "%s compares %s with %s, which are never equal: compare values of one type", c.source, values.Kind(a), values.Kind(b))
	}
	switch {
	case !aIsText || !bIsText:
	case aText == bText:
		d.clear(c.source, warning.NearlyEqual)
	case hasOnlyLineEndMore(aText, bText) || hasOnlyLineEndMore(bText, aText):
		d.add(c.source, warning.NearlyEqual, "the two sides of %s differ only by a newline at the end: compare after trim()", c.operator)
	}
}

// isTextOf reports whether a is the text of b, which is a number or a boolean.
func isTextOf(a, b any) bool {
	text, isText := a.(string)
	switch b.(type) {
	case bool, int64, uint64, float64:
		return isText && strings.TrimSpace(text) == variables.Format(b)
	}
	return false
}

// hasOnlyLineEndMore reports whether long is short with LF or CRLF at its end, in place of none or LF.
func hasOnlyLineEndMore(long, short string) bool {
	line := strings.TrimSuffix(short, "\n")
	return line != "" && (long == short+"\n" || long == line+"\r\n")
}

// doubtIndex doubts list[index] == sought in a filter, where the list is too short but has that value. A list that
// is only short is no mistake. In argv, the value may also be one place earlier, since the program is not counted.
func (e *evaluation) doubtIndex(list any, index int, sought any, owner string) {
	members, _ := list.([]any)
	if e.env.Misses == nil {
		return
	}
	d, source := &e.env.Misses.doubts, owner+variables.Format([]any{int64(index), normalOrSelf(sought)})
	isSought := func(member any) bool { return values.Equal(normalOrSelf(member), normalOrSelf(sought)) }
	switch at := slices.IndexFunc(members, isSought); {
	case index < len(members) && isSought(members[index]):
		d.clear(source, warning.MissingMember)
	case at >= 0 && (index >= len(members) || owner == "argv" && at == index-1):
		d.add(source, warning.MissingMember, "the value that is looked for in %s[%d] is in %[1]s[%[3]d]: correct the index, or use in", owner, index, at)
	}
}
