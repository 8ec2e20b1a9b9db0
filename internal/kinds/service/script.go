package service

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/shellscript"
)

// ExecLast puts exec before the last command of a shell script, so that the service's pid
// is the program's and signals reach it. Some shells do this themselves, but Debian's sh
// does not. It returns the script unchanged if exec could alter what the script does.
func ExecLast(script string, isProgram func(name string) bool) string {
	file, err := shellscript.Parse(script)
	if err != nil {
		return script
	}
	word := lastCommandName(file)
	if word == nil {
		return script
	}
	start := word.Pos().Offset()
	name := script[start:word.End().Offset()]
	if isBuiltin(name) || needsShell(file, name) {
		return script
	}
	if !strings.Contains(name, "/") && !isProgram(name) {
		return script
	}
	return script[:start] + "exec " + script[start:]
}

// lastCommandName returns the first word of the script's last command, such as server in
// `cd app && server`. It returns nil unless that is a simple command in the foreground.
func lastCommandName(file *syntax.File) *syntax.Word {
	if len(file.Stmts) == 0 {
		return nil
	}
	last := file.Stmts[len(file.Stmts)-1]
	for !last.Background {
		chain, isChain := last.Cmd.(*syntax.BinaryCmd)
		if !isChain || chain.Op != syntax.AndStmt {
			break
		}
		last = chain.Y
	}
	command, isCall := last.Cmd.(*syntax.CallExpr)
	if !isCall || len(command.Args) == 0 || last.Background || last.Negated {
		return nil
	}
	return command.Args[0]
}

// isBuiltin reports whether the shell runs its own version of a command that may also be on PATH.
func isBuiltin(name string) bool {
	return slices.Contains([]string{"echo", "printf", "test", "[", "kill", "pwd", "time", "cd", "read", "wait", "command"}, name)
}

// needsShell reports whether the script defines name as a function, sets a trap, or runs
// other shell code that could do either.
func needsShell(file *syntax.File, name string) bool {
	found := false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.Name != nil && node.Name.Value == name {
				found = true
			}
		case *syntax.CallExpr:
			if len(node.Args) > 0 && slices.Contains([]string{"trap", ".", "source", "eval"}, node.Args[0].Lit()) {
				found = true
			}
		}
		return !found
	})
	return found
}
