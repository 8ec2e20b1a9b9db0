package tomlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// located gives every key the number of its own line as its value, in every way that TOML can write one.
const located = `a = 1 # [[not]] = "a header"
"quoted.key" = 2
'literal key' = 3
"esc\u0061ped" = 4
script = """
[[steps]]
x = "\"""" # still text?
raw = '''
it's [ { ''''
dotted . key = 10

[[steps]]
x = 13
list = [ # comment ]
  15, { in = 15 },
  [16,
   17],
]
[steps.table]
x = 20

[[steps.effects]]
x = 23
[[steps.effects]]
read = { x = 25, deep = { x = 25 },
  more.x = 26 }

[[ steps ]]
x = 29
when = 1979-05-27 07:32:00
[[steps.effects]]
x = 32
[other]
x = 34
[steps.late]
x = 36
`

// eachValue visits every value under at, with its depth.
func eachValue(at Location, raw any, depth int, visit func(at Location, raw any, depth int, isKey bool)) {
	members, _ := listMembers(raw)
	for i, member := range members {
		visit(at.Index(i), member, depth+1, false)
		eachValue(at.Index(i), member, depth+1, visit)
	}
	table, _ := raw.(map[string]any)
	for name, member := range table {
		visit(at.Key(name), member, depth+1, true)
		eachValue(at.Key(name), member, depth+1, visit)
	}
}

func load(t *testing.T, text string) (*Document, *Problem) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.toml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	data, problem := Read(path, "f.toml")
	if problem != nil {
		return nil, problem
	}
	return Parse(data, "f.toml")
}

func TestEveryKeyIsFoundOnItsLine(t *testing.T) {
	for name, text := range map[string]string{
		"clean":        located,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(located, "\n", "\r\n"),
	} {
		doc, problem := load(t, text)
		if problem != nil {
			t.Fatal(name, problem)
		}
		checked := 0
		eachValue(doc.Root(), doc.Table, 0, func(at Location, raw any, _ int, _ bool) {
			if line, ok := raw.(int64); ok {
				if checked++; at.Pos().Line != int(line) {
					t.Errorf("%s: the value on line %d was placed at %s", name, line, at.Pos())
				}
			}
		})
		if checked != 19 {
			t.Errorf("%s: saw %d values", name, checked)
		}
		if got := doc.Table["script"]; got != "[[steps]]\nx = \"\"" {
			t.Errorf("%s: the script is %q", name, got)
		}
		for path, want := range map[string]int{"steps.1": 28, "steps.1.absent.x": 28, "steps.0.effects.1.read.more.x": 26, "quoted.key": 2} {
			if got := doc.Root().Path(path).Pos().Line; got != want {
				t.Errorf("%s: %s is on line %d, want %d", name, path, got, want)
			}
		}
	}
}

