package services_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestMistakesAreRefusedAtTheirLine(t *testing.T) {
	t.Parallel()
	// The last line of each is the one to blame.
	mistakes := [][2]string{
		{`type = "service"|argv = ["a"]|run = "b"`, "argv or run, not both"},
		{`type = "service"|argv = ["a"]|ready_port = 70000`, "not a port"},
		{`type = "service"|argv = ["a"]|ready_log = "("`, "regular expression"},
		{`type = "service"|argv = ["a"]|ready_url = "localhost:80"`, "not a URL"},
		{`type = "service"|action = "stop"|service = "wbe"`, `"web"`},
		{`type = "service"|service = "web"|action = "halt"`, "halt"},
		{`type = "service"|service = "web"|action = "signal"`, "go together"},
		{`type = "service"|service = "web"|action = "signal"|signal = "HOP"`, "not the name of a signal"},
		{`type = "http"|url = "{site}"|headers = { A = "b\nc" }`, "line break"},
		{`type = "http_get"|url = "{site}"|expect_status = "ok"`, "not a status"},
		{`type = "mock"|[[steps.routes]]|path = "v1/x"`, "begin it with /"},
		{`type = "mock"|[[steps.routes]]|status = 42`, "200 to 599"},
		{`type = "mock"|[[steps.routes]]|respond = "reqest.path"`, "reqest"},
		{`type = "mock"|id = "m"|[[assertions]]|kind = "requested"|mock = "m"|where = 'request.pth == "/"'`, `did you mean "path"`},
		{`type = "shell"|run = "true"|expect = 'len(requests("wbe")) == 0'`, `no earlier step has the id "wbe"`},
		{`type = "shell"|run = "true"|expect = 'len(requests("web")) == 0'`, "records no requests"},
		{`type = "http"|url = "{site}"|jar = 1`, "jar is a name"},
		{`type = "http"|url = "{site}"|headers = { A = [] }`, "empty list"},
		{`type = "http"|url = "{site}"|body_file = ""`, "names no file"},
		{`type = "http"|url = "{site}"|multipart = { a = { flie = "x" } }`, `did you mean "file"`},
		{`type = "http"|url = "{site}"|key_file = "k"`, "add cert_file"},
		{`type = "http"|url = "{site}"|insecure = true|ca_file = "c"`, "would not be checked"},
		{`type = "mock"|[[steps.routes]]|fault = "drop"`, "reset"},
		{`type = "mock"|[[steps.routes]]|when = "request.pth == 1"`, `did you mean "path"`},
		{`type = "socket"|address = "sse:localhost"`, "not an address"},
		{`type = "socket"|address = "sse:{site}"|framing = "lines"`, "remove framing"},
		{`type = "socket"|jar = "a"|address = "unix:s"`, "are for sse:"},
		{`type = "socket"|address = "localhost:80"`, "not an address"},
		{`type = "socket"|address = "service:wbe"`, `"web"`},
		{`type = "socket"|address = "{tcp}"|await = "evnet.type"`, "evnet"},
		{`type = "socket"|address = "{tcp}"|await = "true"|since = "nowhere"`, "nowhere"},
		{`type = "lab"|lab = "b"|action = "up"|from = "nowhere"`, `no checkpoint "nowhere"`},
		{`type = "stub"|program = "/bin/git"`, "not a program's name"},
		{`type = "stub"|program = "git"|stdout = "x"|passthrough = true`, "a spy runs the real program"},
	}
	var rows []row
	for i, mistake := range mistakes {
		toml := `setup = [` + startWeb + "]\n[[steps]]\n" + strings.ReplaceAll(mistake[0], "|", "\n")
		rows = append(rows, row{name: fmt.Sprint("m", i), toml: toml})
	}
	out := project(t, "", rows...).Run("check").Want(2)
	for i, r := range rows {
		_, rest, _ := strings.Cut(out.Stdout+out.Stderr, fmt.Sprintf("%s.toml:%d: ", r.name, strings.Count(r.toml, "\n")+1))
		if message, _, _ := strings.Cut(rest, "\n"); !strings.Contains(message, mistakes[i][1]) {
			t.Errorf("%s: want %q at its last line, got %q", r.name, mistakes[i][1], message)
		}
	}
	if t.Failed() {
		t.Log(out)
	}
}
