package variables

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
)

// A placeholder is parsed as its index between two of Unicode's noncharacters. To the parser
// that is a literal in every context, and no part of a name before it.
const markOpen, markClose = "\uFDD0", "\uFDD1"

var mark = lazy.Regexp(markOpen + `(\d+)` + markClose)

type quoting int

const (
	nowhere quoting = iota // a name or other syntax, which cannot be data
	bare
	single
	dollarSingle // bash's $'…'
	double
	expanded // an unquoted heredoc, or the word of "${x:-…}": as in double quotes, but they cannot be closed
	verbatim // a quoted heredoc
	arithmetic
	comment
)

// place is where in a script a placeholder stands.
type place struct {
	quoting    quoting
	integer    bool               // the shell evaluates it as arithmetic
	backquoted bool               // the shell reads it twice
	braced     bool               // inside ${…} or a pattern list, where shells differ over quoted text
	heredocs   []*syntax.Redirect // those around it, outermost first
}

func (p place) quoted(q quoting) place {
	p.quoting = q
	return p
}

func (p place) computed() place {
	p.quoting, p.integer = arithmetic, true
	return p
}

// places is where each placeholder of a script stands.
type places []place

func findPlaces(marked, shell string, count int) (places, error) {
	language := syntax.LangBash
	if shell == "" || shell == "sh" || shell == "dash" {
		language = syntax.LangPOSIX
	}
	file, err := syntax.NewParser(syntax.Variant(language), syntax.KeepComments(true)).Parse(strings.NewReader(marked), "")
	if err != nil {
		advice := ""
		if errors.As(err, new(syntax.LangError)) && language == syntax.LangPOSIX {
			advice = `: for bash, set shell = "bash"`
		}
		return nil, fmt.Errorf("the script cannot take placeholders, as it does not parse: %w%s", err, advice)
	}
	found := make(places, count)
	found.walk(file, place{quoting: bare})
	return found, nil
}

func (ps places) note(text string, at place) {
	for _, m := range mark().FindAllStringSubmatch(text, -1) {
		i, _ := strconv.Atoi(m[1])
		ps[i] = at
	}
}

// walk notes the placeholders under root, which stands at a given place.
func (ps places) walk(root syntax.Node, at place) {
	syntax.Walk(root, func(node syntax.Node) bool { return ps.enter(node, at) })
}

// inside walks what is under root, but not root itself.
func (ps places) inside(root syntax.Node, at place) {
	syntax.Walk(root, func(node syntax.Node) bool { return node == root || ps.enter(node, at) })
}

// enter says whether what is under node stands at the same place. If not, it has walked that itself.
func (ps places) enter(node syntax.Node, at place) bool {
	switch n := node.(type) {
	case *syntax.Comment:
		ps.note(n.Text, at.quoted(comment))
	case *syntax.Lit:
		ps.note(n.Value, at)
	case *syntax.SglQuoted:
		switch {
		case at.quoting != bare: // the quotes are only characters there
		case n.Dollar:
			at.quoting = dollarSingle
		default:
			at.quoting = single
		}
		ps.note(n.Value, at)
	case *syntax.DblQuoted:
		if at.quoting == bare {
			at.quoting = double
		}
		ps.inside(n, at)
	case *syntax.CmdSubst:
		ps.inside(n, place{quoting: bare, backquoted: at.backquoted || n.Backquotes, braced: at.braced, heredocs: at.heredocs})
	case *syntax.ExtGlob:
		// The parser keeps the list as one literal, so quotes in it would go unseen.
		if !strings.ContainsAny(n.Pattern.Value, "'\"`$") {
			at.braced = true
			ps.inside(n, at)
		}
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop:
		ps.inside(n, at.computed())
	case *syntax.ParamExp:
		ps.parameter(n, at)
	case *syntax.Redirect:
		ps.redirect(n, at)
	case *syntax.Assign:
		ps.element(n.Index, n.Value, at)
		if n.Array != nil {
			ps.walk(n.Array, at)
		}
	case *syntax.ArrayElem:
		ps.inside(n, at) // for its comments
		ps.element(n.Index, n.Value, at)
	case *syntax.WordIter:
		for _, item := range n.Items {
			ps.walk(item, at)
		}
	case *syntax.FuncDecl:
		ps.walk(n.Body, at)
	case *syntax.CallExpr:
		ps.call(n, at)
	default:
		if !evaluates(node) {
			return true
		}
		at.integer = true
		ps.inside(n, at)
	}
	return false
}

