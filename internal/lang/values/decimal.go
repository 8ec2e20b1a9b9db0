package values

import (
	"cmp"
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// decimal is the number sign × 0.digits × 10^exponent, with no zero at either end of digits.
type decimal struct {
	sign     int
	digits   string
	exponent int64
}

// toDecimal returns a number as a decimal, and reports whether it is a finite one. A float64
// stands for the shortest digits that give it, so that 1e30 equals a 1 with thirty zeros.
func toDecimal(v any) (decimal, bool) {
	switch v := v.(type) {
	case int64:
		return parseDecimal(strconv.FormatInt(v, 10))
	case uint64:
		return parseDecimal(strconv.FormatUint(v, 10))
	case json.Number:
		return parseDecimal(string(v))
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return parseDecimal(strconv.FormatFloat(v, 'e', -1, 64))
		}
	}
	return decimal{}, false
}

func parseDecimal(text string) (decimal, bool) {
	mantissa, power, _ := strings.Cut(strings.ToLower(text), "e")
	exponent, err := strconv.ParseInt(cmp.Or(power, "0"), 10, 62)
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	d := decimal{sign: 1, digits: strings.TrimRight(digits, "0"), exponent: exponent + int64(len(digits)-len(fraction))}
	switch {
	case digits == "":
		d = decimal{}
	case negative:
		d.sign = -1
	}
	return d, err == nil
}

// compareDecimals is Compare for a pair with a json.Number.
func compareDecimals(a, b any) (order int, ok bool) {
	x, xOK := toDecimal(a)
	y, yOK := toDecimal(b)
	size := cmp.Or(cmp.Compare(x.exponent, y.exponent), strings.Compare(x.digits, y.digits))
	return cmp.Or(cmp.Compare(x.sign, y.sign), x.sign*size), xOK && yOK
}
