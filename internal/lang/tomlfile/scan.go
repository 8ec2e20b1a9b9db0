package tomlfile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// maxWork bounds the parser's time, which for each key grows with the depth and length of its
// whole path. It is about a second, and more than 4 MiB of ordinary keys come to.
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

type node struct {
	parent int32
	line   int32
	depth  int32
	length int32 // of its dotted path, in bytes
	tables int32 // how many [[headers]] have named it
}

// scanner outlines a file in one pass. It reads valid TOML as the parser does, and passes
// over anything else, which the parser then reports: it gives up only at a limit.
type scanner struct {
	outline
	text string
	at   int
	line int32
	work int

	refusal, repeat       string
	refusedAt, repeatedAt int
}

func scan(text string) *scanner {
	guess := min(strings.Count(text, "\n")+4, 1024)
	s := &scanner{text: text, line: 1}
	s.nodes, s.children = append(make([]node, 0, guess), node{line: 1}), make(map[edge]int32, guess)
	for table := int32(0); s.skipBlank(); {
		if s.peek() == '[' {
			table = s.header()
		} else {
			s.pair(table)
		}
	}
	return s
}

// header reads [a.b] or [[a.b]], and gives the table that the next keys belong to.
func (s *scanner) header() int32 {
	s.at++
	list := s.take('[')
	var table int32
	for more := true; more; more = s.take('.') {
		if n := s.nodes[table].tables; n > 0 {
			table, _ = s.child(table, strconv.Itoa(int(n-1)))
		}
		table, _ = s.child(table, s.name())
	}
	for s.take(']') {
	}
	if list {
		s.nodes[table].tables++
		table, _ = s.child(table, strconv.Itoa(int(s.nodes[table].tables-1)))
	}
	return table
}

// pair reads key = value. It always moves on.
func (s *scanner) pair(table int32) {
	start := s.at
	var name string
	var known bool
	for more := true; more; more = s.take('.') {
		name = s.name()
		table, known = s.child(table, name)
	}
	if known && s.repeat == "" {
		s.repeatedAt = int(s.line)
		s.repeat = fmt.Sprintf("%q is already given on line %d: keep one of the two", name, s.nodes[table].line)
	}
	if s.take('=') && s.skipBlank() {
		s.value(table)
	} else if s.at == start {
		s.at++
	}
}

// value reads the value of a node. It always moves on.
func (s *scanner) value(of int32) {
	switch s.peek() {
	case '"', '\'':
		s.quoted()
	case '{':
		for s.at++; s.skipBlank() && !s.take('}'); {
			if !s.take(',') {
				s.pair(of)
			}
		}
	case '[':
		s.at++
		for i := 0; s.skipBlank() && !s.take(']'); {
			if s.take(',') {
				continue
			}
			// A plain member on its list's line needs no node to be placed.
			member := of
			if c := s.peek(); c == '[' || c == '{' || s.line != s.nodes[of].line || s.nodes[of].depth >= MaxDepth {
				member, _ = s.child(of, strconv.Itoa(i))
			}
			s.value(member)
			i++
		}
	default:
		for s.at++; s.at < len(s.text) && strings.IndexByte(",]}#\n", s.text[s.at]) < 0; {
			s.at++
		}
	}
}

// name reads one part of a key, and the spaces around it.
func (s *scanner) name() string {
	s.skipSpaces()
	start := s.at
	quote := s.peek()
	if quote != '"' && quote != '\'' {
		for s.at < len(s.text) && isBare(s.text[s.at]) {
			s.at++
		}
		name := s.text[start:s.at]
		s.skipSpaces()
		return name
	}
	s.quoted()
	written := s.text[start:s.at]
	s.skipSpaces()
	if quote == '"' && strings.Contains(written, `\`) {
		var unescaped struct{ Name string }
		_, _ = toml.Decode("Name = "+written, &unescaped) // a bad escape is the parser's to report
		return unescaped.Name
	}
	return strings.TrimSuffix(written[1:], written[:1])
}

func isBare(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

// quoted reads a string of any of the four sorts.
func (s *scanner) quoted() {
	quote := s.peek()
	end := s.text[s.at : s.at+1]
	if rest := s.text[s.at:]; len(rest) >= 3 && rest[1] == quote && rest[2] == quote {
		end = rest[:3]
	}
	for s.at += len(end); s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == '\n' && len(end) == 1:
			return
		case c == '\n':
			s.line++
		case c == '\\' && quote == '"' && s.at+1 < len(s.text) && s.text[s.at+1] != '\n':
			s.at++
		case c == quote && strings.HasPrefix(s.text[s.at:], end):
			s.at += len(end)
			for len(end) == 3 && s.take(quote) { // the text itself may end in quotes
			}
			return
		}
	}
}

// child finds or adds a node, and says whether it was there. Past a limit it ends the scan.
func (s *scanner) child(parent int32, name string) (id int32, known bool) {
	above := s.nodes[parent]
	next := node{parent: parent, line: s.line, depth: above.depth + 1, length: above.length + int32(len(name))}
	s.work += int(next.depth + next.length/32)
	switch {
	case next.depth > MaxDepth:
		s.refuse("tables, lists and dotted keys may nest at most 64 deep")
	case s.work > maxWork:
		s.refuse("too many long or deeply nested keys to read: split the file, or move its data to a template")
	}
	if id, known = s.children[edge{parent, name}]; !known {
		id = int32(len(s.nodes))
		s.nodes = append(s.nodes, next)
		s.children[edge{parent, name}] = id
	}
	return id, known
}

func (s *scanner) refuse(why string) {
	if s.refusal == "" {
		s.refusal, s.refusedAt = why, int(s.line)
	}
	s.at = len(s.text)
}

// skipBlank passes spaces, line ends and comments, and says whether any text is left.
func (s *scanner) skipBlank() bool {
	for ; s.at < len(s.text); s.at++ {
		switch s.text[s.at] {
		case '\n':
			s.line++
		case ' ', '\t', '\r':
		case '#':
			for s.at+1 < len(s.text) && s.text[s.at+1] != '\n' {
				s.at++
			}
		default:
			return true
		}
	}
	return false
}

func (s *scanner) skipSpaces() {
	for s.take(' ') || s.take('\t') {
	}
}

func (s *scanner) peek() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}
