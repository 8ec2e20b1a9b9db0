package assertions

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
)

func TestKindsOverAProcess(t *testing.T) {
	r := newRow(t, "hello world\n")
	own := r.results[""]
	own.Returncode, own.Stderr, own.Duration, own.MaxRSS = 2, result.Text("no such file\n"), 1500*time.Microsecond, 3<<20
	r.vars["code"], r.vars["dot"] = int64(2), "."
	r.try(t, []example{
		{"returncode", `equals = 2`, holds},
		{"returncode", `equals = "{code}"`, holds},
		{"returncode", `equals = 0`, "the return code is 2, not 0\nexpected 0\nactual 2\n[{stderr \"no such file\\n\"}]"},
		{"returncode", `equals = "zero"`, "invalid: equals must be a number"},
		{"returncode", `equals = "{dot}"`, "must be a number"},
		{"stdout_contains", `value = "o w"`, holds},
		{"stdout_contains", `value = "file"`, `actual "hello world\n"`},
		{"stdout_not_contains", `value = "file"`, holds},
		{"stdout_not_contains", `value = "world"`, `stdout contains "world"`},
		{"stderr_contains", `value = "file"`, holds},
		{"stderr_contains", `value = "hello"`, `stderr does not contain "hello"`},
		{"stderr_not_contains", `value = "hello"`, holds},
		{"stderr_not_contains", `value = "file"`, `actual "no such file\n"`},
		{"stdout_regex", `value = '^h\w+ w'`, holds},
		{"stdout_regex", `value = 'hello{dot}world'`, "stdout does not match"},
		{"stdout_regex", `value = 'world$'`, "unless the expression starts with (?m)"},
		{"stderr_regex", `value = '(?m)file$'`, holds},
		{"stderr_regex", `value = 'hello'`, "stderr does not match hello"},
		{"duration_ms_max", `max = 1.5`, holds},
		{"duration_ms_max", `max = 1`, "the step took 1.5 ms"},
		{"max_rss_mb", `max = 3`, holds},
		{"max_rss_mb", `max = 2`, "3.0 MB, more than 2"},
		{"expr", `expr = 'returncode == code'`, holds},
		{"expr", `expr = 'returncode > code'`, "[{returncode 2} {code 2}]"},
	}...)
	own.MaxRSS = 0
	r.try(t, example{"max_rss_mb", `max = 3`, "not measured"})
}

