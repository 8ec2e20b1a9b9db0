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
	cleanup := func(text string) string { return strings.Replace(text, "[[steps]]", "[[cleanup]]", 1) }
	checkExamples(t, []example{
		{"no-route", "unrouted-request", mockWith(`{ path = "/a" }`) + service},
		{"mock-started-later", "unrouted-request", service + mockWith(`{ path = "/a" }`)},
		{"used-up", "unrouted-request", mockWith(`{ times = 1 }`) + service + ask("/")},
		{"broken-route", "fail: could not evaluate", mockWith(`{ respond = '{"body": request.json.x}' }`) + service},
		{"never", "still-running", mockWith("{}") + service + noRequest()},
		{"stopped-in-cleanup", "still-running", mockWith("{}") + service + noRequest() + cleanup(actOn("stop"))},
		{"other-path", "pass", mockWith("{}") + service + noRequest(`where = 'request.path == "/a"'`)},
		{"asked-in-cleanup", "pass", mockWith("{}") + noRequest() + cleanup(ask("/"))},
	})
	p := examplesProject(t, "strict = true\n", []example{{"a", "", mockWith(`{ path = "/a" }`) + service}})
	p.Run("a").Want(1, "strict refuses", "GET /bye")
}

func TestAMockDoesNotTakeOrMissARequestSilently(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	const distrusts = `env -u CURL_CA_BUNDLE -u SSL_CERT_FILE curl -s https://127.0.0.1:{port.m}/`
	sent := func(body string) string { return mockWith("{}") + ask("/a/1", "body = '"+body+"'") }
	holds := func(source string) string { return assert("expr", "expr = '"+source+"'") }
	checkExamples(t, []example{
		{"empty-segment", "unrouted-request", mockWith(`{ path = "/users/*" }`) + ask("/users/")},
		{"inner-segment", "unrouted-request", mockWith(`{ path = "/users/*/a" }`) + ask("/users//a")},
		{"segments", "pass", mockWith(`{ path = "/a/*" }, { path = "/b/**" }, { path = "/c*" }, { path = "/*" }`) + ask("/a/1") + ask("/b/") + ask("/c") + ask("/")},
		{"lower-method", "unrouted-request", mockWith(`{ method = "POST" }`) + run("curl -s -X post http://127.0.0.1:{port.m}/")},
		{"lower-route", "pass", mockWith(`{ method = "post" }`) + ask("/", `method = "POST"`)},

		{"handshake", "could-not-look", mockWith("{}", "tls = true") + run(distrusts+" || true") + noRequest()},
		{"meant-handshake", "pass", mockWith("{}", "tls = true") + run(distrusts, `expect_returncode = "nonzero"`) + noRequest()},

		{"escaped", "nearly-equal", sent(`"Jos\u00e9"`) + noRequest(`where = 'request.body contains "José"'`)},
		{"escaped-in-a-list", "nearly-equal", sent(`"Jos\u00e9"`) + holds(`none(requests("m"), .body contains "José")`)},
		{"escaped-answer", "nearly-equal", mockWith(`{ body = '"Jos\u00e9"' }`) + ask("/", `expect = 'stdout not contains "José"'`)},
		{"decoded", "fail: requested once", sent(`"Jos\u00e9"`) + noRequest(`where = 'request.json == "José"'`)},
		{"meant-escapes", "pass", sent(`"\u003cb\u003e\u00e9"`) + holds(`none(requests("m"), .body contains "<b>" || .body matches "[^ -~]")`)},
		{"form", "nearly-equal", sent(`e=a%40b`) + holds(`requests("m")[0].body not contains "a@b"`)},
		{"meant-form", "pass", sent(`e=a%40b`) + holds(`requests("m")[0].body not contains "@"`)},
		{"quote", "nearly-equal", sent(`"a\"b"`) + holds("toJSON(requests(\"m\")[0].json) not contains `a\"b`")},
		{"star", "never-equal", sent("") + noRequest(`where = 'request.path == "/a/*"'`)},
		{"other-star", "pass", sent("") + noRequest(`where = 'request.path == "/b/*"'`)},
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
		{"body-of-304", "always-true", raw("304 Not Modified\r\n\r\na", empty, "expect_status = 304")},
		{"length-of-304", "pass", raw("304 Not Modified\r\nContent-Length: 1\r\n\r\n", empty, "expect_status = 304")},
		{"empty-chunks", "pass", raw("204 No Content\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", empty)},
		{"refusal-of-any", "unchecked-exit", says + ask("/", refusal, `expect_status = "any"`)},
		{"refusal", "fail: the status is 200", says + ask("/", refusal)},
		{"meant-refusals", "pass", says + ask("/", refusal, `expect_status = 200`) + ask("/403", refusal, `expect_status = "any"`)},
		{"charset", "nearly-equal", says + ask("/", `expect = 'headers["content-type"] != "text/plain"'`)},
		{"other-type", "pass", says + ask("/", `expect = 'headers["content-type"] != "text/html"'`)},
	})
}

func TestAServiceIsJudgedWhole(t *testing.T) {
	t.Parallel()
	const up, nonzero = `ready_log = "up"`, `expect_returncode = "nonzero"`
	// The service ends its line once the journey has gone on.
	halves := func(pattern string) string {
		return serve("mkfifo f; printf 'port 80'; read x <f; echo 80; sleep 600", "ready_log = '"+pattern+"'") + run("echo >f") +
			actOn("logs", `expect = 'stdout contains "8080"'`, "retry = { within = 60 }")
	}
	list := []example{
		{"stopped", "fail: signal 15", serve("echo up; sleep 600", up) + actOn("stop", nonzero)},
		{"signalled", "fail: signal 15", serve("echo up; sleep 600", up) + actOn("signal", `signal = "TERM"`) + actOn("wait", nonzero)},
		{"own-code", "pass", serve("mkfifo f; trap 'exit 3' TERM; echo up; read x <>f", up) + actOn("stop", nonzero)},
		{"half-a-line", "still-running", halves("port 80$")},
		{"start-of-a-line", "pass", halves(`port \d+`)},
		{"prompt", "pass", serve("printf '> '; read x; echo got; echo $x; cat", `ready_log = '> $'`) + step("socket", `address = "service:s"`, `send = "a"`, `await = 'line == "a"'`)},
	}
	if runtime.GOOS == "linux" {
		// dd holds its block while it waits to write the rest to a pipe that nobody reads.
		const worker = "dd if=/dev/zero bs=100M count=1 | { head -c 1 >/dev/null; echo up; sleep 600; } &\n"
		big, limit := serve("if mkdir once; then\n"+worker+"else echo up; fi\nsleep 600", up), assert("max_rss_mb", "max = 90")
		list = append(list,
			example{"worker", "fail: peak memory", big + actOn("stop") + limit},
			example{"before-the-restart", "last-try", big + actOn("restart") + actOn("stop") + limit},
			example{"small", "pass", serve("sleep 600 & echo up; sleep 600", up) + actOn("restart") + actOn("stop") + limit})
	}
	checkExamples(t, list)
}

func TestATerminalIsJudgedByWhatFollowsItsMatch(t *testing.T) {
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
	}
	for _, kind := range []string{"terminal", "tmux"} {
		list = append(list,
			example{kind + "-signal", "fail: signal 15", screen(kind, "echo up; kill $$", up, "wait_exit = true", `expect_returncode = "nonzero"`)},
			example{kind + "-prompt", "pass", screen(kind, "while printf '> '; read x; do echo got $x; done", `{ expect_regex = '> $' }, { prompt = "a", expect_regex = '>$' }`)})
	}
	checkExamples(t, list)
}
