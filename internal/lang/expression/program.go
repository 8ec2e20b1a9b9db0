// Package expression compiles and evaluates the expressions of a catalogue.
//
// The language is expr-lang's, made stricter where it would let a mistake pass. Reading
// a missing member is an error unless ?. is next to it, and integers are exact.
// A name before "(" is a function, and any other name is a variable.
//
// [Compile] parses the source with expr-lang, and rewrites the tree so that variables,
// members and operators call this package's hooks. The hooks apply the stricter rules,
// and record the values that a failure shows. A [Program] is then evaluated in an [Env]:
// with Value for any value, with Check as an assertion, or with Matches as a filter.
package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	source     string
	tree       ast.Node // as it was parsed
	root       *clause
	inspection func() Inspection
	names      []string            // the variables that it reads
	members    map[string][]string // for each variable, the members that it reads by a constant name
	// wholeUses counts, for each variable, its uses other than to read a member by a constant name.
	wholeUses map[string]int
	mocks     []string // the constant ids in requests("ID")
	anyMock   bool     // it calls requests with a computed id
}

// clause is either a top-level && or || with its two sides, or compiled code. This package
// evaluates those two operators itself, so that a filter can go on to the right side of ||
// when the left side reads a missing member.
type clause struct {
	or          bool // || if true, and && if false
	left, right *clause
	code        *vm.Program // nil for && and ||
}

// Source returns the expression as it was written.
func (p *Program) Source() string { return p.source }

// String returns the expression in a standard form, which has no choice of blanks or quotes.
func (p *Program) String() string { return p.tree.String() }

// Names returns the variables that the expression reads, in the order of their first use.
func (p *Program) Names() []string { return slices.Clone(p.names) }

// Members returns the members of a variable that the expression names with a constant,
// as in env.HOME or ports["web"].
func (p *Program) Members(name string) []string { return slices.Clone(p.members[name]) }

// UsesWhole reports whether the expression may read members of a variable that Members does not list, as in steps[id].
func (p *Program) UsesWhole(name string) bool { return p.wholeUses[name] > 0 }

// Calls reports whether the expression calls one of these functions of this package.
func (p *Program) Calls(functions ...string) bool {
	return ast.Find(p.tree, func(node ast.Node) bool {
		call, ok := node.(*ast.CallNode)
		return ok && slices.Contains(functions, call.Callee.String())
	}) != nil
}

// Steps returns the ids in steps["id"] and steps.id.
func (p *Program) Steps() []string { return p.Members("steps") }

// Compile compiles an expression. Its error says what is wrong, but does not repeat the source.
func Compile(source string) (*Program, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	tree, err := parser.Parse(quoteLargeIntegers(source))
	if err != nil {
		return nil, withPosition(err)
	}
	p := &Program{source: source, tree: tree.Node, wholeUses: map[string]int{}}
	p.inspection = sync.OnceValue(func() Inspection { return inspect(tree.Node) })
	r := &rewriter{program: p, nothings: map[ast.Node]*nothing{}, soughtAt: map[*ast.MemberNode]ast.Node{}}
	rewritten := r.node(tree.Node)
	if r.err != nil {
		return nil, r.err
	}
	// With no functions configured, the checker takes every name for a variable of any type.
	if _, err := checker.Check(tree, &conf.Config{}); err != nil {
		return nil, withPosition(err)
	}
	if p.root, err = compileClause(rewritten, tree.Source); err != nil {
		return nil, err
	}
	return p, nil
}

// compileClause splits node at its top-level && and || operators, and compiles the parts.
func compileClause(node ast.Node, source file.Source) (*clause, error) {
	binary, isBinary := node.(*ast.BinaryNode)
	if !isBinary || !slices.Contains([]string{"&&", "and", "||", "or"}, binary.Operator) {
		code, err := compiler.Compile(&parser.Tree{Node: node, Source: source}, &conf.Config{ShortCircuit: true, Functions: hooks})
		return &clause{code: code}, err
	}
	left, err := compileClause(binary.Left, source)
	if err != nil {
		return nil, err
	}
	right, err := compileClause(binary.Right, source)
	if err != nil {
		return nil, err
	}
	return &clause{or: binary.Operator == "||" || binary.Operator == "or", left: left, right: right}, nil
}

// withPosition rewrites an error of expr-lang as one line that ends with the position.
func withPosition(err error) error {
	var at *file.Error
	if !errors.As(err, &at) {
		return err
	}
	if strings.Contains(at.Message, "char escape") {
		at.Message += " (a regular expression goes in backticks, as in `\\d+`, where a backslash stays as written)"
	}
	if at.Line > 1 {
		return fmt.Errorf("%s, at line %d, column %d of the expression", at.Message, at.Line, at.Column+1)
	}
	return fmt.Errorf("%s, at column %d of the expression", at.Message, at.Column+1)
}

// Cache compiles each source once. It is safe for concurrent use, and a nil Cache compiles every time.
type Cache struct{ programs sync.Map }

// NewCache returns an empty cache.
func NewCache() *Cache { return &Cache{} }

// Compile is like the function Compile, but reuses an earlier program for the same source.
func (c *Cache) Compile(source string) (*Program, error) {
	if c == nil {
		return Compile(source)
	}
	if p, ok := c.programs.Load(source); ok {
		return p.(*Program), nil
	}
	p, err := Compile(source)
	if err == nil {
		c.programs.Store(source, p)
	}
	return p, err
}
