// Package expression compiles and evaluates the expressions of a catalogue.
//
// The language is expr-lang's, made stricter where it would let a mistake pass: a member
// that is not there is an error unless ?. is beside it, and integers are exact to 64 bits.
// A name before "(" is a function, and any other name is a variable.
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
	source  string
	root    *clause
	names   []string
	members map[string][]string
}

// clause is an && or || at the top of an expression, or else code. They are kept apart
// so that a filter can go on to the right of || when the left reads a missing member.
type clause struct {
	or          bool
	left, right *clause
	code        *vm.Program
}

// Source gives the expression as it was written.
func (p *Program) Source() string { return p.source }

// Names gives the variables that the expression reads, in the order of their first use.
func (p *Program) Names() []string { return slices.Clone(p.names) }

// Members gives the members of a variable that are named by a constant, as in env.HOME or ports["web"].
func (p *Program) Members(name string) []string { return slices.Clone(p.members[name]) }

// Steps gives the ids in steps["id"] and steps.id.
func (p *Program) Steps() []string { return p.Members("steps") }

// Compile gives the program of source. Its error says what is wrong, but does not repeat the source.
func Compile(source string) (*Program, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	tree, err := parser.Parse(quoteLargeIntegers(source))
	if err != nil {
		return nil, located(err)
	}
	p := &Program{source: source}
	r := &rewriter{program: p}
	rewritten := r.node(tree.Node)
	if r.err != nil {
		return nil, r.err
	}
	// With no functions configured, the checker takes every name for a variable of any type.
	if _, err := checker.Check(tree, &conf.Config{}); err != nil {
		return nil, located(err)
	}
	if p.root, err = compileClause(rewritten, tree.Source); err != nil {
		return nil, err
	}
	return p, nil
}

func compileClause(node ast.Node, source file.Source) (c *clause, err error) {
	c = &clause{}
	if n, ok := node.(*ast.BinaryNode); ok && slices.Contains([]string{"&&", "and", "||", "or"}, n.Operator) {
		c.or = n.Operator == "||" || n.Operator == "or"
		if c.left, err = compileClause(n.Left, source); err == nil {
			c.right, err = compileClause(n.Right, source)
		}
		return c, err
	}
	c.code, err = compiler.Compile(&parser.Tree{Node: node, Source: source}, &conf.Config{ShortCircuit: true, Functions: hooks})
	return c, err
}

// located puts one of expr-lang's errors on a single line.
func located(err error) error {
	var at *file.Error
	if !errors.As(err, &at) {
		return err
	}
	if at.Line > 1 {
		return fmt.Errorf("%s, at line %d, column %d of the expression", at.Message, at.Line, at.Column+1)
	}
	return fmt.Errorf("%s, at column %d of the expression", at.Message, at.Column+1)
}

// Cache compiles each source once. It is safe for concurrent use, and a nil one remembers nothing.
type Cache struct{ programs sync.Map }

// NewCache gives an empty cache.
func NewCache() *Cache { return &Cache{} }

// Compile gives the program of source.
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
