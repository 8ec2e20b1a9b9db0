package variables

import (
	"errors"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func scopeOf(vars map[string]any) Scope {
	return Scope{
		Known: Builtin().With(slices.Collect(maps.Keys(vars))...).With("unsaved"),
		Lookup: func(name string) (any, bool, error) {
			value, found := vars[name]
			return value, found, nil
		},
	}
}

func sample() Scope {
	return scopeOf(map[string]any{
		"home": "/h", "project": "/p", "port": int64(80), "port.mock-0": int64(81), "env.TOKEN": "t", "pid.web": int64(7),
		"count": int64(3), "ratio": 1500000.5, "flag": true, "again": "{home}", "list": []any{"a b", int64(2)},
		"shell": map[string]any{"name": "bash", "argv": []any{"bash", "-i"}, "rc": nil},
	})
}

func TestOnlyBracesAroundAVariableAreReplaced(t *testing.T) {
	for text, want := range map[string]string{
		"{home}/x{home}":                    "/h/x/h",
		"{count} {ratio} {flag} {list}":     `3 1500000.5 true ["a b",2]`,
		"{port}:{port.mock-0} {env.TOKEN}":  "80:81 t",
		"{pid.web} {shell.name}":            "7 bash",
		"{shell.argv.-1}":                   "-i",
		`{"a":{"n":{count}}}`:               `{"a":{"n":3}}`,
		"{again}":                           "{home}",
		"{{home}} {{projcet}} {{pid.gone}}": "{home} {projcet} {pid.gone}",
	} {
		if got, err := sample().Text(text); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{
		"${home}", "${{home}}", "HEAD^{home}", "@{home}", "awk '{print $1}'", "{{.State}}", "{{other}}", "{other}",
		"{ home }", "{}", "{", "}", "{home", "{tmp.txt}", "a{2,3}",
	} {
		got, err := sample().Text(text)
		if err = errors.Join(err, sample().Known.Check(Field{Text: text})); got != text || err != nil {
			t.Errorf("%s gives %q, %v; want it as written", text, got, err)
		}
	}
}

func TestOtboxFollowsStrFormat(t *testing.T) {
	s := sample()
	s.Known = s.Known.WithOtboxSyntax().With("other").Without("other")
	for text, want := range map[string]string{
		`{{"cwd": "{project}", "in": {{"a": 1}}}}`: `{"cwd": "/p", "in": {"a": 1}}`,
		"{{{home}}}":            "{/h}",
		"a }} b":                "a } b",
		"${home} ^{home}":       "$/h ^/h",
		`{"cwd": "{project}"}`:  `{"cwd": "{project}"}`,
		"{home} {{x}} {other}":  "{home} {{x}} {other}",
		"{home} {projcet}":      "{home} {projcet}",
		"{home} }":              "{home} }",
		"{home} {":              "{home} {",
		"{home} {}":             "{home} {}",
		"{unsaved} and {other}": "{unsaved} and {other}",
	} {
		got, err := s.Text(text)
		if err = errors.Join(err, s.Known.Check(Field{Text: text})); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
	type check struct {
		Equals any `toml:"equals" as:"data"`
	}
	if got, err := s.Struct(&check{"{count}"}); err != nil || got.(*check).Equals != "3" {
		t.Errorf("equals gives %#v, %v; want text", got, err)
	}
	for text, want := range map[string]string{"{count:>5}": "not supported", "echo ${home}": "the $ before {home}"} {
		if err := s.Known.Check(Field{As: "script", Text: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", text, err, want)
		}
	}
}

func TestAVariableWithNoValueIsNeverLeftAsWritten(t *testing.T) {
	for _, name := range []string{"unsaved", "env.OTHER"} {
		var unset *UnsetError
		if _, err := sample().Text("a {" + name + "}"); !errors.As(err, &unset) || unset.Name != name {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := sample().Text("{shell.nmae}"); err == nil || !strings.Contains(err.Error(), "argv, name, rc") {
		t.Errorf("a missing member: %v", err)
	}
}

func TestCheckRefusesBeforeAnythingRuns(t *testing.T) {
	for f, want := range map[Field]string{
		{Text: "{projcet}"}:                            "did you mean {project}",
		{Text: "{projec}"}:                             "did you mean {project}",
		{Text: "{homes}"}:                              "did you mean {home}",
		{Text: "{box-id}"}:                             "did you mean {box_id}",
		{Text: "{ports.web}"}:                          "did you mean {port.web}",
		{Text: "{evn.X}"}:                              "did you mean {env.X}",
		{Text: "{shel.name}"}:                          "did you mean {shell.name}",
		{Text: "{pid.server}"}:                         `no service has the id "server"`,
		{As: "regexp", Text: "a(b"}:                    "missing closing )",
		{As: "regexp", Text: `\{home}`}:                `\{home\}`,
		{As: "expr", Text: `stdout == "{port.web}"`}:   "write ports.web",
		{As: "script", Text: "echo '{home}"}:           "does not parse",
		{As: "script", Text: "a=({home})"}:             `shell = "bash"`,
		{As: "script", Text: "cat <<{home}\nx\n"}:      "",
		{As: "script", Text: "echo `echo \\\\{home}`"}: "use $(…)",

		{As: "script", Text: "cat <<E\n${x#{home}}\nE"}:                    "not data",
		{As: "script", Shell: "bash", Text: "for {home} in a; do :; done"}: "not data",
		{As: "script", Shell: "bash", Text: "{home}() { :; }"}:             "not data",
		{As: "script", Shell: "bash", Text: "echo @(a|'{home}')"}:          "not data",
	} {
		if err := sample().Known.Check(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v; want %q", f, err, want)
		}
	}
	for _, f := range []Field{{As: "literal", Text: "{projcet}"}, {As: "expr", Text: `json == {a: 1}`}, {As: "script", Text: "echo 'unclosed"}} {
		if err := sample().Known.Check(f); err != nil {
			t.Errorf("%+v: %v", f, err)
		}
	}
}

func TestAValueMatchesLiterallyInARegexp(t *testing.T) {
	s := scopeOf(map[string]any{"v": `a.-z]\E`, "n": int64(2)})
	for _, c := range []struct{ pattern, yes, no string }{
		{`^{{v}}$`, `{{v}}`, `a.-z]\E`}, // after ^, as written
		{`\A{v}$`, `a.-z]\E`, `ab-z]\E`},
		{`\A{v}{2}$`, `a.-z]\Ea.-z]\E`, `a.-z]\EE`},
		{`\A[{v}]+$`, `z-].`, `m`},
		{`\A[[:digit:]{v}]+$`, `1-`, `m`},
		{`\A\Q({v})\E$`, `(a.-z]\E)`, `a`},
		{`\Ax{1,{n}}$`, `xx`, `xxx`},
	} {
		pattern, err := s.Regexp(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		if re := regexp.MustCompile(pattern); !re.MatchString(c.yes) || re.MatchString(c.no) {
			t.Errorf("%s became %s", c.pattern, pattern)
		}
	}
}

func TestAValueStaysInItsPartOfAURL(t *testing.T) {
	const value = "a b/c?d=e&f#g%+@:"
	s := scopeOf(map[string]any{"v": value, "base": "http://h:1/api", "addr": "h:1", "n": int64(1), "path": "/x y/z"})
	text, err := s.expand("http://u:{v}@h:{n}/{v}?q={v}#{v}", Field{As: "url"})
	u, parseErr := url.Parse(text)
	if err != nil || parseErr != nil {
		t.Fatal(err, parseErr)
	}
	password, _ := u.User.Password()
	if password != value || u.Host != "h:1" || u.Path != "/"+value || strings.Count(u.EscapedPath(), "/") != 1 || u.Query().Get("q") != value || u.Fragment != value {
		t.Errorf("got %s", text)
	}
	if got, _ := s.expand("{base}{path}/{addr}", Field{As: "url"}); got != "http://h:1/api/x%20y/z/h%3A1" {
		t.Errorf("got %s", got)
	}
	if got, err := s.expand("http://{v}/", Field{As: "url"}); err == nil {
		t.Errorf("a host that is none gave %s", got)
	}
}

type embedded struct {
	Cwd string `toml:"cwd"`
}

type turn struct {
	Match string `toml:"match" as:"regexp"`
}

type kind struct {
	embedded
	Argv    []string          `toml:"argv" as:"argv"`
	Run     string            `toml:"run" as:"script"`
	Shell   string            `toml:"shell"`
	JSON    any               `toml:"json" as:"data"`
	Env     map[string]string `toml:"env"`
	Stdin   *string           `toml:"stdin"`
	Turns   []*turn           `toml:"turns"`
	Await   string            `toml:"await" as:"expr" sees:"event"`
	Read    *turn             `toml:"read" as:"nested"`
	Skipped string            `toml:"-"`
	Unset   string            `toml:"unset"`
	private string
}

func written() *kind {
	return &kind{
		embedded: embedded{"{home}"}, Argv: []string{"{list}", "x{list}", "{count}"}, Run: "a=({home})", Shell: "{shell.name}",
		JSON: map[string]any{"{flag}": []any{"{count}", "n={count}", "{shell.rc}", int64(1)}},
		Env:  map[string]string{"A": "{home}"}, Stdin: new("{home}"), Turns: []*turn{{"{ratio}"}},
		Await: "{home}", Read: &turn{"{home}"}, Skipped: "{home}", private: "{home}",
	}
}

func TestStructExpandsACopyByItsTags(t *testing.T) {
	original, want := written(), written()
	want.Cwd, want.Argv, want.Run, want.Shell = "/h", []string{"a b", "2", `x["a b",2]`, "3"}, "a=('/h')", "bash"
	want.JSON = map[string]any{"true": []any{int64(3), "n=3", nil, int64(1)}}
	want.Env, want.Stdin, want.Turns = map[string]string{"A": "/h"}, new("/h"), []*turn{{`1500000\.5`}}
	if got, err := sample().Struct(original); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	if !reflect.DeepEqual(original, written()) {
		t.Errorf("the original became %+v", original)
	}
	if _, err := sample().Data(map[string]any{"{home}": 1, "/h": 2}); err == nil {
		t.Error("two keys became one without an error")
	}
}

func TestFieldsGivesEveryStringThatIsSet(t *testing.T) {
	var got []string
	for f := range Fields(written()) {
		got = append(got, strings.Join(strings.Fields(f.Key+" "+f.As+" "+f.Sees+" "+f.Shell+" "+strings.Join(sample().Known.Used(f), ",")), " "))
	}
	want := []string{
		"cwd home", "argv.0 argv list", "argv.1 argv list", "argv.2 argv count", "run script {shell.name} home", "shell shell",
		"json.{flag} flag", "json.{flag}.0 data count", "json.{flag}.1 data count", "json.{flag}.2 data shell",
		"env.A home", "stdin home", "turns.0.match regexp ratio", "await expr event",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestParseAsKeepsTheOverriddenType(t *testing.T) {
	for _, c := range []struct {
		text       string
		like, want any
	}{
		{"5", nil, "5"}, {"5", "a", "5"}, {"-5", int64(1), int64(-5)}, {"2", 1.5, 2.0}, {"false", true, false},
		{`["a"]`, []any{}, []any{"a"}}, {`{"a":1}`, map[string]any{}, map[string]any{"a": int64(1)}},
		{"1.5", int64(1), nil}, {"yes", true, nil}, {"a,b", []any{}, nil},
	} {
		if got, err := ParseAs(c.text, c.like); !reflect.DeepEqual(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%q like %v gives %#v, %v", c.text, c.like, got, err)
		}
	}
}

func TestReservedNames(t *testing.T) {
	for name, want := range map[string]bool{"home": true, "stdout": true, "port.web": true, "pid.a": true, "steps": true, "count": false, "status": false} {
		if Reserved(name) != want {
			t.Errorf("Reserved(%q) is %v", name, !want)
		}
	}
}

func FuzzPlaceholders(f *testing.F) {
	for _, c := range contexts {
		f.Add(c.script, "a'\nEOF\n$(b)")
	}
	f.Add("{{v}} ${v} {v.x} {", "1")
	f.Fuzz(func(t *testing.T, text, value string) {
		s := scopeOf(map[string]any{"v": value})
		for _, s.Known = range []*Names{s.Known, s.Known.WithOtboxSyntax()} {
			for _, field := range []Field{{}, {As: "regexp"}, {As: "url"}, {As: "script"}, {As: "script", Shell: "bash"}} {
				field.Text = text
				_ = s.Known.Check(field) // it may refuse, but not panic
				got, err := s.expand(text, field)
				if !strings.Contains(text, "{{") && !strings.Contains(text, "}}") && s.Known.Used(field) == nil && (got != text || err != nil) {
					t.Errorf("%q has no placeholder, and became %q, %v", text, got, err)
				}
			}
			if got, _ := s.Text("<{v}>"); got != "<"+value+">" {
				t.Errorf("the value %q became %q", value, got)
			}
		}
	})
}
