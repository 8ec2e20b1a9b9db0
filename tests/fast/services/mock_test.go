package services_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestRequestsAreData(t *testing.T) {
	check(t,
		passes("listed", onMock(`{ respond = '{"json": len(requests("api"))}' }`, `
			{ type = "http", url = "{api}/a", if = 'requests("api") == []', expect = 'json == 1' },
			{ type = "http", url = "{api}/b", json = { n = 2 }, headers = { X-Key = "k" }, save = { n = 'last(requests("api")).json.n' }, expect = [
				'map(requests("api"), .path) == ["/a", "/b"]',
				'requests("api")[1].headers["X-KEY"] == "k" && count(requests("api"), "X-KEY" in .headers) == 1'] }`)+`
			assertions = [{ kind = "expr", expr = 'n == 2 && len(requests("a" + "pi")) == 2' }]`),
		fails("untrue", onMock(`{}`, `{ type = "http", url = "{api}/a", expect = 'none(requests("api"), .path == "/a")' }`), "is false"),
		fails("mistyped-member", onMock(`{}`, `{ type = "http", url = "{api}/a", expect = 'none(requests("api"), .pth == "/a")' }`), "pth"),
		fails("computed-id", onMock(`{}`, `{ type = "http", url = "{api}/a", expect = 'requests("a" + "pe") == []' }`), `records the requests of "ape"`),
		fails("never-started", `steps = [{ id = "api", type = "mock", if = "false" }, { type = "shell", run = "true", expect = 'requests("api") == []' }]`,
			`records the requests of "api"`),
	)
}

func TestARequestSaysWhenAndHowItWasAnswered(t *testing.T) {
	check(t,
		passes("back-off", onMock(`{ times = 1, status = 429, delay = 0.05 }, {}`, `
			{ type = "http", url = "{api}/", expect_status = 429 },
			{ type = "http", url = "{api}/", expect = [
				'map(requests("api"), .status) == [429, 200] && none(requests("api"), .aborted)',
				'requests("api")[1].at_ms - requests("api")[0].at_ms >= 50'] }`)),
		passes("aborted", onMock(`{ events = ["a", { data = "b", delay = "1h" }] }`, `
			{ type = "http", url = "{api}/", max_bytes = 1 },
			{ type = "shell", run = "true", retry = { within = 120 }, expect = 'requests("api")[0].aborted' }`)+`
			assertions = [{ kind = "requested", mock = "api", times = 1, where = "request.aborted && request.status == 200" }]`),
		passes("when", onMock(`
			{ when = 'request.json.model == "small"', body = "title" },
			{ when = 'len(requests("api")) > 2', body = "late" },
			{ body = "main" }`, `
			{ type = "http", url = "{api}/", expect = 'stdout == "main"' },
			{ type = "http", url = "{api}/", json = { model = "small" }, expect = 'stdout == "title"' },
			{ type = "http", url = "{api}/", json = { model = "big" }, expect = 'stdout == "late"' }`)),
		fails("broken-when", onMock(`{ when = 'request.path' }`, `{ type = "http", url = "{api}/", expect_status = "any" }`), "could not evaluate when"),
		passes("body-file", onMock(`{ body_file = "a b.json", headers = { Link = ["<a>", "<b,c>"] } }`, `
			{ type = "write_file", path = "a b.json", content = '{"n": 1}' },
			{ type = "http", url = "{api}/", expect = ['json.n == 1 && headers["content-type"] == "application/json"',
				'header_values.LINK == ["<a>", "<b,c>"] && headers.link == "<a>, <b,c>"'] }`)),
		fails("no-body-file", onMock(`{ body_file = "none" }`, `{ type = "http", url = "{api}/", expect_status = "any" }`), "could not read body_file"),
		fails("reset", onMock(`{ fault = "reset" }`, `{ type = "http", url = "{api}/" }`), "no response came", "connection reset"),
		fails("reset-in-mid-stream", onMock(`{ events = ["a"], fault = "reset" }`, `{ type = "http", url = "{api}/" }`), "broke off after 9 bytes", "connection reset"),
		passes("reset-once", onMock(`{ times = 1, respond = '{"fault": "reset"}' }, {}`, `
			{ type = "http", url = "{api}/", retry = { within = 120 }, expect = 'map(requests("api"), [.status, .aborted]) == [[nil, false], [200, false]]' }`)),
		passes("query-as-it-came", onMock(`{}`, `{ type = "http", url = "{api}/?fields=a;b&p=100%&q=%41+%zz%42&flag",
			expect = 'requests("api")[0].query == {"fields": "a;b", "p": "100%", "q": "A %zzB", "flag": ""}' }`)),
		passes("a-value-is-no-glob", `vars = { api = "http://127.0.0.1:{port.api}", any = "*", odd = '[a]{b,c}\' }
			steps = [{ id = "api", type = "mock", routes = [{ path = "/u/{any}" }, { path = "/*/{odd}", status = 201 }, { status = 404 }] },
			{ type = "http", url = "{api}/u/7", expect_status = 404 },
			{ type = "http", url = "{api}/u/{any}", expect_status = 200 },
			{ type = "http", url = "{api}/v/{odd}", expect_status = 201 }]`),
	)
}

