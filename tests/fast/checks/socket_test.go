package checks_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestASocketFilterSeesEveryMessage(t *testing.T) {
	t.Parallel()
	const ok, bad, never = `{"t":"ok"}`, `{"t":"error"}`, `never = 'event.t == "error"'`
	peer := func(script string, keys ...string) string {
		return step("service", `id = "s"`, "run = '''read x; "+script+"; cat >/dev/null'''") +
			step("socket", append(keys, `address = "service:s"`, `send = "x"`)...)
	}
	say := func(lines ...string) string { return "echo '" + strings.Join(lines, "'; echo '") + "'" }
	says := func(line, filter string) string { return peer(say(line, ok), `await = 'event.t == "ok"'`, filter) }
	retried := func(first string) string {
		return peer(say(first, ok)+"; read x; "+say(`{"t":"ok","up":1}`), `await = 'event.t == "ok"'`, `expect = 'json?.up == 1'`, never, `retry = { within = 60, every = 0.001 }`)
	}
	named := func(filter string) string {
		return mockWith(`{ events = [{ event = "error", data = "1" }, { event = "token", data = "2" }] }`) +
			step("socket", `address = "sse:http://127.0.0.1:{port.m}/"`, `await = 'line == "2"'`, "never = '"+filter+"'")
	}
	testkit.Need(t, "gzip")
	compressed := func(line string) string {
		const frame = ` >m; printf 'Content-Length: %d\r\n\r\n' $(wc -c <m); cat m`
		return peer(say(line)+" | gzip -n"+frame+"; "+say(ok)+frame, `framing = "content-length"`, `await = 'event.t == "ok"'`, never)
	}
	checkExamples(t, []example{
		{"plain", "fail: never should", says(bad, never)},
		{"prefix", "no-events", says("42"+bad, never)},
		{"socket-io", "no-events", says(`42["news",`+bad+"]", never)},
		{"in-a-log-line", "no-events", says("[warn] got "+bad, never)},
		{"second-value", "no-events", says(`{"t":"a"} `+bad, never)},
		{"batch", "no-events", says("["+bad+"]", never)},
		{"over-lines", "no-events", says("{\n  \"of\": {\n  },\n  \"t\": \"error\"\n}", never)},
		{"other-over-lines", "pass", says("{\n  \"t\": \"a\"\n}", never)},
		{"with-nan", "no-events", says(`{"t":"error","v":NaN}`, never)},
		{"other-with-nan", "pass", says(`{"t":"a","v":-Infinity}`, never)},
		{"compressed", "no-events", compressed(bad)},
		{"compressed-other", "pass", compressed(`{"t":"a"}`)},
		{"other-text", "pass", says(`xylophone error [ 42{"t":"a"}`, never)},
		{"other-batch", "pass", says(`[{"t":"a"}]`, never)},
		{"nested", "pass", says(`{"t":"log","of":`+bad+"}", never)},
		{"ruled-out", "pass", says("log: "+bad, `never = '!(line startsWith "log") && event.t == "error"'`)},
		{"any-other-json", "pass", says(`worker [1] has {"a":1}`, `never = 'event != nil && event?.t != "ok"'`)},
		{"about-the-list", "pass", says("[{}]", `never = 'len(event) == 0'`)},

		{"name-in-line", "no-events", named(`line contains "error"`)},
		{"other-name", "pass", named(`line contains "panic" || line matches "[a-z]"`)},
		{"name-is-a-word", "pass", named(`line contains "token"`)},

		{"awaits-garbage", "no-events", peer(say("garbage"), `await = 'event?.error == nil'`)},
		{"awaits-json", "pass", peer(say(ok), `await = 'event?.error == nil'`)},
		{"awaits-a-name", "pass", mockWith(`{ events = [{ event = "done", data = "[DONE]" }] }`) +
			step("socket", `address = "sse:http://127.0.0.1:{port.m}/"`, `await = 'sse_event == "done" || event?.final == true'`)},
		{"awaits-either", "pass", peer(say("bye"), `await = 'event?.t == "ok" || line == "bye"'`)},

		{"in-an-earlier-try", "last-try", peer(say(bad)+"; read x; "+say(ok), `await = 'event.t == "ok"'`, never, `retry = { within = 60, every = 0.001 }`)},
		{"in-no-try", "pass", retried(`{"t":"a"}`)},
	})
}
