package scriptcheck

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/shellscript"
	"github.com/journey/journey/internal/base/warning"
)

// Watch is a script that notes the statuses which a shell throws away, or takes for an answer: that of $(…) as an
// argument, of a job before a bare wait, of the product at the left of a pipe, of grep after ! and so on.
// These forms are sound while the command works, so only running tells.
type Watch struct {
	// Script calls a function with a place's number and its status, which the function must return.
	// Its lines keep their numbers.
	Script string

	*tree
	function           string
	product            []string
	isBash, pipefail   bool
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
}

// place is a command whose status is noted.
type place struct {
	command *syntax.Stmt
	isBad   func(status int) bool
	warn    func(line uint, status int) warning.Warning
	isJob   bool
}

type insertion struct {
	at   uint
	text string
}

var (
	// managesJobs matches what needs a job's own process, or may end it on purpose.
	managesJobs = lazy.Regexp(`\$\{?!|kill|\bjobs\b`)
	// seesItsProcess matches what could tell that a subshell has a trap, and so stays between the shell and its command.
	seesItsProcess = lazy.Regexp(`PPID|ppid|SHLVL|/proc/|\b(?:trap|jobs|ps|pgrep|pstree)\b`)
	// seesNotes matches a trap on ERR, and what may show a function's text or hand it to another shell.
	seesNotes = lazy.Regexp(`(?s)\btrap\b.*\sERR\b|\bexport\s+-\w*f|(?:\bset\s+-\w*a|allexport).*(?:\(\s*\)|\bfunction\b)|\(\s*\).*\btype\s`)
	// turnsOffErrexit matches set +e, after which a script looks after its failures itself.
	turnsOffErrexit = lazy.Regexp(`\bset\b[^;\n]*\s\+(?:[a-zA-Z]*e|o\s+errexit)`)
)

// mayLoseStatus spares most scripts the parser.
func mayLoseStatus(script string) bool {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(script, text) })
	}
	return has("|", "`", "(", "{ ", "{\n", "[[", "read ", "wait") || has("!", "if ", "&&") && has("cmp ", "diff ", "grep ", "rg ")
}

// NewWatch returns a watch on a script, or nil if it has nothing to watch.
func NewWatch(script string, o Options) *Watch {
	mayEndEarly := o.MayFail && strings.ContainsAny(strings.TrimSpace(script), ";&\n")
	if !mayEndEarly && !mayLoseStatus(script) || turnsOffErrexit().MatchString(script) || shellscript.SeesMarks(script) {
		return nil
	}
	w := &Watch{tree: parse(script), function: o.Function, product: o.Product, isBash: o.Shell == "bash", end: -1}
	if w.tree == nil {
		return nil
	}
	w.pipefail = w.isBash || strings.Contains(script, "pipefail")
	// Some notes are taken in the script's own shell, where code from elsewhere could notice them.
	isUnnoticed := !shellscript.RunsUnseenCode(w.file) && !seesNotes().MatchString(script)
	if isUnnoticed {
		w.findAnswers()
	}
	w.findPlaces(w.file)
	if isUnnoticed && o.MayFail {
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

func (w *Watch) findPlaces(file *syntax.File) {
	lastWait := uint(0)
	if !managesJobs().MatchString(w.source) {
		for node := range syntax.Preorder(file) {
			if stmt, ok := node.(*syntax.Stmt); ok && runs(stmt, "wait") && len(stmt.Cmd.(*syntax.CallExpr).Args) == 1 {
				lastWait = stmt.Pos().Offset()
			}
		}
	}
	excused := map[*syntax.Stmt]bool{} // a command with an || for when it fails, or the start of a longer pipeline
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return !node.Backquotes // Text between those is read twice, so its offsets do not hold.
		case *syntax.Redirect, *syntax.TimeClause: // To sh, time is a program, which cannot run a { } group.
			return false
		case *syntax.BinaryCmd:
			excused[node.X] = node.Op == syntax.Pipe || node.Op == syntax.OrStmt && !node.X.Negated
		case *syntax.DeclClause:
			w.watchDeclaration(node)
		case *syntax.Stmt:
			if node.Background && node.Pos().Offset() < lastWait {
				job := lost(node, "a wait with no pid ignores that: write wait $! for each job")
				job.isJob = true
				w.enclose(job, node.Semicolon)
			}
			if !excused[node] && !node.Background {
				w.watchPipeline(node)
			}
		}
		return true
	})
}

func (w *Watch) watchDeclaration(declaration *syntax.DeclClause) {
	syntax.Walk(declaration, func(node syntax.Node) bool {
		inner, ok := node.(*syntax.CmdSubst)
		if ok && len(inner.Stmts) > 0 && inner.Stmts[0].Cmd != nil { // $(<file) must stay as it is.
			why := declaration.Variant.Value + " ignores that: assign on a line of its own"
			w.insert(inner.Stmts[0].Pos(), w.trap(lost(inner.Stmts[0], why)))
		}
		return !ok
	})
}

