package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// carried gives the values that a kind's own expressions name, since those are evaluated in its box.
func (f *frame) carried(ctx context.Context, b *openBox, kind steps.Kind) (scope map[string]any, err error) {
	for field := range variables.Fields(kind) {
		if field.As != "expr" || field.Text == "" {
			continue
		}
		program, err := f.t.s.cat.Expressions.Compile(field.Text)
		if err != nil {
			return nil, err
		}
		if scope == nil {
			scope = map[string]any{}
		}
		if err := carry(scope, program, f.env(ctx, b, nil), field.Sees); err != nil {
			return nil, err
		}
	}
	return scope, nil
}

// carry copies what a program names from env into scope, as plain data. sees lists the names that its kind gives it.
func carry(scope map[string]any, program *expression.Program, env expression.Env, sees string) error {
	for _, name := range program.Names() {
		if slices.Contains(strings.Split(sees, ","), name) {
			continue
		}
		value, found, err := env.Lookup(name)
		if err != nil {
			return err
		}
		object, lazy := value.(expression.Object)
		if !lazy {
			if found {
				scope[name] = value
			}
			continue
		}
		members, _ := scope[name].(map[string]any)
		if members == nil {
			members = map[string]any{}
		}
		for _, key := range program.Members(name) {
			member, found, err := object.Member(key)
			if err != nil {
				return err
			}
			if res, isResult := member.(*result.Result); isResult {
				member = plainResult(res)
			}
			if found {
				members[key] = member
			}
		}
		scope[name] = members
	}
	return nil
}

// plainResult leaves out a field that has no value, such as the json of prose.
func plainResult(res *result.Result) map[string]any {
	fields := map[string]any{}
	maps.Copy(fields, res.Fields)
	for _, name := range []string{"returncode", "stdout", "stderr", "json", "duration_ms"} {
		if value, _, err := res.Member(name); err == nil {
			fields[name] = value
		}
	}
	return fields
}
