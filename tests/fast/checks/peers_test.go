package checks_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func serve(text string, keys ...string) string {
	return step("service", append(keys, `id = "s"`, "run = '''"+text+" '''")...)
}

func actOn(action string, keys ...string) string {
	return step("service", append(keys, `service = "s"`, `action = "`+action+`"`)...)
}

func noRequest(keys ...string) string {
	return assert("requested", append(keys, `mock = "m"`, "times = 0")...)
}

func TestAMockSeesWhatAStoppingServiceSends(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	// The trap makes the request immune to the TERM that every process of the service gets.
	service := serve(`mkfifo f; trap 'trap "" TERM; curl -s http://127.0.0.1:{port.m}/bye; exit' TERM; echo up; read x <>f`, `ready_log = "up"`)
	checkExamples(t, []example{
		{"no-route", "unrouted-request", mockWith(`{ path = "/a" }`) + service},
		{"mock-started-later", "unrouted-request", service + mockWith(`{ path = "/a" }`)},
		{"used-up", "unrouted-request", mockWith(`{ times = 1 }`) + service + ask("/")},
		{"broken-route", "fail: could not evaluate", mockWith(`{ respond = '{"body": request.json.x}' }`) + service},
		{"not-before-the-stop", "pass", mockWith("{}") + service + noRequest()},
		{"stopped-in-cleanup", "unrouted-request", mockWith(`{ path = "/a" }`) + service + cleanup(actOn("stop"))},
		{"counted-after-a-stop", "fail: requested once", mockWith("{}") + service + actOn("stop") + noRequest()},
		{"lower-case-method", "never-equal", mockWith("{}") + ask("/") + assert("expr", `expr = 'none(requests("m"), .method == "get")'`)},
		{"other-method", "pass", mockWith("{}") + ask("/") + assert("expr", `expr = 'none(requests("m"), .method == "PUT")'`)},
		{"asked-in-cleanup", "pass", mockWith("{}") + noRequest() + cleanup(ask("/"))},
	})
	p := examplesProject(t, "strict = true\n", []example{{"a", "", mockWith(`{ path = "/a" }`) + service}})
	p.Run("a").Want(1, "strict refuses", "GET /bye")
}

func TestARequestCutOffByAServicesStopDoesNotFailTheRow(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	// The mock has begun to read the body once it has said to continue.
	uploads := func(path string) string {
		return serve(`curl -sv -H "Content-Length: 9" -d [ -H "Expect: 100-continue" --expect100-timeout 60 http://127.0.0.1:{port.m}`+path, `ready_log = "100 Continue"`)
	}
	const reads = `{ respond = '{"json": request.json[0]}' }`
	checkExamples(t, []example{
		{"respond", "pass", mockWith(reads) + uploads("/")},
		{"when", "pass", mockWith(`{ when = "request.json[0] == 1" }`) + uploads("/")},
		{"model", "pass", step("model", `id = "m"`, "turns = []") + uploads("/v1/chat/completions")},
		{"whole-request", "fail: could not evaluate", mockWith(reads) + ask("/", `body = "["`, "expect_status = 500")},
	})
}

func TestALaterMockDoesNotHoldAStoppingService(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	// Only a service that is released before KILL gets to crash. Its second request is a retry, which must find no mock.
	const bye = "curl -s http://127.0.0.1:{port.m}/ || true; "
	service := serve(`mkfifo f; trap 'trap "" TERM; `+bye+bye+`kill -SEGV $$' TERM; echo up; read x <>f`, `ready_log = "up"`)
	p := examplesProject(t, "", []example{{"a", "", service + mockWith(`{ delay = "10m", times = 1 }`) + noRequest()}})
	if out := p.Run("a").Want(1, "crashed as it ended"); strings.Contains(out.Stdout+out.Stderr, "used up") {
		t.Errorf("the retry was routed: %s", out)
	}
}