func TestKindsOverJSON(t *testing.T) {
	r := newRow(t, `prose {"n": 1, "id": 9007199254740993, "text": "12", "none": null, "no": false, "tags": ["a", "b", 3],
		"items": [{"id": "x"}, {"z":"a,\u003cb","id":["y",1.0]}], "lines": "a\nb\n"}`)
	r.results["list"] = &result.Result{Stdout: result.Text(`[{"name": "x", "n": 3}]`)}
	r.vars["one"], r.vars["word"], r.vars["tags"], r.vars["table"] = "1", "x", []any{"a"}, map[string]any{"none": nil}
	r.try(t, []example{
		{"stdout_json", ``, holds},
		{"stdout_json", `path = "no"`, holds},
		{"stdout_json", `path = "none"`, "json.none is null"},
		{"stdout_json", `path = "items.0.typo"`, `json.items.0.typo is not there: no member "typo" among id`},
		{"stdout_json", `path = "items.-3"`, "a list of 2"},
		{"stdout_json", `path = "n", equals = 1.0`, holds},
		{"stdout_json", `path = "no", equals = false`, holds},
		{"stdout_json", `path = "n", equals = "1"`, "is a number, not text"},
		{"stdout_json", `path = "n", equals = true`, "not a boolean"},
		{"stdout_json", `path = "id", equals = 9007199254740992`, "is 9007199254740993, not"},
		{"stdout_json", `path = "items.-2", equals = {id = "{word}"}`, holds},
		{"stdout_json", `path = "lines", equals = "a\nc\n"`, " a\n-c\n+b\n"},
		{"stdout_json", `path = "n", equals = "{table.none}"`, "is a number, not null"},
		{"stdout_json", `path = "n", equals = 1, equals_var = "word"`, "not text"},
		{"stdout_json", `path = "n", equals = 2, equals_var = "one"`, "is 1, not 2"},
		{"stdout_json", `path = "n", equals = 1, equals_var = "one"`, holds},
		{"stdout_json", `path = "n", equals_var = "word"`, "not text"},
		{"stdout_json_equals_var", `path = "n", equals_var = "one"`, holds},
		{"stdout_json_equals_var", `path = "items.0.id", equals_var = "list:0.name"`, holds},
		{"stdout_json_equals_var", `path = "n", equals_var = "list:0.n"`, "json.n is 1, not 3"},
		{"stdout_json_equals_var", `path = "n", equals_var = "list:1"`, `equals_var reads step "list"`},
		{"stdout_json_equals_var", `path = "n", equals_var = "skipped:n"`, "never ran"},
		{"stdout_json_equals_var", `path = "none", equals_var = "unsaved"`, "has no value"},
		{"stdout_json_array_equals", `path = "tags", equals = ["a", "b", 3.0]`, holds},
		{"stdout_json_array_equals", `path = "tags", equals = ["b", "a", 3]`, `actual ["a","b",3]`},
		{"stdout_json_array_equals", `path = "n", equals_var = "one"`, "must be a list"},
		{"stdout_json_array_equals", `path = "n", equals = 1`, "invalid: equals must be a list"},
		{"stdout_json_array_equals", `path = "tags"`, "invalid: give the expected value"},
		{"stdout_json_set_contains", `path = "tags", equals = [3, "a"]`, holds},
		{"stdout_json_set_contains", `path = "tags", equals = "{tags}"`, holds},
		{"stdout_json_set_contains", `path = "tags", equals = ["a", "3"]`, `lacks ["3"]`},
		{"stdout_json_set_contains", `path = "items", equals = ["a"]`, "only scalars"},
		{"stdout_json_set_contains", `path = "tags", equals = []`, "invalid: every list has"},
		{"stdout_json_set_contains", `path = "text", equals = ["1"]`, "is text, not a list"},
		{"stdout_json_length_equals", `path = "tags", equals_var = "list:0.n"`, holds},
		{"stdout_json_length_equals", `path = "items.0", equals = 1`, holds},
		{"stdout_json_length_equals", `path = "tags", equals = 2`, "a length of 3, not 2"},
		{"stdout_json_length_equals", `path = "text", equals = 2`, "not a list or an object"},
		{"stdout_json_path_absent", `path = "items.2.id"`, holds},
		{"stdout_json_path_absent", `path = "none"`, "json.none is there"},
		{"stdout_json_greater_equal", `path = "text", min = 12`, holds},
		{"stdout_json_greater_equal", `path = "n", equals_var = "one", min = 5`, "less than 5"},
		{"stdout_json_greater_equal", `path = "n", equals = 5, min = 1`, "less than 5"},
		{"stdout_json_greater_equal", `path = "n", equals_var = "one", min = 0`, holds},
		{"stdout_json_greater_equal", `path = "id", equals = 9007199254740994`, "less than"},
		{"stdout_json_greater_equal", `path = "none", min = 0`, "not a number"},
		{"stdout_json_greater_equal", `path = "n"`, "invalid: give the least value"},
		{"stdout_json_contains", `path = "lines", value = "a\nb"`, holds},
		{"stdout_json_contains", `path = "items.-1", value = '{"z": "a,<b", "id": ["y", 1.0]}'`, holds},
		{"stdout_json_contains", `path = "tags", value = '"a","b"'`, "does not contain"},
	}...)
	newRow(t, "prose").try(t, example{"stdout_json_path_absent", `path = "a"`, "not JSON\nexpected JSON on stdout\nactual \"prose\""})
}

