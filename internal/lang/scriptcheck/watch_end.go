package scriptcheck

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
)

// watchEnd notes that a script has come to its last command, if that calls the product. A failure that is expected
// of a script is meant of that call, unless the script chooses its own ends.
func (w *Watch) watchEnd() {
	onlyReports := running("echo", "printf", "exit")
	list := w.file.Stmts
	for len(list) > 0 && onlyReports(list[len(list)-1]) {
		list = list[:len(list)-1]
	}
	if len(list) == 0 {
		return
	}
	last := list[len(list)-1]
	// The && keeps $? for the command, and keeps -e from acting on it.
	mark, isFirst := `%s %d "$?" && :; `, len(list) == 1
	if and, ok := last.Cmd.(*syntax.BinaryCmd); ok && and.Op == syntax.AndStmt && !last.Background && !onlyReports(and.Y) && !isTest(and.Y) {
		last, mark, isFirst = and.Y, `%s %d 0 && `, false
	}
	endsEarly := func(stmt *syntax.Stmt) bool {
		pair, ok := w.parent[stmt].(*syntax.BinaryCmd)
		passesFailureOn := ok && pair.Op == syntax.OrStmt
		return stmt.Pos().Offset() < last.Pos().Offset() && !passesFailureOn && (runs(stmt, "exit", "kill") || runs(stmt, "exec") && len(arguments(stmt)) > 0)
	}
	if isFirst || !holds(last, w.callsProduct) || holds(w.file, endsEarly) {
		return
	}
	w.end = w.add(place{command: last, isBad: func(int, []byte) bool { return false }})
	// A note at the start tells a script that ended early from one that could not write notes.
	start := insertion{list[0].Pos().Offset(), fmt.Sprintf("%s start 0; ", w.function)}
	// These come before whatever else encloses their commands.
	w.openings = slices.Insert(w.openings, 0, start, insertion{last.Pos().Offset(), fmt.Sprintf(mark, w.function, w.end)})
}

// Unreached returns the line of the script's last command if notes show that the script did not come to it, and else 0.
func (w *Watch) Unreached(notes string) int {
	if w.end < 0 || notes == "" {
		return 0
	}
	for number := range w.statuses(notes) {
		if number == w.end {
			return 0
		}
	}
	return int(w.places[w.end].command.Pos().Line())
}

// endsInFailedRedirect matches what dash, bash and BusyBox print last when they cannot open a file for a command. Its group is that file.
var endsInFailedRedirect = lazy.Regexp(`(?m)^(?:\S*/)?(?:sh|bash): (?:\d+: cannot (?:open|create) |(?:line \d+: )?can't (?:open|create) |line \d+: )(.+): (?:[Nn]o such file.*|Directory nonexistent|nonexistent directory|Is a directory)\n\z`)

// FailedRedirect returns the shell's complaint in stderr if a call of the product could not start for a < or a >, and else "".
func FailedRedirect(script string, product []string, stderr []byte) string {
	complaint := endsInFailedRedirect().FindSubmatch(stderr)
	if complaint == nil {
		return ""
	}
	namesIt := func(r *syntax.Redirect) bool {
		name, end := string(complaint[1]), constantText(r.Word)
		opens := slices.Contains([]syntax.RedirOperator{syntax.RdrIn, syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, r.Op)
		return opens && (name == end || strings.HasPrefix(end, "/") && strings.HasSuffix(name, end))
	}
	w := &Watch{tree: parse(script), product: product}
	if w.tree == nil || !holds(w.file, func(stmt *syntax.Stmt) bool { return w.callsProduct(stmt) && slices.ContainsFunc(stmt.Redirs, namesIt) }) {
		return ""
	}
	return strings.TrimSpace(string(complaint[0]))
}
