package assertions

import (
	"context"
	"errors"
	"fmt"

	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

type ran struct {
	Program string `toml:"program" required:"true" help:"The program, as its stub step names it."`
	count
	Where string `toml:"where" as:"expr" sees:"argv,cwd,stdin,returncode,path" help:"Count only the calls for which this is true. It sees argv, cwd, stdin, returncode and path."`
}

func (a *ran) Check(ctx context.Context, s Subject) error {
	calls, err := s.Records(ctx, "calls", a.Program)
	if err != nil {
		return err
	}
	return a.judge(s, a.Program+" ran", a.Where, calls, func(env expression.Env, call map[string]any) expression.Env {
		return env.Over(expression.ObjectFunc(func(name string) (any, bool, error) {
			value, found := call[name]
			return value, found, nil
		}))
	})
}

type requested struct {
	Mock string `toml:"mock" as:"step" required:"true" help:"The id of the mock step."`
	count
	Where string `toml:"where" as:"expr" sees:"request" help:"Count only the requests for which this is true. It sees request.method, .path, .query, .headers, .body and .json."`
}

func (a *requested) Check(ctx context.Context, s Subject) error {
	requests, err := s.Records(ctx, "requests", a.Mock)
	if err != nil {
		return err
	}
	return a.judge(s, fmt.Sprintf("mock %q was requested", a.Mock), a.Where, requests, func(env expression.Env, request map[string]any) expression.Env {
		return env.With("request", request)
	})
}

// count is the keys that say how many records there must be.
type count struct {
	Times any `toml:"times" as:"data" help:"Exactly how many times. 0 is never."`
	Min   any `toml:"min" as:"data" help:"At least how many times. With neither times nor min, once."`
}

func (count) ReadsNoStep() {}

func (c count) Validate() error {
	if c.Times != nil && c.Min != nil {
		return keys.Invalid("min", "give times or min, not both")
	}
	if n, ok := number(c.Min); ok && atLeast(int64(0), n) {
		return keys.Invalid("min", "min = %v always holds: for never, write times = 0", n)
	}
	if n, ok := number(c.Times); ok && !atLeast(n, int64(0)) {
		return keys.Invalid("times", "times cannot be negative")
	}
	return errors.Join(validNumber("times", c.Times), validNumber("min", c.Min))
}

// judge counts the records that where, seeing them as bind lets it, matches.
func (c count) judge(s Subject, what, where string, records []map[string]any, bind func(expression.Env, map[string]any) expression.Env) error {
	matched := int64(len(records))
	if where != "" {
		filter, err := s.Compile(where)
		if err != nil {
			return err
		}
		for _, record := range records {
			if ok, err := filter.Matches(bind(env(s), record)); err != nil {
				return err
			} else if !ok {
				matched--
			}
		}
		where = " where " + where
	}
	holds, expected, err := c.allows(matched)
	if err != nil || holds {
		return err
	}
	return mismatch(expected+where, showRecords(s, records), "%s %s%s, not %s", what, times(matched), where, expected)
}

func (c count) allows(n int64) (holds bool, expected string, err error) {
	if c.Times != nil {
		want, err := numberKey("times", c.Times)
		return values.Equal(n, want), times(want), err
	}
	least := any(int64(1))
	if c.Min != nil {
		least, err = numberKey("min", c.Min)
	}
	return atLeast(n, least), "at least " + times(least), err
}

func times(n any) string {
	if n == int64(1) {
		return "once"
	}
	return fmt.Sprintf("%v times", n)
}

// showRecords gives a line for each record. Each member is shortened by itself, so that a long body hides no other.
func showRecords(s Subject, records []map[string]any) string {
	lines := make([]string, len(records))
	for i, record := range records[:min(len(records), maxListed)] {
		for _, name := range []string{"argv", "method", "path", "query", "body", "stdin", "returncode", "cwd", "headers"} {
			if value, _ := values.Normal(record[name]); value != nil && value != "" && length(value) != 0 {
				lines[i] += fmt.Sprintf(" %s=%s", name, show(s, value))
			}
		}
		lines[i] = fmt.Sprintf("%d.%s", i+1, lines[i])
	}
	return list(lines, "\n")
}