func TestAMockDoesNotTakeOrMissARequestSilently(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	const distrusts = `env -u CURL_CA_BUNDLE -u SSL_CERT_FILE curl -s https://127.0.0.1:{port.m}/`
	sent := func(body string) string { return mockWith("{}") + ask("/a/1", "body = '"+body+"'") }
	holds := func(source string) string { return assert("expr", "expr = '"+source+"'") }
	checkExamples(t, []example{
		{"empty-segment", "pass", mockWith(`{ path = "/v2/*" }, { path = "/simple/**/*" }`) + ask("/v2/") + ask("/simple/pkg/")},
		{"lower-method", "unrouted-request", mockWith(`{ method = "POST" }`) + run("curl -s -X post http://127.0.0.1:{port.m}/")},
		{"lower-route", "pass", mockWith(`{ method = "post" }`) + ask("/", `method = "POST"`)},

		{"rejected-certificate", "pass", mockWith("{}", "tls = true") + run(distrusts+" || echo rejected", `expect = 'stdout contains "rejected"'`) + noRequest()},

		{"ascii-answer", "pass", mockWith(`{ body = '"Jos\u00e9"' }`) + ask("/", `expect = ['json == "José"', 'stdout not contains "é"']`)},
		{"decoded", "fail: requested once", sent(`"Jos\u00e9"`) + noRequest(`where = 'request.json == "José"'`)},
		{"meant-escapes", "pass", sent(`"\u003cb\u003e\u00e9"`) + holds(`none(requests("m"), .body contains "<b>" || .body matches "[^ -~]")`)},
		{"encoded-form", "pass", sent(`e=a%40b`) + holds(`requests("m")[0].body contains "a%40b" && requests("m")[0].body not contains "a@b"`)},
		{"one-line", "pass", sent(`"a\nb"`) + holds(`toJSON(requests("m")[0].json) not contains "\n"`)},
		{"quote", "nearly-equal", sent(`"a\"b"`) + holds("toJSON(requests(\"m\")[0].json) not contains `a\"b`")},
		{"literal-star", "pass", sent("") + noRequest(`where = 'request.path == "/a/*"'`)},
	})
}

func TestAResponseDoesNotPassForWhatItIsNot(t *testing.T) {
	t.Parallel()
	raw := func(response string, keys ...string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, "HTTP/1.1 "+response)
		}))
		t.Cleanup(server.Close)
		return step("http", append(keys, `url = "`+server.URL+`"`)...)
	}
	const empty, refusal = `expect = 'stdout == ""'`, `refusal = "no"`
	says := mockWith(`{ path = "/403", status = 403, body = "no" }, { body = "no" }`)
	checkExamples(t, []example{
		{"body-of-204", "always-true", raw("204 No Content\r\nContent-Length: 1\r\n\r\na", empty)},
		{"no-body", "pass", raw("204 No Content\r\nContent-Length: 0\r\n\r\n", empty)},
		{"length-of-304", "pass", raw("304 Not Modified\r\nContent-Length: 1\r\n\r\n", empty, "expect_status = 304")},
		{"empty-chunks", "pass", raw("204 No Content\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", empty)},
		{"refusal-of-any", "unchecked-exit", says + ask("/", refusal, `expect_status = "any"`)},
		{"refusal", "fail: the status is 200", says + ask("/", refusal)},
		{"meant-refusals", "pass", says + ask("/", refusal, `expect_status = 200`) + ask("/403", refusal, `expect_status = "any"`)},
		{"either-status", "pass", says + ask("/", refusal, `expect_status = [200, 400]`)},
		{"charset", "pass", says + ask("/", `expect = ['headers["content-type"] startsWith "text/plain"', 'headers["content-type"] != "text/plain"']`)},
	})
}

