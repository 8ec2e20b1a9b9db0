package row

import (
	"context"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// valuesForWorker returns the values that a kind's own expressions name, such as a socket's
// `await`. The worker evaluates those, and has neither the variables nor the earlier results.
func (f *callFrame) valuesForWorker(ctx context.Context, b *openBox, kind steps.Kind) (map[string]any, error) {
	var values map[string]any
	for field := range variables.Fields(kind) {
		if field.As != "expr" || field.Text == "" {
			continue
		}
		program, err := f.compile(field.Text)
		if err != nil {
			return nil, err
		}
		if values == nil {
			values = map[string]any{}
		}
		if err := copyNamedValues(values, program, f.env(ctx, b, nil), strings.Split(field.Sees, ",")); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// copyNamedValues copies what a program names from env into values, as plain data.
// The names in provided need no value, since the kind may have its own. Where it has none, it reads the variable.
func copyNamedValues(values map[string]any, program *expression.Program, env expression.Env, provided []string) error {
	for _, name := range program.Names() {
		value, found, err := env.Lookup(name)
		if err != nil && slices.Contains(provided, name) {
			continue
		}
		if err != nil {
			return err
		}
		object, isObject := value.(expression.Object)
		if !isObject {
			if found {
				values[name] = value
			}
			continue
		}
		members, _ := values[name].(map[string]any)
		if members == nil {
			members = map[string]any{}
			values[name] = members
		}
		if err := copyMembers(members, object, program.Members(name)); err != nil {
			return err
		}
	}
	return nil
}

func copyMembers(members map[string]any, object expression.Object, keys []string) error {
	for _, key := range keys {
		member, found, err := object.Member(key)
		if err != nil {
			return err
		}
		if res, isResult := member.(*result.Result); isResult {
			member = res.Plain()
		}
		if found {
			members[key] = member
		}
	}
	return nil
}
