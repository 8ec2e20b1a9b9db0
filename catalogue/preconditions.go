package catalogue

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/lang/values"
)

// Ask is one precondition of a journey: something that its checkpoint must provide.
type Ask struct {
	Key   string // as written, such as min_commits
	Value any
}

// Asks returns the journey's preconditions, sorted by key.
func (j *Journey) Asks() []Ask {
	var asks []Ask
	for _, key := range slices.Sorted(maps.Keys(j.Preconditions)) {
		asks = append(asks, Ask{key, j.Preconditions[key]})
	}
	return asks
}

// comparison is the way that a precondition is compared, which the form of its key determines.
type comparison int

const (
	comparePlain    comparison = iota // X
	compareAtLeast                    // min_X, requires_X_min
	compareRequires                   // requires_X
)

// parse returns the form of the key, and the keys of provides that can answer it.
func (a Ask) parse() (comparison, []string) {
	if name, ok := strings.CutPrefix(a.Key, "min_"); ok {
		return compareAtLeast, []string{name}
	}
	name, ok := strings.CutPrefix(a.Key, "requires_")
	if !ok {
		return comparePlain, []string{a.Key}
	}
	if _, isBool := a.Value.(bool); isBool {
		return compareRequires, []string{"has_" + name, name}
	}
	if _, isList := a.Value.([]any); !isList && strings.HasSuffix(name, "_min") {
		return compareAtLeast, []string{strings.TrimSuffix(name, "_min")}
	}
	return compareRequires, []string{name}
}

// Unmet returns what is missing from the provides table of a checkpoint, or "" if it satisfies the precondition.
func (a Ask) Unmet(provides map[string]any) string {
	form, names := a.parse()
	if wanted, ok := a.Value.(bool); ok && form == compareRequires {
		has := provides[names[0]] == true || provides[names[1]] == true
		if has == wanted {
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
	if wanted, ok := a.Value.([]any); ok && form == compareRequires {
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
