package expression

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/journey/journey/internal/base/result"
)

func wide() Env {
	const document = `{"a": 100000000000000000000000000001, "b": 100000000000000000000000000002, "top": 18446744073709551615,
		"max": 9223372036854775807, "min": -9223372036854775808, "odd": 9007199254740993, "huge": 1e400, "ff": "` + "\xff" + `", "fe": "` + "\xfe" + `"}`
	return Env{}.Over(&result.Result{Stdout: result.Text(document)})
}

func TestNumbersAndBytesAreExact(t *testing.T) {
	for _, source := range []string{
		`json.a != json.b && json.a < json.b && json.b - json.a == 1 && json.a not in [json.b] && json.a != 1e29`,
		`json.a == 100000000000000000000000000001 && -json.a == -100000000000000000000000000001 && abs(-json.a) == json.a`,
		`json.a != string(json.a) && int(string(json.a)) == json.a && type(json.a) == "int" && toJSON(json.a) == string(json.a)`,
		`float(json.a) == 1e29 && json.a / 1 == 1e29 && json.a * 1.0 == 1e29 && json.a ** 1 == 1e29 && json.a % 10 == 1`,
		`json.huge != fromJSON("1e401") && json.huge > json.a && fromJSON("1e-400") > 0`,
		`sum([json.max, 1]) == 9223372036854775808 && sum([json.top, json.top]) == 36893488147419103230 && sum([]) == 0 && sum([1, 0.5]) == 1.5`,
		`sum([json.max, json.max], # + 1) == json.top + 1 && sum(1..3) == 6`,
		`int(json.top) == json.top && int(1e19) == 10000000000000000000 && int(-2.7) == -2 && int("+07") == 7 && abs(json.min) > 0`,
		`round(json.odd) == json.odd && floor(json.top) == json.top && ceil(1.5) == 2`,
		`max(json.top, 1) == json.top && min([json.top, [1]]) == 1 && max(9007199254740992.0, json.odd) == json.odd`,
		`max(duration("1h"), duration("1m")) == duration("1h")`,
		`sort([json.top, 1, json.a]) == [1, json.top, json.a] && sort([1, 2], "desc") == [2, 1] && sort(["b", "a"]) == ["a", "b"]`,
		`len(uniq([json.top, -1, json.odd, 9007199254740992.0, json.a, json.b])) == 6 && uniq([1, 1.0, [2], [2], "1"]) == [1, [2], "1"]`,
		`fromJSON("1.0000000000000000001") > 1 && fromJSON("0.99999999999999999999") < 1 && fromJSON("0.10000000000000000555") == 0.1`,
		`date("2024-01-01T00:00:00+01:00") in [duration("1h"), date("2023-12-31T23:00:00Z")] && date("2024-01-01") not in [date("2024-01-02")]`,
		`[date("2024-01-01T00:00:00+01:00")] == [date("2023-12-31T23:00:00Z")] && [date("2024-01-01")] != [date("2024-01-02")]`,
		`date("Mon, 01 Jan 2024 00:00:00 GMT") == date("2024-01-01T00:00:00+00:00") && date("01 Jan 24 00:00 UTC") == date("2024-01-01")`,
		`date("2024-01-01 EST", "2006-01-02 MST", "America/New_York") == date("2024-01-01T05:00:00Z")`,
		`bitshl(1, 64) == json.top + 1 && bitshl(-1, 2) == -4 && len(groupBy([1, 1.0, fromJSON("1"), 1.5], #)) == 2`,
		`len(uniq(1..40000)) == 40000`,
		`let x = fromJSON("12345678901234567.89"); [int(x), floor(x), ceil(x), round(x)] == [12345678901234567, 12345678901234567, 12345678901234568, 12345678901234568]`,
		`let x = fromJSON("-1.0000000000000000001"); [int(x), floor(x), ceil(x), round(x)] == [-1, -2, -1, -1] && abs(x) > 1 && ceil(json.a) == json.a`,
		`mean([json.a, json.a]) == 1e29 && median(json.a, [1, 2]) == 2 && mean(1..3) == 2 && mean([]) == 0`,
		`json.ff != json.fe && upper(json.ff + "é") == json.ff + "É" && lower(json.ff) != lower(json.fe) && json.ff[0] == json.ff`,
	} {
		if err := compiled(t, source).Check(wide()); err != nil {
			t.Errorf("%s: %v", source, err)
		}
	}
	for source, want := range map[string]string{
		`json.huge + 1 > 0`:                        "out of range",
		`int(json.huge) > 0`:                       "out of range",
		`int(0 / 0) < 0`:                           "not an integer",
		`int("x") == 0`:                            "invalid operation",
		`sortBy([json.top, 1], #)[0] != 1`:         "exactly",
		`toJSON([json.ff]) == toJSON([json.fe])`:   "not UTF-8",
		`reduce(1..99, #acc * #acc, json.top) > 0`: "digits",
		`date("01 Jan 24 00:00 XST") < now()`:      "offset of XST",
		`bitshl(1, json.top) == 0`:                 "digits",
		`sum(["a"]) == "a"`:                        "invalid operation",
	} {
		p, err := Compile(source)
		if err == nil {
			err = p.Check(wide())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", source, err, want)
		}
	}
}

func TestALongEvaluationEndsWithItsTimeoutOrContext(t *testing.T) {
	p := compiled(t, `let l = 1..100000; all(l, all(l, all(l, true)))`)
	if err := p.Check(Env{Timeout: time.Millisecond}); err == nil || !strings.Contains(err.Error(), "timed out") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := p.Matches(Env{Ctx: ctx}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzAnExpressionAndItsNegationNeverBothHold(f *testing.F) {
	for _, seed := range []string{
		`json.a < json.b`, `sum([json.top, 1], # * 2) == 100000000000000000000`, `let x = json?.no ?? 1; x in 1..3`,
		`max(sort(uniq([1, 2.5]), "desc")) > int("1")`, `capture("(a)", upper(stdout[1:])) == nil`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		p, err := Compile(source)
		if err != nil || strings.Contains(source, "now") || strings.Contains(source, "keys") || strings.Contains(source, "values") {
			return // Those functions may give another value each time.
		}
		env := wide()
		env.Timeout = 100 * time.Millisecond
		if p.Check(env) != nil {
			return
		}
		if negation, err := Compile("!(" + source + "\n)"); err == nil && negation.Check(env) == nil {
			t.Error("both hold")
		}
	})
}
