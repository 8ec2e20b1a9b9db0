package keys

import (
	"regexp/syntax"
	"slices"
)

// IsOperand reports whether a key with these `as` and `operand` tags holds a text that something is
// checked against, so that an empty one would check nothing.
func IsOperand(as, operand string) bool {
	if operand != "" {
		return operand == "true"
	}
	return as == "regexp" || as == "expr"
}

// MatchesAnything reports whether a regular expression can be seen to match in every text, as .* and a| do.
func MatchesAnything(pattern string) bool {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return false
	}
	return matchesEmpty(re, syntax.OpBeginText, syntax.OpBeginLine) || matchesEmpty(re, syntax.OpEndText, syntax.OpEndLine) || spansAnything(re)
}

// matchesEmpty reports whether re matches the empty text at a place where the given anchors hold.
func matchesEmpty(re *syntax.Regexp, anchors ...syntax.Op) bool {
	empty := func(sub *syntax.Regexp) bool { return matchesEmpty(sub, anchors...) }
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpRepeat:
		return re.Min == 0 || empty(re.Sub[0])
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, empty)
	case syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !empty(sub) })
	}
	return slices.Contains(anchors, re.Op)
}

// spansAnything reports whether re is (?s)^.*$ or (?m)^.*$.
func spansAnything(re *syntax.Regexp) bool {
	if re.Op != syntax.OpConcat || len(re.Sub) != 3 || re.Sub[1].Op != syntax.OpStar {
		return false
	}
	start, repeated, end := re.Sub[0], re.Sub[1].Sub[0].Op, re.Sub[2]
	reachesEnd := repeated == syntax.OpAnyChar && end.Op == syntax.OpEndText ||
		(repeated == syntax.OpAnyChar || repeated == syntax.OpAnyCharNotNL) && end.Op == syntax.OpEndLine
	return reachesEnd && matchesEmpty(start, syntax.OpBeginText, syntax.OpBeginLine)
}
