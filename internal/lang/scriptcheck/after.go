package scriptcheck

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/warning"
)

// shellPrefix matches how dash, bash and BusyBox start a message of their own. BusyBox may give no line number.
const shellPrefix = `^(?:[^:]+: (?:line )?\d+|(?:\S*/)?sh): `

var (
	// cannotRun matches a shell's report of a program that it could not start, or of a test that it could not make.
	cannotRun = lazy.Regexp(shellPrefix + `(?:(\S+): (?:(?:command )?not found|Permission denied|No such file or directory)$|(\[|test): )`)
	// badNumber matches BusyBox's report of a test that it could not make.
	badNumber = lazy.Regexp(shellPrefix + `(?:.*: )?(?:bad number|out of range)$`)
	// badArithmetic matches bash's report of arithmetic that it could not do. It then skips the command, even under -e.
	badArithmetic = lazy.Regexp(`^bash: line \d+: .*\(error token is ".*"\)$`)
	// doesArithmetic matches a script that may have caused such a report.
	doesArithmetic = lazy.Regexp(`\(\(|\[\[|\blet `)
	// cannotRedirect matches a shell's report of a file after < that it could not open.
	cannotRedirect = lazy.Regexp(shellPrefix + `(?:(?:cannot|can't) open (.+): [^:]+|(.+): (?:No such file or directory|Permission denied))$`)
	// cannotRead matches a program's report of a file. A name with a * is a glob that rightly matched nothing.
	cannotRead = lazy.Regexp(`^([^\s:]+): [^*]*(?:No such file or directory|Permission denied|Is a directory)\)?$`)
	// noScript matches an interpreter's report that what it should run is missing.
	noScript = lazy.Regexp(`^(?:\S*sh: 0: (?:cannot|Can't) open ([^:]+)|\S*sh: can't open '([^']+)'|\S*python[\d.]*: (?:can't open file '([^']+)'|No module named (\S+)$)|` +
		`Can't open perl script "([^"]+)"|\S*ruby: No such file or directory -- (\S+)|Error: Cannot find module '([^']+)')`)
)

// maxComplaints is how many lines of stderr are looked up in the script.
const maxComplaints = 10

// complaints returns the first lines of stderr that the patterns may match. This is much faster than they are.
func complaints(stderr []byte) (lines []string) {
	signs := []string{"not found", "No such file", "Permission denied", "Is a directory", "an't open", "No module", "Cannot find", ": [: ", ": test: ", "bad number", "out of range", "error token is"}
	signs = slices.DeleteFunc(signs, func(sign string) bool { return !bytes.Contains(stderr, []byte(sign)) })
	if len(signs) == 0 {
		return nil
	}
	for line := range bytes.Lines(stderr) {
		if slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(line, []byte(sign)) }) {
			if lines = append(lines, strings.TrimSpace(string(line))); len(lines) == maxComplaints {
				break
			}
		}
	}
	return lines
}

// subject returns what the one group of a match holds, or "" for no match.
func subject(match []string) string { return strings.Join(match[min(1, len(match)):], "") }

// MissingProduct returns the line of stderr in which an interpreter says that it found no script or module
// that is one of the product's arguments, as seen from dir, or "". The product itself may miss others.
func MissingProduct(args []string, dir string, stderr []byte) string {
	return missingScriptLine(stderr, func(name string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return name == arg || name == path.Join(dir, arg) })
	})
}

// MissingScript returns the line of stderr in which an interpreter says that it found no script or module
// of a name that command has, or "".
func MissingScript(command string, stderr []byte) string {
	return missingScriptLine(stderr, func(name string) bool { return strings.Contains(command, path.Base(name)) })
}

func missingScriptLine(stderr []byte, isMeant func(name string) bool) string {
	for _, line := range complaints(stderr) {
		if name := subject(noScript().FindStringSubmatch(line)); name != "" && isMeant(name) {
			return line
		}
	}
	return ""
}

