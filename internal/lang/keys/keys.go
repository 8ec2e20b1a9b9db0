// Package keys holds the value types that TOML keys share, and the errors that
// point at a key.
//
// A struct describes a TOML table through these field tags:
//
//	toml:"name"       the key
//	help:"Text."      its entry in the schema and the reference
//	required:"true"   it must be given
//	unsets:"true"     in this table of strings, false is read as Unset
//	enum:"a,b"        the values it may take
//	as:"…"            how its strings take placeholders and are checked; see package variables
//	operand:"true"    a check looks for this text, so it is refused if it is empty, as written or once
//	                  its placeholders are replaced. That is the default for as:"regexp" and as:"expr".
//	operand:"false"   an empty one means something
package keys

import (
	"fmt"
	"strconv"
)

// Pos is a line of a file. File is relative to the repository's root where it is inside it.
type Pos struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Error is a problem with one key of a table. The loader looks up the line of that key.
type Error struct {
	Key     string // dotted, below the table; list indices are numbers
	Message string
}

func (e *Error) Error() string { return e.Message }

// Invalid returns an *Error for key. An empty key stands for the whole table.
func Invalid(key, format string, args ...any) error {
	return &Error{Key: key, Message: fmt.Sprintf(format, args...)}
}
