package service

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// ExecLast makes the program that ends a script take the shell's place, so that
// the service's pid and signals are that program's. Some shells do this by
// themselves, and Debian's sh does not. A script that sets a trap is left alone.
func ExecLast(script string, isProgram func(name string) bool) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) == 0 {
		return script
	}
	last := file.Stmts[len(file.Stmts)-1]
	for { // in `cd app && server`, the server
		chain, isChain := last.Cmd.(*syntax.BinaryCmd)
		if !isChain || chain.Op != syntax.AndStmt || last.Background {
			break
		}
		last = chain.Y
	}
	command, isCall := last.Cmd.(*syntax.CallExpr)
	if !isCall || len(command.Args) == 0 || last.Background || last.Negated {
		return script
	}
	start := command.Args[0].Pos().Offset()
	name := script[start:command.Args[0].End().Offset()]
	// These are programs too, but the shell runs its own.
	fits := !slices.Contains([]string{"echo", "printf", "test", "[", "kill", "pwd", "time", "cd", "read", "wait", "command"}, name) &&
		(strings.Contains(name, "/") || isProgram(name))
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			fits = fits && (node.Name == nil || node.Name.Value != name)
		case *syntax.CallExpr:
			fits = fits && (len(node.Args) == 0 || !slices.Contains([]string{"trap", ".", "source", "eval"}, node.Args[0].Lit()))
		}
		return fits
	})
	if !fits {
		return script
	}
	return script[:start] + "exec " + script[start:]
}
