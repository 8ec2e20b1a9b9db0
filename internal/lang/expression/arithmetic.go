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

var manyDigits = lazy.Regexp(`\d{19}`)

// quoteLargeIntegers lets source hold the integers above the largest int64, which the parser refuses.
func quoteLargeIntegers(source string) string {
	if len(source) < 19 || !manyDigits().MatchString(source) {
		return source
	}
	tokens, _ := lexer.Lex(file.NewSource(source)) // the parser reports what does not lex
	runes, copied, out := []rune(source), 0, ""
	for _, token := range tokens {
		if n, err := strconv.ParseUint(token.Value, 10, 64); token.Kind == lexer.Number && err == nil && n > math.MaxInt64 {
			out += fmt.Sprintf(`%sfromJSON("%d")`, string(runes[copied:token.From]), n)
			copied = token.To
		}
	}
	return out + string(runes[copied:])
}

func integer(v any) *big.Int {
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

// compute is expr-lang's arithmetic, except that integers never wrap around.
func compute(operator string, a, b any) (any, error) {
	x, y := integer(a), integer(b)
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
	switch {
	case operator == "+":
		x.Add(x, y)
	case operator == "-":
		x.Sub(x, y)
	case operator == "*":
		x.Mul(x, y)
	case y.Sign() == 0:
		return nil, errors.New("division by zero")
	default:
		x.Rem(x, y)
	}
	switch {
	case x.IsInt64():
		return int(x.Int64()), nil // the type that expr-lang's own functions give and take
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

func isTime(v any) bool {
	switch v.(type) {
	case time.Time, time.Duration:
		return true
	}
	return false
}
