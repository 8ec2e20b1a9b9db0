package expression

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
)

// hookFunc implements a hook. The rewriter generates its arguments, so their types are known.
type hookFunc func(e *evaluation, args []any) (any, error)

// hooks are the functions that a rewritten expression calls in place of expr-lang's own
// operators; see rewrite.go. The table is built once, and never changed.
var hooks = hookTable(map[string]hookFunc{
	"$variable": func(e *evaluation, args []any) (any, error) {
		name := args[0].(string)
		return e.variable(name)
	},
	"$record": func(e *evaluation, args []any) (any, error) {
		source, value := args[0].(string), args[1]
		return e.record(source, value), nil
	},
	"$compare": func(e *evaluation, args []any) (any, error) {
		operator := args[0].(string)
		return e.compare(operator, args[1], args[2])
	},
	"$doubtAndCompare": func(e *evaluation, args []any) (any, error) {
		c := args[0].(*comparison)
		e.doubt(c, args[1], args[2])
		holds, err := e.compare(c.operator, args[1], args[2])
		if e.lacking != nil && isMissing(err) {
			return false, nil
		}
		return holds, err
	},
	"$orZero": func(e *evaluation, args []any) (any, error) {
		return e.orZero(args[0], args[1]), nil
	},
	"$indexed": func(e *evaluation, args []any) (any, error) {
		e.doubtIndex(args[0], args[1].(int), args[2], args[3].(string))
		return args[0], nil
	},
	"$call": func(e *evaluation, args []any) (any, error) {
		name := args[0].(string)
		return e.call(name, args[1:])
	},
	"$requests": func(e *evaluation, args []any) (any, error) {
		return e.requests(args[0])
	},
	"$hasHeader": func(e *evaluation, args []any) (any, error) {
		name := args[0].(string)
		if hasHeader(args[1], name) {
			return true, nil
		}
		return e.compare("in", name, args[1])
	},
	"$compute": func(_ *evaluation, args []any) (any, error) {
		operator := args[0].(string)
		return compute(operator, args[1], args[2])
	},
	"$builtin": func(_ *evaluation, args []any) (any, error) {
		name := args[0].(string)
		return callBuiltin(name, args[1:])
	},
	"$sum": func(_ *evaluation, args []any) (any, error) {
		return sum(args[0].([]any))
	},
	"$approximate": func(_ *evaluation, args []any) (any, error) {
		return approximate(args[0])
	},
	"$sortKey": func(_ *evaluation, args []any) (any, error) {
		return sortKey(args[0])
	},
	"$groupKey": func(_ *evaluation, args []any) (any, error) {
		return groupKey(args[0])
	},
	"$inTime": func(e *evaluation, args []any) (any, error) {
		return args[0], e.checkTime()
	},
	"$sought": func(e *evaluation, args []any) (any, error) {
		return args[0], e.checkSought(args[0], args[1].(string), args[2:])
	},
	"$search": func(e *evaluation, args []any) (any, error) {
		return e.search(args[0].(*search), args[1].(string), args[2].(string))
	},
	"$mayBeNothing": func(e *evaluation, args []any) (any, error) {
		e.doubtNothing(args[0].(*nothing), args[1])
		return args[1], nil
	},
	"$allOf": func(e *evaluation, args []any) (any, error) {
		e.warnIfEmpty(args[0], args[1].(string))
		return args[0], nil
	},
	"$negate": func(_ *evaluation, args []any) (any, error) {
		return negate(args[0])
	},
	"$text": func(e *evaluation, args []any) (any, error) {
		operator := args[0].(string)
		return requireText(operator, e.orZero(args[1], ""))
	},
	"$absentToNil": func(_ *evaluation, args []any) (any, error) {
		return absentToNil(args[0]), nil
	},
	"$member": func(e *evaluation, args []any) (any, error) {
		optional, owner := args[2].(bool), args[3].(string)
		from := args[0]
		if r, isResult := from.(*result.Result); isResult {
			from = Fields(e.env.Context(), r)
		}
		e.warnOfRequestJSON(from, args[1])
		if e.lacking != nil {
			return e.memberOrNil(from, args[1], owner)
		}
		value, err := member(from, args[1], optional, owner)
		e.env.Misses.note(from, args[1], owner, err)
		return value, err
	},
})

