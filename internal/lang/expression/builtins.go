package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/builtin"

	"github.com/journey/journey/internal/lang/values"
)

// exactFunc stands in for one of expr-lang's functions. It returns errNotSpecial for arguments
// that the original gets right, or refuses.
type exactFunc func(name string, args []any) (any, error)

var errNotSpecial = errors.New("the original function applies")

// exactBuiltins are the functions of expr-lang that would wrap or round an integer, replace
// bytes that are not UTF-8, or misread a time zone.
var exactBuiltins = map[string]exactFunc{
	"int": exactInt, "float": exactFloat, "abs": exactAbs,
	"round": exactRounding, "floor": exactRounding, "ceil": exactRounding,
	"mean": approximateMembers, "median": approximateMembers,
	"max": exactExtreme, "min": exactExtreme, "sort": exactSort, "uniq": exactUniq,
	"upper": exactCase, "lower": exactCase, "toJSON": exactToJSON, "type": exactType,
	"bitshl": exactShift, "date": exactDate,
}

// callBuiltin calls one of exactBuiltins. The checker has counted the arguments.
func callBuiltin(name string, args []any) (any, error) {
	value, err := exactBuiltins[name](name, args)
	if !errors.Is(err, errNotSpecial) {
		return value, err
	}
	return callOriginal(name, args)
}

func callOriginal(name string, args []any) (value any, err error) {
	original := builtin.Builtins[builtin.Index[name]]
	switch {
	case original.Fast != nil:
		return original.Fast(args[0]), nil
	case original.Safe != nil:
		value, _, err = original.Safe(memoryBudget, args...)
		return value, err
	}
	return original.Func(args...)
}

func exactInt(name string, args []any) (any, error) {
	switch v := args[0].(type) {
	case uint64:
		return fromBigInt(toBigInt(v))
	case json.Number:
		return toWhole(name, v)
	case string:
		if n := toBigInt(json.Number(v)); n != nil {
			return fromBigInt(n)
		}
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("int(): %v is not an integer", v)
		}
		n, _ := big.NewFloat(v).Int(nil)
		return fromBigInt(n)
	}
	return nil, errNotSpecial
}

func exactFloat(_ string, args []any) (any, error) {
	if _, ok := args[0].(json.Number); ok {
		return approximate(args[0])
	}
	return nil, errNotSpecial
}

func exactAbs(_ string, args []any) (any, error) {
	if n := toBigInt(args[0]); n != nil {
		return fromBigInt(n.Abs(n))
	}
	if n, ok := args[0].(json.Number); ok {
		return json.Number(strings.TrimPrefix(string(n), "-")), nil
	}
	return nil, errNotSpecial
}

// toWhole returns the integer that the function int, round, floor or ceil makes of a number.
func toWhole(name string, number json.Number) (any, error) {
	whole, fraction, _ := strings.Cut(string(number), ".")
	n := toBigInt(json.Number(whole))
	if n == nil || strings.ContainsAny(fraction, "eE") {
		return nil, fmt.Errorf("%s(): %s is out of range", name, values.Shorten(string(number)))
	}
	outward, awayFromZero := int64(1), "ceil"
	if strings.HasPrefix(whole, "-") {
		outward, awayFromZero = -1, "floor"
	}
	if name == awayFromZero && strings.Trim(fraction, "0") != "" || name == "round" && fraction >= "5" {
		n.Add(n, big.NewInt(outward))
	}
	return fromBigInt(n)
}

// approximateMembers calls a function that gives a float64, with each json.Number as one.
func approximateMembers(name string, args []any) (any, error) {
	list := flatten(nil, normalOrSelf(args))
	for i, member := range list {
		var err error
		if list[i], err = approximate(member); err != nil {
			return nil, err
		}
	}
	return callOriginal(name, []any{list})
}

func exactRounding(name string, args []any) (any, error) {
	if number, ok := args[0].(json.Number); ok {
		return toWhole(name, number)
	}
	n := toBigInt(args[0])
	if n == nil || n.BitLen() <= floatBits {
		return nil, errNotSpecial
	}
	return args[0], nil
}

// floatBits is the size of the integers that a float64 holds exactly.
const floatBits = 53

// numbers returns a copy of a list in normal form, and reports whether it has numbers and nothing else.
func numbers(v any) ([]any, bool) {
	list, _ := normalOrSelf(v).([]any)
	isOther := func(member any) bool {
		_, ok := values.Compare(member, member)
		return !ok
	}
	return slices.Clone(list), len(list) > 0 && !slices.ContainsFunc(list, isOther)
}

func byValue(a, b any) int {
	order, _ := values.Compare(a, b)
	return order
}

func exactExtreme(name string, args []any) (any, error) {
	list, ok := numbers(flatten(nil, normalOrSelf(args)))
	switch {
	case !ok:
		return nil, errNotSpecial
	case name == "max":
		return slices.MaxFunc(list, byValue), nil
	}
	return slices.MinFunc(list, byValue), nil
}

