package scriptcheck

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/shellscript"
	"github.com/journey/journey/internal/base/warning"
)

// Watch is a script that notes the statuses which a shell throws away, or takes for an answer: that of the product
// in $(…) as an argument or at the left of a pipe, that of grep after ! and so on.
// These forms are sound while the command works, so only running tells.
type Watch struct {
	// Script calls a function with a place's number and its status, which the function must return.
	// Its lines keep their numbers.
	Script string

	*tree
	function           string
	product            []string
	isBash, pipefail   bool
	background         bool
	functionUses       map[functionUse]statusUse // a cache for useOfCall
	polls              bool                      // it has a loop that may try something until it works
	places             []place
	end                int // the place of the last command, or -1
	openings, closings []insertion
}

// Options says how a script is run and watched.
type Options struct {
	Shell    string   // "" is sh
	Product  []string // the product's command line
	Function string   // the function that takes the notes
	MayFail  bool     // the step may expect the script to fail
	// Background is true if the script may outlive its step. Other steps may then signal it, and Warnings gets no stderr.
	Background bool
}

// place is a command whose status is noted.
type place struct {
	command *syntax.Stmt
	isBad   func(status int, stderr []byte) bool
	warn    func(line uint, status int) warning.Warning
}

type insertion struct {
	at   uint
	text string
}

var (
	// seesNotes matches a trap on ERR, a look at the parent process, and what may show a function's text or hand it to another shell.
	seesNotes = lazy.Regexp(`(?s)\btrap\b.*\sERR\b|PPID|\bexport\s+-\w*f|(?:\bset\s+-\w*a|allexport).*(?:\(\s*\)|\bfunction\b)|\(\s*\).*\btype\s`)
	// turnsOffErrexit matches set +e, after which a script looks after its failures itself.
	turnsOffErrexit = lazy.Regexp(`\bset\b[^;\n]*\s\+(?:[a-zA-Z]*e|o\s+errexit)`)
)

// mayLoseStatus spares most scripts the parser.
func mayLoseStatus(script string) bool {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(script, text) })
	}
	return has("|", "`", "(", "{ ", "{\n", "[[", "read ", "!", "if ") || has("&&") && has("exit", "false")
}

// NewWatch returns a watch on a script, or nil if it has nothing to watch.
func NewWatch(script string, o Options) *Watch {
	mayEndEarly := o.MayFail && strings.ContainsAny(strings.TrimSpace(script), ";&\n")
	if !mayEndEarly && !mayLoseStatus(script) || turnsOffErrexit().MatchString(script) || shellscript.SeesMarks(script) {
		return nil
	}
	w := &Watch{tree: parse(script), function: o.Function, isBash: o.Shell == "bash", background: o.Background, functionUses: map[functionUse]statusUse{}, end: -1}
	if w.tree == nil || shellscript.RunsUnseenCode(w.file) || seesNotes().MatchString(script) {
		return nil
	}
	if o.Background && len(w.commands["trap"]) > 0 { // A signal that the script traps would end the subshell that takes the notes.
		return nil
	}
	w.pipefail = w.isBash || strings.Contains(script, "pipefail")
	w.polls = holds(w.file, isPoll)
	w.product = unlessRedefined(w.file, o.Product)
	w.findPlaces()
	if o.MayFail {
		w.watchEnd()
	}
	if len(w.places) == 0 {
		return nil
	}
	slices.Reverse(w.closings) // What was opened last is closed first.
	insertions := slices.Concat(w.closings, w.openings)
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var text strings.Builder
	done := uint(0)
	for _, in := range insertions {
		text.WriteString(script[done:in.at] + in.text)
		done = in.at
	}
	w.Script = text.String() + script[done:]
	if _, err := shellscript.Parse(w.Script); err != nil { // as when a command ends in a backslash
		return nil
	}
	return w
}

