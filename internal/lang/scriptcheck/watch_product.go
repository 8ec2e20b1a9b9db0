package scriptcheck

import (
	"cmp"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
)

// This file watches each call of the product whose status does not reach the script's end. Few other programs are
// watched there: grep, xargs, tty and many more have a status other than 0 when nothing is wrong.

const (
	lostInPipe   = "the pipe ignores that: write its output to a file first, or { command || true; } if it may fail"
	lostInOutput = "only its output is used: assign that on a line of its own, or write $(command || true) if it may fail"
)

// The statuses of xargs for what became of its command.
const (
	xargsSawFailure = 123
	xargsSawSignal  = 125
)

// statusUse is what a script does with a command's status.
type statusUse struct {
	lost              string // why the shell throws it away, or ""
	handled           bool   // the script lets the command fail, or reads $?
	tested            bool   // it is the condition of an if, a ! or the like
	mustFail          bool   // the script fails unless the command does
	failureMayBeMeant bool   // the script may be about the command's failure
	mayExitOne        bool   // its output is searched for a finding, which diff and linters give with status 1
	readerMayLeave    bool
	guarded           bool // the script gives up if it fails, with or without -e
	needsErrexit      bool // only -e keeps the script from going on after it
}

// functionUse is a function, and the use of a status as far as its body shows.
type functionUse struct {
	function *syntax.FuncDecl
	inside   statusUse
}

// brokenPipe matches what programs print when nobody reads their output.
var brokenPipe = lazy.Regexp(`(?i)broken ?pipe|EPIPE`)

// watchProduct watches a statement if it calls the product, and the script may go on after that has failed.
func (w *Watch) watchProduct(call *syntax.Stmt) {
	if !w.callsProduct(call) {
		return
	}
	use := w.useOfCall(call)
	if use.handled || use.lost == "" && !use.tested {
		return
	}
	words := w.commandLine(call)
	underTimeout := slices.Contains(words, "timeout")
	w.catch(place{
		command: call,
		isBad: func(status int, stderr []byte) bool {
			if underTimeout && (status == result.TimedOutCode || isEndedBy(status, syscall.SIGKILL)) {
				return use.mustFail
			}
			if words[0] == "xargs" && status == xargsSawFailure {
				status = 1
			} else if words[0] == "xargs" && status == xargsSawSignal {
				return !use.readerMayLeave
			}
			return w.isUnexpected(use, status, stderr)
		},
		warn: func(line uint, status int) warning.Warning {
			if use.failureMayBeMeant {
				return warning.New(warning.IgnoredFailure, "the product crashed or hung in line %d of the script, with status %d, and the script took that for an answer: "+
					"give it a step of its own with expect_returncode, or add || true if it may crash", line, status)
			}
			return warning.New(warning.IgnoredFailure, "the product exited %d in line %d of the script, and %s", status, line, use.lost)
		},
	})
}

// watchSearch watches a search or a comparison whose status is lost, since one that breaks down prints nothing, as if all were well.
func (w *Watch) watchSearch(stmt *syntax.Stmt) {
	if !runs(stmt, "cmp", "diff", "grep", "jq") || w.background || w.callsProduct(stmt) {
		return
	}
	isGlob := func(word *syntax.Word) bool { return strings.Contains(word.Lit(), "*") }
	if runs(stmt, "grep") && (hasFlag(stmt, 's', "no-messages") || slices.ContainsFunc(arguments(stmt), isGlob)) { // Its files may be missing.
		return
	}
	if use := w.useOfCall(stmt); use.lost != "" && !use.handled && !use.failureMayBeMeant && !use.readerMayLeave {
		w.catch(place{command: stmt, isBad: func(status int, _ []byte) bool { return isError(stmt, status) }, warn: errorIsNoAnswer})
	}
}

// isUnexpected reports whether the product's status is one that the script did not reckon with.
func (w *Watch) isUnexpected(use statusUse, status int, stderr []byte) bool {
	switch {
	case status == 0, isEndedBy(status, syscall.SIGPIPE):
		return false
	case w.background && isEndedBy(status, syscall.SIGHUP, syscall.SIGINT, syscall.SIGKILL, syscall.SIGTERM):
		return false // A later step may have sent that.
	case isEndedBy(status, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSEGV):
		return true
	case use.failureMayBeMeant:
		return use.mustFail && result.RuntimeCrash().Match(stderr) && !brokenPipe().Match(stderr)
	case use.readerMayLeave:
		// Some programs exit 1 without a word when their reader leaves, and Python exits 120.
		return status != 1 && status != 120 && !brokenPipe().Match(stderr)
	}
	return status != 1 || !use.mayExitOne
}

