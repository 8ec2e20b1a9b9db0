// Package tomlfile reads and writes TOML files.
//
// Read loads a file, and Parse turns it into a Document. Both enforce limits on size and depth.
// A Location finds the line of any key in a Document. A Decoder fills tagged structs (see package
// keys), and collects unknown keys and wrong types as Problems, each with its file and line.
//
// A View puts a document's values together in another way, and ReplaceStrings edits a file in place.
//
// FormatString, FormatMultiline, FormatKey and FormatValue write TOML that is easy to read.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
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

// Problem is an error or a warning about a line of a file.
type Problem struct {
	keys.Pos
	Message string `json:"message"`
}

// Error returns the problem on one line.
func (p *Problem) Error() string {
	return p.String() + ": " + strings.ReplaceAll(p.Message, "\n", `\n`)
}

// Document is a parsed file.
type Document struct {
	Table map[string]any
	name  string
	*outline
	source *string

	// These are set in a View.
	rootNode   int32                      // the node whose line the top-level table has
	rearranged map[int32]map[string]int32 // the tables and lists whose members are not the outline's
}

// Read returns the text of the file at path as an editor shows it: with no byte
// order mark, and with LF for CRLF, so that a script in it means the same either way.
// name is what messages call the file.
func Read(path, name string) ([]byte, *Problem) {
	data, err := readBounded(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("cannot be read: %w", pathErr.Err)
		}
		return nil, &Problem{keys.Pos{File: name, Line: 1}, err.Error()}
	}
	return asEditorShows(data), nil
}

const byteOrderMark = "\ufeff"

func asEditorShows(data []byte) []byte {
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return data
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

// Parse parses the text that Read returned. The limits are checked first, because
// the parser has none, and cannot recover from running out of stack.
func Parse(text []byte, name string) (*Document, *Problem) {
	s := scan(string(text))
	if s.limitError != "" {
		return nil, &Problem{keys.Pos{File: name, Line: s.limitLine}, s.limitError}
	}
	// Decoding into an any takes the parser's own map. Decoding into a map would copy it.
	var table any
	if err := toml.Unmarshal(text, &table); err != nil {
		return nil, syntaxProblem(err, text, name)
	}
	// The parser silently drops a = 2 if a.b = 1 came before it.
	if s.duplicateError != "" {
		return nil, &Problem{keys.Pos{File: name, Line: s.duplicateLine}, s.duplicateError}
	}
	root, _ := table.(map[string]any)
	return &Document{Table: root, name: name, outline: &s.outline, source: &s.text}, nil
}

// syntaxProblem converts an error of the parser.
func syntaxProblem(err error, text []byte, name string) *Problem {
	parseErr, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return &Problem{keys.Pos{File: name, Line: 1}, err.Error()}
	}
	// The error is at the last byte that the parser read. The parser's own line
	// number is one too high if that byte ends a line.
	offset := min(max(parseErr.Position.Start+parseErr.Position.Len-1, 0), len(text))
	line := 1 + bytes.Count(text[:offset], []byte("\n"))
	return &Problem{keys.Pos{File: name, Line: line}, "not valid TOML: " + parseErr.Message + syntaxHint(text, offset)}
}

// syntaxHint returns a likely cause of a syntax error at offset that is hard to see in an editor, or "".
func syntaxHint(text []byte, offset int) string {
	line := text[bytes.LastIndexByte(text[:offset], '\n')+1:]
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
