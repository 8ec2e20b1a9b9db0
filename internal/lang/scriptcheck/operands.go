package scriptcheck

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/shellscript"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
)

// This file finds the tests and commands that are written so that they cannot check what they seem to.

var (
	// mayTest matches a script in which fixedTests may find something. It spares most scripts the parser.
	mayTest = lazy.Regexp(`(?:\btest|\[) .*[$=<>]|["']~/|&>|[^$]\(\(|^\(\(|-exec |\b(?:diff|cmp) `)
	// bareName matches a name, with the $ or ${ before it if it is only read there.
	bareName = lazy.Regexp(`(?:\$\{?)?[A-Za-z_]\w*(?::?=)?`)
	// setByShell matches the variables that need no assignment.
	setByShell = lazy.Regexp(`^(?:_|BASH\w*|COPROC\w*|EPOCH\w+|E?UID|FUNCNAME|GROUPS|HOSTNAME|\w+TYPE|IFS|LINENO|MAPFILE|OPT\w+|PIPESTATUS|PPID|PS\d|(?:OLD)?PWD|S?RANDOM|REPLY|SECONDS|SHELL\w*|SHLVL)$`)
	// fileTest matches the operators of test that look at a file.
	fileTest = lazy.Regexp(`^-[defhLrswx]$`)
	// openHeredoc matches the parser's error for a here-document with no end.
	openHeredoc = lazy.Regexp("unclosed here-document [`'\"](.+)[`'\"]")
)

// fixedTests returns a warning for each statement whose form keeps it from checking what it seems to, in shell.
func fixedTests(file *syntax.File, shell string) (found []warning.Warning) {
	for node := range syntax.Preorder(file) {
		stmt, ok := node.(*syntax.Stmt)
		if !ok {
			continue
		}
		name, why := warning.AlwaysTrue, ""
		switch words := testWords(stmt); {
		case len(words) == 1 && strings.Contains(constantText(words[0]), "="):
			why = "tests only that one word is not empty: put blanks around the ="
		case len(words) == 2 && words[0].Lit() == "-n" && runs(stmt, "test", "[") && mayVanish(words[1]):
			why = "holds of an empty value too: put what follows -n in double quotes"
		case len(words) == 1 && slices.ContainsFunc(stmt.Redirs, looksLikeComparison) && runs(stmt, "test", "["):
			why = "takes < or > for a redirection, and tests only that one word is not empty: write -lt or -gt"
		case len(words) == 1 && isCount(words[0]), len(words) == 2 && words[0].Lit() == "-n" && isCount(words[1]):
			why = "tests only that a count is not empty, which holds of 0 too: compare it with -gt 0"
		case shell != "bash" && isArithmetic(stmt):
			name, why = warning.CouldNotLook, `has (( )), which sh takes for a command in two subshells: use [ ], or write shell = "bash"`
		case shell != "bash" && slices.ContainsFunc(stmt.Redirs, movesBothStreams):
			name, why = warning.IgnoredFailure, "has &>, with which sh puts the command in the background and ignores its status: write >file 2>&1"
		case len(words) == 3 && (words[1].Lit() == "<" || words[1].Lit() == ">") && (isNumberUnlikeDate(words[0]) || isNumberUnlikeDate(words[2])):
			name, why = warning.TextOrder, "compares a number as text: write -lt or -gt"
		case len(words) > 1 && fileTest().MatchString(words[len(words)-2].Lit()) && hasQuotedTilde(words[len(words)-1]):
			name, why = warning.LiteralPath, `has ~ in quotes, where it is not the home: write "$HOME/…", or "./~/…" for a folder of that name`
		case comparesFileWithItself(stmt):
			why = "compares a file with itself: name the expected file"
		case endsInExecutedTest(stmt):
			name, why = warning.IgnoredFailure, `goes on if its test fails, since find ignores the status of -exec … \; : test each file in a loop`
		default:
			continue
		}
		found = append(found, warning.New(name, "line %d of the script %s", stmt.Pos().Line(), why))
	}
	return found
}

