package expression

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/variables"
)

const document = `{"id": 9007199254740993, "big": 18446744073709551615, "none": null, "name": "x",
	"items": [{"n": 1, "tags": ["a"]}, {"n": 2}], "user": {"age": 3}}`

func sample(t testing.TB) Env {
	project := t.TempDir()
	if err := os.WriteFile(filepath.Join(project, "a.txt"), []byte("one\ntwo\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	steps := ObjectFunc(func(id string) (any, bool, error) {
		return &result.Result{Stdout: result.Text("v1.22\n"), Stderr: result.Output{Cut: true}}, id == "first", nil
	})
	return Env{Files: box.Paths{Project: project}.Files()}.Over(&result.Result{Stdout: result.Text(document)}).
		With("steps", steps).With("count", int64(2)).With("len", "l").With("type", "t").With("read", "r").With("project", project)
}

func compiled(t testing.TB, source string) *Program {
	t.Helper()
	p, err := Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return p
}

func TestTrueExpressions(t *testing.T) {
	env := sample(t)
	for _, source := range []string{
		`returncode == 0 && duration_ms < 1 and not (stdout == "")`,
		`count == 2 && count(json.items, .n > 0) == count && len(len) == 1 && type(type) == "string" && read == "r"`,
		`json.id == 9007199254740993 && json.id != 9007199254740992 && json.id != 9007199254740992.0`,
		`json.big == 18446744073709551615 && json.big != -1 && json.big > json.id && json.big - 1 == 18446744073709551614`,
		`-9223372036854775808 < 0 && fromJSON("[9007199254740993]") == [json.id] && string(json.big) == "18446744073709551615"`,
		`1 == 1.0 && json.user == {age: 3} && json.user.age in [3] && split("a b", " ") == ["a", "b"] && json.name != 1`,
		`json.none == nil && json?.typo == nil && json?.typo.deeper == nil && json.typo?.deeper == nil && json.none?.a == nil`,
		`(json?.typo ?? 5) == 5 && json.items?.[7] == nil && json?.typo?.[1:2] == nil && json.items[1:][0].n == 2`,
		`json.items[-1].n == 2 && json.name[0] == "x" && map(json.items, .n) == [1, 2] && any(json.items, #?.tags != nil)`,
		`"name" in json && "typo" not in json && "first" in steps && "other" not in steps`,
		`steps["first"].stdout startsWith "v" && steps.first.stdout matches '^v\\d' && stdout not contains "zzz"`,
		`capture('v(\\d+)', steps.first.stdout) == "1" && capture('\\d+$', "a12") == "12" && capture("z", "a") == nil && capture("(a)|(b)", "b") == "b"`,
		`exists("a.txt") && !exists("b.txt") && read("a.txt") == "one\ntwo\n" && glob("*.txt") == ["a.txt"] && glob("*.md") == []`,
		`glob(project + "/*") == [project + "/a.txt"]`,
		`sha256("") == "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"`,
		`let n = count * 2; n % 3 == 1 && 1 < count <= 2 && -count == 0 - 2 && count / 4 == 0.5 && (true ? "a" : "b") < "b"`,
		`repeat("a", count) == "aa" && take([1, 2, 3], count) == [1, 2] && sum(json.items, .n) == 3 && count in 1..count && (" a" | trim()) == "a"`,
		`date("2020-01-02") - duration("24h") < now() && date("2020-01-02").Year() == 2020`,
		`true || json.typo == 1`,
	} {
		if err := compiled(t, source).Check(env); err != nil {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestWhatCannotBeEvaluatedDoesNotPass(t *testing.T) {
	env := sample(t)
	for source, want := range map[string]string{
		`json.typo == nil`:                 `json: no member "typo" among big, id, items, name, none, user (write ?.`,
		`json.typo != 1`:                   "no member",
		`!(json.user.typo == 1)`:           `json.user: no member "typo"`,
		`json?.user.typo == nil`:           "no member",
		`(json.typo ?? 1) == 1`:            "no member",
		`json.typo == 1 || true`:           "no member",
		`json.items[2] == nil`:             "a list of 2",
		`all(json.items, .tags != 1)`:      `no member "tags"`,
		`json.none not contains "a"`:       "takes text, not null",
		`"a" not in json.none`:             "not null",
		`json.items contains "a"`:          "write member in list",
		`"a" in stdout`:                    "whole contains part",
		`json.name > 1`:                    "cannot compare text with a number",
		`steps.other.returncode == 0`:      `no member "other"`,
		`steps.first.stderr == ""`:         "was cut",
		`steps.first.json?.a == nil`:       "not JSON",
		`steps.first != nil`:               "name one of its members",
		`read("b.txt") == ""`:              "there is no file b.txt",
		`sha256(count) != ""`:              "takes text",
		`json.big + 1 == 0`:                "is false",
		`count % 0 == 0`:                   "division by zero",
		`stdout`:                           "gives text, not true or false",
		`count && true`:                    "gives a number",
		`len(count) > 0`:                   "invalid argument",
		`unsaved == nil`:                   `"unsaved" has no value`,
		`len(1..1000000000 * count) > 100`: "memory budget",
	} {
		var m *result.Mismatch
		if err := compiled(t, source).Check(env); !errors.As(err, &m) || m.Expected != source || !strings.Contains(m.Message, want) {
			t.Errorf("%s: %v; want %q", source, err, want)
		}
	}
	if _, err := compiled(t, "unsaved").Value(env); !errors.As(err, new(*variables.UnsetError)) {
		t.Errorf("an unset variable gives %v", err)
	}
	if err := compiled(t, `exists("a")`).Check(Env{}); err == nil {
		t.Error("a file was looked for without a box")
	}
}

func TestMistakesAreRefusedWhenCompiled(t *testing.T) {
	for source, want := range map[string]string{
		` `:                     "empty",
		`stdout ==`:             "at column",
		`exsits("a")`:           `did you mean "exists"`,
		`capture("a")`:          "capture(regex, text)",
		`capture("(", stdout)`:  "not a regular expression",
		`stdout matches "("`:    "not a regular expression",
		`len() == 0`:            "arguments",
		`stdout.trim() == ""`:   "trim(stdout)",
		`false; true`:           "join checks with &&",
		`len(stdout) == "text"`: "mismatched types",

		"a" + strings.Repeat(".b", 3000):                             "nested",
		strings.Repeat("(", 60) + "a" + strings.Repeat(" ?: b)", 60): "too long",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40s: %v; want %q", source, err, want)
		}
	}
}

func TestAFilterTakesAMissingMemberAsNoMatch(t *testing.T) {
	env := sample(t).With("event", map[string]any{"type": "done"}).With("notJSON", nil)
	for source, want := range map[string]bool{
		`event.type == "done"`:                      true,
		`event.error != nil`:                        false,
		`!(event.error == 1)`:                       false,
		`event.error == 1 || event.type == "done"`:  true,
		`event.error == 1 || event.type == "other"`: false,
		`event.error != 1 && event.type == "done"`:  false,
		`event?.error == nil`:                       true,
		`event?.text contains "a"`:                  false,
		`event?.done`:                               false,
		`notJSON.type == "done"`:                    false,
	} {
		if got, err := compiled(t, source).Matches(env); got != want || err != nil {
			t.Errorf("%s gives %v, %v", source, got, err)
		}
	}
	for _, source := range []string{`unsaved == 1`, `event.type`, `event.type > 1`} {
		if _, err := compiled(t, source).Matches(env); err == nil {
			t.Errorf("%s is no error", source)
		}
	}
}

func TestAFailureShowsItsOperands(t *testing.T) {
	env := sample(t).With("long", strings.Repeat("a", 295)+"password"+strings.Repeat("b", 1000))
	env.Mask = func(text string) string { return strings.ReplaceAll(text, "password", "***") }
	failureOf := func(source string) (m *result.Mismatch) {
		if err := compiled(t, source).Check(env); !errors.As(err, &m) {
			t.Fatalf("%s: %v", source, err)
		}
		return m
	}
	m := failureOf(`returncode == 0 && len(json.user) + 1 > count`)
	want := []result.Operand{{Name: "json.user", Value: `{"age":3}`}, {Name: "len(json.user) + 1", Value: "2"}, {Name: "count", Value: "2"}}
	if !slices.Equal(m.Operands, want) || m.Diff != "" {
		t.Errorf("got %+v", m)
	}
	if m := failureOf(`read("a.txt") == "one\nthree\n"`); !strings.Contains(m.Diff, " one\n-three\n+two\n") {
		t.Errorf("the diff is %q", m.Diff)
	}
	if shown := failureOf(`long == ""`).Operands[0].Value; len(shown) > 700 || strings.Contains(shown, "pass") || !strings.Contains(shown, "a***b") {
		t.Errorf("a long value is shown as %s", shown)
	}
}

func TestValuesHaveOurTypes(t *testing.T) {
	got, err := compiled(t, `[len("ab"), split("a b", " "), {n: 1.5}, json.big, json?.typo, groupBy([1], # > 0)]`).Value(sample(t))
	want := []any{int64(2), []any{"a", "b"}, map[string]any{"n": 1.5}, uint64(1<<64 - 1), nil, map[string]any{"true": []any{int64(1)}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestAProgramSaysWhatItReads(t *testing.T) {
	p := compiled(t, `let x = steps["a-1"].stdout; len(x.y) > count(list, # == env.HOME) && steps.b.json[key] && exists(ports?.web)`)
	got := fmt.Sprint(p.Names(), p.Steps(), p.Members("env"), p.Members("ports"), p.Members("x"))
	if want := "[steps list env key ports] [a-1 b] [HOME] [web] []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRowsShareACache(t *testing.T) {
	cache := NewCache()
	var rows sync.WaitGroup
	for i := range int64(8) {
		rows.Go(func() {
			p, err := cache.Compile(`len(filter([n, 1], # >= 0)) + n`)
			if err != nil {
				t.Error(err)
			} else if got, err := p.Value(Env{}.With("n", i)); got != i+2 {
				t.Errorf("row %d got %v, %v", i, got, err)
			}
		})
	}
	rows.Wait()
}

func BenchmarkCompileAndCheckAThousand(b *testing.B) {
	env := Env{}.Over(&result.Result{Stdout: result.Text("hello\n")})
	for b.Loop() {
		for i := range 1000 {
			if err := compiled(b, fmt.Sprintf(`trim(stdout) != "step %d"`, i)).Check(env); err != nil {
				b.Fatal(err)
			}
		}
	}
}
