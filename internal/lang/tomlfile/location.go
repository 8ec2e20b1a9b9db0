package tomlfile

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/lang/keys"
)

// Location identifies a key, a table or a member of a list in a document. A location that the file
// does not have is still usable: its line is that of the nearest enclosing one that exists.
type Location struct {
	doc     *Document
	node    int32
	missing bool
}

// Root returns the top-level table.
func (d *Document) Root() Location { return Location{doc: d} }

// Key returns a key of this table.
func (loc Location) Key(name string) Location {
	node, ok := loc.doc.children[edge{loc.node, name}]
	if members, isRearranged := loc.doc.rearranged[loc.node]; isRearranged {
		node, ok = members[name]
	}
	if !ok || loc.missing {
		return Location{loc.doc, loc.node, true}
	}
	return Location{loc.doc, node, false}
}

// Index returns a member of this list.
func (loc Location) Index(i int) Location { return loc.Key(strconv.Itoa(i)) }

// Path follows a dotted path, in which the members of lists are numbers.
func (loc Location) Path(dotted string) Location {
	for dotted != "" {
		if whole := loc.Key(dotted); whole.Exists() {
			return whole // a quoted key may hold dots
		}
		var first string
		first, dotted, _ = strings.Cut(dotted, ".")
		loc = loc.Key(first)
	}
	return loc
}

// Exists reports whether the file has this key.
func (loc Location) Exists() bool { return !loc.missing }

// TopKey returns the top-level key that the location is under.
func (loc Location) TopKey() string {
	for node := loc.node; node != 0; node = loc.doc.nodes[node].parent {
		for name := range loc.doc.Table {
			if loc.doc.Root().Key(name).node == node {
				return name
			}
		}
	}
	return ""
}

// Compare orders two locations of one document by where they are in the file.
func (loc Location) Compare(other Location) int { return int(loc.node - other.node) }

// Pos returns the file and line.
func (loc Location) Pos() keys.Pos {
	return keys.Pos{File: loc.doc.name, Line: int(loc.doc.nodes[cmp.Or(loc.node, loc.doc.rootNode)].line)}
}