func TestLaterStepsTrustAMockWithTLS(t *testing.T) {
	testkit.Need(t, "curl", "python3")
	secure := func(steps string) string {
		return `vars = { api = "https://127.0.0.1:{port.api}" }
		steps = [{ id = "api", type = "mock", tls = true, routes = [{ path = "/reset", fault = "reset" }, { events = ["hi"] }] }, ` + steps + "]"
	}
	check(t,
		passes("trusted", secure(`
			{ id = "other", type = "mock", tls = true, routes = [{}] },
			{ type = "http", url = "{api}/", expect = "steps.api.json.url == api" },
			{ type = "http", url = "https://localhost:{port.other}/" },
			{ type = "socket", address = "sse:{api}/", await = 'line == "hi"' },
			{ type = "service", run = "sleep 600", ready_url = "{api}/", ready_timeout = 120 },
			{ type = "shell", run = "curl -sS --resolve api.test:{port.api}:127.0.0.1 https://api.test:{port.api}/", expect = 'stdout contains "hi"' },
			{ type = "shell", argv = ["python3", "-c", "import sys, urllib.request as u; u.urlopen(sys.argv[1]).read()", "{api}"] }`)),
		fails("reset", secure(`{ type = "http", url = "{api}/reset" }`), "connection reset"),
		passes("own-setting-stays", `env = { SSL_CERT_FILE = "mine" }
			`+secure(`{ type = "shell", run = 'echo "$SSL_CERT_FILE"; cat "$CURL_CA_BUNDLE"', expect = 'stdout == "mine\n" + read(steps.api.json.ca_file)' }`)),
	)
}

func TestAGoldenFileHoldsAnExpressionsValue(t *testing.T) {
	t.Parallel()
	journey := func(prompt string) row {
		return passes("prompt", onMock(`{}`, `{ type = "http", url = "{api}/", json = { system = "`+prompt+` in {project}\n", tools = ["<a>", 1] } }`)+`assertions = [
			{ kind = "golden", file = "system.txt", expr = 'requests("api")[0].json.system' },
			{ kind = "golden", file = "tools.json", expr = 'requests("api")[0].json.tools' }]`)
	}
	p := project(t, "", journey("Be brief"), passes("hidden", `
		steps = [{ id = "key", type = "shell", run = "echo k3y", sensitive = true }, { type = "shell", run = "true" }]
		assertions = [{ kind = "golden", file = "key.txt", expr = "steps.key.stdout" }]`), passes("null", `
		steps = [{ type = "shell", run = "echo {}" }]
		assertions = [{ kind = "golden", file = "null.txt", expr = "json?.a" }]`))
	p.Run("matrix", "--update").Want(1, "json?.a is null")
	if got := p.Read("e2e/golden/system.txt") + p.Read("e2e/golden/tools.json"); got != "Be brief in {project}\n[\n  \"<a>\",\n  1\n]\n" {
		t.Errorf("the golden files hold %q", got)
	}
	if _, err := os.Stat(filepath.Join(p.Dir, "e2e/golden/key.txt")); err == nil {
		t.Error("a sensitive result was written")
	}
	p.Run("prompt").Want(0)
	p.Write(testkit.Files{"e2e/journeys/prompt.toml": journey("Be long").toml})
	p.Run("prompt").Want(1, "+Be long")
}

func TestWarningsOfMocksAndFilters(t *testing.T) {
	t.Parallel()
	const ask = `{ type = "http", url = "{api}/a", json = { messages = [{ text = "hi" }, { tool = "rm" }] } }`
	never := func(where string) string {
		return onMock(`{}`, ask+`, { type = "http", url = "{api}/b" }`) + `assertions = [{ kind = "requested", mock = "api", times = 0, where = '` + where + `' }]`
	}
	watch := func(filter string) string {
		return talk("stdio", `send = 'say {"type":"a","ok":true}|{"type":"b"}', await = 'event.type == "b"', never = '`+filter+`'`)
	}
	rows := []row{
		fails("where", never(`request.json.mesages[0].text == "hi"`), "[missing-member]", `did you mean "messages"`),
		fails("where-in-a-list", never(`any(request.json.messages, .tool == "rm")`), "[missing-member]", "?.tool"),
		passes("where-some-have-it", never(`request.json.messages[0].text == "bye" || request.json.messages[5].text == "hi"`)),
		passes("where-said-plainly", never(`request.json?.system == "x"`)),
		passes("where-none-came", onMock(`{}`, `{ type = "shell", run = "true" }`)+`assertions = [{ kind = "requested", mock = "api", times = 0, where = "request.json.a == 1" }]`),
		fails("never", watch(`event.tpye == "a"`), "[missing-member]", "event.tpye"),
		passes("never-some-have-it", watch(`event.ok == false`)),
		fails("unused", onMock(`{ path = "/b", times = 1 }, {}`, ask), "[unused-route]", "route 1", "answered 0"),
		fails("half-used", onMock(`{ times = 2 }`, ask), "[unused-route]", "answered 1"),
		passes("used", onMock(`{ times = 1 }, { path = "/optional" }`, ask)),
		fails("unrouted", onMock(`{ path = "/b" }`, `{ type = "http", url = "{api}/a", expect_status = 404 }`), "[unrouted-request]", "GET /a"),
		passes("allowed", `steps = [{ id = "api", type = "mock", allow = ["unused-route"], routes = [{ times = 1 }] }, { type = "shell", run = "true" }]`),
		fails("hidden-field", onMock(`{}`, `{ type = "http", url = "{api}/a", save = { url = '"mine"' } }, { type = "http", url = "{api}/b", expect = 'url == "mine"' }`), "[hidden-field]"),
	}
	verify(t, project(t, "strict = true", rows...), rows...)

	project(t, "",
		passes("routes", onMock(`{ path = "/a" }, { path = "/a", status = 500 }, { status = 204, body = "x" }`, ask)),
		passes("since", talk("stdio", `send = "a", since = "p"`)),
	).Run("check").Want(0, "route 1 takes every request", "status 204 has no body", "since says where")
}
