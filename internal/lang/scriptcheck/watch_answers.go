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

func comparesNumbers(words []*syntax.Word) bool {
	return len(words) == 3 && slices.Contains([]string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}, words[1].Lit())
}

// watchDenial watches a search or a comparison that must say no, for which an error or another command's failure would do too.
func (w *Watch) watchDenial(denied *syntax.Stmt) {
	if !w.isDenied(denied) {
		return
	}
	last := denied
	if pipe, ok := denied.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		last = pipe.Y
	}
	if !runs(last, "cmp", "diff", "egrep", "fgrep", "grep", "jq", "rg") {
		return
	}
	// A function may be asked for either answer.
	mayHideMatch := w.pipefail && last != denied && nearest[*syntax.FuncDecl](w.tree, denied) == nil
	w.follow(place{
		command: last,
		isBad:   func(status int, _ []byte) bool { return isError(last, status) || status == 0 && mayHideMatch },
		warn: func(line uint, status int) warning.Warning {
			if status == 0 {
				return warning.New(warning.IgnoredFailure, "line %d of the script found what it must not, and went on: with pipefail, "+
					"a failure earlier in the pipe counts as no match, so write the output to a file first", line)
			}
			return errorIsNoAnswer(line, status)
		},
	})
}

// isError reports whether the status of a search or a comparison says that it broke down.
func isError(search *syntax.Stmt, status int) bool {
	const jqFoundNothing = 4
	if runs(search, "jq") && status == jqFoundNothing {
		return !hasFlag(search, 'e', "exit-status")
	}
	return status > 1 && !isEndedBy(status, syscall.SIGPIPE)
}

func errorIsNoAnswer(line uint, status int) warning.Warning {
	return warning.New(warning.CouldNotLook, "a command in line %d of the script exited %d, which is an error and not a no: "+
		"correct its pattern or its file, or test first whether that exists", line, status)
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
	number := w.add(place{command: read, isBad: func(status int, _ []byte) bool { return status > 1 }, warn: func(line uint, _ int) warning.Warning {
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
