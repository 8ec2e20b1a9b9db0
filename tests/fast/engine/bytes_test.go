package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestChecksSeeTheProductsBytes(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":         "strict = true\nsecrets = ['TOKEN']\n" + shellProduct,
		"e2e/golden/stars.txt": "key=***\n",
		"e2e/golden/token.txt": "key={secret.TOKEN}\n",
		"e2e/golden/crlf.bin":  "\x00\r\n",
		"e2e/golden/a.txt":     "a\n",
	})
	p.Env = []string{"TOKEN=a-long-secret"}
	printing := func(format, rest string) string {
		return fmt.Sprintf("[[steps]]\nid = 'a'\nargv = ['''printf '%s' \"$TOKEN\" ''']\n%s\n", format, rest)
	}
	golden := func(keys string) string { return "[[assertions]]\nkind = 'golden'\n" + keys }
	const jsonOK = "[[assertions]]\nkind = 'stdout_json'\npath = 'ok'\nequals = true\n"
	const wide = `[100000000000000000000000000001, 100000000000000000000000000002, 18446744073709551615]`
	runCases(t, p, []journeyCase{
		{"a-leak-is-not-stars", "fail", "loose-golden", printing(`key=%s\n`, golden("file = 'stars.txt'"))},
		{"stars-are-stars", "pass", "", printing(`key=***\n`, golden("file = 'stars.txt'"))},
		{"a-secret-is-its-token", "pass", "", printing(`key=%s\n`, golden("file = 'token.txt'"))},
		{"stars-are-no-secret", "fail", "differs", printing(`key=***\n`, golden("file = 'token.txt'"))},
		{"binary-loses-a-byte", "fail", "from byte 1", printing(`\000\n`, golden("file = 'crlf.bin'"))},
		{"exact-text", "fail", "from byte 1", printing(`a\r\r\n`, golden("file = 'a.txt'\nexact = true"))},
		{"wide-integers", "fail", "is false", printing(wide, "expect = 'json[0] == json[1]'")},
		{"a-cut-list", "fail", "not JSON", printing(`[{"ok":true}`, jsonOK)},
		{"a-traceback", "fail", "not JSON", printing(`Traceback at [0]`, "expect = 'json == [0]'")},
		{"a-line-before", "fail", "text-before-json", printing(`DEBUG x\n{"ok":true}`, jsonOK)},
		{"a-line-before-is-allowed", "pass", "", printing(`DEBUG x\n{"ok":true}`, jsonOK+"allow = ['text-before-json']")},
		{"a-line-before-is-not-read", "pass", "", printing(`DEBUG x\n{"ok":true}`, `expect = 'stdout contains "ok"'`)},
		{"a-label-before", "fail", "text-before-json", printing(`result: {"ok":true}`, "expect = 'json.ok'")},
		{"a-label-in-an-assertion", "fail", "text-before-json", printing(`result: [1]`, "[[assertions]]\nkind = 'expr'\nexpr = 'json == [1]'")},
		{"a-label-in-another-step", "fail", "text-before-json", printing(`x: [1]`, "[[steps]]\nargv = ['true']\nexpect = 'steps.a.json == [1]'")},
		{"a-key-twice", "fail", "repeated-json-key", printing(`{"ok":false,"ok":true}`, jsonOK)},
		{"a-key-twice-in-text", "fail", "repeated-json-key", printing(`{"ok":false,"ok":true}`, "expect = 'fromJSON(stdout).ok'")},
		{"wide-integers-cross-to-a-box-and-back", "pass", "", printing(wide, `save = {n = "json"}
			[[steps]]
			type = "mock"
			id = "m"
			routes = [{path = "/", json = "{n}"}]
			[[steps]]
			type = "http"
			url = "http://127.0.0.1:{port.m}/"
			json = "{n}"
			expect = "json == n"
			[[assertions]]
			kind = "requested"
			mock = "m"
			where = "request.json == n && request.json[0] != request.json[1]"`)},
	})
}

func TestCostlyInputsMeetALimit(t *testing.T) {
	t.Parallel()
	doubling := func(first, format string) string {
		text := "steps = [{type = 'write_file', path = 'f', content = '{v40}'}]\n[vars]\nv0 = " + first + "\n"
		for i := range 40 {
			text += fmt.Sprintf("v%d = "+format+"\n", i+1, i, i)
		}
		return text
	}
	const endless = `'let l = split(stdout, "\n"); all(l, all(l, # in l))'`
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct})
	runCases(t, p, []journeyCase{
		{"text-doubles", "error", "16 MiB to build", doubling("'x'", "'{v%d}{v%d}'")},
		{"a-list-doubles", "error", "100,000 placeholders", doubling("''", "['{v%d}', '{v%d}']")},
		{"an-expression-outlasts-the-journey", "fail", "time", "timeout = 1\nsteps = [{argv = ['seq 30000'], expect = " + endless + "}]"},
		{"a-large-set", "pass", "", `steps = [{argv = ['echo "{\"l\": [$(seq -s, 40000)]}"'], save = {all = "reverse(json.l)"}}]
			assertions = [{kind = "stdout_json_set_contains", path = "l", equals_var = "all"}]`},
	})

	nested := strings.Repeat("$(", 100_000) + "echo {tmp}" + strings.Repeat(")", 100_000)
	p.Write(testkit.Files{"e2e/journeys/deep.toml": "[[steps]]\ntype = 'shell'\nrun = '" + nested + "'"})
	if out := p.Run("check"); !strings.Contains(out.Stdout+out.Stderr, "deep.toml:3") || !strings.Contains(out.Stdout+out.Stderr, "more than 1,000 deep") {
		t.Errorf("got %.500s %.500s", out.Stdout, out.Stderr)
	}
}
