package steps

import (
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// decode returns a kind of the given step type, with the keys of an inline TOML table.
func decode(t *testing.T, stepType, inline string) Kind {
	t.Helper()
	kind := table[slices.IndexFunc(table, func(entry Type) bool { return entry.Name == stepType })].New()
	var file struct{ Step toml.Primitive }
	meta, err := toml.Decode("Step = {"+inline+"}", &file)
	if err == nil {
		err = meta.PrimitiveDecode(file.Step, kind)
	}
	if err != nil {
		t.Fatalf("%s: %v", inline, err)
	}
	return kind
}

// errorMatches reports whether err's text contains want. An empty want means no error.
func errorMatches(err error, want string) bool {
	if err == nil || want == "" {
		return err == nil && want == ""
	}
	return strings.Contains(err.Error(), want)
}

func TestValidateRefusesKeysThatDoNotFit(t *testing.T) {
	const valid = ""
	for _, c := range []struct{ stepType, keys, want string }{
		{"shell", `run = "true", shell = "bash"`, valid},
		{"shell", ``, "needs argv"},
		{"shell", `argv = ["a"], run = "b"`, "not both"},
		{"shell", `argv = ["a"], shell = "bash"`, "no shell"},

		{"copy", `from = "host:~/a", to = "lab:b"`, valid},
		{"copy", `from = "host:{dir}/a"`, valid},
		{"copy", `from = "host:a"`, "as in host:~/a"},
		{"copy", `from = "lab:"`, "needs a path"},
		{"copy", `from = "a", to = "host:/b"`, "only ever read"},
		{"copy", `from = "a", merge_keys = []`, "names no field"},

		{"http", `url = "HTTPS://a", expect_status = [200, "4xx"]`, valid},
		{"http", `url = "{base}/a", expect_status = "{code}"`, valid},
		{"http", `url = "/a", unix_socket = "s"`, valid},
		{"http", `url = "/a"`, "is not a URL"},
		{"http", `url = "http://a", json = 1, body = ""`, "one of json, form, multipart, body and body_file"},
		{"http", `url = "http://a", json = 1, form = {a = 1}`, "one of json, form, multipart, body and body_file"},
		{"http", `url = "http://a", expect_status = 600`, "is not a status"},
		{"http", `url = "http://a", expect_status = []`, "is not a status"},
		{"http_get", `url = "http://a", max_bytes = -1`, "cannot be negative"},

		{"service", `argv = []`, valid},
		{"service", `kind = "cli", ready_port = "{port}"`, valid},
		{"service", `service = "a", action = "signal", signal = "sighup"`, valid},
		{"service", `service = "a", action = "signal", signal = "{name}"`, valid},
		{"service", ``, "needs argv or run"},
		{"service", `kind = "shell", argv = []`, "needs argv or run"},
		{"service", `kind = "cli", run = "a"`, "run is a script"},
		{"service", `run = "a", ready_port = 65536`, "is not a port"},
		{"service", `run = "a", ready_url = "localhost"`, "is not a URL"},
		{"service", `action = "stop"`, "which service"},
		{"service", `service = "a"`, "what to do"},
		{"service", `service = "a", action = "stop", ready_log = "up"`, "takes no command"},
		{"service", `service = "a", action = "signal"`, "go together"},
		{"service", `service = "a", action = "signal", signal = "NOPE"`, "not the name of a signal"},

		{"mock", `routes = [{path = "/a/**", times = 1}]`, valid},
		{"mock", `routes = [{path = "a"}]`, "would never match"},
		{"mock", `routes = [{path = "/a?b=1"}]`, "has no query"},
		{"mock", `routes = [{path = "/a["}]`, "is not a pattern"},
		{"mock", `routes = [{times = 0}]`, "at least once"},

		{"socket", `address = "tcp:{address}"`, valid},
		{"socket", `address = "pipe:a"`, "pipe:a"},
		{"socket", `address = "unix:a", replies = [{when = "true"}]`, "one of send and respond"},

		{"stub", `program = "git", passthrough = true`, valid},
		{"stub", `program = "/bin/git"`, "not a program's name"},
		{"stub", `program = "git", returncode = 256`, "from 0 to 255"},
		{"stub", `program = "git", passthrough = true, stderr = "a"`, "a spy runs the real program"},

		{"lab", `lab = "{name}", action = "up", driver = "{driver}"`, valid},
		{"lab", `lab = "host", action = "up"`, "cannot name a lab"},
		{"lab", `lab = "a", action = "stop", image = "b"`, "image goes with the action up"},
		{"lab", `lab = "a", action = "attach"`, "needs a target"},
		{"lab", `lab = "a", action = "up", mounts = [{from = "a", to = "b"}]`, "absolute path"},

		{"desktop", `action = "click", x = "{left}", y = 2.5`, valid},
		{"desktop", `action = "drag", name = "a", to = {role = "list", index = 0}`, valid},
		{"desktop", `action = "click"`, "pick the element"},
		{"desktop", `action = "hover"`, "needs a place"},
		{"desktop", `action = "type"`, "needs text"},
		{"desktop", `action = "start", text = "a"`, "takes no text"},
		{"desktop", `action = "click", x = 1`, "both x and y"},
		{"desktop", `action = "click", x = nan, y = 1`, "not a number of pixels"},
		{"desktop", `action = "click", name = "a", count = 0`, "from 1 to 1000"},
		{"desktop", `action = "drag", name = "a", to = {nam = "b"}`, `no key "nam"`},
		{"desktop", `action = "drag", name = "a", to = {index = -1}`, "counts from 0"},
		{"desktop", `action = "drag", name = "a", to = {}`, "to needs a place"},
		{"desktop", `action = "drag", name = "a", to = 1`, "to must be"},
	} {
		err := decode(t, c.stepType, c.keys).(Validator).Validate()
		if !errorMatches(err, c.want) {
			t.Errorf("%s {%s}: got %v, want %q", c.stepType, c.keys, err, c.want)
		}
	}
}

func TestReadsListsOnlyFilesOfTheRepository(t *testing.T) {
	for _, c := range []struct {
		stepType, keys string
		want           []string
	}{
		{"copy", `from = "templates/{name}"`, []string{"templates/{name}"}},
		{"copy", `from = "{project}/out"`, nil},
		{"copy", `from = "db:/var/log"`, nil},
		{"copy", `from = "host:~/a"`, nil},
		{"lab", `mounts = [{from = "src"}, {from = "{catalogue}/a"}, {from = "{tmp}/a"}]`, []string{"{repo_root}/src", "{catalogue}/a"}},
	} {
		if got := decode(t, c.stepType, c.keys).(Reader).Reads(); !slices.Equal(got, c.want) {
			t.Errorf("%s {%s} reads %q, want %q", c.stepType, c.keys, got, c.want)
		}
	}
}
