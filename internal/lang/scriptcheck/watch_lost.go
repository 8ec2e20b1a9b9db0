package scriptcheck

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/warning"
)

// This file watches the commands whose status a shell throws away. Where only the output is used, that is the
// product alone: grep, xargs, tty and many others have a status other than 0 when nothing is wrong.

const errexitIsOff = "-e is off there, as in all that if or || tests and in bash's $(…): end it with || exit 1"

func failed(status int) bool { return status != 0 }

// lost returns the place of a command whose failure the shell ignores, for the reason why.
func lost(command *syntax.Stmt, why string) place {
	return place{command: command, isBad: failed, warn: func(line uint, status int) warning.Warning {
		return warning.New(warning.IgnoredFailure, "a command in line %d of the script exited %d, and %s, or add || true if it may fail", line, status, why)
	}}
}

// unlessRedefined returns the product's command line, or nil if the script has a function of that name.
func unlessRedefined(file *syntax.File, product []string) []string {
	for node := range syntax.Preorder(file) {
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil && len(product) > 0 && function.Name.Value == path.Base(product[0]) {
			return nil
		}
	}
	return product
}

// callsProduct reports whether a statement starts with the product's command line, in whatever folder that is.
func (w *Watch) callsProduct(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(w.product) == 0 {
		return false
	}
	words := w.withoutWrapper(call.Args)
	if len(words) < len(w.product) {
		return false
	}
	unquote := strings.NewReplacer(`"`, "", "'", "")
	return slices.EqualFunc(words[:len(w.product)], w.product, func(word *syntax.Word, want string) bool {
		return path.Base(unquote.Replace(w.text(word))) == path.Base(want)
	})
}

// withoutWrapper returns a command's words after "command", or "env" and its variables, unless that is the product.
func (w *Watch) withoutWrapper(words []*syntax.Word) []*syntax.Word {
	if len(words) == 0 || words[0].Lit() == path.Base(w.product[0]) || words[0].Lit() != "command" && words[0].Lit() != "env" {
		return words
	}
	words = words[1:]
	for len(words) > 0 && strings.Contains(constantText(words[0]), "=") {
		words = words[1:]
	}
	return words
}

// watchPipeline watches the product in a pipeline, if what follows it reads all its output.
// Otherwise the product may fail only because nobody listens.
func (w *Watch) watchPipeline(pipeline *syntax.Stmt) {
	if w.rightOf(pipeline, syntax.Pipe) != nil { // It is the start of a longer one.
		return
	}
	rest := pipeline
	for {
		pipe, ok := rest.Cmd.(*syntax.BinaryCmd)
		if !ok || pipe.Op != syntax.Pipe {
			return
		}
		// A grep that must find nothing has read to the end.
		findsNothing := rest == pipeline && runs(pipe.Y, "grep") && pipeline.Negated && w.isDenied(pipeline)
		if !findsNothing && (!readsAll(pipe.Y) || w.pipefail && rest == pipeline) {
			return
		}
		rest = pipe.X
		writer := rest
		if earlier, ok := rest.Cmd.(*syntax.BinaryCmd); ok {
			writer = earlier.Y
		}
		w.watchWriters([]*syntax.Stmt{writer})
	}
}

// watchWriters watches the product in a list whose output goes to a pipe, and in the groups and loops of that list.
func (w *Watch) watchWriters(list []*syntax.Stmt) {
	for i, stmt := range list {
		// After these, the rest of the list may be meant to fail.
		if runs(stmt, "trap") || runs(stmt, "exec") && movesErrors(stmt) {
			return
		}
		if movesErrors(stmt) || i+1 < len(list) && w.acceptsFailure(list[i+1]) || stmt.Negated || stmt.Background {
			continue
		}
		switch command := stmt.Cmd.(type) {
		case *syntax.Block:
			w.watchWriters(command.Stmts)
		case *syntax.Subshell:
			w.watchWriters(command.Stmts)
		case *syntax.ForClause:
			w.watchWriters(command.Do)
		case *syntax.WhileClause:
			w.watchWriters(command.Do)
		case *syntax.BinaryCmd:
			if command.Op == syntax.AndStmt && i == len(list)-1 {
				w.watchWriters([]*syntax.Stmt{command.Y})
			}
		default:
			if w.callsProduct(stmt) {
				w.catch(lost(stmt, "the pipe ignores that: write its output to a file first"))
			}
		}
	}
}