// AfterSuccess returns a warning if a script exited 0 although, by its stderr, one of its commands could not do its work.
// The shell's !, if, | and $(…) all take that for an answer.
func AfterSuccess(script string, stderr []byte) []warning.Warning {
	lines := complaints(stderr)
	if len(lines) == 0 {
		return nil
	}
	t := parse(script)
	if t == nil {
		return nil
	}
	for _, line := range lines {
		if badArithmetic().MatchString(line) && doesArithmetic().MatchString(script) {
			return []warning.Warning{warning.New(warning.CouldNotLook, "bash printed %q, and went on: give it whole numbers, with no leading 0", line)}
		}
		caused := t.causeOf(line)
		if holds(t.file, func(stmt *syntax.Stmt) bool { return caused(stmt) && t.reliesOn(stmt) }) {
			return []warning.Warning{warning.New(warning.CouldNotLook,
				"the script went on as if a command had answered, but it printed %q: correct the command or its file, or end it with || true", line)}
		}
	}
	return nil
}

// causeOf returns a test for the commands that may have printed a line.
func (t *tree) causeOf(line string) func(*syntax.Stmt) bool {
	program := subject(cannotRun().FindStringSubmatch(line))
	input := subject(cannotRedirect().FindStringSubmatch(line))
	reader := subject(cannotRead().FindStringSubmatch(line))
	script := subject(noScript().FindStringSubmatch(line))
	isBadNumber := badNumber().MatchString(line)
	return func(stmt *syntax.Stmt) bool {
		_, isTestClause := stmt.Cmd.(*syntax.TestClause) // sh takes this for a program
		switch {
		case program != "" && runs(stmt, program), program == "[[" && isTestClause, isBadNumber && runs(stmt, "test", "["):
			return true
		case reader != "" && script == "" && runs(stmt, reader):
			if !t.mayName(stmt, line[len(reader):strings.LastIndexByte(line, ':')]) {
				return false
			}
			// Another program, such as ls or the product, may be asked whether the file is there.
			return runs(stmt, "awk", "cat", "cmp", "diff", "grep", "jq", "sed") || t.within(stmt, t.onlyOutputCounts)
		case script != "":
			return slices.ContainsFunc(arguments(stmt), func(word *syntax.Word) bool { return path.Base(constantText(word)) == path.Base(script) })
		}
		return input != "" && slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool {
			return r.Op == syntax.RdrIn && strings.HasSuffix(input, constantText(r.Word))
		})
	}
}

// mayName reports whether a command may have the file that a message is about among its arguments.
func (t *tree) mayName(stmt *syntax.Stmt, message string) bool {
	return len(arguments(stmt)) == 0 || slices.ContainsFunc(arguments(stmt), func(word *syntax.Word) bool {
		return strings.ContainsAny(t.text(word), "$`*?[{~\\") || strings.Contains(message, constantText(word))
	})
}

// onlyOutputCounts reports whether a statement feeds a pipe, or a $(…) whose status is lost.
func (t *tree) onlyOutputCounts(stmt *syntax.Stmt) bool {
	switch around := t.parent[stmt].(type) {
	case *syntax.CmdSubst:
		return t.losesStatus(around)
	case *syntax.ProcSubst:
		return true
	}
	return t.rightOf(stmt, syntax.Pipe) != nil
}

// reliesOn reports whether a script would go on after a command's error, with no sign that it is prepared for one.
func (t *tree) reliesOn(stmt *syntax.Stmt) bool {
	goesOn := t.within(stmt, t.isAsked) || t.within(stmt, t.onlyOutputCounts) ||
		nearest[*syntax.FuncDecl](t, stmt) != nil || nearest[*syntax.CmdSubst](t, stmt) != nil ||
		turnsOffErrexit().MatchString(t.source) && !strings.Contains(t.source, "$?")
	return goesOn && !t.within(stmt, t.mayFail) && !t.within(stmt, isPoll)
}
