package shellscript

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
)

// seesMarks matches what would let a script notice the commands that MarkLines adds.
var seesMarks = lazy.Regexp(strings.Join([]string{
	`PIPESTATUS|BASH_|\$\{?_\b`, // what the last command left
	`DEBUG|RETURN|xtrace|verbose|\bset\b.*\s-\w*[xv]|\bset\s+(?:-o\s+)?"?\$`,                     // tracing
	`(?m:^\s*(?:set|declare|typeset)\s*(?:$|[|>]))|\b(?:declare|typeset)\s+-\w*[fF]|\bcompgen\b`, // a list of functions
	`(?:\bcommand|\breturn|:)\s*\(\s*\)|\bfunction\s+(?:command|return|:)`,                       // a function in place of what a mark runs
	`\bulimit\b`,
}, "|"))

// SeesMarks reports whether a script could notice a function, and calls of it, that are added to it.
func SeesMarks(script string) bool { return seesMarks().MatchString(script) }

// MarkLines returns a script that calls a function before each of its top-level commands, with $? and the
// command's line. That function must return its first argument. Lines keep their numbers.
// It returns "" for a script of one command, one that does not parse, and one that could notice.
func MarkLines(script, function string) string {
	if !strings.Contains(strings.TrimSpace(script), "\n") || SeesMarks(script) {
		return ""
	}
	file, err := Parse(script)
	if err != nil || len(file.Stmts) < 2 || RunsUnseenCode(file) {
		return ""
	}
	var marked strings.Builder
	done := 0
	for _, command := range file.Stmts {
		start := int(command.Pos().Offset())
		if start < done || start > len(script) {
			return ""
		}
		// The && keeps a status other than 0 for the command, and keeps -e from acting on it.
		fmt.Fprintf(&marked, `%s%s "$?" %d && :; `, script[done:start], function, command.Pos().Line())
		done = start
	}
	return marked.String() + script[done:]
}

// RunsUnseenCode reports whether a script has its own shell run text that is not in the script, which could notice the marks.
func RunsUnseenCode(file *syntax.File) (found bool) {
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			found = found || slices.Contains([]string{".", "source", "eval"}, call.Args[0].Lit())
		}
		return !found
	})
	return found
}