// isArithmetic reports whether a statement is a (( )) with an operator. Without one, it may be a command in two subshells.
func isArithmetic(stmt *syntax.Stmt) bool {
	sum, ok := stmt.Cmd.(*syntax.ArithmCmd)
	if !ok {
		return false
	}
	_, isWord := sum.X.(*syntax.Word)
	return !isWord
}

func movesBothStreams(r *syntax.Redirect) bool { return r.Op == syntax.RdrAll || r.Op == syntax.AppAll }

// isNumberUnlikeDate reports whether a word is a literal number. One of four digits or more may be a date or a time, which
// does compare as text, so it counts only if it starts with 10, as 1000 and 1024 do.
func isNumberUnlikeDate(word *syntax.Word) bool {
	text := word.Lit()
	mayBeDate := len(text) >= 4 && !strings.HasPrefix(text, "10")
	return text != "" && strings.Trim(text, "0123456789") == "" && !mayBeDate
}

func hasQuotedTilde(word *syntax.Word) bool {
	_, isBare := word.Parts[0].(*syntax.Lit)
	list := parts(word)
	return !isBare && len(list) > 0 && strings.HasPrefix(constantText(&syntax.Word{Parts: list[:1]}), "~/")
}

// looksLikeComparison reports whether a redirection is a bare < or > to something other than a device.
func looksLikeComparison(r *syntax.Redirect) bool {
	return r.N == nil && (r.Op == syntax.RdrOut || r.Op == syntax.RdrIn) && !strings.HasPrefix(constantText(r.Word), "/dev/")
}

// isCount reports whether a word is only the output of grep -c or wc, which print a number whatever they find.
func isCount(word *syntax.Word) bool {
	list := parts(word)
	if len(list) != 1 {
		return false
	}
	output, ok := list[0].(*syntax.CmdSubst)
	if !ok || len(output.Stmts) != 1 {
		return false
	}
	last := output.Stmts[0]
	if pipe, ok := last.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		last = pipe.Y
	}
	args := arguments(last)
	return len(last.Redirs) == 0 && runs(last, "grep") && len(args) > 0 && args[0].Lit() == "-c" || runs(last, "wc") && !movesErrors(last)
}

// comparesFileWithItself reports whether a statement is diff or cmp of one plain name twice.
func comparesFileWithItself(stmt *syntax.Stmt) bool {
	args := arguments(stmt)
	if !runs(stmt, "diff", "cmp") || len(args) < 2 || len(args) > 3 {
		return false
	}
	name := args[len(args)-1].Lit()
	hasOnlyFlag := len(args) == 2 || slices.Contains([]string{"-q", "-r", "-s", "-u"}, args[0].Lit())
	return hasOnlyFlag && name != "" && name == args[len(args)-2].Lit()
}

// mayVanish reports whether a word is only an expansion with no quotes, of which an empty value leaves no argument.
func mayVanish(word *syntax.Word) bool {
	_, isVariable := word.Parts[0].(*syntax.ParamExp)
	_, isOutput := word.Parts[0].(*syntax.CmdSubst)
	return len(word.Parts) == 1 && (isVariable || isOutput)
}

