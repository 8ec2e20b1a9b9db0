package assertions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

type jsonValue struct {
	Path string `toml:"path" help:"A dotted path into the JSON, such as items.-1.id. By default the whole JSON."`
	expected
}

func (a *jsonValue) Check(_ context.Context, s Subject) error {
	if a.given() {
		return compareJSON(s, a.Path, a.expected, requireEqual)
	}
	got, err := valueAt(s, "", a.Path)
	if err == nil && got == nil {
		return mismatch(label(a.Path)+" is not null", "null", "%s is null", label(a.Path))
	}
	return err
}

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

type jsonEqualsVar struct {
	jsonPath
	EqualsVar string `toml:"equals_var" required:"true" help:"A variable's name, or \"step-id:path\" for a value in a step's JSON."`
}

func (a *jsonEqualsVar) Refers() (key, step, variable string) {
	return expected{EqualsVar: a.EqualsVar}.Refers()
}

func (a *jsonEqualsVar) Check(_ context.Context, s Subject) error {
	return compareJSON(s, a.Path, expected{EqualsVar: a.EqualsVar}, requireEqual)
}

type jsonArray struct {
	jsonPath
	expected
}

func (a *jsonArray) Validate() error { return a.validList() }

func (a *jsonArray) Check(_ context.Context, s Subject) error {
	return compareJSON(s, a.Path, a.expected, func(s Subject, name string, got, want any) error {
		if _, _, err := bothLists(s, name, got, want); err != nil {
			return err
		}
		return requireEqual(s, name, got, want)
	})
}

func bothLists(s Subject, name string, got, want any) (gotList, wantList []any, err error) {
	wantList, ok := want.([]any)
	if !ok {
		return nil, nil, fmt.Errorf("the expected value must be a list, and it is %s", show(s, want))
	}
	if gotList, ok = got.([]any); !ok {
		return nil, nil, mismatch(show(s, want), show(s, got), "%s is %s, not a list", name, values.Kind(got))
	}
	return gotList, wantList, nil
}

type jsonSet struct {
	jsonPath
	expected
}

func (a *jsonSet) Validate() error { return a.validList() }

func (a *jsonSet) Check(_ context.Context, s Subject) error {
	return compareJSON(s, a.Path, a.expected, func(s Subject, name string, got, want any) error {
		members, wanted, err := bothLists(s, name, got, want)
		if err != nil {
			return err
		}
		expectation := "a list with all of " + show(s, want)
		if slices.ContainsFunc(slices.Concat(members, wanted), func(member any) bool { return length(member) >= 0 }) {
			return mismatch(expectation, show(s, got), "%s and the expected list must hold only scalars: for others, use an expr assertion", name)
		}
		missing := slices.DeleteFunc(slices.Clone(wanted), func(w any) bool {
			return slices.ContainsFunc(members, func(member any) bool { return values.Equal(member, w) })
		})
		if len(missing) > 0 {
			return mismatch(expectation, show(s, got), "%s lacks %s", name, show(s, missing))
		}
		return nil
	})
}

// length gives that of a list or an object, and -1 for a scalar.
func length(value any) int64 {
	switch value := value.(type) {
	case []any:
		return int64(len(value))
	case map[string]any:
		return int64(len(value))
	}
	return -1
}

type jsonLength struct {
	jsonPath
	expected
}

func (a *jsonLength) Validate() error {
	return errors.Join(a.required(), validNumber("equals", a.literal()))
}

func (a *jsonLength) Check(_ context.Context, s Subject) error {
	return compareJSON(s, a.Path, a.expected, func(s Subject, name string, got, want any) error {
		want, err := numberKey("the expected length", want)
		expectation := fmt.Sprintf("a length of %v", want)
		switch n := length(got); {
		case err != nil:
			return err
		case n < 0:
			return mismatch(expectation, show(s, got), "%s is %s, not a list or an object", name, values.Kind(got))
		case !values.Equal(n, want):
			return mismatch(expectation, show(s, got), "%s has a length of %d, not %v", name, n, want)
		}
		return nil
	})
}

type jsonAbsent struct{ jsonPath }

func (a *jsonAbsent) Check(_ context.Context, s Subject) error {
	whole, err := valueAt(s, "", "")
	if err != nil {
		return err
	}
	if got, err := values.At(whole, a.Path); err == nil {
		return mismatch("no "+label(a.Path), show(s, got), "%s is there", label(a.Path))
	}
	return nil
}

type jsonAtLeast struct {
	jsonPath
	expected
	Min any `toml:"min" as:"data" help:"The least value, where neither equals nor equals_var gives it."`
}

func (a *jsonAtLeast) Validate() error {
	if !a.given() && a.Min == nil {
		return keys.Invalid("", "give the least value as min, equals or equals_var")
	}
	return errors.Join(validNumber("min", a.Min), validNumber("equals", a.literal()))
}

func (a *jsonAtLeast) Check(_ context.Context, s Subject) error {
	least := a.expected
	if !least.given() {
		least.Equals = &a.Min
	}
	return compareJSON(s, a.Path, least, func(s Subject, name string, got, want any) error {
		want, err := numberKey("the least value", want)
		expectation := fmt.Sprintf("at least %v", want)
		switch n, ok := number(got); {
		case err != nil:
			return err
		case !ok:
			return mismatch(expectation, show(s, got), "%s is not a number", name)
		case !atLeast(n, want):
			return mismatch(expectation, show(s, got), "%s is %v, less than %v", name, n, want)
		}
		return nil
	})
}

type jsonContains struct {
	jsonPath
	Value string `toml:"value" required:"true" help:"The text to look for. JSON is written with \", \" and \": \"."`
}

func (a *jsonContains) Check(_ context.Context, s Subject) error {
	got, err := valueAt(s, "", a.Path)
	if err != nil {
		return err
	}
	text, isText := got.(string)
	if !isText {
		var r *result.Result
		if r, err = s.Result(""); err == nil {
			text, err = spacedJSON(r, a.Path)
		}
	}
	if err != nil || strings.Contains(text, a.Value) {
		return err
	}
	value := show(s, a.Value)
	return mismatch(label(a.Path)+" contains "+value, show(s, text), "%s does not contain %s", label(a.Path), value)
}
