package services_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// secret changes under every encoding, and both of its halves are long enough to search for.
const secret = `Zq7hunter2Kw "a/b+c&d"?>Xv9swordfishPj`

// forms gives a text as it might be stored: whole, in halves, and encoded at each alignment.
func forms(text string) []string {
	quoted, _ := json.Marshal(text)
	all := []string{text[:12], text[len(text)-12:], url.QueryEscape(text), url.PathEscape(text), string(quoted[1 : len(quoted)-1])}
	for skip := range 3 {
		whole := []byte(text[skip : skip+(len(text)-skip)/3*3])
		all = append(all, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	return all
}

// wantHidden searches every byte of the outputs, of .journey/, of the reports, and of all in a kept box that is ours.
func wantHidden(t *testing.T, p *testkit.Project, outputs []*testkit.Outcome, texts ...string) {
	t.Helper()
	search := func(where string, data []byte) {
		for _, text := range texts {
			for _, form := range forms(text) {
				if at := bytes.Index(data, []byte(form)); at >= 0 {
					t.Errorf("%s holds %q: %q", where, form, data[max(0, at-100):min(len(data), at+100)])
					break
				}
			}
		}
	}
	for _, out := range outputs {
		search("the output", []byte(out.Stdout+out.Stderr))
	}
	for _, root := range []string{filepath.Join(p.Dir, ".journey"), filepath.Join(p.Dir, "out"), p.Boxes} {
		files := 0
		must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			search("a name", []byte(path))
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			data, err := os.ReadFile(path)
			search(path, data)
			files++
			return err
		}))
		if files == 0 {
			t.Errorf("%s is empty, so the search shows nothing", root)
		}
	}
}

// everyReport runs the project again for the terminal and for each kind of report.
func everyReport(t *testing.T, p *testkit.Project) *testkit.Outcome {
	must(t, os.Mkdir(filepath.Join(p.Dir, "out"), 0o755))
	return p.Run("matrix", "-v", "-j", "6", "--keep=always", "--out", "out/r.json", "--junit", "out/r.xml", "--html", "out/r.html").Want(1)
}

func TestSecretsReachTheProgramAndNothingElse(t *testing.T) {
	t.Parallel()
	const pem = "MIIfirstLineOfAKey0123\nsecondLineOfThatKey4567"
	rows := []row{
		passes("checks-see-it", `steps = [{ type = "shell", run = 'printf %s "$TOKEN"', expect = ["stdout == env.TOKEN", "len(stdout) == 38"] }]`),
		passes("off-command-lines", `steps = [{ type = "shell", run = 'x={env.TOKEN}; ps -o args= -p $$', expect = 'stdout contains "sh" && !(stdout contains "hunter2")' }]`),
		fails("printed", `steps = [{ type = "shell", run = '''
			printf 'split '; printf %s "$TOKEN" | head -c 20; sleep 0.05; printf '%s\n' "$TOKEN" | tail -c +21
			for user in '' a ab; do printf %s "$user:$TOKEN" | base64; done >&2; exit 1''' }]`, "split ***"),
		fails("in-argv-and-operands", `steps = [{ type = "shell", argv = ["echo", "{env.TOKEN}"], expect = 'stdout == "x" + env.TOKEN', hint = "tried {env.TOKEN}" }]`, "***"),
		fails("at-every-cut", `steps = [{ type = "shell", run = 'yes "$TOKEN" | head -n 130000' }]
			assertions = [{ kind = "stdout_contains", value = "absent" }]`, "absent"),
		fails("service-log", `steps = [
			{ id = "s", type = "service", run = 'echo "key $TOKEN"; for n in $(seq 99); do printf %s "$TOKEN"; done >&2' },
			{ type = "service", service = "s", action = "logs", expect = "!running", retry = { within = 60 } }]`, "key ***"),
		fails("half-printed", `steps = [
			{ id = "s", type = "service", run = 'printf "key %.20s" "$TOKEN"; sleep 600', ready_log = "key Z" },
			{ type = "socket", address = "service:s", await = "false", timeout = 0.1, soft = true },
			{ type = "service", service = "s", action = "logs", expect = 'stdout == ""' }]
			assertions = [{ kind = "stdout_contains", value = "absent" }]`, "key ***"),
		fails("http", onWeb(`{ type = "http", url = "{site}/{env.TOKEN}", query = { k = "{env.TOKEN}" }, headers = { X-Token = "{env.TOKEN}" }, form = { k = "{env.TOKEN}" }, expect_status = 500 }`), "***"),
		fails("http-cut-in-two", onMock(`{ body = "{env.TOKEN}" }`, `{ type = "http", url = "{api}/", max_bytes = 20, expect_status = 500 }`), "expect_status is 500"),
		fails("mock", onMock(``, `{ type = "http", url = "{api}/{env.TOKEN}?k={env.TOKEN}", json = { k = "{env.TOKEN}" } }`)+
			`assertions = [{ kind = "requested", mock = "api", times = 0 }]`, "no route for POST /***"),
		fails("socket", talk("unix", `send = { k = "{env.TOKEN}" }, await = "event.k == env.TOKEN"`, `await = "false", timeout = 0.2`), `{"k":"***"}`),
		fails("stub", `steps = [{ type = "stub", program = "up", stdout = "{env.TOKEN}" }, { type = "shell", run = 'echo "$TOKEN" | up "$TOKEN"' }]
			assertions = [{ kind = "ran", program = "up", times = 0 }]`, "***"),
		fails("leak", `leaks = "fail"
			steps = [{ type = "shell", run = 'setsid sh -c "sleep 600; true" "$TOKEN" >/dev/null 2>&1 &' }]`, "true ***"),
		fails("several-lines", talk("unix", `send = "{env.PEM}", await = "false", timeout = 0.2`), "***"),
		errs("missing", `steps = [{ type = "shell", run = "echo {env.OTHER_KEY}" }]`, "OTHER_KEY"),
		errs("missing-in-an-expression", `steps = [{ type = "shell", run = "true", expect = 'env.OTHER_KEY != ""' }]`, "OTHER_KEY"),
	}
	p := project(t, `secrets = ["TOKEN", "PEM", "OTHER_KEY"]`, rows...)
	p.Env = []string{"TOKEN=" + secret, "PEM=" + pem}
	out := verify(t, p, rows...)
	if got := evidence(t, out, "socket", "socket-1.log"); !strings.Contains(got, `< {"k":"***"}`) {
		t.Errorf("the evidence is %q", got)
	}
	if ran := out.Row("missing").Steps; len(ran) > 0 && ran[0].Result != nil {
		t.Error("a step ran although its secret is missing")
	}
	wantHidden(t, p, []*testkit.Outcome{out, everyReport(t, p)}, secret, pem)
}

