package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/vm/runtime"

	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
)

// compare evaluates a comparison operator, or in. Numbers are compared exactly.
func (e *evaluation) compare(operator string, a, b any) (any, error) {
	if operator == "in" {
		return e.isIn(a, b)
	}
	if isTime(a) || isTime(b) {
		return compareTimes(operator, a, b), nil
	}
	if equal, hasTimes := equalTimes(a, b); hasTimes && (operator == "==" || operator == "!=") {
		return equal == (operator == "=="), nil
	}
	a, err := values.Normalize(a)
	if err != nil {
		return nil, err
	}
	b, err = values.Normalize(b)
	if err != nil {
		return nil, err
	}
	if operator == "==" || operator == "!=" {
		e.warnIfNearlyEqual(operator, a, b)
	}
	switch operator {
	case "!=":
		return !values.Equal(a, b), nil
	case "==":
		if values.Equal(a, b) {
			e.unequalSides = nil
			return true, nil
		}
		e.unequalSides = []any{a, b}
		return false, nil
	}
	order, err := ordering(operator, a, b)
	if err != nil {
		return nil, err
	}
	e.warnIfTextOrder(operator, a, b, order)
	switch operator {
	case "<":
		return order < 0, nil
	case "<=":
		return order <= 0, nil
	case ">":
		return order > 0, nil
	}
	return order >= 0, nil
}

// ordering returns -1, 0 or 1 for two numbers or two strings. operator is only for the error.
func ordering(operator string, a, b any) (int, error) {
	if order, ok := values.Compare(a, b); ok {
		return order, nil
	}
	aText, aIsText := a.(string)
	bText, bIsText := b.(string)
	if aIsText && bIsText {
		return strings.Compare(aText, bText), nil
	}
	err := fmt.Errorf("%s cannot compare %s with %s", operator, values.Kind(a), values.Kind(b))
	if a == nil || b == nil {
		return 0, nullError{err}
	}
	return 0, fmt.Errorf("%w: int() and float() read a number from text", err)
}

func isTime(v any) bool {
	switch v.(type) {
	case time.Time, time.Duration:
		return true
	}
	return false
}

// equalTimes compares two lists of dates or durations, and reports whether they are such lists.
// As text, one moment would differ between time zones.
func equalTimes(a, b any) (equal, hasTimes bool) {
	onlyTimes := func(list []any) bool {
		return len(list) > 0 && !slices.ContainsFunc(list, func(member any) bool { return !isTime(member) })
	}
	x, _ := a.([]any)
	y, _ := b.([]any)
	if !onlyTimes(x) || !onlyTimes(y) {
		return false, false
	}
	return slices.EqualFunc(x, y, runtime.Equal), true
}

// compareTimes leaves dates and durations to expr-lang.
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

// contains reports whether item is a member of a list, or the name of a member of an object.
func contains(collection, item any) (bool, error) {
	if members, isList := collection.([]any); isList && isTime(item) {
		if slices.ContainsFunc(members, func(member any) bool { return isTime(member) && compareTimes("==", member, item) }) {
			return true, nil
		}
	}
	item = normalOrSelf(item)
	switch collection := normalOrSelf(collection).(type) {
	case Object:
		_, found, err := collection.Member(variables.Format(item))
		return found, err
	case map[string]any:
		_, found := collection[variables.Format(item)]
		return found, nil
	case []any:
		return slices.ContainsFunc(collection, func(member any) bool { return values.Equal(member, item) }), nil
	case nil:
		return false, nullError{errors.New("in takes a list or an object, not null")}
	default:
		return false, fmt.Errorf("in takes a list or an object, not %s: for text, write whole contains part", values.Kind(collection))
	}
}
