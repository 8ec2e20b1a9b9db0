package catalogue

import (
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
)

// maxRows is the most rows that one journey may have.
const maxRows = 10_000

func (c *checker) checkMatrix(j *Journey) {
	rows := max(1, len(j.FromCheckpoints))
	for _, axis := range j.Matrix {
		at := c.root.Key("matrix").Key(axis.Name)
		c.checkVariableName(at, axis.Name)
		if axis.Values != nil && len(axis.Values) == 0 {
			c.Errorf(at, "the axis %s has no values, so the journey would have no rows", axis.Name)
		}
		c.checkStrings(at, &axis.Values, nil)
		rows = min(rows*len(axis.Values), maxRows+1)
		seen := map[string]bool{}
		for i, value := range axis.Values {
			table, isTable := value.(map[string]any)
			if isTable {
				value = table["name"]
			}
			switch value.(type) {
			case nil, []any, map[string]any:
				c.Errorf(at.Index(i), `a value of the axis %s must be a text, a number, true or false, or a table with a name: { name = "…", … }`, axis.Name)
				continue
			}
			label := variables.Format(value)
			if seen[label] {
				c.Errorf(at.Index(i), "the axis %s has %q twice, and two rows would have one name", axis.Name, label)
			}
			seen[label] = true
		}
	}
	if rows > maxRows {
		c.Errorf(c.root.Key("matrix"), "one journey may have at most 10,000 rows, and this one has more: drop values, or split it")
	}
}

// axisValues returns every value that name takes in this file, and reports whether name
// is an axis of its matrix or a member of one.
func (c *checker) axisValues(name string) ([]any, bool) {
	j, ok := c.model.(*Journey)
	if !ok {
		return nil, false
	}
	head, member, dotted := strings.Cut(name, ".")
	i := slices.IndexFunc(j.Matrix, func(a Axis) bool { return a.Name == head })
	if i < 0 {
		return nil, false
	}
	if !dotted {
		return j.Matrix[i].Values, true
	}
	var values []any
	for _, value := range j.Matrix[i].Values {
		if table, _ := value.(map[string]any); table[member] != nil {
			values = append(values, table[member])
		}
	}
	return values, true
}

// checkAxisMember checks that some table of an axis has a member.
func (c *checker) checkAxisMember(at tomlfile.Location, axis, member string) {
	values, _ := c.axisValues(axis)
	var members []string
	for _, value := range values {
		table, _ := value.(map[string]any)
		if table[member] != nil {
			return
		}
		members = slices.AppendSeq(members, maps.Keys(table))
	}
	if len(members) > 0 {
		c.Errorf(at, "no value of the axis %s has %q%s", axis, member, suggest.Hint(member, members))
	}
}
