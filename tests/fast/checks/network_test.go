package checks_test

import "testing"

func mockWith(routes string, keys ...string) string {
	return step("mock", append(keys, `id = "m"`, "routes = ["+routes+"]")...)
}

func ask(path string, keys ...string) string {
	return step("http", append(keys, `url = "http://127.0.0.1:{port.m}`+path+`"`)...)
}

func TestAFilterDoesNotPassOverWhatItAsksFor(t *testing.T) {
	t.Parallel()
	asked := mockWith("{}") + ask("/a?x=1", `headers = { Token = "t" }`, `json = { ok = true, n = 9 }`) + ask("/b", `json = { other = 1 }`)
	none := func(where string) string {
		return asked + assert("requested", `mock = "m"`, `times = 0`, "where = '"+where+"'")
	}
	never := func(filter string) string {
		return step("service", `id = "s"`, `run = "read x; echo '{\"error\": 1}'; echo '{\"ok\": true, \"end\": 1}'; cat"`) +
			step("socket", `address = "service:s"`, `send = "x"`, `await = "event.end == 1"`, "never = '"+filter+"'")
	}
	checkExamples(t, []example{
		{"differs", "missing-member", none(`request.headers.token != "t"`)},
		{"is-nil", "missing-member", none(`request.headers.token == nil`)},
		{"negated-text", "missing-member", none(`!(request.headers?.token startsWith "t")`)},
		{"negated-order", "missing-member", none(`!(request.json.n > 5)`)},
		{"negated-flag", "missing-member", none(`!request.json.ok`)},
		{"converted", "missing-member", none(`lower(request.headers.token) not in ["t"]`)},
		{"one-side", "missing-member", none(`request.headers.token != "t" || request.path == "/c"`)},
		{"event", "missing-member", never(`event.ok != true`)},
		{"with-a-default", "fail: requested once", none(`(request.headers?.token ?? "") != "t"`)},
		{"ruled-out", "pass", none(`request.headers.token != "t" && request.path == "/a"`)},
		{"asks-for-a-value", "pass", none(`request.headers.token == "u" || request.json.n > 9 || request.headers.token contains "u"`)},
		{"event-with-a-value", "pass", never(`event.error == 2`)},

		{"query-in-a-path", "never-equal", none(`request.path contains "x=1"`)},
		{"question-mark", "never-equal", none(`request.path endsWith "?x"`)},
		{"no-slash", "never-equal", none(`request.path startsWith "a"`)},
		{"no-slash-in-a-pattern", "never-equal", none(`request.path matches "^a"`)},
		{"other-case", "never-equal", none(`lower(request.method) == "POST"`)},
		{"possible-paths", "pass", none(`request.path contains "year=1" || request.path matches "^a?/c|^/d" || lower(request.method) == "get"`)},
	})
}

func TestAMockAndAModelShowAllThatHappened(t *testing.T) {
	t.Parallel()
	model := func(expect string, keys ...string) string {
		return step("model", append(keys, `id = "m"`, `turns = [{ say = "a", expect = '`+expect+`' }]`)...) +
			ask("/v1/chat/completions", `json = { model = "x", messages = [{ role = "system", content = "a" }, { role = "user", content = "b" }] }`)
	}
	const usual = `request.format == "chat" && request.json.messages[0].role == "system" && any(request.messages, .role == "user")`
	checkExamples(t, []example{
		{"plain-to-tls", "unrouted-request", mockWith("{}", "tls = true") + ask("/", `expect_status = 400`)},
		{"optional-outage", "pass", mockWith(`{ method = "DELETE", status = 500 }, {}`) + ask("/orders")},
		{"outage-not-expected", "fail: 500", mockWith(`{ path = "/a", status = 500 }, {}`) + ask("/a")},
		{"optional-aside", "pass", model(usual, `aside = [{ when = 'request.model == "y"', status = 429 }]`)},
		{"system-role", "never-equal", model(`none(request.messages, .role == "system")`)},
		{"system-role-later", "never-equal", model(usual) + assert("expr", `expr = 'requests("m")[0].messages[0].role != "system"'`)},
		{"unknown-format", "never-equal", model(`request.format != "openai"`)},
	})
}

func TestAnHTTPStepJudgesItsOwnResponse(t *testing.T) {
	t.Parallel()
	site := mockWith(`{ path = "/a", status = 302, headers = { Location = "/login" } }, { path = "/b", status = 303, headers = { Location = "/done" } }, { body = "secret" }`)
	const head = `{ type = "http", method = "HEAD", url = "http://127.0.0.1:{port.m}/" }`
	crashes := mockWith(`{ status = 500, body = "Traceback (most recent call last):\nValueError: invalid" }`)
	checkExamples(t, []example{
		{"post-becomes-get", "redirected-write", site + ask("/a", `json = { a = 1 }`)},
		{"delete-becomes-get", "redirected-write", site + ask("/a", `method = "DELETE"`, `expect_status = 200`)},
		{"meant-redirects", "pass", site + ask("/a") + ask("/a", `method = "POST"`) + ask("/a", `form = { a = 1 }`) + ask("/b", `json = {}`) +
			ask("/a", `json = {}`, `follow = true`) + ask("/a", `json = {}`, `expect = 'url endsWith "/login"'`)},
		{"empty-body-of-head", "always-true", site + ask("/", `method = "HEAD"`, `expect = 'stdout == ""'`)},
		{"body-of-head", "always-true", site + ask("/", `method = "head"`) + assert("stdout_not_contains", `value = "secret"`)},
		{"status-of-head", "pass", site + ask("/", `method = "HEAD"`, `expect = "status == 200"`) + run("true", `effects = [{ read = `+head+`, unchanged = true }]`)},
		{"crash-as-refusal", "fail: stack trace", crashes + ask("/", `refusal = "invalid"`)},
		{"listed-crash", "pass", crashes + ask("/", `refusal = "invalid"`, `expect_returncode = 500`)},
		{"plain-refusal", "pass", mockWith(`{ status = 503, body = "invalid" }`) + ask("/", `refusal = "invalid"`)},
	})
}

func TestAServiceIsJudgedByWhatItsStepCaused(t *testing.T) {
	t.Parallel()
	start := step("service", `id = "s"`, `run = "trap '' HUP; echo x >>lives; echo life $(grep -c x lives); sleep 600"`, `ready_log = 'life \d'`)
	const first = `expect = 'stdout contains "life 1"'`
	checkExamples(t, []example{
		{"before-the-signal", "always-true", start + actOn("signal", `signal = "HUP"`, first)},
		{"before-the-restart", "always-true", start + actOn("restart", first)},
		{"in-an-assertion", "always-true", start + actOn("restart") + assert("stdout_contains", `value = "life 1"`)},
		{"since-the-restart", "pass", start + actOn("restart", `expect = 'stdout contains "life 2"'`) + actOn("logs", `expect = 'count_matches("life", stdout) == 2'`)},
		{"never-written", "fail: is false", start + actOn("restart", `expect = 'stdout contains "life 3"'`)},
		{"whole-log", "pass", start + actOn("restart") + actOn("logs", first) + actOn("restart") + actOn("stop", first)},
		{"changes-so-far", "still-running", start + assert("files_changed", `created = "lives"`)},
		{"url-of-another-is-asked-once", "always-true", mockWith("{}") + step("service", `run = "sleep 600"`, `ready_url = "http://127.0.0.1:{port.m}/"`) +
			assert("requested", `mock = "m"`, `times = 1`)},
	})
}
