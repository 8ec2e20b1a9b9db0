package scriptcheck

import (
	"bytes"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/shellscript"
	"github.com/journey/journey/internal/base/warning"
)

// complaint matches what a shell prints for a missing program, and grep or cat for a file that it cannot read.
var complaint = lazy.Regexp(`(?m)^(?:[^:\n]+: (?:line )?\d+: (\S+): (?:command )?not found|(grep|cat): .*: (?:No such file or directory|Permission denied))$`)

// maxComplaints is how many lines of stderr are looked up in the script.
const maxComplaints = 10

// AfterSuccess returns a warning if a script exited 0 although, by its stderr, one of its commands could not do its work.
// The shell's !, if, | and $(…) all take that for an answer.
func AfterSuccess(script string, stderr []byte) []warning.Warning {
	// This is much faster than the pattern.
	if !bytes.Contains(stderr, []byte("not found")) && !bytes.Contains(stderr, []byte("grep: ")) && !bytes.Contains(stderr, []byte("cat: ")) {
		return nil
	}
	file, err := shellscript.Parse(script)
	if err != nil {
		return nil
	}
	for _, match := range complaint().FindAllSubmatch(stderr, maxComplaints) {
		if program := string(match[1]) + string(match[2]); reliesOn(file, program) {
			return []warning.Warning{warning.New(warning.CouldNotLook,
				"the script went on as if %s had answered, but it printed %q: correct the command or its file, or end it with || true", program, match[0])}
		}
	}
	return nil
}

// reliesOn reports whether a script runs a program, other than with an || for when it fails.
func reliesOn(file *syntax.File, program string) bool {
	mayFail := map[*syntax.Stmt]bool{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			mayFail[node.X] = node.Op == syntax.OrStmt && !node.X.Negated
		case *syntax.Stmt:
			if runs(node, program) && !mayFail[node] {
				return true
			}
		case *syntax.TestClause: // sh takes this for a program
			if program == "[[" {
				return true
			}
		}
	}
	return false
}
