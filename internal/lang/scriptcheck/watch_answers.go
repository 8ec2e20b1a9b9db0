package scriptcheck

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/warning"
)

// This file watches the commands whose error a script would take for an answer.

// brokenPipe is the status of a command that ended because nobody read its output.
const brokenPipe = 128 + int(syscall.SIGPIPE)

// answersNo are the programs for which status 1 means "no" or "none", and only a higher one is an error.
var answersNo = []string{"[", "cmp", "command", "diff", "expr", "git", "grep", "head", "lsof", "pgrep", "pidof", "printenv", "ps", "readlink", "rg", "test", "type", "which"}

func (w *Watch) findAnswers() {
	asked := map[string]bool{} // the commands, and so the functions, that run somewhere with -e off
	for node := range syntax.Preorder(w.file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && w.ignoresErrors(call, nil) {
			asked[call.Args[0].Lit()] = true
		}
	}
	syntax.Walk(w.file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect, *syntax.TimeClause, *syntax.DeclClause:
			return false
		case *syntax.CmdSubst:
			w.watchOutput(node, node.Stmts)
			if !node.Backquotes && w.ignoresErrors(node, asked) {
				w.watchList(node.Stmts)
			}
			return !node.Backquotes
		case *syntax.ProcSubst:
			if reader := nearest[*syntax.Stmt](w.tree, node); node.Op == syntax.CmdIn && (readsAll(reader) || runs(reader, "comm", "diff")) {
				w.watchOutput(node, node.Stmts)
			}
		case *syntax.Block:
			if w.ignoresErrors(node, asked) {
				w.watchList(node.Stmts)
			}
		case *syntax.Subshell:
			if w.ignoresErrors(node, asked) {
				w.watchList(node.Stmts)
			}
		case *syntax.WhileClause:
			w.watchLastLine(node)
		case *syntax.Stmt:
			w.watchNumber(node)
			if !node.Background && w.isDenied(node) {
				w.watchDenial(node)
			}
		}
		return true
	})
}

// ignoresErrors reports whether -e is off at a node, where the script is not prepared for a failure.
func (w *Watch) ignoresErrors(node syntax.Node, asked map[string]bool) bool {
	if w.within(node, w.mayFail) || w.within(node, isPoll) {
		return false
	}
	function := nearest[*syntax.FuncDecl](w.tree, node)
	return w.within(node, w.isAsked) || w.isBash && nearest[*syntax.CmdSubst](w.tree, node) != nil ||
		function != nil && function.Name != nil && asked[function.Name.Value]
}

// watchList watches all but the last command of a list that runs with -e off.
func (w *Watch) watchList(list []*syntax.Stmt) {
	for i, stmt := range list[:max(0, len(list)-1)] {
		isPrepared := movesErrors(stmt) || strings.Contains(w.text(list[i+1]), "$?") || runs(list[i+1], "true", ":")
		isPlainAssignment := runs(stmt, "") && !strings.Contains(w.text(stmt), "$(")
		if !isPrepared && !isPlainAssignment && !stmt.Negated && !runs(stmt, "echo", "printf", "read", "shift", "wait") {
			w.follow(stmt, lost(stmt, "-e is off there, as in all that !, if, && or || tests and in bash's $(…): end it with || exit 1"))
		}
	}
}

// watchOutput watches a $(…) or <(…) of which only the output is used.
func (w *Watch) watchOutput(substitution syntax.Node, list []*syntax.Stmt) {
	user := nearest[*syntax.Stmt](w.tree, substitution)
	if len(list) == 0 || list[0].Cmd == nil || !w.losesStatus(substitution) || w.within(user, w.mayFail) || needsOutput(user) {
		return
	}
	last := list[len(list)-1]
	if pair, ok := last.Cmd.(*syntax.BinaryCmd); ok && pair.Op == syntax.AndStmt {
		return
	}
	isPrepared := holds(substitution, func(stmt *syntax.Stmt) bool {
		return movesErrors(stmt) || runs(stmt, "ls") && strings.Contains(w.text(stmt), "*")
	})
	cannotFail := len(list) == 1 && runs(last, "basename", "date", "dirname", "echo", "id", "printf", "pwd", "seq", "uname")
	if isPrepared || cannotFail || seesItsProcess().MatchString(w.text(substitution)) {
		return
	}
	p := lost(list[0], "only its output is used: assign that on a line of its own")
	least := 1
	if holds(substitution, running(answersNo...)) {
		least = 2
	}
	p.isBad = func(status int) bool { return status >= least && status != brokenPipe }
	w.insert(list[0].Pos(), w.trap(p))
}

