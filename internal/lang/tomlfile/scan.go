package tomlfile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// maxWork limits the parser's time, which for each key grows with the depth and length of its whole
// path. The limit comes to about a second. A 4 MiB file of ordinary keys stays below it.
const maxWork = 4 << 20

// outline is the tree of a file's keys. Node 0 is the top-level table, and the rest are in file order.
type outline struct {
	nodes    []node
	children map[edge]int32
}

// edge leads from a table to a key, or from a list to the member with that number.
type edge struct {
	parent int32
	name   string
}

// node is one key, table or member of a list.
type node struct {
	parent int32
	line   int32
	depth  int32
	length int32 // of its dotted path, in bytes
	tables int32 // how many [[headers]] have named it

	start, end int32 // the offsets of its value, if that is a string
}

// scanner builds the outline of a file in one pass, because the parser does not expose the lines of keys.
// It reads valid TOML as the parser does. It skips anything else, which the parser then reports,
// and it stops early only at a limit.
type scanner struct {
	outline
	text   string
	offset int
	line   int32
	work   int // an estimate of the parser's cost so far; see maxWork

	limitError     string // the first limit that the file exceeds
	limitLine      int
	duplicateError string // the first key that is given twice
	duplicateLine  int
}

// scan outlines text, and returns the scanner with its results.
func scan(text string) *scanner {
	capacity := min(strings.Count(text, "\n")+4, 1024)
	s := &scanner{text: text, line: 1}
	s.nodes = append(make([]node, 0, capacity), node{line: 1})
	s.children = make(map[edge]int32, capacity)
	for table := int32(0); s.skipBlank(); {
		if s.peek() == '[' {
			table = s.scanHeader()
		} else {
			s.scanPair(table)
		}
	}
	return s
}

// scanHeader reads [a.b] or [[a.b]], and returns the table that the next keys belong to.
func (s *scanner) scanHeader() int32 {
	s.offset++
	isList := s.accept('[')
	var table int32
	for more := true; more; more = s.accept('.') {
		if n := s.nodes[table].tables; n > 0 {
			table, _ = s.child(table, strconv.Itoa(int(n-1)))
		}
		table, _ = s.child(table, s.scanName())
	}
	for s.accept(']') {
	}
	if isList {
		s.nodes[table].tables++
		table, _ = s.child(table, strconv.Itoa(int(s.nodes[table].tables-1)))
	}
	return table
}

// scanPair reads key = value. It always advances, even on invalid input.
func (s *scanner) scanPair(table int32) {
	start := s.offset
	var name string
	var existed bool
	for more := true; more; more = s.accept('.') {
		name = s.scanName()
		table, existed = s.child(table, name)
	}
	if existed && s.duplicateError == "" {
		s.duplicateLine = int(s.line)
		s.duplicateError = fmt.Sprintf("%q is already given on line %d: keep one of the two", name, s.nodes[table].line)
	}
	if s.accept('=') && s.skipBlank() {
		s.scanValue(table)
	} else if s.offset == start {
		s.offset++
	}
}

// scanValue reads the value of a node. It always advances, even on invalid input.
func (s *scanner) scanValue(parent int32) {
	switch s.peek() {
	case '"', '\'':
		start := s.offset
		s.skipString()
		s.nodes[parent].start, s.nodes[parent].end = int32(start), int32(s.offset)
	case '{':
		for s.offset++; s.skipBlank() && !s.accept('}'); {
			if !s.accept(',') {
				s.scanPair(parent)
			}
		}
	case '[':
		s.offset++
		for i := 0; s.skipBlank() && !s.accept(']'); {
			if s.accept(',') {
				continue
			}
			// A scalar on the same line as its list needs no node: the list's line is its line.
			member := parent
			isNested := s.peek() == '[' || s.peek() == '{'
			if isNested || s.line != s.nodes[parent].line || s.nodes[parent].depth >= MaxDepth {
				member, _ = s.child(parent, strconv.Itoa(i))
			}
			s.scanValue(member)
			i++
		}
	default:
		for s.offset++; s.offset < len(s.text) && strings.IndexByte(",]}#\n", s.text[s.offset]) < 0; {
			s.offset++
		}
	}
}