var comparesIntegers = []string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}

// evaluates says whether bash reads the words of a command as arithmetic, quoted or not.
func evaluates(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.LetClause:
		return true
	case *syntax.BinaryTest:
		return slices.Contains(comparesIntegers, n.Op.String())
	case *syntax.DeclClause:
		return slices.ContainsFunc(n.Args, func(arg *syntax.Assign) bool {
			return arg.Naked && arg.Value != nil && strings.HasPrefix(arg.Value.Lit(), "-") && strings.Contains(arg.Value.Lit(), "i")
		})
	}
	return false
}

// call treats let and [[ as bash does also in a script for sh, which on some systems is bash.
func (ps places) call(n *syntax.CallExpr, at place) {
	for _, assign := range n.Assigns {
		ps.walk(assign, at)
	}
	compares := func(i int) bool { return i < len(n.Args) && slices.Contains(comparesIntegers, n.Args[i].Lit()) }
	for i, arg := range n.Args {
		name := n.Args[0].Lit()
		at.integer = i > 0 && (name == "let" || name == "[[" && (compares(i-1) || compares(i+1)))
		ps.walk(arg, at)
	}
}

func (ps places) element(index syntax.ArithmExpr, value *syntax.Word, at place) {
	if index != nil {
		ps.walk(index, at.computed())
	}
	if value != nil {
		ps.walk(value, at)
	}
}

func (ps places) parameter(n *syntax.ParamExp, at place) {
	at.braced = true
	ps.element(n.Index, nil, at)
	if n.Slice != nil {
		ps.element(n.Slice.Offset, nil, at)
		ps.element(n.Slice.Length, nil, at)
	}
	// Quotes around the whole expansion do not reach into a pattern.
	pattern := at.quoted(bare)
	pattern.integer = false
	if at.quoting == expanded && len(at.heredocs) > 0 {
		pattern.quoting = nowhere // dash takes no notice of quotes in a heredoc's patterns
	}
	if n.Repl != nil {
		ps.element(nil, n.Repl.Orig, pattern)
		pattern.integer = at.integer
		ps.element(nil, n.Repl.With, pattern)
	}
	switch {
	case n.Exp == nil || n.Exp.Op == syntax.OtherParamOps:
	case strings.ContainsAny(n.Exp.Op.String(), "#%^,"):
		ps.element(nil, n.Exp.Word, pattern)
	case at.quoting == double:
		ps.element(nil, n.Exp.Word, at.quoted(expanded))
	default:
		ps.element(nil, n.Exp.Word, at)
	}
}

func (ps places) redirect(n *syntax.Redirect, at place) {
	if n.Op != syntax.Hdoc && n.Op != syntax.DashHdoc {
		ps.walk(n.Word, at)
		return
	}
	at.heredocs = append(slices.Clip(at.heredocs), n)
	at.quoting = expanded
	if _, quoted := delimiter(n); quoted {
		at.quoting = verbatim
	}
	ps.element(nil, n.Hdoc, at)
}

// delimiter gives the line that ends a heredoc, and whether any of it was quoted.
func delimiter(heredoc *syntax.Redirect) (line string, quoted bool) {
	for node := range syntax.Preorder(heredoc.Word) {
		switch n := node.(type) {
		case *syntax.Lit:
			line += strings.ReplaceAll(n.Value, `\`, "")
			quoted = quoted || strings.Contains(n.Value, `\`)
		case *syntax.SglQuoted:
			line, quoted = line+n.Value, true
		case *syntax.DblQuoted:
			quoted = true
		}
	}
	return line, quoted
}
