package checks_test

import "testing"

func TestAComparisonThatHoldsByASlipIsWarnedOf(t *testing.T) {
	t.Parallel()
	of := func(json, expect string) string { return run("echo '"+json+"'", "expect = '"+expect+"'") }
	checkExamples(t, []example{
		{"false", "fail: is false", of(`"1.10.0"`, `json > "1.9.0"`)},
		{"version", "text-order", of(`"1.9.0"`, `json >= "1.10.0"`)},
		{"version-in-order", "pass", of(`"1.12.0"`, `json >= "1.10"`)},
		{"fraction", "pass", of(`"1.9"`, `json > "1.10"`)},
		{"date", "pass", of(`"2024.09.01"`, `json < "2024.10.01"`)},
		{"unit", "text-order", of(`"100ms"`, `json < "20ms"`)},
		{"unit-in-order", "pass", of(`"10ms"`, `json < "20ms"`)},
		{"no-unit", "pass", of(`"100a"`, `json < "20a"`)},

		{"by-zero", "nothing-found", of(`[1,0]`, `json[0] / json[1] > 0.9`)},
		{"of-zero", "pass", of(`[0,1]`, `json[0] / json[1] < 0.9`)},
		{"zero-foreseen", "pass", of(`[1,0]`, `json[0] / json[1] > 0.9 || json[1] == 0`)},

		{"range", "always-true", of(`5`, `json > 1 || json < 3`)},
		{"range-turned", "always-true", of(`5`, `json < -1 || -1 <= json`)},
		{"outside", "pass", of(`5`, `json < 1 || json > 3`)},
		{"all-but-one", "pass", of(`5`, `json < 3 || json > 3`)},
		{"two-values", "pass", of(`[5,5]`, `json[0] > 1 || json[1] < 3`)},

		{"null-list", "nothing-found", of(`{"a":null}`, `json.a != []`)},
		{"null-object", "nothing-found", of(`{"a":null}`, `json.a != {}`)},
		{"null-foreseen", "pass", of(`{"a":null}`, `json.a != [] && json.a == nil`)},
		{"full-list", "pass", of(`{"a":[1]}`, `json.a != []`)},

		{"count-of-none", "nothing-found", of(`[]`, `count(json, .ok) == len(json)`)},
		{"count-of-some", "pass", of(`[{"ok":true}]`, `count(json, .ok) == len(json)`)},
		{"none-of-none", "pass", of(`[]`, `none(json, .bad)`)},

		{"link-to-nothing", "dangling-link", run("ln -s no a", `expect = 'exists("a")'`)},
		{"link", "pass", run("touch b; ln -s b a", `expect = 'exists("a")'`)},
	})
}

func TestAStepThatPassesByASlipIsWarnedOf(t *testing.T) {
	t.Parallel()
	lacksWords := func(command string) string {
		return "vars = { w = ['one', 'two'] }\n" + run(command) + assert("stdout_not_contains", `value = "{w}"`)
	}
	const trace = `printf 'Exception in thread "main" java.lang.Error\n\tat A.main(A.java:3)\n' >&2; `
	checkExamples(t, []example{
		{"check-below-env", "ignored-key", run("true", "[steps.env]", `A = "b"`, `expect = "false"`)},
		{"check-below-the-journeys-env", "ignored-key", run("true", "[env]", `expect = "false"`)},
		{"check-above-env", "pass", run("echo $A", `expect_stdout = "b\n"`, "[steps.env]", `A = "b"`)},
		{"check-below-json", "ignored-key", mockWith("{}") + ask("/") + "[steps.json]\nexpect_status = 404"},
		{"inline-table", "pass", run("true", `env = { expect = "a" }`)},
		{"refusal-as-data", "pass", mockWith("{}") + ask("/") + "[steps.json]\nrefusal = 'no'"},

		{"whole-list", "fail: contains", lacksWords(`echo '["one","two"]' '["one", "two"]'`)},
		{"member", "never-equal", lacksWords("echo one")},
		{"no-member", "pass", lacksWords("echo three")},
		{"other-list", "pass", lacksWords(`echo '["one"]'`)},

		{"java", "unchecked-exit", run(trace+"echo denied; exit 1", `refusal = "denied"`)},
		{"java-meant", "pass", run(trace+"echo denied; exit 1", `refusal = "denied"`, `expect_returncode = 1`)},

		{"count", "always-true", script("touch a\n" + `test "$(grep -c good a)"`)},
		{"count-compared", "pass", script("touch a\n" + `test "$(wc -l <a)" -eq 0`)},
		{"lines-found", "pass", script("echo good >a\n" + `test -n "$(grep good a)"`)},
		{"redirected", "always-true", script(`[ "$(echo 1)" > 5 ]`)},
		{"silenced", "pass", script(`[ "$(echo 1)" ] >/dev/null`)},
		{"in-brackets", "pass", script(`[[ "$(echo b)" > a ]]`, inBash)},
		{"number-in-brackets", "text-order", script(`x=10; [[ $x < 9 ]]`, inBash)},
		{"quoted-tilde", "literal-path", script(`touch ~/a; test ! -e "~/a"`)},
		{"tilde", "pass", script(`touch ~/a; test -e ~/"a"; test "~/a" != a`)},
		{"itself", "always-true", script("touch a\ncmp a a")},
		{"another", "pass", script("touch a b\ncmp a b")},
	})
}

