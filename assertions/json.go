package assertions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

// jsonValue checks that a value equals the expected one. With none expected, it must exist and not be null.
type jsonValue struct {
	Path string `toml:"path" operand:"false" help:"A dotted path into the JSON, such as items.-1.id. By default the whole JSON."`
	expectedValue
}

func (a *jsonValue) Check(_ context.Context, s Subject) error {
	if a.given() {
		return compareJSON(s, a.Path, a.expectedValue, requireEqual)
	}
	got, err := valueAt(s, "", a.Path)
	if err == nil && got == nil {
		return mismatch(pathLabel(a.Path)+" is not null", "null", "%s is null", pathLabel(a.Path))
	}
	return err
}

func (*jsonValue) Inspects() (field string, finds bool) { return "json", false }

// requireEqual returns a failure unless got equals want. name is what the message calls got.
func requireEqual(s Subject, name string, got, want any) error {
	if values.Equal(got, want) {
		return nil
	}
	m := mismatch(show(s, want), show(s, got), "%s is not as expected", name)
	if values.Kind(got) != values.Kind(want) {
		m.Message = fmt.Sprintf("%s is %s, not %s", name, values.Kind(got), values.Kind(want))
	} else if len(m.Actual)+len(m.Expected) < 100 {
		m.Message = fmt.Sprintf("%s is %s, not %s", name, m.Actual, m.Expected)
	}
	m.Diff = values.Mask(s.Mask).DiffValues("expected", name, want, got)
	return m
}

// jsonEqualsVar is jsonValue with both path and equals_var required.
type jsonEqualsVar struct {
	jsonPath
	EqualsVar string `toml:"equals_var" operand:"true" required:"true" help:"A variable's name, or \"step-id:path\" for a value in a step's JSON."`
}

func (a *jsonEqualsVar) Refers() (key, step, variable string) {
	return expectedValue{EqualsVar: a.EqualsVar}.Refers()
}

func (a *jsonEqualsVar) Check(_ context.Context, s Subject) error {
	return compareJSON(s, a.Path, expectedValue{EqualsVar: a.EqualsVar}, requireEqual)
}

// jsonArray checks that a list equals the expected one, in order.
type jsonArray struct {
	jsonPath
	expectedValue
}

func (a *jsonArray) Validate() error { return a.validateList() }

func (a *jsonArray) Check(_ context.Context, s Subject) error {
	return compareJSON(s, a.Path, a.expectedValue, func(s Subject, name string, got, want any) error {
		if _, _, err := requireLists(s, name, got, want); err != nil {
			return err
		}
		return requireEqual(s, name, got, want)
	})
}

// requireLists returns got and want as lists, or a failure if either is something else.
func requireLists(s Subject, name string, got, want any) (gotList, wantList []any, err error) {
	wantList, ok := want.([]any)
	if !ok {
		return nil, nil, fmt.Errorf("the expected value must be a list, and it is %s", show(s, want))
	}
	gotList, ok = got.([]any)
	if !ok {
		return nil, nil, mismatch(show(s, want), show(s, got), "%s is %s, not a list", name, values.Kind(got))
	}
	return gotList, wantList, nil
}

// jsonSet checks that a list of scalars contains every member of the expected one.
type jsonSet struct {
	jsonPath
	expectedValue
}

func (a *jsonSet) Validate() error { return a.validateList() }

func (a *jsonSet) AlwaysHolds() (key, why string) {
	if want, _ := values.Normalize(a.literal()); collectionLength(want) == 0 {
		return "equals", emptySet
	}
	return "", ""
}

const emptySet = "every list has all the members of an empty one: to ask for an empty list, use stdout_json_array_equals"

