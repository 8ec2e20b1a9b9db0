package scriptcheck

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/warning"
)

// This file watches the lists that run with -e off.

const errexitIsOff = "-e is off there, as in all that if or || tests and in bash's $(…): end it with || exit 1, or with || true if it may fail"

func failed(status int, _ []byte) bool { return status != 0 }

// lost returns the place of a command whose failure the shell ignores.
func lost(command *syntax.Stmt) place {
	return place{command: command, isBad: failed, warn: func(line uint, status int) warning.Warning {
		return warning.New(warning.IgnoredFailure, "a command in line %d of the script exited %d, and %s", line, status, errexitIsOff)
	}}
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
		w.watchList(list)
	}
}

// watchList watches the commands that matter in a list that runs with -e off, except the last.
func (w *Watch) watchList(list []*syntax.Stmt) {
	for i, stmt := range list[:max(0, len(list)-1)] {
		matters := !runs(stmt, "", "echo", "printf", "read", "shift", "wait") || runs(stmt, "") && holds(stmt, w.callsProduct)
		isPrepared := movesErrors(stmt) || w.acceptsFailure(list[i+1])
		if matters && !isPrepared && !stmt.Negated && !stmt.Background {
			w.follow(lost(stmt))
		}
	}
}

// acceptsFailure reports whether a statement shows that the one before it may fail.
func (w *Watch) acceptsFailure(next *syntax.Stmt) bool {
	return strings.Contains(w.text(next), "$?") || runs(next, "true", ":") || runs(next, "return", "exit") && len(arguments(next)) == 0
}