// readsAll reports whether a command reads its input to the end.
func readsAll(stmt *syntax.Stmt) bool {
	if loop, ok := stmt.Cmd.(*syntax.WhileClause); ok {
		return !loop.Until && len(loop.Cond) == 1 && runs(loop.Cond[0], "read") && len(stmt.Redirs) == 0 && !holds(stmt, running("break", "exit", "return"))
	}
	return runs(stmt, "base64", "cat", "cut", "jq", "md5sum", "sha256sum", "sort", "tail", "tee", "tr", "uniq", "wc")
}

func (w *Watch) watchSubstitution(substitution *syntax.CmdSubst) {
	if user := nearest[*syntax.Stmt](w.tree, substitution); w.losesStatus(substitution) && !w.needsOutput(user) {
		w.watchOutput(substitution.Stmts)
	}
	if w.isBash {
		w.watchList(substitution.Stmts, w.callsProduct)
	}
}

// watchInput watches a <(…) that is read to its end, and reports whether it is one. Another may still run when the script ends.
func (w *Watch) watchInput(substitution *syntax.ProcSubst) bool {
	reader := nearest[*syntax.Stmt](w.tree, substitution)
	// A diff that may find a difference may stop there.
	isRead := readsAll(reader) || runs(reader, "comm") || runs(reader, "diff") && !reader.Negated && !w.isCondition(reader)
	if substitution.Op != syntax.CmdIn || !isRead || w.rightOf(reader, syntax.Pipe) != nil {
		return false
	}
	w.watchOutput(substitution.Stmts)
	return true
}

// watchOutput watches the product at the end of a list of which only the output is used.
func (w *Watch) watchOutput(list []*syntax.Stmt) {
	if len(list) == 0 {
		return
	}
	last := list[len(list)-1]
	if and, ok := last.Cmd.(*syntax.BinaryCmd); ok && and.Op == syntax.AndStmt && !last.Background {
		last = and.Y
	}
	if w.callsProduct(last) && !movesErrors(last) && !last.Negated && !last.Background {
		w.catch(lost(last, "only its output is used: assign that on a line of its own"))
	}
}

// needsOutput reports whether a statement may ask for a certain text or number, which a command that broke down does not print.
func (w *Watch) needsOutput(stmt *syntax.Stmt) bool {
	switch words := testWords(stmt); len(words) {
	case 2:
		return words[0].Lit() == "-n"
	case 3:
		// Another command may have broken down too.
		mayBeEmpty := func(word *syntax.Word) bool {
			return constantText(word) == "" && w.variable(word) == ""
		}
		if slices.Contains([]string{"=", "==", "=~"}, words[1].Lit()) {
			return !mayBeEmpty(words[0]) || !mayBeEmpty(words[2])
		}
		return runs(stmt, "test", "[") && comparesNumbers(words)
	}
	_, isCase := stmt.Cmd.(*syntax.CaseClause)
	return isCase || w.rightOf(stmt, syntax.Pipe) != nil
}

// requiredCommands returns the names of the commands, and so of the functions, that run somewhere with -e off and must succeed.
func (w *Watch) requiredCommands() map[string]bool {
	names := map[string]bool{}
	for node := range syntax.Preorder(w.file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && w.within(call, w.isRequired) {
			names[call.Args[0].Lit()] = true
		}
	}
	return names
}

// watchGroup watches a { } or ( ) that runs with -e off and must succeed. One that is only asked may rightly fail halfway.
func (w *Watch) watchGroup(group syntax.Node, list []*syntax.Stmt, required map[string]bool) {
	function := nearest[*syntax.FuncDecl](w.tree, group)
	if w.within(group, w.isRequired) || function != nil && function.Name != nil && required[function.Name.Value] {
		w.watchList(list, func(stmt *syntax.Stmt) bool {
			if runs(stmt, "") {
				return holds(stmt, w.callsProduct)
			}
			return !runs(stmt, "echo", "printf", "read", "shift", "wait")
		})
	}
}

// watchList watches those commands that matter in a list that runs with -e off, except the last.
func (w *Watch) watchList(list []*syntax.Stmt, matters func(*syntax.Stmt) bool) {
	for i, stmt := range list[:max(0, len(list)-1)] {
		isPrepared := movesErrors(stmt) || w.acceptsFailure(list[i+1])
		if matters(stmt) && !isPrepared && !stmt.Negated && !stmt.Background {
			w.follow(lost(stmt, errexitIsOff))
		}
	}
}

// acceptsFailure reports whether a statement shows that the one before it may fail.
func (w *Watch) acceptsFailure(next *syntax.Stmt) bool {
	return strings.Contains(w.text(next), "$?") || runs(next, "true", ":") || runs(next, "return", "exit") && len(arguments(next)) == 0
}
