package services_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func onWeb(steps string) string {
	return `vars = { odd = "a b/c?d&e=\"f\"#%", n = 9007199254740993, broken = "x\r\nEvil: 1" }
	steps = [` + startWeb + `, ` + steps + `]`
}

func TestHTTP(t *testing.T) {
	check(t,
		passes("placeholders-stay-data", onWeb(`
			{ type = "http", url = "{site}/p/{odd}?u={odd}", query = { q = "{odd}", many = [1, "two"] }, json = { text = "<{odd}>", n = "{n}" }, expect = [
				'json.method == "POST" && json.type == "application/json"',
				'json.path == "/p/a%20b%2Fc%3Fd&e=%22f%22%23%25" || json.path == "/p/a%20b%2Fc%3Fd%26e%3D%22f%22%23%25"',
				'json.query == {"u": [odd], "q": [odd], "many": ["1", "two"]}',
				'fromJSON(json.body).text == "<" + odd + ">" && json.body contains "\"n\":9007199254740993"'] }`)),
		passes("form-body-headers", onWeb(`
			{ type = "http", url = "{site}/", form = { a = "1 & 2" }, expect = 'json.body == "a=1+%26+2" && json.type contains "form"' },
			{ type = "http", url = "{site}/", method = "put", body = "raw", headers = { x-token = "{odd}", Host = "app.test", content-type = "a/b" },
			  expect = ['[json.method, json.body, json.token, json.host, json.type] == ["PUT", "raw", odd, "app.test", "a/b"]',
			            'status == 200 && returncode == 200 && headers["content-type"] == headers["Content-Type"]'] }`)),
		passes("cookies-and-redirects", onWeb(`
			{ type = "http", url = "{site}/", expect = 'json.cookie == ""' },
			{ type = "http", url = "{site}/login", expect_status = 302, expect = 'headers.location == "/home"' },
			{ type = "http", url = "{site}/login", follow = false, expect_status = "any", expect = "status == 302" },
			{ type = "http", url = "{site}/login", expect = 'json.path == "/home"' },
			{ type = "http_get", url = "{site}/", expect = 'json.cookie == "session=s1"' }`)),
		passes("statuses", onWeb(`
			{ type = "http", url = "{site}/status?n=202" },
			{ type = "http", url = "{site}/status?n=418", expect_status = [200, "4xx"] },
			{ type = "http_get", url = "{site}/status?n=404", expect_status = 404, expect = 'stdout == "as asked\n"' }`)),
		passes("other-ways-to-ask", onWeb(`
			{ type = "http", url = "{site}/status?n=403", refusal = "as asked" },
			{ type = "http", url = "{site}/status?n=404", expect_returncode = 404 },
			{ type = "http_get", url = "{site}/status?n=410" }`)+`
			assertions = [{ kind = "returncode", equals = 410 }]`),
		fails("status-that-nothing-weighed", onWeb(`{ type = "http", url = "{site}/status?n=500" }`)+`
			assertions = [{ kind = "returncode", equals = 500, if = "false" }]`, "returncode 500"),
		fails("did-not-refuse", onWeb(`{ type = "http", url = "{site}/status?n=200", refusal = "as asked" }`), "4xx or 5xx"),
		fails("other-returncode", onWeb(`{ type = "http", url = "{site}/", expect_returncode = 404 }`), "returncode 200, expected 404"),
		passes("unix-socket", `steps = [
			{ type = "service", argv = ["web", "unix", "web.sock"], ready_path = "web.sock", ready_timeout = 120 },
			{ type = "http", unix_socket = "web.sock", url = "http://api/x", expect = 'json.host == "api"' },
			{ type = "http", unix_socket = "web.sock", url = "/box", expect = "stdout == box_id" }]`),
		passes("just-fits", onWeb(`{ type = "http_get", url = "{site}/bytes?n=65536", expect = "len(stdout) == 65536" }`)),
		fails("cut", onWeb(`{ type = "http_get", url = "{site}/bytes?n=65537" }`)+`
			assertions = [{ kind = "stdout_not_contains", value = "y" }]`, "cut"),
		fails("cut-as-asked", onWeb(`{ type = "http", url = "{site}/bytes?n=11", max_bytes = 10, expect = 'stdout != ""' }`), "cut"),
		fails("wrong-status", onWeb(`{ type = "http", url = "{site}/status?n=500" }`), "500 Internal Server Error", "2xx", "as asked"),
		fails("get-wants-200", onWeb(`{ type = "http_get", url = "{site}/status?n=201" }`), "expect_status is 200"),
		fails("torn", onWeb(`{ type = "http", url = "{site}/torn" }`), "broke off after 4 bytes"),
		fails("hangs", onWeb(`{ type = "http", url = "{site}/hang", timeout = 0.3, expect_status = "any" }`), "returncode 124"),
		fails("refused", `steps = [{ type = "http", url = "{site}/", expect_status = "any" }]`, "connection refused"),
		errs("header-with-a-line-break", onWeb(`{ type = "http", url = "{site}/", headers = { X-Token = "{broken}" } }`), "X-Token holds a line break"),
	)
}

func TestLoopbackNeverGoesThroughTheProxy(t *testing.T) {
	t.Parallel()
	var proxied atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { proxied.Add(1) }))
	defer proxy.Close()
	direct := passes("direct", `steps = [
		{ type = "service", argv = ["web", "tcp", "127.0.0.1:{port}"], ready_url = "{site}/", ready_timeout = 120 },
		{ type = "http", url = "{site}/box", expect = "stdout == box_id" },
		{ type = "http", url = "http://LOCALHOST:{port}/box", expect = "stdout == box_id" },
		{ type = "http", url = "http://0.0.0.0:{port}/box", expect = "stdout == box_id" }]`)
	p := project(t, `pass_env = ["HTTP_PROXY", "http_proxy"]`, direct)
	p.Env = []string{"HTTP_PROXY=" + proxy.URL, "http_proxy=" + proxy.URL, "NO_PROXY=", "no_proxy="}
	if verify(t, p, direct); proxied.Load() > 0 {
		t.Errorf("the proxy got %d requests", proxied.Load())
	}
}