func TestBadFilesAreRefusedAtTheirLine(t *testing.T) {
	nested := func(open, shut string, n int) string {
		return "\na = " + strings.Repeat(open, n) + "1" + strings.Repeat(shut, n)
	}
	var manyDeep strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&manyDeep, "k%d%s = 1\n", i, strings.Repeat(".a", 60))
	}
	for name, c := range map[string]struct{ text, want string }{
		"too large":        {"#" + strings.Repeat("x", MaxSize), "f.toml:1: is 4194305 bytes, and a TOML file may be at most 4 MiB"},
		"largest":          {"#" + strings.Repeat("x", MaxSize-1), ""},
		"3 million [":      {nested("[", "", 3_000_000), "f.toml:2: tables, lists and dotted keys may nest at most 64 deep"},
		"inline tables":    {nested("{a=", "}", 5000), "f.toml:2: tables, lists"},
		"deepest list":     {nested("[", "]", 63), ""},
		"one list too far": {nested("[", "]", 64), "at most 64 deep"},
		"deepest key":      {strings.Repeat("a.", 63) + "a = 1", ""},
		"dotted key":       {strings.Repeat("a.", 10_000) + "a = 1", "f.toml:1: tables, lists"},
		"dotted header":    {"[" + strings.Repeat(`"a".`, 64) + "a]", "f.toml:1: tables, lists"},
		"many deep keys":   {manyDeep.String(), "too many long or deeply nested keys"},
		"brackets in text": {`a = "` + strings.Repeat("[{", 100) + `" # ` + strings.Repeat("[", 100), ""},
		"repeated list":    {"[[s]]\nexpect = ['a']\nexpect = ['b']", "f.toml:3: not valid TOML"},
		"repeated table":   {"\na.b = 1\na = 2", `f.toml:3: "a" is already given on line 2`},
		"open quote":       {"a = 1\nb = \"x\nc = 2", "f.toml:2: not valid TOML"},
		"no value":         {"a = 1\nb =\nc = 2", "f.toml:2: not valid TOML"},
		"open header":      {"a = 1\n[[steps\nc = 2", "f.toml:2: not valid TOML"},
		"bad escape":       {"a = \"\"\"\n\n\\d\n\"\"\"", "f.toml:3: not valid TOML"},
		"not UTF-8":        {"a = 1\n# caf\xe9\n", "f.toml:2: not valid TOML: invalid UTF-8"},
		"CR alone":         {"a = 1\rb = 2\r", "save the file with LF or CRLF"},
		"fenced":           {"```toml\na = 1\n```", "remove the Markdown fence"},
		"no-break space":   {"\na =\u00a01", "has a no-break space"},
		"curly quotes":     {"a = “x”", "has curly quotes"},
		"backslash":        {`a = "\d+"`, "only in 'single quotes'"},
		"UTF-16":           {"\xff\xfea\x00=\x001\x00", "UTF-16"},
	} {
		_, problem := load(t, c.text)
		if (problem == nil) != (c.want == "") || problem != nil && !strings.Contains(problem.Error(), c.want) {
			t.Errorf("%s: got %.200v, want %q", name, problem, c.want)
		}
	}
}

func TestANamedPipeIsRefusedWithoutWaiting(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.toml")
	if err := syscall.Mkfifo(path, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, problem := Read(path, "f.toml"); problem == nil || problem.Message != "is not a regular file" {
		t.Errorf("got %v", problem)
	}
}

// FuzzLocator: in whatever parses, every key has a place, on a line that the file has.
func FuzzLocator(f *testing.F) {
	f.Add(located)
	f.Add("a = [{b = [{c = 1}, {}]}, 'x']\n[[t.u]]\n[t.u.v]\n''.\"\" = 1")
	f.Fuzz(func(t *testing.T, text string) {
		doc, problem := Parse([]byte(text), "f")
		lines := strings.Count(text, "\n") + 1
		if problem != nil {
			if problem.Line < 1 || problem.Line > lines {
				t.Fatalf("%v, in %d lines", problem, lines)
			}
			return
		}
		eachValue(doc.Root(), doc.Table, 0, func(at Location, raw any, _ int, isKey bool) {
			if isKey && !at.Exists() || at.Pos().Line > lines {
				t.Fatalf("%v has no place", raw)
			}
		})
	})
}

// FuzzLimits: no text before or between the levels of a deep value lets it through to the parser.
func FuzzLimits(f *testing.F) {
	f.Add("", "[", "]")
	f.Add("s = '''a''''\n", `{"\"" = `, "}")
	f.Add("[t]\n", `["]", # ]`+"\n", "]")
	f.Fuzz(func(t *testing.T, before, open, shut string) {
		text := before + "a = " + strings.Repeat(open, MaxDepth+1) + "1" + strings.Repeat(shut, MaxDepth+1)
		if doc, _ := Parse([]byte(text), "f"); doc != nil {
			eachValue(doc.Root(), doc.Table, 0, func(_ Location, _ any, depth int, _ bool) {
				if depth > MaxDepth {
					t.Fatalf("parsed a value %d deep", depth)
				}
			})
		}
	})
}
