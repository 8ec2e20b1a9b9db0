package assertions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
)

type jsonPath struct {
	Path string `toml:"path" required:"true" help:"A dotted path into the JSON, such as items.-1.id."`
}

// expected is the keys that give a JSON assertion its expected value.
type expected struct {
	// Equals is a pointer so that a placeholder whose value is null is still something expected.
	Equals    *any   `toml:"equals" as:"data" help:"The expected value."`
	EqualsVar string `toml:"equals_var" help:"In place of equals: a variable's name, or \"step-id:path\" for a value in a step's JSON."`
}

func (e expected) given() bool { return e.Equals != nil || e.EqualsVar != "" }

func (e expected) literal() any {
	if e.Equals == nil {
		return nil
	}
	return *e.Equals
}

func (e expected) required() error {
	if e.given() {
		return nil
	}
	return keys.Invalid("", "give the expected value as equals or equals_var")
}

func (e expected) validList() error {
	value, _ := values.Normal(e.literal()) // TOML holds only values
	if _, ok := value.([]any); !ok && value != nil && !mayBePlaceholder(value) {
		return keys.Invalid("equals", "equals must be a list, not %s", values.Kind(value))
	}
	return e.required()
}

func (e expected) Refers() (key, step, variable string) {
	if e.Equals != nil || mayBePlaceholder(e.EqualsVar) {
		return "equals_var", "", ""
	}
	if step, _, ok := strings.Cut(e.EqualsVar, ":"); ok {
		return "equals_var", step, ""
	}
	return "equals_var", "", e.EqualsVar
}

func (e expected) value(s Subject) (any, error) {
	if e.Equals != nil {
		return values.Normal(*e.Equals)
	}
	if step, path, ok := strings.Cut(e.EqualsVar, ":"); ok && step != "" {
		value, err := valueAt(s, step, path)
		if m := (*result.Mismatch)(nil); errors.As(err, &m) {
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
	return values.Normal(value)
}

// label spells a path as an expression would.
func label(path string) string { return strings.TrimSuffix("json."+path, ".") }

// valueAt gives a value in the JSON of a step, or with no id of the assertion's own.
func valueAt(s Subject, step, path string) (any, error) {
	r, err := s.Result(step)
	if err != nil {
		return nil, err
	}
	whole, err := r.JSON()
	if errors.Is(err, result.ErrNoJSON) {
		return nil, mismatch("JSON on stdout", showOutput(s, r.Stdout), "%v", err)
	}
	if err != nil {
		return nil, err
	}
	value, err := values.At(whole, path)
	if missing := (*values.MissingError)(nil); errors.As(err, &missing) {
		return nil, mismatch("a value at "+label(path), show(s, missing.In), "%s is not there: %v", label(path), err)
	}
	return value, err
}

// compareJSON hands judge the value at path and the expected one, if both can be had.
func compareJSON(s Subject, path string, e expected, judge func(s Subject, name string, got, want any) error) error {
	got, err := valueAt(s, "", path)
	if err != nil {
		return err
	}
	want, err := e.value(s)
	if err != nil {
		return err
	}
	return judge(s, label(path), got, want)
}

var textOrSeparator = lazy.Regexp(`"(?:[^"\\]|\\.)*"|[,:]`)

// spacedJSON writes the value at path as Python does: with ", " and ": ", and members in the product's order.
func spacedJSON(r *result.Result, path string) (string, error) {
	text, err := r.JSONText()
	if err != nil {
		return "", err
	}
	raw := json.RawMessage(text)
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		if raw, err = rawMember(raw, name); err != nil {
			return "", err
		}
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, raw)
	return textOrSeparator().ReplaceAllStringFunc(compact.String(), func(token string) string {
		if value, err := result.ParseJSON(token); err == nil {
			return values.JSON(value) // without the escapes that the product chose
		}
		return token + " "
	}), err
}

func rawMember(raw json.RawMessage, name string) (json.RawMessage, error) {
	var object map[string]json.RawMessage
	if json.Unmarshal(raw, &object) == nil {
		return object[name], nil
	}
	var items []json.RawMessage
	if err := json.Unmarshal(raw, &items); err != nil {
		return nil, err
	}
	members := make([]any, len(items))
	for i, item := range items {
		members[i] = item
	}
	member, err := values.Member(members, name)
	raw, _ = member.(json.RawMessage)
	return raw, err
}
