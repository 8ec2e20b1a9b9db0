package scriptcheck

import (
	"cmp"
	"slices"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
)

// This file watches each call of the product whose status does not reach the script's end. Other programs are
// not watched there: grep, xargs, tty and many more have a status other than 0 when nothing is wrong.

const (
	lostInPipe   = "the pipe ignores that: write its output to a file first"
	lostInOutput = "only its output is used: assign that on a line of its own"
)

// fate is what becomes of a command's status.
type fate struct {
	lost     string // why the shell throws it away, or ""
	accepted bool   // the script says that the command may fail, or looks at its status
	asked    bool   // the shell takes it for an answer
	meant    bool   // a failure may be what the script is after
	denied   bool   // the command must fail
	cutOff   bool   // what reads its output may leave early
}

// brokenPipe matches what programs print when nobody reads their output.
var brokenPipe = lazy.Regexp(`(?i)broken ?pipe|EPIPE`)

// watchProduct watches a statement if it calls the product, and the script may go on after that has failed.
func (w *Watch) watchProduct(call *syntax.Stmt) {
	if !w.callsProduct(call) {
		return
	}
	f := w.fateOfCall(call)
	if f.accepted || f.lost == "" && !f.asked {
		return
	}
	mayTimeOut := slices.Contains(w.commandLine(call), "timeout")
	p := lost(call, f.lost)
	p.isBad = func(status int, stderr []byte) bool {
		switch {
		case status == 0, isEndedBy(status, syscall.SIGHUP, syscall.SIGINT, syscall.SIGPIPE, syscall.SIGTERM):
			return false
		case isCrash(status):
			return true
		case mayTimeOut && (status == result.TimedOutCode || isEndedBy(status, syscall.SIGKILL)):
			return f.denied
		case f.meant:
			return f.denied && result.RuntimeCrash().Match(stderr)
		}
		// Some programs exit 1 without a word when their reader leaves.
		return !f.cutOff || status != 1 && !w.noStderr && !brokenPipe().Match(stderr)
	}
	if f.meant {
		p.warn = func(line uint, status int) warning.Warning {
			return warning.New(warning.IgnoredFailure, "the product crashed or hung in line %d of the script, with status %d, and the script took that for an answer: "+
				"give it a step of its own with expect_returncode, or add || true if it may crash", line, status)
		}
	}
	w.catch(p)
}

func isEndedBy(status int, signals ...syscall.Signal) bool {
	return slices.Contains(signals, syscall.Signal(status-128))
}

func isCrash(status int) bool {
	return isEndedBy(status, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSEGV)
}

// fateOfCall is fateOf, which also follows a status out of a function. One note serves all the
// function's calls, so the most tolerant of them decides.
func (w *Watch) fateOfCall(call *syntax.Stmt) fate {
	inside := w.fateOf(call, fate{})
	function := nearest[*syntax.FuncDecl](w.tree, call)
	if function == nil || function.Name == nil {
		return inside
	}
	all := inside
	for _, caller := range w.commands[function.Name.Value] {
		one := w.fateOf(caller, inside)
		all.lost = cmp.Or(all.lost, one.lost)
		all.accepted, all.asked = all.accepted || one.accepted, all.asked || one.asked
		all.meant, all.cutOff = all.meant || one.meant, all.cutOff || one.cutOff
	}
	return all
}

// fateOf follows a status outwards from a statement, until the shell throws it away or takes it for an answer. f is its fate so far.
func (w *Watch) fateOf(from *syntax.Stmt, f fate) fate {
	for stmt := range enclosing[*syntax.Stmt](w.tree, from) {
		f.accepted = f.accepted || w.mayFail(stmt) || isPoll(stmt) || stmt.Background
		if !f.accepted && f.lost == "" && !f.asked {
			f = w.fateAt(stmt, f)
		}
	}
	return f
}

// fateAt adds to f what the place of one statement does with its status.
func (w *Watch) fateAt(stmt *syntax.Stmt, f fate) fate {
	before, after := w.neighbours(stmt)
	f.accepted = len(after) > 0 && w.acceptsFailure(after[0])
	f.meant = f.meant || movesErrors(stmt) || w.rightOf(stmt, syntax.PipeAll) != nil || slices.ContainsFunc(before, expectsFailure)
	if w.isAsked(stmt) && !w.isRequired(stmt) {
		f.asked, f.meant, f.denied = true, true, w.isDenied(stmt)
		return f
	}
	if pipeline, readers := w.pipelineOf(stmt); len(readers) > 0 {
		f.cutOff = f.cutOff || w.mayStopEarly(readers)
		if !w.pipefail || w.isDenied(pipeline) {
			f.lost = lostInPipe
		}
	}
	switch around := w.parent[stmt].(type) {
	case *syntax.ProcSubst:
		f.lost = lostInOutput
	case *syntax.CmdSubst:
		if w.isBash && len(after) > 0 {
			f.lost = errexitIsOff
		} else if w.losesStatus(around) {
			f.lost, f.meant = lostInOutput, f.meant || w.needsOutput(nearest[*syntax.Stmt](w.tree, around))
		}
	}
	return f
}

// expectsFailure reports whether the commands after a statement may be meant to fail.
func expectsFailure(stmt *syntax.Stmt) bool {
	return runs(stmt, "trap") || runs(stmt, "exec") && movesErrors(stmt)
}

// isReadWhole reports whether a <(…) is read to its end. Another may still run when the script ends.
func (w *Watch) isReadWhole(substitution *syntax.ProcSubst) bool {
	reader := nearest[*syntax.Stmt](w.tree, substitution)
	return substitution.Op == syntax.CmdIn && w.readsAll(reader) && w.rightOf(reader, syntax.Pipe) == nil
}