func TestAServicesExitOutputAndMemoryAreChecked(t *testing.T) {
	t.Parallel()
	const up, nonzero = `ready_log = "up"`, `expect_returncode = "nonzero"`
	list := []example{
		{"stopped", "fail: signal 15", serve("echo up; sleep 600", up) + actOn("stop", nonzero)},
		{"signalled", "pass", serve("echo up; exec sleep 600", up) + actOn("signal", `signal = "TERM"`) + actOn("wait", nonzero)},
		{"other-signal", "fail: write expect_returncode = 143", serve("mkfifo f; trap 'kill $$' HUP; echo up; read x <>f", up) + actOn("signal", `signal = "HUP"`) + actOn("wait", nonzero)},
		{"own-code", "pass", serve("mkfifo f; trap 'exit 3' TERM; echo up; read x <>f", up) + actOn("stop", nonzero)},
		{"log-after-a-prompt", "pass", serve("mkfifo f; printf 'admin> '; read x <f; echo GET; sleep 600", `ready_log = 'admin> $'`) + run("echo >f") +
			actOn("logs", `expect = 'stdout contains "GET"'`, "retry = { within = 60 }")},
		{"prompt", "pass", serve("printf '> '; read x; echo got; echo $x; cat", `ready_log = '> $'`) + step("socket", `address = "service:s"`, `send = "a"`, `await = 'line == "a"'`)},
	}
	if runtime.GOOS == "linux" {
		// dd holds its block while it waits to write the rest to a pipe that nobody reads.
		const worker = "dd if=/dev/zero bs=100M count=1 | { head -c 1 >/dev/null; echo up; sleep 600; } &\n"
		big, limit := serve("if mkdir once; then\n"+worker+"else echo up; fi\nsleep 600", up), assert("max_rss_mb", "max = 90")
		list = append(list,
			example{"worker", "fail: peak memory", big + actOn("stop") + limit},
			example{"warm-restart", "pass", big + actOn("restart") + actOn("stop") + limit},
			example{"small", "pass", serve("sleep 600 & echo up; sleep 600", up) + actOn("restart") + actOn("stop") + limit})
	}
	checkExamples(t, list)
}

func TestATerminalsExitAndOutputAfterAMatchAreChecked(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	screen := func(kind, text, turns string, keys ...string) string {
		return step(kind, append(keys, "run = '''"+text+" '''", "turns = ["+turns+"]")...)
	}
	// This program goes on when a later step opens the pipe.
	const ends = "mkfifo f; echo $$ >pid; echo up; read x <f; "
	const up = `{ expect_regex = "up" }`
	release := run("echo >f; while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done")
	list := []example{
		{"later-crash", "unchecked-exit", screen("tmux", ends+"kill -SEGV $$", up) + release},
		{"later-exit", "pass", screen("tmux", ends+"exit 0", up) + release},
		{"crash-behind-a-verdict", "unchecked-exit", screen("pty_runner", "echo up; kill -SEGV $$", up)},
		{"asserted-crash", "pass", screen("pty_runner", "echo up; kill -SEGV $$", up, `id = "t"`) + assert("expr", `expr = "steps.t.exit_code == 139"`)},
		{"expected-crash", "pass", screen("pty_runner", "echo up; kill -SEGV $$", up, `expect = "exit_code == 139"`)},
	}
	for _, kind := range []string{"terminal", "tmux"} {
		list = append(list,
			example{kind + "-signal", "fail: signal 15", screen(kind, "echo up; kill $$", up, "wait_exit = true", `expect_returncode = "nonzero"`)},
			example{kind + "-ctrl-c", "pass", screen(kind, "echo up; exec cat", up+`, { keys = ["C-c"] }`, "wait_exit = true", `expect_returncode = "nonzero"`)},
			example{kind + "-line-goes-on", "pass", screen(kind, "mkfifo f; printf 'Wait...'; read x <f; echo ' ok'; cat", `{ expect_regex = '\.$' }`, `session = "s"`) +
				run("echo >f") + step(kind, `session = "s"`, `turns = [{ expect_regex = "ok$" }]`)},
			example{kind + "-prompt", "pass", screen(kind, "while printf '> '; read x; do echo got $x; done", `{ expect_regex = '> $' }, { prompt = "a", expect_regex = '>$' }`)})
	}
	checkExamples(t, list)
}
