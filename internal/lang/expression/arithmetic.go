package expression

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/journey/journey/internal/base/lazy"
)

// nineteenDigits is a quick test for an integer that may be too large for an int64.
var nineteenDigits = lazy.Regexp(`\d{19}`)

// quoteLargeIntegers replaces each integer that needs a uint64 with fromJSON("…"),
// because expr-lang's parser refuses such a literal.
func quoteLargeIntegers(source string) string {
	if len(source) < 19 || !nineteenDigits().MatchString(source) {
		return source
	}
	tokens, _ := lexer.Lex(file.NewSource(source)) // The parser reports any error later.
	runes := []rune(source)                        // A token's position counts runes.
	copied := 0
	out := ""
	for _, token := range tokens {
		n, err := strconv.ParseUint(token.Value, 10, 64)
		if token.Kind == lexer.Number && err == nil && n > math.MaxInt64 {
			out += fmt.Sprintf(`%sfromJSON("%d")`, string(runes[copied:token.From]), n)
			copied = token.To
		}
	}
	return out + string(runes[copied:])
}

// toBigInt returns v as a big.Int, or nil if v is not an integer.
func toBigInt(v any) *big.Int {
	switch v := v.(type) {
	case int:
		return big.NewInt(int64(v))
	case int64:
		return big.NewInt(v)
	case uint64:
		return new(big.Int).SetUint64(v)
	}
	return nil
}

// compute evaluates +, -, * or % as expr-lang does, except that integers never wrap around.
func compute(operator string, a, b any) (any, error) {
	x, y := toBigInt(a), toBigInt(b)
	if x == nil || y == nil {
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
	switch {
	case x.IsInt64():
		return int(x.Int64()), nil // expr-lang's own functions work with int.
	case x.IsUint64():
		return x.Uint64(), nil
	}
	return nil, fmt.Errorf("%v does not fit in 64 bits: use float()", x)
}

func negate(v any) (any, error) {
	if d, ok := v.(time.Duration); ok {
		return -d, nil
	}
	return compute("-", 0, v)
}
