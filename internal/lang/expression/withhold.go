package expression

import (
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

// Masking does not recognise upper(stdout) or stdout[1:] as the secret in stdout. So once an
// expression has read a secret, a failure does not show the texts that it computes after that.

// withheld stands for the value of such an operand.
const withheld = "(not shown: it may be computed from a secret)"

// plainPath matches a variable and its members, whose values are as the product gave them.
var plainPath = lazy.Regexp(`^[\w$]+(\??\.\w+|\[-?\d+\]|\["[^"]*"\])*$`)

func isWithheld(o result.Operand) bool { return o.Value == withheld }

// holdsSecret reports whether masking would hide a part of an operand.
func (e *evaluation) holdsSecret(o operand) bool {
	value, err := values.Normalize(o.value)
	if e.env.Mask == nil || err != nil {
		return false
	}
	text, isText := value.(string)
	if !isText {
		text = values.JSON(value)
	}
	return e.env.Mask(text) != text
}

// mayDisguise reports whether the operand with this source and value is computed, and can hold text.
func mayDisguise(source string, value any) bool {
	switch value.(type) {
	case string, []any, map[string]any:
		return !plainPath().MatchString(source)
	}
	return false
}