// flatten appends to out all that is in v and is not a list.
func flatten(out []any, v any) []any {
	list, ok := v.([]any)
	if !ok {
		return append(out, v)
	}
	for _, member := range list {
		out = flatten(out, member)
	}
	return out
}

func exactSort(_ string, args []any) (any, error) {
	if _, isList := normalOrSelf(args[0]).([]any); !isList { // The original would give an empty list.
		return nil, fmt.Errorf("sort() takes a list, and got %s", values.Kind(normalOrSelf(args[0])))
	}
	list, ok := numbers(args[0])
	descending := len(args) == 2 && args[1] == "desc"
	if !ok || len(args) == 2 && !descending && args[1] != "asc" {
		return nil, errNotSpecial
	}
	slices.SortFunc(list, byValue)
	if descending {
		slices.Reverse(list)
	}
	return list, nil
}

func exactUniq(_ string, args []any) (any, error) {
	list, ok := args[0].([]any)
	if !ok {
		list, ok = normalOrSelf(args[0]).([]any)
	}
	if !ok || slices.ContainsFunc(list, isTime) {
		return nil, errNotSpecial
	}
	var seen values.Set
	unique := []any{}
	for _, member := range list {
		value, err := values.Normalize(member)
		if err != nil {
			return nil, err
		}
		if seen.Add(value) {
			unique = append(unique, member)
		}
	}
	return unique, nil
}

// exactCase changes the case of the characters in a text, and keeps the bytes that are none.
func exactCase(name string, args []any) (any, error) {
	text, ok := args[0].(string)
	if !ok || utf8.ValidString(text) {
		return nil, errNotSpecial
	}
	change := strings.ToLower
	if name == "upper" {
		change = strings.ToUpper
	}
	var out strings.Builder
	for char := range strings.SplitSeq(text, "") {
		if utf8.ValidString(char) {
			char = change(char)
		}
		out.WriteString(char)
	}
	return out.String(), nil
}

func exactToJSON(_ string, args []any) (any, error) {
	if hasInvalidText(normalOrSelf(args[0])) {
		return nil, errors.New("toJSON(): JSON cannot hold a text that is not UTF-8: compare the values themselves")
	}
	return nil, errNotSpecial
}

func hasInvalidText(v any) bool {
	switch v := v.(type) {
	case string:
		return !utf8.ValidString(v)
	case []any:
		return slices.ContainsFunc(v, hasInvalidText)
	case map[string]any:
		for name, member := range v {
			if !utf8.ValidString(name) || hasInvalidText(member) {
				return true
			}
		}
	}
	return false
}

func exactType(_ string, args []any) (any, error) {
	n, ok := args[0].(json.Number)
	switch {
	case !ok:
		return nil, errNotSpecial
	case strings.ContainsAny(string(n), ".eE"):
		return "float", nil
	}
	return "int", nil
}

func exactShift(_ string, args []any) (any, error) {
	n, by := toBigInt(args[0]), toBigInt(args[1])
	if n == nil || by == nil || by.Sign() < 0 {
		return nil, errNotSpecial
	}
	const maxShift = 4 * maxDigits // A digit has less than four bits, so fromBigInt refuses a result of this shift.
	if by.Cmp(big.NewInt(maxShift)) > 0 {
		by.SetInt64(maxShift)
	}
	return fromBigInt(n.Lsh(n, uint(by.Uint64())))
}

// exactDate refuses a zone's abbreviation whose offset is unknown, which Go would take for UTC.
func exactDate(name string, args []any) (any, error) {
	value, err := callOriginal(name, args)
	if err != nil {
		return nil, err
	}
	date := value.(time.Time)
	zone, offset := date.Zone()
	if offset == 0 && zone == date.Location().String() && !slices.Contains([]string{"", "UTC", "GMT"}, zone) {
		return nil, fmt.Errorf(`date() does not know the offset of %s: give a layout and a place, as in date(text, layout, "America/New_York")`, zone)
	}
	return date, nil
}

// groupKey returns a key of groupBy in a form that equal numbers share.
func groupKey(key any) (any, error) {
	if f, ok := key.(float64); ok && f == math.Trunc(f) && !math.IsInf(f, 0) {
		return exactInt("groupBy", []any{f})
	}
	if n := toBigInt(key); n != nil {
		return fromBigInt(n)
	}
	return key, nil
}

// sortKey returns a key of sortBy, unless expr-lang would put it in the wrong place.
func sortKey(key any) (any, error) {
	switch key.(type) {
	case uint64, json.Number:
		return nil, fmt.Errorf("sortBy() cannot order %s exactly: use sort(), or float()", values.Shorten(fmt.Sprint(key)))
	}
	return key, nil
}