func TestACheckOfFilesMeansWhatItNames(t *testing.T) {
	t.Parallel()
	changed := func(command string, keys ...string) string { return run(command) + assert("files_changed", keys...) }
	rewritten := run("echo two >a; echo two", `id = "first"`) + run("echo one >a")
	const named = "vars = { n = '[id]' }\n"
	checkExamples(t, []example{
		{"file-for-a-folder", "fail: has not created", changed("touch out", `created = ["out/"]`)},
		{"folder", "pass", changed("mkdir out", `created = ["out/"]`)},
		{"file-for-an-ignored-folder", "fail: created cache", changed("touch cache", `ignore = ["cache/", "cache/**"]`)},
		{"file-for-a-folders-content", "fail: has not created", changed("touch out1", `created = ["out*/**"]`)},
		{"link-to-a-folder", "pass", changed("ln -s /tmp a; ln -s /tmp b", `created = ["a/"]`, `ignore = ["b/"]`)},
		{"ignored-folders", "pass", changed("mkdir a b; touch a/f b/f", `ignore = ["a/", "b/**"]`)},
		{"folder-as-a-text", "fail: names a folder", run("echo a >f", `expect_files = { "f/" = "a\n" }`)},

		{"name-as-a-set", "literal-path", named + changed("touch d.js", `created = ["{n}.js"]`)},
		{"name-as-a-set-in-a-count", "literal-path", named + run("touch d.js") + assert("file_count_min", `path = "."`, `glob = "{n}.js"`, "min = 1")},
		{"name-with-brackets", "pass", named + changed("touch [id].js", `created = ["{n}.js"]`)},
		{"glob-in-a-variable", "pass", "vars = { g = '*.[ch]' }\n" + changed("touch a.c", `created = ["{g}"]`)},
		{"written-set", "pass", changed("touch d.js", `created = ["[id].js"]`)},

		{"later-file-in-a-golden", "ignored-key", rewritten + assert("golden", `step = "first"`, `expr = 'read("a")'`, `file = "one"`)},
		{"later-file-against-a-result", "pass", rewritten + assert("expr", `step = "first"`, `expr = 'stdout != read("a")'`)},

		{"later-line", "nearly-equal", run("echo a; echo panic", `expect = 'stdout not matches "^panic"'`)},
		{"first-line", "pass", run("echo a; echo panic", "expect = 'stdout not matches `\\Apanic` && stdout not matches `^error`'")},
		{"byte", "never-equal", run(`printf '\357\273\277'`, `expect = 'stdout not contains "\xef\xbb\xbf"'`)},
		{"character", "pass", run("echo é", `expect = 'stdout contains "\xe9"'`)},
		{"constant-key", "never-equal", run(`echo '[{"n":2},{"n":1}]'`, `expect = 'sortBy(json, "n") == json'`)},
		{"member-as-key", "pass", run(`echo '[{"n":1},{"n":2}]'`, `expect = 'sortBy(json, .n) == json'`)},
		{"last-newline", "nearly-equal", run("echo bad", `expect = 'stdout not matches "^bad$"'`)},
		{"about-the-last-newline", "pass", run("echo bad", "expect = 'stdout not matches `[^\\n]$` && stdout not matches `^good$` && stdout not matches `\\w$`'")},
	})
}
