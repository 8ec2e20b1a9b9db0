package scriptcheck

import (
	"iter"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/shellscript"
)

// tree is a parsed script. It tells what becomes of a command's status, from where the command stands.
type tree struct {
	source string
	file   *syntax.File
	parent map[syntax.Node]syntax.Node
	// commands holds the simple commands by their names.
	commands map[string][]*syntax.Stmt
	// constants holds the value of each variable that is assigned once, and nil for the others.
	constants map[string]*syntax.Word
	// next holds the statement that follows another in a list, other than the script's own.
	next map[*syntax.Stmt]*syntax.Stmt
	// afterTrap holds the statements of such a list that follow a trap or an exec 2>, and so may be meant to fail.
	afterTrap map[*syntax.Stmt]bool
	// lastSubstitution holds the last $(…) of each statement.
	lastSubstitution map[*syntax.Stmt]syntax.Node
}

// parse returns nil for a script that does not parse.
func parse(script string) *tree {
	file, err := shellscript.Parse(script)
	if err != nil {
		return nil
	}
	t := &tree{
		source: script, file: file, parent: map[syntax.Node]syntax.Node{}, commands: map[string][]*syntax.Stmt{},
		constants: map[string]*syntax.Word{}, next: map[*syntax.Stmt]*syntax.Stmt{}, afterTrap: map[*syntax.Stmt]bool{},
		lastSubstitution: map[*syntax.Stmt]syntax.Node{},
	}
	path := []syntax.Node{nil}
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
		} else {
			t.parent[node] = path[len(path)-1]
			path = append(path, node)
			t.index(node)
			t.indexList(node)
		}
		return true
	})
	return t
}

func (t *tree) index(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.Stmt:
		if call, ok := node.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			name := call.Args[0].Lit()
			t.commands[name] = append(t.commands[name], node)
		}
	case *syntax.CmdSubst:
		t.lastSubstitution[nearest[*syntax.Stmt](t, node)] = node
	case *syntax.Assign:
		if node.Name == nil || node.Naked {
			return
		}
		value := node.Value
		if _, isRepeated := t.constants[node.Name.Value]; isRepeated {
			value = nil
		}
		t.constants[node.Name.Value] = value
	}
}

// indexList notes what comes before and after each statement in a group, a substitution or the body of a clause.
func (t *tree) indexList(node syntax.Node) {
	var list []*syntax.Stmt
	switch node := node.(type) {
	case *syntax.Block:
		list = node.Stmts
	case *syntax.Subshell:
		list = node.Stmts
	case *syntax.CmdSubst:
		list = node.Stmts
	case *syntax.ProcSubst:
		list = node.Stmts
	case *syntax.ForClause:
		list = node.Do
	case *syntax.WhileClause:
		list = node.Do
	case *syntax.IfClause:
		list = node.Then
	case *syntax.CaseItem:
		list = node.Stmts
	}
	for i := 1; i < len(list); i++ {
		before := list[i-1]
		t.next[before] = list[i]
		t.afterTrap[list[i]] = t.afterTrap[before] || runs(before, "trap") || runs(before, "exec") && movesErrors(before)
	}
}

func (t *tree) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(t.source))
	return t.source[min(int(node.Pos().Offset()), end):end]
}

// enclosing yields a node, and then each node around it, if it has the type T.
func enclosing[T syntax.Node](t *tree, node syntax.Node) iter.Seq[T] {
	return func(yield func(T) bool) {
		for at := node; at != nil; at = t.parent[at] {
			if found, ok := at.(T); ok && !yield(found) {
				return
			}
		}
	}
}

// nearest returns the first node that enclosing yields, or nil.
func nearest[T syntax.Node](t *tree, node syntax.Node) (found T) {
	for found = range enclosing[T](t, node) {
		break
	}
	return found
}

// within reports whether is holds of a statement that contains node, or is node.
func (t *tree) within(node syntax.Node, is func(*syntax.Stmt) bool) bool {
	for stmt := range enclosing[*syntax.Stmt](t, node) {
		if is(stmt) {
			return true
		}
	}
	return false
}

// holds reports whether is holds of a statement inside node, or of node itself.
func holds(node syntax.Node, is func(*syntax.Stmt) bool) bool {
	for inner := range syntax.Preorder(node) {
		if stmt, ok := inner.(*syntax.Stmt); ok && is(stmt) {
			return true
		}
	}
	return false
}

// running returns a test for a simple command with one of the names.
func running(names ...string) func(*syntax.Stmt) bool {
	return func(stmt *syntax.Stmt) bool { return runs(stmt, names...) }
}

// rightOf returns what follows a statement and an operator, or nil if that operator does not follow it.
func (t *tree) rightOf(stmt *syntax.Stmt, operator syntax.BinCmdOperator) *syntax.Stmt {
	if pair, ok := t.parent[stmt].(*syntax.BinaryCmd); ok && pair.Op == operator && pair.X == stmt {
		return pair.Y
	}
	return nil
}

// isCondition reports whether a statement is the condition of an if or a loop.
func (t *tree) isCondition(stmt *syntax.Stmt) bool {
	switch clause := t.parent[stmt].(type) {
	case *syntax.IfClause:
		return slices.Contains(clause.Cond, stmt)
	case *syntax.WhileClause:
		return slices.Contains(clause.Cond, stmt)
	}
	return false
}

// isAsked reports whether the shell takes a statement's status for an answer, and so turns -e off inside it.
func (t *tree) isAsked(stmt *syntax.Stmt) bool {
	return stmt.Negated || t.isCondition(stmt) || t.rightOf(stmt, syntax.AndStmt) != nil || t.rightOf(stmt, syntax.OrStmt) != nil
}