func TestKindsOverFiles(t *testing.T) {
	r := newRow(t, "")
	writeFile(t, filepath.Join(r.project, "out/a.txt"), "alpha\n")
	writeFile(t, filepath.Join(r.project, "out/deep/.b.md"), strings.Repeat("b", 300_000)+"omega")
	r.try(t, []example{
		{"path_exists", `path = "{project}/out"`, holds},
		{"path_exists", `path = "out/x/y.txt"`, "actual in out: a.txt, deep"},
		{"path_not_exists", `path = "out/a.txt/b"`, holds},
		{"path_not_exists", `path = "out/a.txt"`, "a file of 6 bytes"},
		{"path_exists", `path = ""`, "the path is empty"},
		{"file_count_min", `path = "out", min = 2`, holds},
		{"file_count_min", `path = "out", min = 3`, "actual a.txt, deep/.b.md"},
		{"file_count_min", `path = "out", min = 1, glob = "*.md"`, "matches 0"},
		{"file_count_min", `path = "gone", min = 0`, "invalid: min = 0 always holds"},
		{"file_count_min", `path = "gone", min = 1`, "gone does not exist"},
		{"file_count_min", `path = "out", min = 1, glob = "["`, "invalid"},
		{"file_contains", `path = "out/deep/.b.md", value = "bomega"`, holds},
		{"file_contains", `path = "out/deep/.b.md", value = "alpha"`, `bomega" (300005 bytes)`},
		{"file_contains", `path = "out/a.txt", value = "omega"`, `actual "alpha\n"`},
		{"file_contains", `path = "b.txt", value = ""`, "b.txt does not exist"},
		{"file_contains", `path = "out", value = ""`, "not a regular file"},
	}...)
}

func TestFilesChangedAsksForEveryChangeAndNoOther(t *testing.T) {
	r := newRow(t, "")
	r.try(t, example{"files_changed", ``, holds}, example{"files_changed", `created = ["a"]`, "the step has not created a"})
	r.changes = []box.Change{
		{Path: "home/.cache", Kind: "created"},
		{Path: "project/.git/index", Kind: "modified"},
		{Path: "project/old", Kind: "deleted"},
		{Path: "project/out", Kind: "created", Dir: true},
		{Path: "project/out/x", Kind: "created", Dir: true},
		{Path: "project/out/x/[a].txt", Kind: "created"},
	}
	const rest = `, deleted = ["old"], ignore = [".git"]`
	r.try(t, []example{
		{"files_changed", `created = ["out/**"]` + rest, holds},
		{"files_changed", `created = ["out", "./**/*.txt"]` + rest, holds},
		{"files_changed", `created = ["{project}/out/x/[a].txt"]` + rest, holds},
		{"files_changed", `created = ["out"]` + rest, "the step created out/x/[a].txt, which the assertion does not list"},
		{"files_changed", `created = ["out/**", "*.md"]` + rest, "the step has not created *.md"},
		{"files_changed", `modified = ["out/**"]` + rest, "actual deleted old, created out/x/[a].txt"},
		{"files_changed", `ignore = ["out", "old"]`, "the step modified .git/index"},
		{"files_changed", `ignore = ["../home"]`, "invalid: ../home is outside the project"},
	}...)
	r.changes = []box.Change{{Path: "project/out", Kind: "created", Dir: true}}
	r.try(t, []example{
		{"files_changed", ``, "the step created out,"},
		{"files_changed", `created = ["out"]`, holds},
		{"files_changed", `created = ["out/**"]`, "has not created out/**"},
	}...)
}

func TestKindsOverRecords(t *testing.T) {
	r := newRow(t, "")
	r.vars["two"] = int64(2)
	r.records = map[string][]map[string]any{
		"calls idle": nil,
		"calls git":  {{"argv": []any{"push"}, "returncode": int64(1)}, {"argv": []any{"pull", secret}, "returncode": int64(0)}},
		"requests api": {
			{"method": "GET", "path": "/a"},
			{"method": "POST", "path": "/b", "json": map[string]any{"n": int64(2)}},
		},
	}
	r.try(t, []example{
		{"ran", `program = "git"`, holds},
		{"ran", `program = "git", times = "{two}"`, holds},
		{"ran", `program = "git", times = 1, where = 'returncode == 1 && "push" in argv'`, holds},
		{"ran", `program = "git", times = 1`, "git ran 2 times, not once"},
		{"ran", `program = "git", min = 3`, `2. argv=["pull","***"] returncode=0`},
		{"ran", `program = "git", times = 0, where = 'argv > 1'`, "cannot compare"},
		{"ran", `program = "idle", times = 0`, holds},
		{"ran", `program = "idle"`, "idle ran 0 times, not at least once"},
		{"ran", `program = "typo", times = 0`, "nothing records"},
		{"ran", `program = "git", min = 0`, "invalid: min = 0 always holds"},
		{"ran", `program = "git", min = 1, times = 1`, "invalid: give times or min"},
		{"requested", `mock = "api", times = 1, where = 'request.json.n == two'`, holds},
		{"requested", `mock = "api", where = 'request.method == "PUT"'`, `1. method="GET" path="/a"`},
	}...)
}