func isEndedBy(status int, signals ...syscall.Signal) bool {
	return slices.Contains(signals, syscall.Signal(status-128))
}

// useOfCall is useOf, which also follows a status out of a function. One note serves all the
// function's calls, so the most tolerant of them decides.
func (w *Watch) useOfCall(call *syntax.Stmt) statusUse {
	key := functionUse{nearest[*syntax.FuncDecl](w.tree, call), w.useOf(call, statusUse{})}
	if key.function == nil || key.function.Name == nil {
		return key.inside
	}
	key.inside.guarded = false // A return ends only the function.
	all, known := w.functionUses[key]
	if known {
		return all
	}
	all = key.inside
	for _, caller := range w.commands[key.function.Name.Value] {
		one := w.useOf(caller, key.inside)
		all.lost = cmp.Or(all.lost, one.lost)
		all.handled = all.handled || one.handled
		all.tested = all.tested || one.tested
		all.failureMayBeMeant = all.failureMayBeMeant || one.failureMayBeMeant
		all.mayExitOne = all.mayExitOne || one.mayExitOne
		all.readerMayLeave = all.readerMayLeave || one.readerMayLeave
	}
	w.functionUses[key] = all
	return all
}

// useOf follows a status outwards from a statement, until the shell throws it away or tests it. use is what is known so far.
func (w *Watch) useOf(from *syntax.Stmt, use statusUse) statusUse {
	for stmt := range enclosing[*syntax.Stmt](w.tree, from) {
		use.handled = use.handled || w.mayFail(stmt) || isPoll(stmt) || stmt.Background
		if !use.handled && use.lost == "" && !use.tested {
			w.addUse(&use, stmt)
		}
	}
	return use
}

// addUse adds what the place of one statement does with its status.
func (w *Watch) addUse(use *statusUse, stmt *syntax.Stmt) {
	next := w.next[stmt]
	if next != nil && w.acceptsFailure(next) {
		use.handled = true
		return
	}
	use.failureMayBeMeant = use.failureMayBeMeant || movesErrors(stmt) || w.rightOf(stmt, syntax.PipeAll) != nil || w.afterTrap[stmt]
	if w.isAsked(stmt) && !w.isRequired(stmt) {
		use.tested, use.failureMayBeMeant, use.mustFail = true, true, w.isDenied(stmt)
		return
	}
	if _, isSubshell := stmt.Cmd.(*syntax.Subshell); isSubshell { // An exit ends only that.
		use.guarded = false
	}
	use.guarded = use.guarded || w.isRequired(stmt) && holds(w.parent[stmt], running("exit", "return"))
	use.needsErrexit = use.needsErrexit || !use.guarded && (next != nil || isLoop(stmt))
	if pipeline, readers := w.pipelineOf(stmt); len(readers) > 0 {
		use.readerMayLeave = use.readerMayLeave || w.mayStopEarly(readers)
		use.mayExitOne = use.mayExitOne || runs(readers[len(readers)-1], "grep", "egrep", "fgrep") && !w.isDenied(pipeline)
		if !w.pipefail || w.isDenied(pipeline) {
			use.lost = lostInPipe
		}
	}
	switch around := w.parent[stmt].(type) {
	case *syntax.ProcSubst:
		use.lost = lostInOutput
	case *syntax.CmdSubst:
		if w.isBash && use.needsErrexit {
			use.lost = errexitIsOff
		} else if user := nearest[*syntax.Stmt](w.tree, around); w.losesStatus(around) {
			words := testWords(user)
			use.lost, use.failureMayBeMeant = lostInOutput, use.failureMayBeMeant || w.needsOutput(user)
			use.mayExitOne = use.mayExitOne || runs(user, "") || len(words) == 2 && words[0].Lit() == "-n"
		}
	}
}

// isReadWhole reports whether a <(…) is read to its end. Another may still run when the script ends.
func (w *Watch) isReadWhole(substitution *syntax.ProcSubst) bool {
	reader := nearest[*syntax.Stmt](w.tree, substitution)
	return substitution.Op == syntax.CmdIn && w.readsAll(reader) && w.rightOf(reader, syntax.Pipe) == nil
}
