package catalogue

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// customDecoders returns the decoding function of each type whose TOML form differs from its Go form.
func customDecoders(k *kindDecoder) map[reflect.Type]func(*tomlfile.Decoder, tomlfile.Value, any) {
	return map[reflect.Type]func(*tomlfile.Decoder, tomlfile.Value, any){
		reflect.TypeFor[Step]():        k.decodeStep,
		reflect.TypeFor[Assertion]():   k.decodeAssertion,
		reflect.TypeFor[Date]():        decodeDate,
		reflect.TypeFor[Hints]():       decodeHints,
		reflect.TypeFor[Matrix]():      decodeMatrix,
		reflect.TypeFor[Returncodes](): decodeReturncodes,
		reflect.TypeFor[fileEntry]():   decodeFileEntry,
	}
}

// Date is a day, written as 2030-01-31. Dates sort as their texts do.
type Date string

func decodeDate(d *tomlfile.Decoder, v tomlfile.Value, ptr any) {
	text, _ := v.Raw.(string)
	if moment, ok := v.Raw.(time.Time); ok && moment.Year() > 0 { // a time of day alone has the year 0
		text = moment.Format(time.DateOnly)
	}
	if _, err := time.Parse(time.DateOnly, text); err != nil {
		d.Errorf(v.At, "%s must be a date, with the year first: write it as 2030-01-31", v.Key)
		return
	}
	*ptr.(*Date) = Date(text)
}

func decodeHints(d *tomlfile.Decoder, v tomlfile.Value, ptr any) {
	var hints keys.OneOrMany[Hint]
	if text, ok := v.Raw.(string); ok {
		hints = append(hints, Hint{Say: text})
	} else {
		d.Decode(v, &hints)
	}
	*ptr.(*Hints) = Hints(hints)
}

// WrittenAs returns the forms of hints, for the schema.
func (Hints) WrittenAs() []any { return []any{"", Hint{}, []Hint{}} }

func decodeMatrix(d *tomlfile.Decoder, v tomlfile.Value, ptr any) {
	var axes map[string][]any
	d.Decode(v, &axes)
	matrix := ptr.(*Matrix)
	inFileOrder := func(a, b string) int { return v.At.Key(a).Compare(v.At.Key(b)) }
	for _, name := range slices.SortedFunc(maps.Keys(axes), inFileOrder) {
		*matrix = append(*matrix, Axis{Name: name, Values: axes[name]})
	}
}

// WrittenAs returns the form of a matrix, for the schema.
func (Matrix) WrittenAs() []any { return []any{map[string][]any{}} }

var lonePlaceholder = lazy.Regexp(`^\{[^{}]+\}$`)

func decodeReturncodes(d *tomlfile.Decoder, v tomlfile.Value, ptr any) {
	codes := ptr.(*Returncodes)
	members, isList := v.Raw.([]any)
	text, _ := v.Raw.(string)
	_, isNumber := v.Raw.(int64)
	switch {
	case v.Raw == "any":
		codes.Any = true
	case v.Raw == "nonzero":
		codes.Nonzero = true
	case lonePlaceholder().MatchString(text):
		codes.Placeholder = text
	case isNumber, isList && len(members) > 0:
		d.Decode(v, (*keys.OneOrMany[int])(&codes.Codes))
	default:
		d.Errorf(v.At, `%s must be a number without quotes, a list of numbers, "nonzero" or "any"`, v.Key)
	}
}

// WrittenAs returns the forms of return codes, for the schema.
func (Returncodes) WrittenAs() []any {
	return []any{0, []int{}, keys.Word("nonzero"), keys.Word("any"), keys.Placeholder("")}
}