// needsOutput reports whether a statement asks for a certain text or number, which a command that broke down does not print.
func needsOutput(stmt *syntax.Stmt) bool {
	switch words := testWords(stmt); len(words) {
	case 2:
		return words[0].Lit() == "-n"
	case 3:
		isEquality := words[1].Lit() == "=" || words[1].Lit() == "=="
		return isEquality && constantText(words[0])+constantText(words[2]) != "" || runs(stmt, "test", "[") && comparesNumbers(words)
	}
	_, isCase := stmt.Cmd.(*syntax.CaseClause)
	return isCase
}

func comparesNumbers(words []*syntax.Word) bool {
	return len(words) == 3 && slices.Contains([]string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}, words[1].Lit())
}

// watchDenial watches a search or a comparison that must say no, for which an error or another command's failure would do too.
func (w *Watch) watchDenial(denied *syntax.Stmt) {
	last := denied
	if pipe, ok := denied.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		last = pipe.Y
	}
	if !runs(last, "cmp", "diff", "egrep", "fgrep", "grep", "rg") {
		return
	}
	// A function may be asked for either answer.
	mayHideMatch := w.pipefail && last != denied && nearest[*syntax.FuncDecl](w.tree, denied) == nil
	w.follow(last, place{
		command: last,
		isBad:   func(status int) bool { return status > 1 || status == 0 && mayHideMatch },
		warn: func(line uint, status int) warning.Warning {
			if status == 0 {
				return warning.New(warning.IgnoredFailure, "line %d of the script found what it must not, and went on: with pipefail, "+
					"a failure earlier in the pipe counts as no match, so write the output to a file first", line)
			}
			return warning.New(warning.CouldNotLook, "a command in line %d of the script exited %d, which is an error and not a no: "+
				"correct its pattern or its file, or test first whether that exists", line, status)
		},
	})
}

// watchLastLine watches a while read loop, whose body does not run for a last line with no newline.
func (w *Watch) watchLastLine(loop *syntax.WhileClause) {
	if loop.Until || len(loop.Cond) != 1 || !runs(loop.Cond[0], "read") || loop.Cond[0].Negated || loop.Cond[0].Background {
		return
	}
	read := loop.Cond[0]
	names := slices.DeleteFunc(slices.Clone(arguments(read)), func(word *syntax.Word) bool { return word.Lit() == "-r" })
	if len(names) == 0 || !syntax.ValidName(names[0].Lit()) {
		return
	}
	name := names[0].Lit()
	if strings.Contains(w.source[loop.End().Offset():], "$"+name) { // The script may go on with that line.
		return
	}
	number := w.add(place{command: read, isBad: func(status int) bool { return status > 1 }, warn: func(line uint, _ int) warning.Warning {
		return warning.New(warning.CouldNotLook, `the loop in line %d of the script skipped a last line with no newline: write read %s || [ -n "$%[2]s" ]`, line, name)
	}})
	// The status is 1, or 10 if read has left text in the variable. Either ends the loop.
	w.closings = append(w.closings, insertion{endOf(read), fmt.Sprintf(` || %s %d "1${%s:+0}"`, w.function, number, name)})
}

// watchNumber watches a check such as [[ $n -eq 0 ]], in which bash takes a word or an empty text for 0.
func (w *Watch) watchNumber(stmt *syntax.Stmt) {
	if _, ok := stmt.Cmd.(*syntax.TestClause); !ok || !w.isBash || !comparesNumbers(testWords(stmt)) || strings.Contains(w.text(stmt), "$?") {
		return
	}
	if pair, ok := w.parent[stmt].(*syntax.BinaryCmd); ok && (pair.X != stmt || pair.Op != syntax.OrStmt || w.mayFail(stmt)) {
		return
	}
	if w.within(stmt, w.isCondition) || nearest[*syntax.FuncDecl](w.tree, stmt) != nil {
		return
	}
	for _, word := range testWords(stmt) {
		if name := w.variable(word); name != "" {
			number := w.add(place{command: stmt, isBad: failed, warn: func(line uint, _ int) warning.Warning {
				return warning.New(warning.CouldNotLook, "$%s in line %d of the script was no number, which [[ ]] takes for 0: compare it with [ ]", name, line)
			}})
			w.insert(stmt.Pos(), fmt.Sprintf(`[[ ${%s-0} == *[0-9]* ]] || %s %d 1 || :; `, name, w.function, number))
		}
	}
}
