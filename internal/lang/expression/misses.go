package expression

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/variables"
)

// Misses finds the members that a filter asked for and never got, and its comparisons that could not match.
// A filter takes a missing member for no
// match, so one with a typing mistake matches nothing, and a check that nothing matched cannot fail.
// The zero value is ready to use, by one goroutine.
type Misses struct {
	found  map[memberRead]bool
	missed map[memberRead][]string // for each, the names that were there instead
	doubts doubts
}

// memberRead is a member, and the source text of what it was read from.
type memberRead struct{ owner, name string }

// note records one read of a member. It does nothing if m is nil.
func (m *Misses) note(from, key any, owner string, err error) {
	if m == nil {
		return
	}
	if m.found == nil {
		m.found, m.missed = map[memberRead]bool{}, map[memberRead][]string{}
	}
	read := memberRead{owner, variables.Format(key)}
	_, isList := from.([]any)
	_, byName := key.(string)
	switch {
	case err == nil:
		m.found[read] = true
	case !isMissing(err), isList && !byName: // A list that is too short is no typing mistake.
	case len(m.missed[read]) == 0:
		table, _ := from.(map[string]any)
		m.missed[read] = slices.Sorted(maps.Keys(table))
	}
}

// Warnings returns one for each member that was never there, and each comparison that could not match. key is the filter's key.
func (m *Misses) Warnings(key string) []warning.Warning {
	all := m.doubts.warnings()
	for read, others := range m.missed {
		inPredicate := strings.HasPrefix(read.owner, "#") || strings.HasPrefix(read.owner, ".")
		problem := fmt.Sprintf("%s.%s was missing each time that %s read it", read.owner, read.name, key)
		switch {
		case inPredicate:
			problem = fmt.Sprintf("a member of a list had no %s, so %s did not look at the rest of that list", read.name, key)
		case m.found[read]:
			continue
		}
		all = append(all, warning.New(warning.MissingMember, "%s%s: correct the name, or write ?.%s if it may be missing",
			problem, suggest.Hint(read.name, others), read.name))
	}
	return warning.Sorted(all)
}
