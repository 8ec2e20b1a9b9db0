package shellscript

import (
	"fmt"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

// seesMarks matches what would let a script notice the commands that MarkLines adds.
var seesMarks = lazy.Regexp(`PIPESTATUS|BASH_|DEBUG|RETURN|xtrace|verbose|\$\{?_\b|\bulimit\b|\bset\b.*\s-\w*[xv]|(?m:^\s*(?:set|declare|typeset)\s*(?:$|[|>]))`)

// MarkLines returns a script that calls a function before each of its top-level commands, with $? and the
// command's line. That function must return its first argument. Lines keep their numbers.
// It returns "" for a script of one command, one that does not parse, and one that could notice.
func MarkLines(script, function string) string {
	if !strings.Contains(strings.TrimSpace(script), "\n") || seesMarks().MatchString(script) {
		return ""
	}
	file, err := Parse(script)
	if err != nil || len(file.Stmts) < 2 {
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
