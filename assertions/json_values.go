package assertions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
)

// jsonPath is the required path key, which most JSON assertions embed.
type jsonPath struct {
	Path string `toml:"path" operand:"false" required:"true" help:"A dotted path into the JSON, such as items.-1.id."`
}

func (jsonPath) Inspects() (field string, finds bool) { return "json", false }

// expectedValue holds the keys that give a JSON assertion its expected value.
type expectedValue struct {
	// Equals is a pointer to tell a missing key from a placeholder whose value is null.
	Equals    *any   `toml:"equals" as:"data" help:"The expected value."`
	EqualsVar string `toml:"equals_var" operand:"true" help:"In place of equals: a variable's name, or \"step-id:path\" for a value in a step's JSON."`
}

func (e expectedValue) given() bool { return e.Equals != nil || e.EqualsVar != "" }

// literal returns the value of equals, or nil if the key is not given.
func (e expectedValue) literal() any {
	if e.Equals == nil {
		return nil
	}
	return *e.Equals
}

func (e expectedValue) requireGiven() error {
	if e.given() {
		return nil
	}
	return keys.Invalid("", "give the expected value as equals or equals_var")
}

// validateList checks that an expected value is given, and that equals can be a list.
func (e expectedValue) validateList() error {
	value, _ := values.Normalize(e.literal()) // Normal accepts all that TOML can hold.
	_, isList := value.([]any)
	if !isList && value != nil && !mayBePlaceholder(value) {
		return keys.Invalid("equals", "equals must be a list, not %s", values.Kind(value))
	}
	return e.requireGiven()
}

func (e expectedValue) Refers() (key, step, variable string) {
	if mayBePlaceholder(e.EqualsVar) {
		return "equals_var", "", ""
	}
	if step, _, ok := strings.Cut(e.EqualsVar, ":"); ok {
		return "equals_var", step, ""
	}
	return "equals_var", "", e.EqualsVar
}

// value returns the expected value. A variable whose text is valid JSON is parsed.
func (e expectedValue) value(s Subject) (any, error) {
	if e.Equals != nil {
		return values.Normalize(*e.Equals)
	}
	step, path, hasColon := strings.Cut(e.EqualsVar, ":")
	if hasColon && step != "" {
		value, err := valueAt(s, step, path)
		if m, ok := errors.AsType[*result.Mismatch](err); ok {
			m.Message = fmt.Sprintf("equals_var reads step %q, where %s", step, m.Message)
		}
		return value, err
	}
	value, found, err := s.Env().Lookup(e.EqualsVar)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, &variables.UnsetError{Name: e.EqualsVar}
	}
	if text, ok := value.(string); ok {
		if parsed, err := result.ParseJSON(text); err == nil {
			return parsed, nil
		}
	}
	return values.Normalize(value)
}

// pathLabel returns a path as an expression would write it, such as json.items.0.
func pathLabel(path string) string { return strings.TrimSuffix("json."+path, ".") }

// valueAt returns the value at path in a step's JSON. The empty step means the assertion's own.
func valueAt(s Subject, step, path string) (any, error) {
	r, err := s.Result(step)
	if err != nil {
		return nil, err
	}
	r.WarnOfJSON(s.Env().Context())
	whole, err := r.JSON()
	if errors.Is(err, result.ErrNoJSON) {
		return nil, mismatch("JSON on stdout", showOutput(s, r.Stdout), "%v", err)
	}
	if err != nil {
		return nil, err
	}
	value, err := values.At(whole, path)
	if missing, ok := errors.AsType[*values.MissingError](err); ok {
		return nil, mismatch("a value at "+pathLabel(path), show(s, missing.In), "%s is not there: %v", pathLabel(path), err)
	}
	return value, err
}

// compareJSON looks up the value at path and the expected value, and passes both to check.
// If equals and equals_var are both given, it checks each.
func compareJSON(s Subject, path string, e expectedValue, check func(s Subject, name string, got, want any) error) error {
	if e.Equals != nil && e.EqualsVar != "" {
		if err := compareJSON(s, path, expectedValue{Equals: e.Equals}, check); err != nil {
			return err
		}
		e.Equals = nil
	}
	got, err := valueAt(s, "", path)
	if err != nil {
		return err
	}
	want, err := e.value(s)
	if err != nil {
		return err
	}
	return check(s, pathLabel(path), got, want)
}

// stringOrSeparator matches a JSON string, or a comma or colon outside one.
var stringOrSeparator = lazy.Regexp(`"(?:[^"\\]|\\.)*"|[,:]`)

// spacedJSON formats the value at path as Python's json.dumps does, with ", " and ": ".
// It works on the product's own text, to keep the order of an object's members.
func spacedJSON(r *result.Result, path string) (string, error) {
	text, err := r.JSONText()
	if err != nil {
		return "", err
	}
	if path != "" {
		for name := range strings.SplitSeq(path, ".") {
			if text, err = result.MemberText(text, name); err != nil {
				return "", err
			}
		}
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, []byte(text))
	return stringOrSeparator().ReplaceAllStringFunc(compact.String(), func(token string) string {
		value, _ := result.ParseJSON(token)
		text, isText := value.(string)
		switch {
		case !isText:
			return token + " "
		case !utf8.ValidString(text):
			return token // Encoding it would replace those bytes.
		}
		return values.JSON(text) // Encoding it again drops the optional escapes.
	}), err
}