// scanName reads one part of a key, and the spaces around it.
func (s *scanner) scanName() string {
	s.skipSpaces()
	start := s.offset
	quote := s.peek()
	if quote != '"' && quote != '\'' {
		for s.offset < len(s.text) && isBare(s.text[s.offset]) {
			s.offset++
		}
		name := s.text[start:s.offset]
		s.skipSpaces()
		return name
	}
	s.skipString()
	written := s.text[start:s.offset]
	s.skipSpaces()
	if quote == '"' && strings.Contains(written, `\`) {
		var unescaped struct{ Name string }
		_, _ = toml.Decode("Name = "+written, &unescaped) // a bad escape is the parser's to report
		return unescaped.Name
	}
	return strings.TrimSuffix(written[1:], written[:1])
}

// isBare reports whether c may be part of a key that has no quotes.
func isBare(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

// skipString skips a basic or literal string, on one line or several.
func (s *scanner) skipString() {
	quote := s.peek()
	end := s.text[s.offset : s.offset+1]
	if rest := s.text[s.offset:]; len(rest) >= 3 && rest[1] == quote && rest[2] == quote {
		end = rest[:3]
	}
	for s.offset += len(end); s.offset < len(s.text); s.offset++ {
		switch c := s.text[s.offset]; {
		case c == '\n' && len(end) == 1:
			return
		case c == '\n':
			s.line++
		case c == '\\' && quote == '"' && s.offset+1 < len(s.text) && s.text[s.offset+1] != '\n':
			s.offset++
		case c == quote && strings.HasPrefix(s.text[s.offset:], end):
			s.offset += len(end)
			for len(end) == 3 && s.accept(quote) { // the text itself may end in quotes
			}
			return
		}
	}
}

// child finds or adds a node, and reports whether it was there. Past a limit it ends the scan.
func (s *scanner) child(parent int32, name string) (id int32, existed bool) {
	above := s.nodes[parent]
	next := node{parent: parent, line: s.line, depth: above.depth + 1, length: above.length + int32(len(name))}
	s.work += int(next.depth + next.length/32)
	switch {
	case next.depth > MaxDepth:
		s.stopAtLimit("tables, lists and dotted keys may nest at most 64 deep")
	case s.work > maxWork:
		s.stopAtLimit("too many long or deeply nested keys to read: split the file, or move its data to a template")
	}
	id, existed = s.children[edge{parent, name}]
	if !existed {
		id = int32(len(s.nodes))
		s.nodes = append(s.nodes, next)
		s.children[edge{parent, name}] = id
	}
	return id, existed
}

func (s *scanner) stopAtLimit(message string) {
	if s.limitError == "" {
		s.limitError = message
		s.limitLine = int(s.line)
	}
	s.offset = len(s.text)
}

// skipBlank skips spaces, line ends and comments, and reports whether any text is left.
func (s *scanner) skipBlank() bool {
	for ; s.offset < len(s.text); s.offset++ {
		switch s.text[s.offset] {
		case '\n':
			s.line++
		case ' ', '\t', '\r':
		case '#':
			for s.offset+1 < len(s.text) && s.text[s.offset+1] != '\n' {
				s.offset++
			}
		default:
			return true
		}
	}
	return false
}

func (s *scanner) skipSpaces() {
	for s.accept(' ') || s.accept('\t') {
	}
}

func (s *scanner) peek() byte {
	if s.offset < len(s.text) {
		return s.text[s.offset]
	}
	return 0
}

// accept skips c if it comes next, and reports whether it did.
func (s *scanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.offset++
	return true
}
