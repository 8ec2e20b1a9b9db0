package assertions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

// requested checks how many requests a mock received.
type requested struct {
	Mock string `toml:"mock" as:"step" operand:"true" required:"true" help:"The id of the mock step."`
	countKeys
	Where string `toml:"where" as:"expr" sees:"request" help:"Count only the requests for which this is true. It sees request.method, .path, .query, .headers, .header_values, .body, .json, .at_ms, .status and .aborted."`
}

func (a *requested) Check(ctx context.Context, s Subject) error {
	requests, err := s.Records(ctx, "requests", a.Mock)
	if err != nil {
		return err
	}
	if err := a.checkCount(ctx, s, fmt.Sprintf("mock %q was requested", a.Mock), a.Where, requests, bindRequest); err != nil {
		return err
	}
	if a.Times != nil && a.Where != "" {
		a.warnOfQueryInPath(ctx, s, requests)
	}
	if a.wantsNone() && a.Where != "" {
		a.warnOfOtherForms(ctx, s, requests)
	}
	return nil
}

// warnOfQueryInPath warns if where looks in the path for name=, and a request has that name in its query instead.
// The text alone does not show the mistake, since a path may have an equals sign.
func (a *requested) warnOfQueryInPath(ctx context.Context, s Subject, requests []map[string]any) {
	filter, err := s.Compile(a.Where)
	if err != nil {
		return
	}
	for _, text := range filter.SoughtInPath() {
		before, _, hasValue := strings.Cut(text, "=")
		name := before[strings.LastIndexAny(before, "?&]")+1:]
		inQuery := func(request map[string]any) bool {
			query, _ := request["query"].(map[string]any)
			path, _ := request["path"].(string)
			return query[name] != nil && !strings.Contains(path, name+"=")
		}
		if hasValue && slices.ContainsFunc(requests, inQuery) {
			warning.Raise(ctx, warning.NeverEqual, "request.path does not have the query, where a request had %s: read request.query", name)
		}
	}
}

// bindRequest lets an expression read a request as the variable request.
func bindRequest(env expression.Env, request map[string]any) expression.Env {
	return env.With("request", expression.Request(request))
}

// countKeys holds the keys that say how many calls or requests there must be.
type countKeys struct {
	Times any `toml:"times" as:"data" help:"Exactly how many times. 0 is never."`
	Min   any `toml:"min" as:"data" help:"At least how many times. With neither times nor min, at least once."`
}

func (countKeys) ReadsNoStep() {}

func (c countKeys) Validate() error {
	if c.Times != nil && c.Min != nil {
		return keys.Invalid("min", "give times or min, not both")
	}
	if n, ok := parseNumber(c.Times); ok && !atLeast(n, int64(0)) {
		return keys.Invalid("times", "times cannot be negative")
	}
	return errors.Join(validateNumber("times", c.Times), validateNumber("min", c.Min))
}

func (c countKeys) AlwaysHolds() (key, why string) {
	if n, ok := parseNumber(c.Min); ok && atLeast(int64(0), n) {
		return "min", fmt.Sprintf("min = %v always holds: for never, write times = 0", n)
	}
	return "", ""
}

// wantsNone reports whether times is 0.
func (c countKeys) wantsNone() bool {
	times, ok := parseNumber(c.Times)
	return ok && atLeast(int64(0), times)
}

// quietEnv returns an environment in which to try a filter again, without its warnings.
func quietEnv(s Subject) expression.Env {
	env := maskedEnv(s)
	env.Ctx = warning.Muted(env.Context())
	return env
}

// checkCount counts the records that match the expression where, and compares that with
// times or min. bind adds a record to the expression's environment. A failure's message
// starts with what.
func (c countKeys) checkCount(ctx context.Context, s Subject, what, where string, records []map[string]any, bind func(expression.Env, map[string]any) expression.Env) error {
	kept := records
	condition := ""
	env := maskedEnv(s)
	env.Misses = new(expression.Misses)
	if where != "" {
		condition = " where " + where
		filter, err := s.Compile(where)
		if err != nil {
			return err
		}
		kept = nil
		for _, record := range records {
			ok, err := filter.Matches(bind(env, record))
			if err != nil {
				return err
			}
			if ok {
				kept = append(kept, record)
			}
		}
	}
	matched := countOnce(kept)
	allowed, expected, err := c.allows(matched)
	if err != nil {
		return err
	}
	if allowed && c.Times != nil { // Only an upper bound is helped by a filter that matches too little.
		for _, w := range env.Misses.Warnings("where") {
			warning.Raise(ctx, w.Name, "%s", w.Message)
		}
	}
	if allowed {
		return nil
	}
	return mismatch(expected+condition, showRecords(s, records), "%s %s%s, not %s", what, formatTimes(matched), condition, expected)
}

// allows reports whether n records are acceptable, and describes the expected count.
func (c countKeys) allows(n int64) (holds bool, expected string, err error) {
	if c.Times != nil {
		want, err := requireNumber("times", c.Times)
		return values.Equal(n, want), formatTimes(want), err
	}
	least := any(int64(1))
	if c.Min != nil {
		least, err = requireNumber("min", c.Min)
	}
	return atLeast(n, least), "at least " + formatTimes(least), err
}

func formatTimes(n any) string {
	if n == int64(1) {
		return "once"
	}
	return fmt.Sprintf("%v times", n)
}

// showRecords returns a line for each record. It shortens each field separately, so that
// a long body does not hide the others.
func showRecords(s Subject, records []map[string]any) string {
	lines := make([]string, len(records))
	for i, record := range records[:min(len(records), maxListed)] {
		names := []string{"argv", "method", "path", "script", "query", "status", "body", "stdin", "returncode", "cwd", "headers"}
		if _, toModel := record["prompt"]; toModel { // Its body is mostly the system prompt.
			names = []string{"method", "path", "status", "model", "prompt", "tool_results"}
		}
		for _, name := range names {
			value, _ := values.Normalize(record[name])
			empty := value == nil || value == "" || collectionLength(value) == 0
			if !empty {
				lines[i] += fmt.Sprintf(" %s=%s", name, show(s, value))
			}
		}
		lines[i] = fmt.Sprintf("%d.%s", i+1, lines[i])
	}
	return joinList(lines, "\n")
}
