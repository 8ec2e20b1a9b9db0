package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
)

// hooks are what a rewritten expression calls. The table is built once, and never changed.
var hooks = hookTable(map[string]func(e *evaluation, args []any) (any, error){
	"$variable": func(e *evaluation, args []any) (any, error) { return e.variable(args[0].(string)) },
	"$note":     func(e *evaluation, args []any) (any, error) { return e.note(args[0].(string), args[1]), nil },
	"$compare":  func(e *evaluation, args []any) (any, error) { return e.compare(args[0].(string), args[1], args[2]) },
	"$call":     func(e *evaluation, args []any) (any, error) { return e.call(args[0].(string), args[1:]) },
	"$compute":  func(_ *evaluation, args []any) (any, error) { return compute(args[0].(string), args[1], args[2]) },
	"$negate":   func(_ *evaluation, args []any) (any, error) { return negate(args[0]) },
	"$text":     func(_ *evaluation, args []any) (any, error) { return asText(args[0].(string), args[1]) },
	"$settle":   func(_ *evaluation, args []any) (any, error) { return settle(args[0]), nil },
	"$member": func(_ *evaluation, args []any) (any, error) {
		return member(args[0], args[1], args[2].(bool), args[3].(string))
	},
})

func hookTable(hooks map[string]func(*evaluation, []any) (any, error)) conf.FunctionsTable {
	table := conf.FunctionsTable{}
	for name, hook := range hooks {
		table[name] = &builtin.Function{Name: name, Func: func(args ...any) (any, error) {
			e := args[0].(*evaluation)
			value, err := hook(e, args[1:])
			e.err = err
			return value, err
		}}
	}
	return table
}

func (e *evaluation) variable(name string) (any, error) {
	value, found, err := e.env.lookup(name)
	if err == nil && !found {
		err = &variables.UnsetError{Name: name}
	}
	return value, err
}

// absent is a member that ?. allowed to be missing. It passes through the rest of its chain.
type absent struct{}

func settle(value any) any {
	if _, ok := value.(absent); ok {
		return nil
	}
	return value
}

// errMissing marks the read of a member that is not there.
var errMissing = errors.New("write ?. where it may be missing")

// headers are the owners whose members are HTTP headers, which have no case: Go spells ETag as Etag.
var headers = lazy.Regexp(`^((request|before|steps(\.[^.]+|\["[^"]+"\]))\.)?headers$`)

// member reads from[key], where owner is how the expression spells from.
func member(from, key any, optional bool, owner string) (value any, err error) {
	name := variables.Format(key)
	switch from := from.(type) {
	case absent:
		return from, nil
	case Object:
		var found bool
		if value, found, err = from.Member(name); err != nil {
			return nil, fmt.Errorf("%s.%s: %w", owner, name, err)
		} else if !found {
			err = fmt.Errorf("no member %q", name)
		}
	case map[string]any, []any:
		if value, err = values.Member(from, name); err != nil && headers().MatchString(owner) {
			value, err = values.Member(from, strings.ToLower(name))
		}
	case string:
		if _, byName := key.(string); !byName {
			return member(strings.Split(from, ""), key, optional, owner)
		}
		value, err = values.Member(from, name)
	default:
		value, err = values.Member(normal(from), name)
	}
	switch {
	case err != nil && optional:
		return absent{}, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w (%w)", owner, err, errMissing)
	case value == nil && optional:
		return absent{}, nil
	}
	return value, nil
}

// normal gives v as a value where it is one.
func normal(v any) any {
	if value, err := values.Normal(v); err == nil {
		return value
	}
	return v
}

// asText refuses what is not text. To expr-lang, nil "not contains" anything, which would pass a check.
func asText(operator string, value any) (any, error) {
	if _, ok := value.(string); ok {
		return value, nil
	}
	err := fmt.Errorf("%s takes text, not %s", operator, values.Kind(normal(value)))
	if value == nil {
		return nil, noMatch{err}
	}
	if _, isList := normal(value).([]any); isList {
		err = fmt.Errorf("%w: write member in list", err)
	}
	return nil, err
}

// noMatch is an error that a filter takes as it takes a missing member.
type noMatch struct{ error }

func (noMatch) Is(target error) bool { return target == errMissing }

func (e *evaluation) compare(operator string, a, b any) (any, error) {
	if operator == "in" {
		return contains(b, a)
	}
	if isTime(a) || isTime(b) {
		return compareTimes(operator, a, b), nil
	}
	a, err := values.Normal(a)
	if err != nil {
		return nil, err
	}
	if b, err = values.Normal(b); err != nil {
		return nil, err
	}
	switch operator {
	case "!=":
		return !values.Equal(a, b), nil
	case "==":
		equal := values.Equal(a, b)
		if e.unequal = nil; !equal {
			e.unequal = []any{a, b}
		}
		return equal, nil
	}
	order, err := order(operator, a, b)
	return order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) == 2, err
}

func order(operator string, a, b any) (int, error) {
	if order, ok := values.Compare(a, b); ok {
		return order, nil
	}
	x, isText := a.(string)
	if y, ok := b.(string); ok && isText {
		return strings.Compare(x, y), nil
	}
	err := fmt.Errorf("%s cannot compare %s with %s", operator, values.Kind(a), values.Kind(b))
	if a == nil || b == nil {
		return 0, noMatch{err}
	}
	return 0, fmt.Errorf("%w: int() and float() read a number from text", err)
}

func compareTimes(operator string, a, b any) bool {
	switch operator {
	case "==":
		return runtime.Equal(a, b)
	case "!=":
		return !runtime.Equal(a, b)
	case "<":
		return runtime.Less(a, b)
	case "<=":
		return runtime.LessOrEqual(a, b)
	case ">":
		return runtime.More(a, b)
	}
	return runtime.MoreOrEqual(a, b)
}

func contains(collection, item any) (any, error) {
	item = normal(item)
	switch collection := normal(collection).(type) {
	case Object:
		_, found, err := collection.Member(variables.Format(item))
		return found, err
	case map[string]any:
		_, found := collection[variables.Format(item)]
		return found, nil
	case []any:
		return slices.ContainsFunc(collection, func(member any) bool { return values.Equal(member, item) }), nil
	case nil:
		return nil, noMatch{errors.New("in takes a list or an object, not null")}
	default:
		return nil, fmt.Errorf("in takes a list or an object, not %s: for text, write whole contains part", values.Kind(collection))
	}
}
