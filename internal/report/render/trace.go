package render

import (
	"fmt"
	"strings"

	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

const (
	// maxTreeDepth bounds the indentation of the tree of programs.
	maxTreeDepth = 20
	// maxCommandRunes is how much of a command the tree shows. The JSON report has all of it.
	maxCommandRunes = 160
)

// traceFields returns what --trace saw of a row, or nothing for a nil trace.
func traceFields(t *report.Trace) fields {
	var f fields
	if t == nil {
		return f
	}
	addList := func(label string, lines []string) {
		escaped := make([]string, len(lines))
		for i, line := range lines {
			escaped[i] = escape.Line(line)
		}
		f.addKind(label, strings.Join(escaped, "\n"), listField)
	}
	addList("ran", programTree(t.Programs))
	addList("read", t.Read)
	addList("wrote", t.Written)
	addList("connected", t.Addresses)
	f.add("unseen", t.Partial)
	return f
}

// programTree returns a line for each program, indented under the one that started it.
func programTree(programs []report.Program) (lines []string) {
	children := map[int][]int{}
	for i, p := range programs {
		parent := p.Parent
		if parent < 0 || parent >= i { // A document may come from anywhere.
			parent = -1
		}
		children[parent] = append(children[parent], i)
	}
	var add func(parent, depth int)
	add = func(parent, depth int) {
		for _, i := range children[parent] {
			lines = append(lines, programLine(programs[i], min(depth, maxTreeDepth)))
			add(i, depth+1)
		}
	}
	add(-1, 0)
	return lines
}

func programLine(p report.Program, depth int) string {
	command := []rune(strings.Join(strings.Fields(shellword.Join(p.Argv...)), " "))
	if len(command) > maxCommandRunes {
		command = append(command[:maxCommandRunes], '…')
	}
	took, ending := fmt.Sprintf("%.3fs", p.DurationS), ""
	switch {
	case p.Returncode == nil:
		took = "running"
	case *p.Returncode != 0:
		ending = fmt.Sprintf("  (returncode %d)", *p.Returncode)
	}
	return fmt.Sprintf("+%.3fs %7s  %s%s%s", p.StartS, took, strings.Repeat("  ", depth), string(command), ending)
}