// findPlaces offers each part of the script to the rules for its kind.
func (w *Watch) findPlaces() {
	required := w.requiredCommands()
	syntax.Walk(w.file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.TimeClause: // To sh, time is a program, and bash cannot time a { } group in $(…).
			if !w.isBash {
				w.watchTimed(node)
			}
			return false
		case *syntax.CmdSubst:
			// Text between backquotes is read twice, so with a backslash there its offsets do not hold.
			return !node.Backquotes || !strings.Contains(w.text(node), `\`)
		case *syntax.ProcSubst:
			return w.isReadWhole(node)
		case *syntax.Block:
			w.watchGroup(node, node.Stmts, required)
		case *syntax.Subshell:
			w.watchGroup(node, node.Stmts, required)
		case *syntax.WhileClause:
			w.watchLastLine(node)
		case *syntax.Stmt:
			if node.Background { // What a job has noted by the script's end is a matter of timing.
				return false
			}
			w.watchNumber(node)
			w.watchDenial(node)
			w.watchProduct(node)
			w.watchSearch(node)
		}
		return true
	})
}

// watchTimed watches the first command after time in sh, together with that word.
func (w *Watch) watchTimed(clause *syntax.TimeClause) {
	first := clause.Stmt
	for first != nil {
		pipe, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok {
			w.watchProduct(first)
			return
		}
		first = pipe.X
	}
}

// add adds a place, and returns its number.
func (w *Watch) add(p place) int {
	w.places = append(w.places, p)
	return len(w.places) - 1
}

func (w *Watch) insert(at syntax.Pos, text string) {
	w.openings = append(w.openings, insertion{at.Offset(), text})
}

// follow watches a simple command by a note after it. Where -e is on, a failure ends the shell before that, as it would have.
func (w *Watch) follow(p place) { w.enclose(p, "") }

// catch watches a program that a subshell runs. Its failure is noted before -e ends that subshell.
func (w *Watch) catch(p place) { w.enclose(p, " && :") }

// enclose puts a simple command, a suffix and a note in a group. Nothing runs before the command, so it gets the same $?.
func (w *Watch) enclose(p place, suffix string) {
	stmt := p.command
	// To sh, &> ends the command.
	splits := !w.isBash && slices.ContainsFunc(stmt.Redirs, movesBothStreams)
	if _, isSimple := stmt.Cmd.(*syntax.CallExpr); isSimple && !splits && !w.isPreparedFor(stmt) {
		w.openings = append(w.openings, insertion{w.startOf(stmt), " { "})
		w.closings = append(w.closings, insertion{endOf(stmt), fmt.Sprintf(`%s; %s %d "$?"; } `, suffix, w.function, w.add(p))})
	}
}

// isPreparedFor reports whether the script lets a command fail, or may try it until it works.
func (w *Watch) isPreparedFor(stmt *syntax.Stmt) bool {
	return w.within(stmt, w.mayFail) || w.within(stmt, isPoll) || w.polls && nearest[*syntax.FuncDecl](w.tree, stmt) != nil
}

// startOf returns where a command starts, after the ! that belongs to its whole pipeline.
func (w *Watch) startOf(stmt *syntax.Stmt) uint {
	start := stmt.Pos().Offset()
	if clause := nearest[*syntax.TimeClause](w.tree, stmt); clause != nil {
		return clause.Pos().Offset()
	}
	if w.source[start] == '!' {
		start++
	}
	return start
}

// endOf returns where a simple command's last word ends, which is before the text of a here-document.
func endOf(stmt *syntax.Stmt) uint {
	end := stmt.Cmd.End().Offset()
	for _, r := range stmt.Redirs {
		end = max(end, r.Word.End().Offset())
	}
	return end
}

// statuses yields the place and the status in each line of notes.
func (w *Watch) statuses(notes string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for line := range strings.Lines(notes) {
			var number, status int
			if _, err := fmt.Sscan(line, &number, &status); err == nil && number >= 0 && number < len(w.places) && !yield(number, status) {
				return
			}
		}
	}
}

// Warnings returns one for each command that failed unseen. notes has a line with the arguments of each call of the function.
func (w *Watch) Warnings(notes string, stderr []byte) (found []warning.Warning) {
	bad := map[int]int{}
	for number, status := range w.statuses(notes) {
		if w.places[number].isBad(status, stderr) {
			bad[number] = status
		}
	}
	for number, p := range w.places {
		if status, ok := bad[number]; ok {
			found = append(found, p.warn(p.command.Pos().Line(), status))
		}
	}
	return found
}