func TestSensitiveStepsShowOnlyTheirHint(t *testing.T) {
	t.Parallel()
	const account = "ann.private@example.org/team-4711"
	preflight := func(message string) string {
		return `setup = [{ type = "shell", run = 'echo "$ACCOUNT: ` + message + `" >&2; exit 1', sensitive = true, hint = [
			{ match = "401", say = "not logged in", outcome = "error" },
			{ match = "429", say = "rate limited", outcome = "error" },
			{ match = "resolve", say = "network", outcome = "error" }] }]
		steps = [{ type = "shell", run = "true" }]`
	}
	rows := []row{
		errs("logged-out", preflight("HTTP 401"), "not logged in"),
		errs("limited", preflight("HTTP 429"), "rate limited"),
		errs("offline", preflight("could not resolve host"), "network"),
		errs("unknown", preflight("no idea")),
		errs("blames-the-environment", `steps = [{ type = "shell", run = 'echo "$ACCOUNT 429"; exit 1', sensitive = true,
			hint = [{ match = "429", say = "rate limited", outcome = "error" }] }]`, "rate limited"),
		fails("saved-is-secret", `steps = [
			{ type = "shell", run = 'echo "$ACCOUNT"', sensitive = true, save = { who = "trim(stdout)" } },
			{ type = "shell", run = "echo I am {who}; exit 1" }]`, "I am ***"),
		fails("expect-and-assertions", `steps = [{ id = "who", type = "shell", run = 'echo "$ACCOUNT"', sensitive = true, soft = true, expect = 'stdout == "x"' },
			{ type = "shell", run = "true", expect = 'steps.who.stdout == "x"' }]
			assertions = [{ kind = "stdout_contains", step = "who", value = "x" }, { kind = "expr", expr = 'steps.who.stdout == "x"' }]`),
		fails("service", `steps = [
			{ id = "s", type = "service", run = 'echo "$ACCOUNT"; read x', ready_log = "@", sensitive = true },
			{ type = "socket", address = "service:s", send = "end", since = "s", await = "false" },
			{ type = "service", service = "s", action = "logs", sensitive = true, expect = "!running", retry = { within = 60 } }]`),
		fails("socket", `steps = [
			{ id = "p", type = "service", argv = ["lines", "unix", "p.sock"], ready_log = "listening", ready_timeout = 120 },
			{ type = "socket", address = "unix:p.sock", send = "{env.ACCOUNT}", await = 'line contains "@"', sensitive = true },
			{ type = "socket", address = "unix:p.sock", await = "false", timeout = 0.2 }]`, "the events are sensitive"),
	}
	p := project(t, `pass_env = ["ACCOUNT"]`, rows...)
	p.Env = []string{"ACCOUNT=" + account}
	out := verify(t, p, rows...)
	if text := reasons(out.Row("limited")); strings.Contains(text, "not logged in") || strings.Contains(text, "HTTP 429") {
		t.Errorf("more than its category is shown: %s", text)
	}
	wantHidden(t, p, []*testkit.Outcome{out, everyReport(t, p)}, account)
}
