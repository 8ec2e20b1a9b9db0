package services_test

import "testing"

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