func (a *jsonSet) Check(_ context.Context, s Subject) error {
	return compareJSON(s, a.Path, a.expectedValue, func(s Subject, name string, got, want any) error {
		members, wanted, err := requireLists(s, name, got, want)
		if err != nil {
			return err
		}
		if len(wanted) == 0 && a.EqualsVar != "" {
			return errors.New(emptySet)
		}
		expectation := "a list with all of " + show(s, want)
		isCollection := func(member any) bool { return collectionLength(member) >= 0 }
		if slices.ContainsFunc(slices.Concat(members, wanted), isCollection) {
			return mismatch(expectation, show(s, got), "%s and the expected list must hold only scalars: for others, use an expr assertion", name)
		}
		var present values.Set
		for _, member := range members {
			present.Add(member)
		}
		missing := slices.DeleteFunc(slices.Clone(wanted), present.Has)
		if len(missing) > 0 {
			return mismatch(expectation, show(s, got), "%s lacks %s", name, show(s, missing))
		}
		return nil
	})
}

// collectionLength returns the length of a list or an object, and -1 for a scalar.
func collectionLength(value any) int64 {
	switch value := value.(type) {
	case []any:
		return int64(len(value))
	case map[string]any:
		return int64(len(value))
	}
	return -1
}

// jsonLength checks the length of a list or an object.
type jsonLength struct {
	jsonPath
	expectedValue
}

func (a *jsonLength) Validate() error {
	return errors.Join(a.requireGiven(), validateNumber("equals", a.literal()))
}

func (a *jsonLength) Check(_ context.Context, s Subject) error {
	return compareJSON(s, a.Path, a.expectedValue, func(s Subject, name string, got, want any) error {
		want, err := requireNumber("the expected length", want)
		if err != nil {
			return err
		}
		expectation := fmt.Sprintf("a length of %v", want)
		n := collectionLength(got)
		switch {
		case n < 0:
			return mismatch(expectation, show(s, got), "%s is %s, not a list or an object", name, values.Kind(got))
		case !values.Equal(n, want):
			return mismatch(expectation, show(s, got), "%s has a length of %d, not %v", name, n, want)
		}
		return nil
	})
}

// jsonAtLeast checks that a number is not below a minimum.
type jsonAtLeast struct {
	jsonPath
	expectedValue
	Min any `toml:"min" as:"data" help:"The least value. equals or equals_var can give it too."`
}

func (a *jsonAtLeast) Validate() error {
	if !a.given() && a.Min == nil {
		return keys.Invalid("", "give the least value as min, equals or equals_var")
	}
	return errors.Join(validateNumber("min", a.Min), validateNumber("equals", a.literal()))
}

func (a *jsonAtLeast) Check(_ context.Context, s Subject) error {
	if a.Min != nil {
		if err := compareJSON(s, a.Path, expectedValue{Equals: &a.Min}, requireAtLeast); err != nil || !a.given() {
			return err
		}
	}
	return compareJSON(s, a.Path, a.expectedValue, requireAtLeast)
}

// requireAtLeast returns a failure unless got is a number that is not below want.
func requireAtLeast(s Subject, name string, got, want any) error {
	want, err := requireNumber("the least value", want)
	if err != nil {
		return err
	}
	expectation := fmt.Sprintf("at least %v", want)
	n, ok := parseNumber(got)
	switch {
	case !ok:
		return mismatch(expectation, show(s, got), "%s is not a number", name)
	case !atLeast(n, want):
		return mismatch(expectation, show(s, got), "%s is %v, less than %v", name, n, want)
	}
	return nil
}

// jsonContains checks that a string contains a text. For any other value, it searches the value's JSON.
type jsonContains struct {
	jsonPath
	Value string `toml:"value" operand:"true" required:"true" help:"The text to look for. JSON is written with \", \" and \": \"."`
}

func (a *jsonContains) Check(_ context.Context, s Subject) error {
	got, err := valueAt(s, "", a.Path)
	if err != nil {
		return err
	}
	text, isText := got.(string)
	if !isText {
		r, err := s.Result("")
		if err != nil {
			return err
		}
		text, err = spacedJSON(r, a.Path)
		if err != nil {
			return err
		}
	}
	if strings.Contains(text, a.Value) {
		return nil
	}
	value := show(s, a.Value)
	return mismatch(pathLabel(a.Path)+" contains "+value, show(s, text), "%s does not contain %s", pathLabel(a.Path), value)
}