// watchPipeline watches the product in a pipeline, if what follows it reads all its output.
// Otherwise the product may fail only because nobody listens.
func (w *Watch) watchPipeline(pipeline *syntax.Stmt) {
	rest := pipeline
	for {
		pipe, ok := rest.Cmd.(*syntax.BinaryCmd)
		if !ok || pipe.Op != syntax.Pipe {
			return
		}
		// A grep that must find nothing has read to the end.
		findsNothing := rest == pipeline && pipeline.Negated && runs(pipe.Y, "grep")
		if !findsNothing && !readsAll(pipe.Y) || w.pipefail && rest == pipeline && !findsNothing {
			return
		}
		rest = pipe.X
		writer := rest
		if earlier, ok := rest.Cmd.(*syntax.BinaryCmd); ok {
			writer = earlier.Y
		}
		if w.callsProduct(writer) && !pipesErrors(writer) {
			w.enclose(lost(writer, "the pipe ignores that: write its output to a file first"), pipe.OpPos)
		}
	}
}

// callsProduct reports whether a statement starts with the product's command line, in whatever folder that is.
func (w *Watch) callsProduct(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(w.product) == 0 || len(call.Args) < len(w.product) {
		return false
	}
	unquote := strings.NewReplacer(`"`, "", "'", "")
	return slices.EqualFunc(call.Args[:len(w.product)], w.product, func(word *syntax.Word, want string) bool {
		return path.Base(unquote.Replace(w.source[word.Pos().Offset():word.End().Offset()])) == path.Base(want)
	})
}

// pipesErrors reports whether a command has 2>&1, which shows that it may be meant to fail.
func pipesErrors(stmt *syntax.Stmt) bool {
	return slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool {
		return r.Op == syntax.DplOut && r.N != nil && r.N.Value == "2"
	})
}

// readsAll reports whether a command reads its input to the end.
func readsAll(stmt *syntax.Stmt) bool {
	return runs(stmt, "base64", "cat", "cut", "jq", "md5sum", "sha256sum", "sort", "tail", "tee", "tr", "uniq", "wc")
}

func failed(status int) bool { return status != 0 }

// lost returns the place of a command whose failure the shell ignores, for the reason why.
func lost(command *syntax.Stmt, why string) place {
	return place{command: command, isBad: failed, warn: func(line uint, status int) warning.Warning {
		return warning.New(warning.IgnoredFailure, "a command in line %d of the script exited %d, and %s, or add || true if it may fail", line, status, why)
	}}
}

// add adds a place, and returns its number.
func (w *Watch) add(p place) int {
	w.places = append(w.places, p)
	return len(w.places) - 1
}

func (w *Watch) insert(at syntax.Pos, text string) {
	w.openings = append(w.openings, insertion{at.Offset(), text})
}

// enclose watches a command that runs in a subshell, and ends at the operator at end.
func (w *Watch) enclose(p place, end syntax.Pos) {
	start := p.command.Pos().Offset()
	opening := insertion{start, " { " + w.trap(p)}
	if p.isJob { // A job may start with a command that is watched already.
		w.openings = slices.Insert(w.openings, 0, opening)
		w.closings = slices.Insert(w.closings, 0, insertion{end.Offset(), "; } "})
		return
	}
	opening.at = w.startOf(p.command)
	w.openings = append(w.openings, opening)
	w.closings = append(w.closings, insertion{end.Offset(), "; } "})
}

// follow watches a simple command by a note after it. Where -e is on, a failure ends the script before that, as it would have.
func (w *Watch) follow(stmt *syntax.Stmt, p place) {
	// To sh, &> ends the command.
	splits := !w.isBash && slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.RdrAll || r.Op == syntax.AppAll })
	if _, isSimple := stmt.Cmd.(*syntax.CallExpr); isSimple && !splits && !stmt.Background {
		w.openings = append(w.openings, insertion{w.startOf(stmt), " { "})
		w.closings = append(w.closings, insertion{endOf(stmt), fmt.Sprintf(`; %s %d "$?"; } `, w.function, w.add(p))})
	}
}

// startOf returns where a command starts, after the ! that belongs to its whole pipeline.
func (w *Watch) startOf(stmt *syntax.Stmt) uint {
	start := stmt.Pos().Offset()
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

// trap adds a place, and returns the command that notes its status. A trap changes neither that status nor what -e does.
func (w *Watch) trap(p place) string {
	return fmt.Sprintf(`trap '%s %d $? 2>/dev/null || :' EXIT; `, w.function, w.add(p))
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
func (w *Watch) Warnings(notes string) (found []warning.Warning) {
	bad := map[int]int{}
	for number, status := range w.statuses(notes) {
		p := w.places[number]
		if p.isBad(status) {
			bad[number] = status
		} else if _, wasBad := bad[number]; wasBad && w.mayRetry(p) {
			delete(bad, number)
		}
	}
	for number, p := range w.places {
		if status, ok := bad[number]; ok {
			found = append(found, p.warn(p.command.Pos().Line(), status))
		}
	}
	return found
}

// mayRetry reports whether a place may be tried until it works, so that only its last status counts.
func (w *Watch) mayRetry(p place) bool {
	inFunction := nearest[*syntax.FuncDecl](w.tree, p.command) != nil
	return !p.isJob && (w.within(p.command, isPoll) || inFunction && holds(w.file, isPoll))
}