// mayFail reports whether a statement has an || that lets the script go on without it.
func (t *tree) mayFail(stmt *syntax.Stmt) bool {
	fallback := t.rightOf(stmt, syntax.OrStmt)
	return fallback != nil && !givesUp(fallback)
}

// isRequired reports whether the script gives up if a statement's command fails, by an || or an if that turns -e off inside it.
func (t *tree) isRequired(stmt *syntax.Stmt) bool {
	if clause, ok := t.parent[stmt].(*syntax.IfClause); ok && t.isCondition(stmt) {
		return stmt.Negated && slices.ContainsFunc(clause.Then, givesUp)
	}
	fallback := t.rightOf(stmt, syntax.OrStmt)
	return !stmt.Negated && fallback != nil && givesUp(fallback)
}

// isDenied reports whether the script is meant to fail if a statement's command succeeds.
func (t *tree) isDenied(stmt *syntax.Stmt) bool {
	then := t.rightOf(stmt, syntax.AndStmt)
	if stmt.Negated {
		return !t.within(stmt, t.isCondition) && !t.within(stmt, t.mayFail) && (then == nil || isTest(then))
	}
	if clause, ok := t.parent[stmt].(*syntax.IfClause); ok && t.isCondition(stmt) {
		return slices.ContainsFunc(clause.Then, givesUp)
	}
	return then != nil && givesUp(then)
}

// givesUp reports whether a statement ends in a failure, as exit 1 does.
func givesUp(stmt *syntax.Stmt) bool {
	if block, ok := stmt.Cmd.(*syntax.Block); ok {
		return slices.ContainsFunc(block.Stmts, givesUp)
	}
	args := arguments(stmt)
	return runs(stmt, "false") || runs(stmt, "exit", "return") && len(args) == 1 && args[0].Lit() != "0"
}

// isLoop reports whether a statement is a loop.
func isLoop(stmt *syntax.Stmt) bool {
	_, isFor := stmt.Cmd.(*syntax.ForClause)
	_, isWhile := stmt.Cmd.(*syntax.WhileClause)
	return isFor || isWhile
}

// isPoll reports whether a statement is a loop that may try something until it works.
func isPoll(stmt *syntax.Stmt) bool {
	if loop, ok := stmt.Cmd.(*syntax.WhileClause); ok && (loop.Until || !slices.ContainsFunc(loop.Cond, running("read"))) {
		return true
	}
	return isLoop(stmt) && holds(stmt, running("sleep", "break"))
}

// losesStatus reports whether the shell drops the status of $(…), as it does everywhere but for the last one in a bare assignment.
func (t *tree) losesStatus(substitution syntax.Node) bool {
	stmt := nearest[*syntax.Stmt](t, substitution)
	return !runs(stmt, "") || t.lastSubstitution[stmt] != substitution
}

// arguments returns the words after a simple command's name.
func arguments(stmt *syntax.Stmt) []*syntax.Word {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[1:]
	}
	return nil
}

// hasFlag reports whether a simple command has a flag, by its letter or its long name.
func hasFlag(stmt *syntax.Stmt, letter rune, long string) bool {
	return slices.ContainsFunc(arguments(stmt), func(word *syntax.Word) bool {
		flags, isFlag := strings.CutPrefix(word.Lit(), "-")
		return flags == "-"+long || isFlag && !strings.HasPrefix(flags, "-") && strings.ContainsRune(flags, letter)
	})
}

// testWords returns the operands and operators of test, [ … ] or a [[ … ]] with one operator at most.
func testWords(stmt *syntax.Stmt) []*syntax.Word {
	if args := arguments(stmt); runs(stmt, "test") {
		return args
	} else if runs(stmt, "[") && len(args) > 0 {
		return args[:len(args)-1]
	}
	clause, ok := stmt.Cmd.(*syntax.TestClause)
	if !ok {
		return nil
	}
	operator := func(text string) *syntax.Word {
		return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
	}
	switch test := clause.X.(type) {
	case *syntax.Word:
		return []*syntax.Word{test}
	case *syntax.UnaryTest:
		if x, ok := test.X.(*syntax.Word); ok {
			return []*syntax.Word{operator(test.Op.String()), x}
		}
	case *syntax.BinaryTest:
		x, xIsWord := test.X.(*syntax.Word)
		if y, ok := test.Y.(*syntax.Word); ok && xIsWord {
			return []*syntax.Word{x, operator(test.Op.String()), y}
		}
	}
	return nil
}

// parts returns the parts of a word, without the double quotes around any.
func parts(word *syntax.Word) (list []syntax.WordPart) {
	for _, part := range word.Parts {
		if quoted, ok := part.(*syntax.DblQuoted); ok {
			list = append(list, quoted.Parts...)
		} else {
			list = append(list, part)
		}
	}
	return list
}

// constantText returns what a word has besides its expansions.
func constantText(word *syntax.Word) string {
	var text strings.Builder
	for _, part := range parts(word) {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		}
	}
	return text.String()
}

// variable returns the name in a word that is only $name or ${name}, quoted or not, and else "".
func (t *tree) variable(word *syntax.Word) string {
	if list := parts(word); len(list) == 1 {
		if _, ok := list[0].(*syntax.ParamExp); ok {
			if name := strings.Trim(t.text(list[0]), "${}"); syntax.ValidName(name) {
				return name
			}
		}
	}
	return ""
}

// movesErrors reports whether a command has 2>, which shows that it may be meant to fail.
func movesErrors(stmt *syntax.Stmt) bool {
	return slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool {
		return r.Op == syntax.RdrAll || r.N != nil && r.N.Value == "2"
	})
}
