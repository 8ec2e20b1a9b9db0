package catalogue

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/values"
)

// Ask is one precondition.
type Ask struct {
	Key   string // as written, such as min_commits
	Value any
}

// Asks gives the journey's preconditions, by key.
func (j *Journey) Asks() []Ask {
	var asks []Ask
	for _, key := range slices.Sorted(maps.Keys(j.Preconditions)) {
		asks = append(asks, Ask{key, j.Preconditions[key]})
	}
	return asks
}

// askForm is how a precondition's key says to compare.
type askForm int

const (
	askPlain    askForm = iota // X
	askAtLeast                 // min_X, requires_X_min
	askRequires                // requires_X
)

// parse gives the form of the key, and the keys of provides that can answer it.
func (a Ask) parse() (askForm, []string) {
	if name, ok := strings.CutPrefix(a.Key, "min_"); ok {
		return askAtLeast, []string{name}
	}
	name, ok := strings.CutPrefix(a.Key, "requires_")
	if !ok {
		return askPlain, []string{a.Key}
	}
	if _, isBool := a.Value.(bool); isBool {
		return askRequires, []string{"has_" + name, name}
	}
	if _, isList := a.Value.([]any); !isList && strings.HasSuffix(name, "_min") {
		return askAtLeast, []string{strings.TrimSuffix(name, "_min")}
	}
	return askRequires, []string{name}
}

// Unmet says what a checkpoint that provides this lacks, or gives "" when it satisfies the precondition.
func (a Ask) Unmet(provides map[string]any) string {
	form, names := a.parse()
	if wanted, ok := a.Value.(bool); ok && form == askRequires {
		if wanted == (provides[names[0]] == true || provides[names[1]] == true) {
			return ""
		}
		return fmt.Sprintf("needs %s or %s to be %t", names[0], names[1], wanted)
	}
	got, provided := provides[names[0]]
	has := "none"
	if provided {
		has = values.JSON(got)
	}
	if isNumber(a.Value) {
		if order, ok := values.Compare(got, a.Value); ok && order >= 0 {
			return ""
		}
		return fmt.Sprintf("needs %s of at least %s, has %s", names[0], values.JSON(a.Value), has)
	}
	if wanted, ok := a.Value.([]any); ok && form == askRequires {
		members, _ := got.([]any)
		lacking := slices.DeleteFunc(slices.Clone(wanted), func(w any) bool {
			return slices.ContainsFunc(members, func(m any) bool { return values.Equal(m, w) })
		})
		if len(lacking) == 0 {
			return ""
		}
		return fmt.Sprintf("needs %s in %s, has %s", values.JSON(lacking), names[0], has)
	}
	if provided && values.Equal(got, a.Value) {
		return ""
	}
	return fmt.Sprintf("needs %s = %s, has %s", names[0], values.JSON(a.Value), has)
}

func isNumber(value any) bool {
	_, ok := values.Compare(value, value)
	return ok
}

func (c *checker) preconditions(j *Journey) {
	for _, ask := range j.Asks() {
		at := c.root.Key("preconditions").Key(ask.Key)
		form, names := ask.parse()
		_, isList := ask.Value.([]any)
		_, isBool := ask.Value.(bool)
		var provided []any
		for _, name := range names {
			provided = append(provided, c.provided[name]...)
		}
		switch {
		case form == askAtLeast && !isNumber(ask.Value):
			c.Fault(at, "%s must be a number", ask.Key)
		case form == askRequires && !isList && !isBool:
			c.Fault(at, "%s must be true, or a list of the members that it needs; for a number, write min_%s", ask.Key, names[0])
		case c.incomplete, slices.ContainsFunc(provided, func(value any) bool { return values.Kind(value) == values.Kind(ask.Value) }):
		case len(provided) > 0: // "3" for 3 would make every row skip
			c.Doubt(at, "%s asks for %s, but checkpoints provide only such as %s: write both as one type", ask.Key, values.Kind(ask.Value), values.JSON(provided[0]))
		default:
			// The suggestion is a key in the form that was written.
			var spellings []string
			for name := range c.provided {
				spellings = append(spellings, name, "min_"+name, "requires_"+name, "requires_"+name+"_min",
					"requires_"+strings.TrimPrefix(name, "has_"))
			}
			c.Doubt(at, "no checkpoint provides %q%s", names[len(names)-1], suggest.Hint(ask.Key, spellings))
		}
	}
}