// hookTable wraps the hooks for expr-lang, which passes the evaluation as the first argument.
func hookTable(hooks map[string]hookFunc) conf.FunctionsTable {
	table := conf.FunctionsTable{}
	for name, hook := range hooks {
		table[name] = &builtin.Function{Name: name, Func: func(args ...any) (any, error) {
			e := args[0].(*evaluation)
			value, err := hook(e, args[1:])
			e.hookErr = err
			return value, err
		}}
	}
	return table
}

// variable returns a variable's value. An unset variable is an error.
func (e *evaluation) variable(name string) (any, error) {
	value, found, err := e.env.lookup(name)
	if err == nil && !found {
		err = &variables.UnsetError{Name: name}
	}
	return value, err
}

// absent stands for a member that ?. allowed to be missing. Reading a member of it gives
// absent again, so a?.b.c does not fail when b is missing.
type absent struct{}

// absentToNil ends a chain of members, and turns absent into nil.
func absentToNil(value any) any {
	if _, ok := value.(absent); ok {
		return nil
	}
	return value
}

// errMissing marks the read of a member that is not there. Its text is the advice to the user.
var errMissing = errors.New("write ?. where it may be missing")

// headersExpr matches the expressions that give HTTP headers. Their members are looked
// up without regard to case, because Go changes the case: it spells ETag as Etag.
var headersExpr = lazy.Regexp(`^((request|before|steps(\.[^.]+|\["[^"]+"\]))\.)?headers$`)

// member returns from[key]. owner is the source text of from, for messages. If optional
// is true, a missing or null member is absent and not an error.
func member(from, key any, optional bool, owner string) (value any, err error) {
	name := variables.Format(key)
	switch from := from.(type) {
	case absent:
		return from, nil
	case Object:
		var found bool
		value, found, err = from.Member(name)
		if err != nil {
			return nil, fmt.Errorf("%s.%s: %w", owner, name, err)
		}
		if !found {
			err = fmt.Errorf("no member %q", name)
		}
	case map[string]any, []any:
		value, err = values.Member(from, name)
		if err != nil && (headersExpr().MatchString(owner) || mayBeHeaders(owner) && hasHeader(from, name)) {
			value, err = values.Member(from, strings.ToLower(name))
		}
	case string:
		if _, byName := key.(string); !byName {
			// A number indexes the string's characters.
			return member(strings.Split(from, ""), key, optional, owner)
		}
		value, err = values.Member(from, name)
	default:
		value, err = values.Member(normalOrSelf(from), name)
	}
	if reason, ok := value.(unreadable); ok {
		return nil, fmt.Errorf("%s.%s: %s", owner, name, reason)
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

// normalOrSelf returns values.Normalize(v), or v itself if it has no normal form, such as an Object.
func normalOrSelf(v any) any {
	if value, err := values.Normalize(v); err == nil {
		return value
	}
	return v
}

// requireText returns value if it is a string, and otherwise an error. In expr-lang,
// nil "not contains" anything, which would let a check pass by mistake.
func requireText(operator string, value any) (any, error) {
	if _, ok := value.(string); ok {
		return value, nil
	}
	err := fmt.Errorf("%s takes text, not %s", operator, values.Kind(normalOrSelf(value)))
	if value == nil {
		return nil, nullError{err}
	}
	if _, isList := normalOrSelf(value).([]any); isList {
		err = fmt.Errorf("%w: write member in list", err)
	}
	return nil, err
}

// nullError is an error caused by a null operand. A filter treats it as a missing member.
type nullError struct{ error }

func (nullError) Is(target error) bool { return target == errMissing }
