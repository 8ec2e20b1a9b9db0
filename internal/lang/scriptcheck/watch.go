package scriptcheck

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/shellscript"
	"github.com/journey/journey/internal/base/warning"
)

// Watch is a script that notes the statuses which a shell throws away: that of $(…) in export and
// the like, of a job before a bare wait, and of the product at the left of a pipe.
// These forms are sound while the command succeeds, so only running tells.
type Watch struct {
	// Script calls a function with a place's number and its status. Its lines keep their numbers.
	Script string

	original, function string
	product            []string
	pipefail           bool
	places             []place
	insertions         []insertion
}

// place is a command whose status is lost.
type place struct {
	command *syntax.Stmt
	why     string
	isJob   bool
}

type insertion struct {
	at   uint
	text string
}

var (
	// mayLoseStatus spares most scripts the parser.
	mayLoseStatus = lazy.Regexp(`\||\b(?:wait|export|local|readonly|declare|typeset)\b`)
	// managesJobs matches what needs a job's own process, or may end it on purpose.
	managesJobs = lazy.Regexp(`\$\{?!|kill|\bjobs\b`)
)

// NewWatch returns a watch on a script for shell, or nil if it has nothing to watch.
// product is the product's command line.
func NewWatch(script, shell string, product []string, function string) *Watch {
	if !mayLoseStatus().MatchString(script) || strings.Contains(script, "set +e") || shellscript.SeesMarks(script) {
		return nil
	}
	file, err := shellscript.Parse(script)
	if err != nil {
		return nil
	}
	w := &Watch{original: script, function: function, product: product, pipefail: shell == "bash" || strings.Contains(script, "pipefail")}
	w.findPlaces(file)
	if len(w.places) == 0 {
		return nil
	}
	slices.SortStableFunc(w.insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var text strings.Builder
	done := uint(0)
	for _, in := range w.insertions {
		text.WriteString(script[done:in.at] + in.text)
		done = in.at
	}
	w.Script = text.String() + script[done:]
	return w
}

func (w *Watch) findPlaces(file *syntax.File) {
	lastWait := uint(0)
	if !managesJobs().MatchString(w.original) {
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
				w.enclose(place{node, "a wait with no pid ignores that: write wait $! for each job", true}, node.Semicolon)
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
			w.insertions = append(w.insertions, insertion{inner.Stmts[0].Pos().Offset(), w.trap(place{command: inner.Stmts[0], why: why})})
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
		readsAll := runs(pipe.Y, "base64", "cat", "cut", "jq", "md5sum", "sha256sum", "sort", "tail", "tee", "tr", "uniq", "wc")
		if !findsNothing && !readsAll || w.pipefail && rest == pipeline && !findsNothing {
			return
		}
		rest = pipe.X
		writer := rest
		if earlier, ok := rest.Cmd.(*syntax.BinaryCmd); ok {
			writer = earlier.Y
		}
		if w.callsProduct(writer) && !pipesErrors(writer) {
			w.enclose(place{command: writer, why: "the pipe ignores that: write its output to a file first"}, pipe.OpPos)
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
		return path.Base(unquote.Replace(w.original[word.Pos().Offset():word.End().Offset()])) == path.Base(want)
	})
}

// pipesErrors reports whether a command has 2>&1, which shows that it may be meant to fail.
func pipesErrors(stmt *syntax.Stmt) bool {
	return slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool {
		return r.Op == syntax.DplOut && r.N != nil && r.N.Value == "2"
	})
}

// enclose watches a command that runs in a subshell, and ends at the operator at end.
func (w *Watch) enclose(p place, end syntax.Pos) {
	start := p.command.Pos().Offset()
	if !p.isJob && w.original[start] == '!' { // That belongs to the whole pipeline.
		start++
	}
	w.insertions = append(w.insertions, insertion{start, " { " + w.trap(p)}, insertion{end.Offset(), "; } "})
}

// trap adds a place, and returns the command that notes its status. A trap changes neither that status nor what -e does.
func (w *Watch) trap(p place) string {
	w.places = append(w.places, p)
	return fmt.Sprintf(`trap '%s %d $? 2>/dev/null || :' EXIT; `, w.function, len(w.places)-1)
}

// Warnings returns one for each command that failed unseen. notes has a line with the arguments of each call of the function.
func (w *Watch) Warnings(notes string) (found []warning.Warning) {
	statuses := make([]int, len(w.places))
	for line := range strings.Lines(notes) {
		var number, status int
		if _, err := fmt.Sscan(line, &number, &status); err != nil || number < 0 || number >= len(statuses) {
			continue
		}
		// A loop may try a command until it works, but each job that it starts counts.
		if status != 0 || !w.places[number].isJob {
			statuses[number] = status
		}
	}
	for i, p := range w.places {
		if statuses[i] != 0 {
			found = append(found, warning.New(warning.IgnoredFailure, "a command in line %d of the script exited %d, and %s, or add || true if it may fail",
				p.command.Pos().Line(), statuses[i], p.why))
		}
	}
	return found
}
