// Package scriptcheck finds the places where a script does not fail although it reads as if it would.
//
// A script runs under the shell's -e, which ignores the status of a command after ! and of
// all but the last command of an && list. Those count only where they end the script.
// Warnings finds such lines when a file is loaded, and AfterSuccess, UnsetOperands and Watch find what only running shows.
package scriptcheck

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/shellscript"
	"github.com/journey/journey/internal/base/warning"
)

// Warnings returns what is misleading in a script for shell, where "" is sh.
// A syntax error gets none, since the shell will report it.
func Warnings(script, shell string) []warning.Warning {
	c := &checker{script: script}
	if program, ok := interpreter(script); ok && program != cmp.Or(shell, "sh") {
		advice := "write it to a file with write_file, and run that"
		if program == "bash" || program == "sh" {
			advice = `remove that line, and write shell = "` + program + `"`
		}
		c.found = append(c.found, warning.New(warning.IgnoredShebang, "the script runs in %s, whatever its #! line says: %s", cmp.Or(shell, "sh"), advice))
	}
	if !strings.Contains(script, "&&") && !strings.Contains(script, "!") && !strings.Contains(script, "<<") && !mayTest().MatchString(script) {
		return c.found
	}
	file, err := shellscript.Parse(script)
	if err != nil {
		return append(c.found, swallowedLines(script, err)...)
	}
	if !turnsOffErrexit().MatchString(script) {
		c.checkList(file.Stmts, true)
	}
	return append(c.found, fixedTests(file, shell)...)
}

// interpreter returns the program in a script's #! line, and reports whether it has one.
func interpreter(script string) (string, bool) {
	line, _, _ := strings.Cut(strings.TrimSpace(script), "\n")
	line, found := strings.CutPrefix(line, "#!")
	for word := range strings.FieldsSeq(line) {
		if name := path.Base(word); found && name != "env" && !strings.HasPrefix(word, "-") {
			return name, true
		}
	}
	return "", false
}

type checker struct {
	script string
	found  []warning.Warning
}

// checkList checks commands that run in turn. lastCounts is true if the status of the last one is not lost.
func (c *checker) checkList(list []*syntax.Stmt, lastCounts bool) {
	for i, stmt := range list {
		counts := lastCounts
		if i < len(list)-1 {
			counts = strings.Contains(c.text(list[i+1]), "$?")
		}
		c.checkStatement(stmt, counts)
	}
}

func (c *checker) checkStatement(stmt *syntax.Stmt, counts bool) {
	if stmt.Background {
		return
	}
	if stmt.Negated && !counts {
		c.report(stmt, "a command after !", "end it with || exit 1")
		return
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt && !counts && losesFailure(stmt) {
			c.report(stmt, "the left side of &&", "put each command on a line of its own, or write an if")
		} else if cmd.Op == syntax.OrStmt && cmd.Y.Negated {
			c.checkStatement(cmd.Y, counts)
		}
	case *syntax.Block:
		c.checkList(cmd.Stmts, counts)
	case *syntax.Subshell:
		c.checkList(cmd.Stmts, true)
	case *syntax.FuncDecl:
		c.checkStatement(cmd.Body, true)
	case *syntax.ForClause:
		c.checkList(cmd.Do, false)
	case *syntax.WhileClause:
		c.checkList(cmd.Do, false)
	case *syntax.IfClause:
		for branch := cmd; branch != nil; branch = branch.Else {
			c.checkList(branch.Then, counts)
		}
	case *syntax.CaseClause:
		for _, item := range cmd.Items {
			c.checkList(item.Stmts, counts)
		}
	}
}

func (c *checker) text(node syntax.Node) string {
	return c.script[node.Pos().Offset():min(int(node.End().Offset()), len(c.script))]
}

func (c *checker) report(stmt *syntax.Stmt, what, advice string) {
	line, _, _ := strings.Cut(c.text(stmt), "\n")
	c.found = append(c.found, warning.New(warning.IgnoredFailure,
		"line %d of the script, `%s`, goes on if it fails, since -e ignores %s: %s", stmt.Pos().Line(), line, what, advice))
}

// losesFailure reports whether an && list reads as commands that must all succeed,
// as opposed to a condition and what to do if it holds.
func losesFailure(list *syntax.Stmt) bool {
	var commands []*syntax.Stmt // the last comes first
	for {
		and, ok := list.Cmd.(*syntax.BinaryCmd)
		if !ok || and.Op != syntax.AndStmt {
			break
		}
		commands = append(commands, and.Y)
		list = and.X
	}
	last, left := commands[0], append(commands[1:], list)
	if isTest(last) {
		return true
	}
	isConditional := slices.ContainsFunc(left, isTest) || runs(last, "", "break", "continue", "exit", "return")
	// If one of these fails, the rest of the script shows it.
	mayFailUnseen := func(stmt *syntax.Stmt) bool {
		return !runs(stmt, "", "cd", "chmod", "echo", "ln", "mkdir", "printf", "sleep", "touch")
	}
	return !isConditional && slices.ContainsFunc(left, mayFailUnseen)
}

// isTest reports whether a command is run only for its status.
func isTest(stmt *syntax.Stmt) bool {
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe && !stmt.Negated {
		return isTest(pipe.Y)
	}
	_, isTestClause := stmt.Cmd.(*syntax.TestClause)
	_, isArithmetic := stmt.Cmd.(*syntax.ArithmCmd)
	return stmt.Negated || isTestClause || isArithmetic || runs(stmt, "test", "[", "grep", "cmp", "diff", "command", "which")
}

// runs reports whether a statement is a simple command with one of the names. The name of an assignment is "".
func runs(stmt *syntax.Stmt, names ...string) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return false
	}
	if len(call.Args) == 0 {
		return slices.Contains(names, "")
	}
	name := call.Args[0].Lit()
	return name != "" && slices.Contains(names, name)
}