// endsInExecutedTest reports whether a statement is a find whose only action is a test, of which nothing comes.
func endsInExecutedTest(stmt *syntax.Stmt) bool {
	if !runs(stmt, "find") {
		return false
	}
	var words []string
	for _, word := range arguments(stmt) {
		words = append(words, strings.TrimPrefix(constantText(word), `\`))
	}
	action := words[slices.Index(words, "-exec")+1:]
	if len(action) == len(words) || len(action) < 2 || slices.Index(action, ";") != len(action)-1 {
		return false
	}
	return action[0] == "test" || action[0] == "[" || action[0] == "grep" && slices.Contains(action, "-q") || action[0] == "cmp" && slices.Contains(action, "-s")
}

// swallowedLines returns a warning if a script does not parse because blanks hide the end of a here-document.
// The shell runs such a script, and takes the rest of it for text.
func swallowedLines(script string, parseErr error) []warning.Warning {
	end := subject(openHeredoc().FindStringSubmatch(parseErr.Error()))
	for i, line := range strings.Split(script, "\n") {
		if end != "" && line != end && strings.TrimSpace(line) == end {
			return []warning.Warning{warning.New(warning.NeverRuns,
				"line %d of the script does not end its here-document, so the rest is text and never runs: remove the blanks around %s", i+1, end)}
		}
	}
	return nil
}

// UnsetOperands returns a warning if a script tests a variable that neither it nor its environment sets, where that looks
// like a slip: the other side may be empty too, or the script sets a like name. A test that a variable is unset has neither.
// It also warns of an unset variable in grep's arguments, and of a lower-case one in any command's.
func UnsetOperands(script string, environ func() []string) []warning.Warning {
	if !strings.Contains(script, "$") {
		return nil
	}
	// There are many ways to set a variable, and each has its name with no $, or before an =.
	mentioned := map[string]bool{}
	var assigned, read []string
	for _, word := range bareName().FindAllString(script, -1) {
		name := strings.Trim(word, "${:=")
		if strings.HasSuffix(word, "=") {
			assigned = append(assigned, name)
		}
		if word[0] == '$' {
			read = append(read, name)
		}
		mentioned[name] = mentioned[name] || word[0] != '$' || strings.HasSuffix(word, "=")
	}
	isUnset := func(name string) bool {
		return name != "" && !mentioned[name] && !setByShell().MatchString(name) &&
			!slices.ContainsFunc(environ(), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	}
	if !slices.ContainsFunc(read, isUnset) {
		return nil
	}
	t := parse(script)
	if t == nil || shellscript.RunsUnseenCode(t.file) {
		return nil
	}
	for node := range syntax.Preorder(t.file) {
		if name := t.argumentName(node); isUnset(name) && (name != strings.ToUpper(name) || runs(nearest[*syntax.Stmt](t, node), "grep")) {
			return []warning.Warning{warning.New(warning.MissingReference,
				"line %d of the script reads $%s, which nothing sets: write {%[2]s} for a journey's variable, or ${%[2]s-} if it may be unset", node.Pos().Line(), name)}
		}
		stmt, ok := node.(*syntax.Stmt)
		if !ok {
			continue
		}
		words := testWords(stmt)
		for i, word := range words {
			name := t.variable(word)
			if !isUnset(name) {
				continue
			}
			hint := ""
			// Short and numbered names are alike on purpose, and one in capitals may be meant of the environment.
			if len(name) > 2 && !strings.ContainsAny(name, "0123456789") && name != strings.ToUpper(name) {
				hint = suggest.Hint(name, assigned)
			}
			comparesExpansions := len(words) == 3 && words[1].Lit() != "" && words[0].Lit() != "!" && strings.Contains(t.text(words[2-i]), "$")
			if hint != "" || comparesExpansions && (!t.isAsked(stmt) || t.isRequired(stmt)) {
				return []warning.Warning{warning.New(warning.MissingReference,
					"line %d of the script tests $%s, which nothing sets%s: correct the name, or write ${%[2]s-} if it may be unset", stmt.Pos().Line(), name, hint)}
			}
		}
	}
	return nil
}

// argumentName returns the name if node is $name or ${name} in a command's argument, and else "". It leaves out the
// uses that an unset variable suits: a test, an echo, optional arguments with no quotes, and a proxy's address.
func (t *tree) argumentName(node syntax.Node) string {
	if _, ok := node.(*syntax.ParamExp); !ok {
		return ""
	}
	stmt := nearest[*syntax.Stmt](t, node)
	name := strings.Trim(t.text(node), "${}")
	isGuarded := strings.Contains(t.source, "${"+name+":") || strings.Contains(t.source, "${"+name+"-") || strings.Contains(t.source, "export $(")
	isOptional := isGuarded || mayVanish(nearest[*syntax.Word](t, node)) || strings.HasSuffix(name, "_proxy")
	if !syntax.ValidName(name) || isOptional || len(arguments(stmt)) == 0 || runs(stmt, "test", "[", "echo", "printf") {
		return ""
	}
	return name
}
