package variables

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/shellscript"
)

// A marker stands in for a placeholder while a script is parsed. It is the placeholder's index between two
// Unicode noncharacters, which the parser reads as a literal everywhere, and never as part of a name.
const markerOpen, markerClose = "\uFDD0", "\uFDD1"

var marker = lazy.Regexp(markerOpen + `(\d+)` + markerClose)

// quoting is how the shell treats the text at some point of a script.
type quoting int

const (
	inSyntax quoting = iota // a name or other syntax, which cannot be data
	unquoted
	singleQuoted
	dollarQuoted // bash's $'…'
	doubleQuoted
	expandedText  // an unquoted heredoc, or the word of "${x:-…}": as in double quotes, but they cannot be closed
	quotedHeredoc // a heredoc with a quoted delimiter, in which nothing is expanded
	inArithmetic
	inComment
)

// shellContext describes the shell syntax around a placeholder.
type shellContext struct {
	quoting    quoting
	integer    bool               // the shell evaluates it as arithmetic
	backquoted bool               // the shell reads it twice
	braced     bool               // inside ${…} or a pattern list, where shells differ over quoted text
	heredocs   []*syntax.Redirect // those around it, outermost first
}

func (c shellContext) withQuoting(q quoting) shellContext {
	c.quoting = q
	return c
}

func (c shellContext) asArithmetic() shellContext {
	c.quoting = inArithmetic
	c.integer = true
	return c
}

// shellContexts holds the context of each placeholder of a script, by index.
type shellContexts []shellContext

// findContexts parses a script that has count markers, and returns the context of each.
func findContexts(marked, shell string, count int) (shellContexts, error) {
	language := syntax.LangBash
	if shell == "" || shell == "sh" || shell == "dash" {
		language = syntax.LangPOSIX
	}
	file, err := shellscript.Parse(marked, syntax.Variant(language), syntax.KeepComments(true))
	if err != nil {
		advice := ""
		if errors.As(err, new(syntax.LangError)) && language == syntax.LangPOSIX {
			advice = `: for bash, set shell = "bash"`
		}
		return nil, fmt.Errorf("the script cannot take placeholders, as it does not parse: %w%s", err, advice)
	}
	found := make(shellContexts, count)
	found.walk(file, shellContext{quoting: unquoted})
	return found, nil
}

// record sets the context of every marker in text.
func (cs shellContexts) record(text string, where shellContext) {
	for _, m := range marker().FindAllStringSubmatch(text, -1) {
		i, _ := strconv.Atoi(m[1])
		cs[i] = where
	}
}

// walk records the markers in root, whose own context is where.
func (cs shellContexts) walk(root syntax.Node, where shellContext) {
	syntax.Walk(root, func(node syntax.Node) bool { return cs.visit(node, where) })
}

// walkChildren is like walk, but skips root itself.
func (cs shellContexts) walkChildren(root syntax.Node, where shellContext) {
	syntax.Walk(root, func(node syntax.Node) bool { return node == root || cs.visit(node, where) })
}

// visit reports whether the children of node share its context. If they do not, it has walked them itself.
func (cs shellContexts) visit(node syntax.Node, where shellContext) bool {
	switch n := node.(type) {
	case *syntax.Comment:
		cs.record(n.Text, where.withQuoting(inComment))
	case *syntax.Lit:
		cs.record(n.Value, where)
	case *syntax.SglQuoted:
		switch {
		case where.quoting != unquoted: // the quotes are only characters there
		case n.Dollar:
			where.quoting = dollarQuoted
		default:
			where.quoting = singleQuoted
		}
		cs.record(n.Value, where)
	case *syntax.DblQuoted:
		if where.quoting == unquoted {
			where.quoting = doubleQuoted
		}
		cs.walkChildren(n, where)
	case *syntax.CmdSubst:
		cs.walkChildren(n, shellContext{quoting: unquoted, backquoted: where.backquoted || n.Backquotes, braced: where.braced, heredocs: where.heredocs})
	case *syntax.ExtGlob:
		// The parser keeps the list as one literal, so quotes in it would go unseen.
		if !strings.ContainsAny(n.Pattern.Value, "'\"`$") {
			where.braced = true
			cs.walkChildren(n, where)
		}
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop:
		cs.walkChildren(n, where.asArithmetic())
	case *syntax.ParamExp:
		cs.walkParameter(n, where)
	case *syntax.Redirect:
		cs.walkRedirect(n, where)
	case *syntax.Assign:
		cs.walkIndexAndWord(n.Index, n.Value, where)
		if n.Array != nil {
			cs.walk(n.Array, where)
		}
	case *syntax.ArrayElem:
		cs.walkChildren(n, where) // for its comments
		cs.walkIndexAndWord(n.Index, n.Value, where)
	case *syntax.WordIter:
		for _, item := range n.Items {
			cs.walk(item, where)
		}
	case *syntax.FuncDecl:
		cs.walk(n.Body, where)
	case *syntax.CallExpr:
		cs.walkCall(n, where)
	default:
		if !evaluatesArithmetic(node) {
			return true
		}
		where.integer = true
		cs.walkChildren(n, where)
	}
	return false
}