func TestHTTPSTrustsOnlyWhatItIsTold(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(serveWeb))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	rows := []row{
		passes("trusted", fmt.Sprintf(`steps = [{ type = "http", url = %q, ca_file = "{repo_root}/ca.pem" }]`, server.URL)),
		fails("unknown", fmt.Sprintf(`steps = [{ type = "http", url = %q }]`, server.URL), "certificate"),
	}
	p := project(t, "", rows...)
	p.Write(testkit.Files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	verify(t, p, rows...)
}

func onMock(routes, steps string) string {
	return `vars = { api = "http://127.0.0.1:{port.api}", odd = "say \"hi\"\n" }
	steps = [{ id = "api", type = "mock", routes = [` + routes + `] }, ` + steps + "]\n"
}

func TestMock(t *testing.T) {
	out := check(t,
		passes("routes", onMock(`
			{ method = "post", path = "/a", times = 1, status = 429, headers = { Retry-After = "1" }, body = "slow down" },
			{ method = "POST", path = "/a", json = { text = "{odd}" } },
			{ path = "/users/*/posts/**", status = 204 }`, `
			{ type = "http", url = "{api}/a?x=1&y=2&y=3", json = { n = 1 }, expect_status = 429, expect = 'stdout == "slow down" && headers["Retry-After"] == "1"' },
			{ type = "http", url = "{api}/a", body = "plain", headers = { X-Key = "k" }, expect = 'json.text == odd && headers["content-type"] == "application/json"' },
			{ type = "http", url = "{api}/users/7/posts/a/b", expect_status = 204 }`)+`assertions = [
			{ kind = "requested", mock = "api", times = 3 },
			{ kind = "requested", mock = "api", times = 1, where = 'request.json.n == 1 && request.query == {"x": "1", "y": ["2", "3"]}' },
			{ kind = "requested", mock = "api", min = 1, where = 'request.body == "plain" && request.headers["x-key"] == "k" && request.headers["X-KEY"] == "k" && "X-KEY" in request.headers && "X-KY" not in request.headers && request.method == "POST"' },
			{ kind = "requested", mock = "api", times = 0, where = 'request.path == "/b"' },
			{ kind = "expr", expr = "steps.api.json.url == api" }]`),
		passes("events", onMock(`{ events = ["one\ntwo", { n = 1 }, { event = "done", id = 7, data = { ok = true } }, "[DONE]"] }`, `
			{ type = "http", url = "{api}/", expect = ['headers["content-type"] == "text/event-stream"',
			  'stdout == "data: one\ndata: two\n\ndata: {\"n\":1}\n\nevent: done\nid: 7\ndata: {\"ok\":true}\n\ndata: [DONE]\n\n"'] }`)),
		passes("respond", onMock(`{ status = 201, body = "replaced", respond = '{"json": {"sum": request.json.a + 1, "row": nonce}, "headers": {"X-Path": request.path}}' }`, `
			{ type = "http", url = "{api}/add", json = { a = 2 }, expect = 'status == 201 && json == {"sum": 3, "row": nonce} && headers["X-PATH"] == "/add"' }`)),
		passes("delay", onMock(`{ delay = 0.2 }`, `{ type = "http", url = "{api}/", expect = "duration_ms >= 200" }`)),
		passes("listen", `steps = [
			{ id = "near", type = "mock" },
			{ id = "fixed", type = "mock", listen = "127.0.0.1:{port}", routes = [{ body = "here" }] },
			{ type = "http", url = "{site}/", expect = 'stdout == "here"' },
			{ type = "http", url = "http://127.0.0.1:{port.fixed}/", expect = ['stdout == "here"', "ports.fixed == port"] }]`),
		row{"no-route", report.Pass, []string{"no route for GET /b", "used up the times of its route for GET /a"}, onMock(`{ path = "/a", times = 1 }`, `
			{ type = "http", url = "{api}/b", expect_status = 404 },
			{ type = "http", url = "{api}/a" },
			{ type = "http", url = "{api}/a", expect_status = 404 }`)},
		fails("no-route-explains-a-failure", onMock(`{ path = "/a" }`, `{ type = "http", url = "{api}/typo", body = "payload" }`), `mock "api" has no route for POST /typo`),
		fails("broken-respond", onMock(`{ respond = '{"jsno": 1}' }`, `{ type = "http", url = "{api}/", expect_status = "any" }`), `unknown key "jsno"`),
		fails("too-slow", onMock(`{ delay = "1h" }`, `{ type = "http", url = "{api}/", timeout = 0.2 }`), "returncode 124"),
		fails("not-requested", onMock(`{}`, `{ type = "http", url = "{api}/a" }`)+
			`assertions = [{ kind = "requested", mock = "api", where = 'request.path == "/b"' }]`, "0 times", "/a"),
	)
	if got := out.Row("listen").Steps[0].Result.Command; !strings.HasPrefix(got, "mock at 127.0.0.1:") {
		t.Errorf("by default: %s", got)
	}
	if got := evidence(t, out, "no-route-explains-a-failure", "mock-api.log"); !strings.Contains(got, "POST /typo\npayload") {
		t.Errorf("the evidence is %q", got)
	}
}
