package expression

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/lang/values"
)

// nineteenDigits is a quick test for an integer that may be too large for an int64.
var nineteenDigits = lazy.Regexp(`\d{19}`)

// quoteLargeIntegers replaces each integer that is too large for an int64 with fromJSON("…"),
// because expr-lang's parser refuses such a literal.
func quoteLargeIntegers(source string) string {
	if len(source) < 19 || !nineteenDigits().MatchString(source) {
		return source
	}
	tokens, _ := lexer.Lex(file.NewSource(source)) // The parser reports any error later.
	runes := []rune(source)                        // A token's position counts runes.
	copied := 0
	var out strings.Builder
	for _, token := range tokens {
		if token.Kind != lexer.Number {
			continue
		}
		if n := toBigInt(json.Number(token.Value)); n != nil && !n.IsInt64() {
			fmt.Fprintf(&out, `%sfromJSON("%d")`, string(runes[copied:token.From]), n)
			copied = token.To
		}
	}
	return out.String() + string(runes[copied:])
}

// maxDigits is the length of the longest integer that arithmetic takes or gives.
const maxDigits = 1000

// toBigInt returns v as a big.Int, or nil if v is not an integer.
func toBigInt(v any) *big.Int {
	switch v := v.(type) {
	case int:
		return big.NewInt(int64(v))
	case int64:
		return big.NewInt(v)
	case uint64:
		return new(big.Int).SetUint64(v)
	case json.Number:
		if len(v) <= maxDigits {
			n, _ := new(big.Int).SetString(string(v), 10)
			return n
		}
	}
	return nil
}

// fromBigInt returns n in the smallest type that holds it.
func fromBigInt(n *big.Int) (any, error) {
	switch {
	case n.IsInt64():
		return int(n.Int64()), nil // expr-lang's own functions work with int.
	case n.IsUint64():
		return n.Uint64(), nil
	}
	text := n.String()
	if len(text) > maxDigits {
		return nil, fmt.Errorf("the result has more than %d digits", maxDigits)
	}
	return json.Number(text), nil
}

// approximate returns a json.Number as a float64, for an operation that gives one. Other values stay as they are.
func approximate(v any) (any, error) {
	n, ok := v.(json.Number)
	if !ok {
		return v, nil
	}
	f, err := n.Float64()
	if err != nil || f == 0 {
		return nil, fmt.Errorf("%s is out of range: it can be compared, but not computed with", values.Shorten(string(n)))
	}
	return f, nil
}

// compute evaluates +, -, * or % as expr-lang does, except that integers never wrap around.
func compute(operator string, a, b any) (any, error) {
	x, y := toBigInt(a), toBigInt(b)
	if x == nil || y == nil {
		a, aErr := approximate(a)
		b, bErr := approximate(b)
		if err := cmp.Or(aErr, bErr); err != nil {
			return nil, err
		}
		switch operator {
		case "+":
			return runtime.Add(a, b), nil
		case "-":
			return runtime.Subtract(a, b), nil
		case "*":
			return runtime.Multiply(a, b), nil
		}
		return runtime.Modulo(a, b), nil
	}
	switch operator {
	case "+":
		x.Add(x, y)
	case "-":
		x.Sub(x, y)
	case "*":
		x.Mul(x, y)
	default:
		if y.Sign() == 0 {
			return nil, errors.New("division by zero")
		}
		x.Rem(x, y)
	}
	return fromBigInt(x)
}

// sum adds up a list as compute does.
func sum(list []any) (total any, err error) {
	total = 0
	for _, member := range list {
		if total, err = compute("+", total, member); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func negate(v any) (any, error) {
	if d, ok := v.(time.Duration); ok {
		return -d, nil
	}
	return compute("-", 0, v)
}
