// Package tomlfile reads TOML files within stated limits, knows the line of
// every key, and decodes them strictly into tagged structs (see package keys).
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/BurntSushi/toml"

	"github.com/journey/journey/internal/lang/keys"
)

// The limits of one file.
const (
	MaxSize  = 4 << 20
	MaxDepth = 64
)

// Problem is a fault at a place in a file.
type Problem struct {
	keys.Pos
	Message string `json:"message"`
}

// Error gives the problem on one line.
func (p *Problem) Error() string {
	return p.String() + ": " + strings.ReplaceAll(p.Message, "\n", `\n`)
}

// Document is a parsed file.
type Document struct {
	Table map[string]any
	name  string
	*outline
}

// Read gives the text of the file at path as an editor shows it: with no byte
// order mark, and with LF for CRLF, so that a script in it means the same either way.
// Messages call the file name.
func Read(path, name string) ([]byte, *Problem) {
	data, err := readBounded(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("cannot be read: %w", pathErr.Err)
		}
		return nil, &Problem{keys.Pos{File: name, Line: 1}, err.Error()}
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return data, nil
}

func readBounded(path string) ([]byte, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file")
	case info.Size() > MaxSize:
		return nil, fmt.Errorf("is %d bytes, and a TOML file may be at most 4 MiB: move large content to a template, and copy it", info.Size())
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// Parse reads the text that Read gave. The limits are checked first, because
// the parser has none, and cannot recover from running out of stack.
func Parse(text []byte, name string) (*Document, *Problem) {
	s := scan(string(text))
	if s.refusal != "" {
		return nil, &Problem{keys.Pos{File: name, Line: s.refusedAt}, s.refusal}
	}
	// The parser hands its own map to an any, where it would copy it into a map.
	var table any
	if err := toml.Unmarshal(text, &table); err != nil {
		problem := &Problem{keys.Pos{File: name, Line: 1}, err.Error()}
		if parseErr, ok := errors.AsType[toml.ParseError](err); ok {
			// The fault is the last byte that the parser read. Its own line is one too far when that ends a line.
			stop := min(max(parseErr.Position.Start+parseErr.Position.Len-1, 0), len(text))
			problem.Line, problem.Message = 1+bytes.Count(text[:stop], []byte("\n")), "not valid TOML: "+parseErr.Message
			problem.Message += slip(text, stop)
		}
		return nil, problem
	}
	// The parser drops a = 2 in silence where a.b = 1 came before it.
	if s.repeat != "" {
		return nil, &Problem{keys.Pos{File: name, Line: s.repeatedAt}, s.repeat}
	}
	root, _ := table.(map[string]any)
	return &Document{Table: root, name: name, outline: &s.outline}, nil
}

// slip names a usual cause of a fault at stop, where an editor would not show it.
func slip(text []byte, stop int) string {
	line := text[bytes.LastIndexByte(text[:stop], '\n')+1:]
	line, _, _ = bytes.Cut(line, []byte("\n"))
	switch {
	case bytes.ContainsRune(line, '\r'):
		return "; a line ends in CR alone: save the file with LF or CRLF"
	case bytes.HasPrefix(line, []byte("```")):
		return "; remove the Markdown fence around the file"
	case bytes.ContainsRune(line, '\u00a0'):
		return "; this line has a no-break space: type a plain one"
	case bytes.ContainsAny(line, "“”‘’"):
		return "; this line has curly quotes: type straight ones"
	case bytes.ContainsRune(line, '\\'):
		return "; a backslash stays as written only in 'single quotes'"
	}
	return ""
}

// Place is a key, a table or a list's member in a document. One that the file
// does not have stands at the line of the nearest that it does.
type Place struct {
	doc     *Document
	node    int32
	missing bool
}

// Root gives the top-level table.
func (d *Document) Root() Place { return Place{doc: d} }

// Key gives a key of this table.
func (p Place) Key(name string) Place {
	node, ok := p.doc.children[edge{p.node, name}]
	if !ok || p.missing {
		return Place{p.doc, p.node, true}
	}
	return Place{p.doc, node, false}
}

// Index gives a member of this list.
func (p Place) Index(i int) Place { return p.Key(strconv.Itoa(i)) }

// Path follows a dotted path, in which the members of lists are numbers.
func (p Place) Path(dotted string) Place {
	for dotted != "" {
		if whole := p.Key(dotted); whole.Given() {
			return whole // a quoted key may hold dots
		}
		var first string
		first, dotted, _ = strings.Cut(dotted, ".")
		p = p.Key(first)
	}
	return p
}

// Given says whether the file has this key.
func (p Place) Given() bool { return !p.missing }

// Top gives the top-level key that the place is under.
func (p Place) Top() string {
	top := p.node
	for p.doc.nodes[top].depth > 1 {
		top = p.doc.nodes[top].parent
	}
	for name := range p.doc.Table {
		if p.doc.children[edge{0, name}] == top {
			return name
		}
	}
	return ""
}

// Compare orders two places of one document as the file does.
func (p Place) Compare(other Place) int { return int(p.node - other.node) }

// Pos gives the file and line.
func (p Place) Pos() keys.Pos {
	return keys.Pos{File: p.doc.name, Line: int(p.doc.nodes[p.node].line)}
}
