package row

import (
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/report"
)

// maxSourceLines is how many keys of a table are shown when it is not known which of them failed.
const maxSourceLines = 5

// sourceOf returns the lines of its file that a failed check is written on: its
// command and the keys that failed, or else its first keys. They are not masked.
func (e *Execution) sourceOf(check *report.Check) []report.SourceLine {
	file := e.sourceFile(check.File)
	lines := file.lines
	table, at := file.tables[check.Line].keys, file.tables[check.Line].at
	if table == nil {
		return nil
	}

	failed := map[int]bool{} // by the numbers of the lines to show
	for _, key := range []string{"run", "cmd", "argv"} {
		if table[key] != nil {
			failed[at.Key(key).Pos().Line] = false
		}
	}
	blamed := failedKeys(check, table, at)
	if len(failed)+len(blamed) == 0 {
		for key := range table {
			failed[at.Key(key).Pos().Line] = false
		}
	}
	for _, key := range blamed {
		failed[key.Pos().Line] = true
	}
	if script, _ := table["run"].(string); script != "" {
		if number := scriptLineInFile(check, script, lines, at.Key("run").Pos().Line); number > 0 {
			failed[number] = true
		}
	}

	var source []report.SourceLine
	for _, number := range slices.Sorted(maps.Keys(failed)) {
		if number < 1 || number > len(lines) || len(source) >= maxSourceLines && !failed[number] {
			continue
		}
		line := strings.TrimRight(strings.ReplaceAll(lines[number-1], "\t", "  "), " \r")
		onlyOpens := strings.HasSuffix(line, "= [") || strings.HasSuffix(line, `= """`) || strings.HasSuffix(line, "= '''")
		if failed[number] || !onlyOpens {
			source = append(source, report.SourceLine{Number: number, Text: line, Failed: failed[number]})
		}
	}
	return source
}

// sourceFile is a TOML file as failures quote it.
type sourceFile struct {
	lines  []string
	tables map[int]sourceTable // the members of its lists of tables, by the line that each starts on
}

type sourceTable struct {
	keys map[string]any
	at   tomlfile.Location
}

// sourceFile reads a file once, however many of its checks fail. One that cannot be read has no tables.
func (e *Execution) sourceFile(name string) *sourceFile {
	if file := e.sources[name]; file != nil {
		return file
	}
	if e.sources == nil {
		e.sources = map[string]*sourceFile{}
	}
	file := &sourceFile{tables: map[int]sourceTable{}}
	e.sources[name] = file
	text, problem := tomlfile.Read(paths.Resolve(e.cat.Root, name), name)
	if problem != nil {
		return file
	}
	doc, problem := tomlfile.Parse(text, name)
	if problem != nil {
		return file
	}
	file.lines = strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n")
	file.addTables(doc.Table, doc.Root())
	return file
}

// addTables indexes the tables below one. Of several that start on one line, the outermost counts.
func (f *sourceFile) addTables(table map[string]any, at tomlfile.Location) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		members, _ := table[key].([]map[string]any)
		inline, _ := table[key].([]any)
		for _, item := range inline {
			member, _ := item.(map[string]any)
			members = append(members, member)
		}
		for i, member := range members {
			here := at.Key(key).Index(i)
			line := here.Pos().Line
			if member != nil && f.tables[line].keys == nil {
				f.tables[line] = sourceTable{member, here}
			}
			f.addTables(member, here)
		}
	}
}

// failedKeys returns the keys of a table that the check's failure names.
func failedKeys(check *report.Check, table map[string]any, at tomlfile.Location) (found []tomlfile.Location) {
	isExpected := func(value any) bool {
		text, _ := value.(string)
		return text != "" && strings.Contains("\n"+check.Expected+"\n", "\n"+text+"\n")
	}
	for key, value := range table {
		list, _ := value.([]any)
		isNamed := strings.HasPrefix(key, "expect_") && strings.Contains(check.Message, key)
		switch {
		case isNamed, key == "expect_returncode" && strings.HasPrefix(check.Message, "returncode "), isExpected(value) && key != "id":
			found = append(found, at.Key(key))
		case key == "expect":
			for i, item := range list {
				if isExpected(item) {
					found = append(found, at.Key(key).Index(i))
				}
			}
		}
	}
	return found
}

// scriptLineInFile returns the line of the file that has the line at which a script stopped, or 0.
// The script's key is on line keyLine.
func scriptLineInFile(check *report.Check, script string, lines []string, keyLine int) int {
	written := strings.Split(script, "\n")
	for i, line := range written {
		if len(check.Operands) == 0 || check.Operands[0].Name != scriptLineName(i+1) {
			continue
		}
		// The script starts on the line after its key, or on that line.
		for _, number := range []int{keyLine + i + 1, keyLine + i} {
			if number <= len(lines) && strings.Contains(lines[number-1], strings.TrimSpace(line)) {
				return number
			}
		}
	}
	return 0
}