var integerComparisons = []string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}

// evaluatesArithmetic reports whether bash reads the words of a command as arithmetic, quoted or not.
func evaluatesArithmetic(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.LetClause:
		return true
	case *syntax.BinaryTest:
		return slices.Contains(integerComparisons, n.Op.String())
	case *syntax.DeclClause:
		return slices.ContainsFunc(n.Args, func(arg *syntax.Assign) bool {
			// The flag -i, as in declare -i, makes the variables integers.
			isFlag := arg.Naked && arg.Value != nil && strings.HasPrefix(arg.Value.Lit(), "-")
			return isFlag && strings.Contains(arg.Value.Lit(), "i")
		})
	}
	return false
}

// walkCall walks a simple command. It treats let and [[ as bash does even in a script for sh,
// because on some systems sh is bash.
func (cs shellContexts) walkCall(n *syntax.CallExpr, where shellContext) {
	for _, assign := range n.Assigns {
		cs.walk(assign, where)
	}
	compares := func(i int) bool { return i < len(n.Args) && slices.Contains(integerComparisons, n.Args[i].Lit()) }
	for i, arg := range n.Args {
		name := n.Args[0].Lit()
		where.integer = false
		if i > 0 {
			isCompared := name == "[[" && (compares(i-1) || compares(i+1))
			where.integer = name == "let" || isCompared
		}
		cs.walk(arg, where)
	}
}

// walkIndexAndWord walks an arithmetic index and a word, either of which may be nil.
func (cs shellContexts) walkIndexAndWord(index syntax.ArithmExpr, value *syntax.Word, where shellContext) {
	if index != nil {
		cs.walk(index, where.asArithmetic())
	}
	if value != nil {
		cs.walk(value, where)
	}
}

// walkParameter walks the parts of a ${…} expansion.
func (cs shellContexts) walkParameter(n *syntax.ParamExp, where shellContext) {
	where.braced = true
	cs.walkIndexAndWord(n.Index, nil, where)
	if n.Slice != nil {
		cs.walkIndexAndWord(n.Slice.Offset, nil, where)
		cs.walkIndexAndWord(n.Slice.Length, nil, where)
	}
	// Quotes around the whole expansion do not reach into a pattern.
	pattern := where.withQuoting(unquoted)
	pattern.integer = false
	if where.quoting == expandedText && len(where.heredocs) > 0 {
		pattern.quoting = inSyntax // dash takes no notice of quotes in a heredoc's patterns
	}
	if n.Repl != nil {
		cs.walkIndexAndWord(nil, n.Repl.Orig, pattern)
		pattern.integer = where.integer
		cs.walkIndexAndWord(nil, n.Repl.With, pattern)
	}
	switch {
	case n.Exp == nil || n.Exp.Op == syntax.OtherParamOps:
	case strings.ContainsAny(n.Exp.Op.String(), "#%^,"):
		cs.walkIndexAndWord(nil, n.Exp.Word, pattern)
	case where.quoting == doubleQuoted:
		cs.walkIndexAndWord(nil, n.Exp.Word, where.withQuoting(expandedText))
	default:
		cs.walkIndexAndWord(nil, n.Exp.Word, where)
	}
}

func (cs shellContexts) walkRedirect(n *syntax.Redirect, where shellContext) {
	if n.Op != syntax.Hdoc && n.Op != syntax.DashHdoc {
		cs.walk(n.Word, where)
		return
	}
	where.heredocs = append(slices.Clip(where.heredocs), n)
	where.quoting = expandedText
	if _, quoted := heredocDelimiter(n); quoted {
		where.quoting = quotedHeredoc
	}
	cs.walkIndexAndWord(nil, n.Hdoc, where)
}

// heredocDelimiter returns the line that ends a heredoc, and whether any of it was quoted.
func heredocDelimiter(heredoc *syntax.Redirect) (line string, quoted bool) {
	for node := range syntax.Preorder(heredoc.Word) {
		switch n := node.(type) {
		case *syntax.Lit:
			line += strings.ReplaceAll(n.Value, `\`, "")
			quoted = quoted || strings.Contains(n.Value, `\`)
		case *syntax.SglQuoted:
			line += n.Value
			quoted = true
		case *syntax.DblQuoted:
			quoted = true
		}
	}
	return line, quoted
}
