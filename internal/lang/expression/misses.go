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
	// decisive is a member whose lack kept a record from matching, though nil in its place would match. It may be "".
	decisive string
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
	if len(all) == 0 && m.decisive != "" {
		all = append(all, warning.New(warning.MissingMember,
			"%s passed over one that has no %s, though it is true of that one: give the member a default, as in (a?.b ?? \"\"), or first rule that one out with &&", key, m.decisive))
	}
	return warning.Sorted(all)
}

// doubtSkip looks again at a record that a filter passed over for a missing member. A filter such as token != "t" asks
// for just that record, so a check that nothing matched would say the reverse of what happened.
func (p *Program) doubtSkip(env Env) {
	misses := env.Misses
	if misses == nil || misses.decisive != "" {
		return
	}
	env.Misses, env.Ctx = nil, warning.Muted(env.Context())
	var lacking []string
	e := &evaluation{env: env, filter: true, lacking: &lacking}
	if holds, err := e.runBool(p.root); holds && err == nil && len(lacking) > 0 {
		misses.decisive = lacking[0]
	}
}

// memberOrNil returns from[key], or nil if that is missing. It adds a missing or null member to e.lacking.
func (e *evaluation) memberOrNil(from, key any, owner string) (any, error) {
	value, err := member(from, key, true, owner)
	if value = absentToNil(value); value == nil && err == nil {
		*e.lacking = append(*e.lacking, owner+"."+variables.Format(key))
	}
	return value, err
}

// orZero returns value, or zero in place of a nil that stands for a missing member.
func (e *evaluation) orZero(value, zero any) any {
	if value == nil && e.lacking != nil {
		return zero
	}
	return value
}
