package services_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

// serveStreams has a WebSocket at /ws, which greets, obeys a few commands, and repeats any other message.
func serveStreams(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/ws" {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: r.URL.Query().Get("user")})
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"chat"}})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	say := func(text string) { _ = conn.Write(r.Context(), websocket.MessageBinary, []byte(text)) } // Read reports a lost client.
	say(fmt.Sprintf(`{"type":"hello","cookie":%q,"q":%q}`, r.Header.Get("Cookie"), r.URL.Query().Get("q")))
	for {
		_, data, err := conn.Read(r.Context())
		switch {
		case err != nil:
			return
		case string(data) == "close":
			_ = conn.Close(4001, "go away")
		case string(data) == "token":
			say("hunter5")
		case string(data) == "big":
			say(strings.Repeat("x", 16<<20+1))
		default:
			say(string(data))
		}
	}
}

// onWebSocket starts a server, and returns a function that makes a journey of the keys of socket steps.
func onWebSocket(t *testing.T) func(steps ...string) string {
	server := httptest.NewServer(http.HandlerFunc(serveStreams))
	t.Cleanup(server.Close)
	return func(steps ...string) string {
		return fmt.Sprintf("vars = { host = %q, odd = 'a&b #' }\nsteps = [%s]", server.Listener.Addr(), socketSteps("ws://{host}/ws?q={odd}", steps...))
	}
}

// socketSteps returns steps at an address. Each is the keys of a socket step, or a whole step in braces.
func socketSteps(address string, steps ...string) (toml string) {
	for _, step := range steps {
		if !strings.HasPrefix(step, "{") {
			step = `{ type = "socket", address = "` + address + `", ` + step + " }"
		}
		toml += step + ",\n"
	}
	return toml
}

func TestWebSockets(t *testing.T) {
	ws := onWebSocket(t)
	out := check(t,
		passes("one-header-in-two-cases", ws(
			`headers = { X-Key = "k" }, send = "c"`,
			`headers = { x-key = "k" }, await = 'line == "c"'`)),
		passes("messages", ws(
			`headers = { Sec-WebSocket-Protocol = "other, chat" }, await = "event.q == odd", expect = 'status == 101 && headers["sec-websocket-protocol"] == "chat"'`,
			`send = "two\nlines\n", await = 'line startsWith "two"', expect = 'stdout == "two\nlines\n"'`,
			`send = "", await = 'line == ""'`,
			`send = { ask = 4 }, replies = [{ when = "event.ask > 0", respond = '{"answer": event.ask}' }], await = "event.answer == 4"`)),
		passes("two-users", ws(
			`{ type = "http", url = "http://{host}/?user=alice", jar = "alice" }`,
			`{ type = "http", url = "http://{host}/?user=bob", jar = "bob" }`,
			`jar = "alice", await = 'event.cookie == "user=alice"'`,
			`jar = "bob", await = 'event.cookie == "user=bob"'`,
			`jar = "alice", send = "mine"`,
			`jar = "bob", send = "done", await = 'line == "done"', never = 'line == "mine"'`,
			`jar = "alice", await = 'line == "mine"'`)),
		fails("never", ws(`send = "bad", never = 'line == "bad"', quiet = "1h"`), "never should"),
		fails("closed", ws(`send = "close", await = "false"`), "closed the connection with code 4001 go away", "hello"),
		fails("too-long", ws(`send = "big", never = 'line == "y"', quiet = "1h"`), "limit of 16 MiB"),
		fails("refused", onMock(`{ status = 401 }`, socketSteps("ws://127.0.0.1:{port.api}/", `send = "a"`)), "401 Unauthorized"),
	)
	if got := evidence(t, out, "messages", "socket-1.log"); !strings.Contains(got, `< two\nlines\n`) {
		t.Errorf("the evidence is:\n%s", got)
	}
}

func TestServerSentEvents(t *testing.T) {
	sse := func(routes string, steps ...string) string {
		return onMock(routes, socketSteps("sse:{api}/e?q={odd}", steps...))
	}
	const stream = `headers = { Content-Type = "text/event-stream" }`
	check(t,
		passes("events", sse(`{ events = [{ n = 1 }, { event = "done", id = 7, data = "a\nb" }, { data = "late", delay = "1h" }] }`,
			`headers = { X-Key = "k" }, await = 'sse_event == "done"', expect = 'stdout == "a\nb" && sse_id == "7" && status == 200'`,
			`await = "event.n == 1", expect = ['sse_event == "message"',
				'map(requests("api"), [.method, .query.q, .headers["x-key"], .headers.accept]) == [["GET", odd, "k", "text/event-stream"]]']`)),
		passes("send-is-a-post", sse(`
			{ when = "request.json.answer == 4", json = { thanks = true } },
			{ method = "POST", events = [{ ask = 4 }, { data = "late", delay = "1h" }] }`,
			`send = { go = true }, replies = [{ when = "event.ask > 0", respond = '{"answer": event.ask}' }], await = "event.thanks"`)),
		fails("never", sse(`{ events = [{ event = "error", data = "x" }] }`, `never = 'sse_event == "error"', quiet = "1h"`), "never should", "(error) x"),
		fails("ends", sse(`{ events = ["a"] }`, `await = 'line == "b"'`), "the peer closed the connection", "\n  a"),
		fails("torn", sse(`{ body = "data: bad\n", `+stream+` }`, `never = 'line == "bad"', quiet = "1h"`), "in the middle of an event"),
		fails("no-stream", sse(`{ json = 1 }`, `never = 'line == "bad"'`), "not text/event-stream"),
		fails("refused", sse(`{ status = 403, `+stream+` }`, `never = 'line == "bad"'`), "403 Forbidden"),
		fails("no-answer", sse(`{ delay = "1h" }`, `await = "true", timeout = 0.2`), "returncode 124"),
		passes("variables", "vars = { sse_event = 'a', sse_id = 'b' }\n"+`steps = [{ id = "p", type = "service", run = "echo ab; cat" }, `+
			socketSteps("service:p", `await = "line == sse_event + sse_id", expect = 'stdout == "ab"'`)+"]"),
		passes("hides-variable", sse(`{ events = ["x"] }`, `{ type = "shell", run = "echo a", save = { sse_event = "stdout" } }`, `await = 'sse_event == "message"'`)),
		errs("only-for-sse", talk("stdio", `never = 'sse_event == "x"'`), "only the events of an sse: address"),
	)
}

// framed returns a journey whose service prints text and then repeats its input.
func framed(text string, steps ...string) string {
	return `steps = [{ id = "p", type = "service", run = '''printf '` + text + `'; cat''' }, ` + socketSteps("service:p", steps...) + "]"
}

func TestContentLengthFraming(t *testing.T) {
	const framing = `framing = "content-length", `
	check(t,
		passes("messages", framed(`content-length: 2\r\nContent-Type: a/b\r\nDate: c\r\n\r\n{}Content-Length: 0\r\n\r\n`,
			framing+`await = 'line == ""'`,
			`await = "event == {}"`,
			`send = "é\n\r\nb", await = 'line startsWith "é"', expect = 'stdout == "é\n\r\nb"'`,
			`send = { id = 1 }, await = "event.id == 2", replies = [{ when = "event.id == 1", send = { id = 2 } }]`)),
		fails("stray-output", framed(`starting up\n`, framing+`send = "a", await = 'line == "a"'`), "something other than a Content-Length header", "starting up"),
		fails("stray-field", framed(`error: x\r\nContent-Length: 0\r\n\r\n`, framing+`await = 'line == ""'`), "something other than a Content-Length header"),
		fails("stray-start", framed(`panic`, framing+`never = "true", quiet = "1h"`), "something other than a Content-Length header"),
		fails("too-long", framed(`Content-Length: 99999999\r\n\r\n`, framing+`never = "true", quiet = "1h"`), "limit of 16 MiB"),
		fails("torn", `steps = [{ id = "p", type = "service", run = '''printf 'Content-Length: 9\r\n\r\nbad'; exec sleep 600 >&-''' }, `+
			socketSteps("service:p", framing+`never = 'line contains "bad"', quiet = "1h"`)+"]", "in the middle of a message", "bad"),
		errs("changed", framed("", `send = "a"`, framing+`send = "b"`), `opened service:p with framing = "lines"`),
	)
}

func TestStreamsKeepSecrets(t *testing.T) {
	t.Parallel()
	ws := onWebSocket(t)
	const echo = `send = { a = "{env.TOKEN}" }, await = "event.a == env.TOKEN"`
	const text = `send = "{env.LINES}", await = "line == env.LINES", expect = "false"`
	rows := []row{
		fails("ws", ws(echo, text, `await = "false"`), "***"),
		fails("framed", framed("", `framing = "content-length", `+echo, text), "***"),
		fails("sensitive", ws(`send = "token", sensitive = true, await = 'line startsWith "hu"'`, `send = "close", await = "false"`), "closed"),
		fails("sse", onMock(`{ events = ["{env.LINES}", { event = "{env.TOKEN}", data = "x" }] }`,
			socketSteps("sse:{api}/?key={env.TOKEN}", `headers = { Authorization = "{env.TOKEN}" }, await = "false"`)), "***"),
		fails("http", onMock(`{ path = "/a", status = 302, headers = { Location = "/b", X-Key = "{env.TOKEN}" } }, {}`,
			`{ type = "http", url = "{api}/a?key={env.TOKEN}", multipart = { a = "{env.LINES}" }, expect = 'url == "" || redirects == [] || requests("api") == []' }`), "is false"),
	}
	p := project(t, `secrets = ["TOKEN", "LINES"]`, rows...)
	p.Env = []string{`TOKEN=hunter2/"a&b`, "LINES=hunter3\nhunter4"}
	out := verify(t, p, rows...)
	must(t, filepath.WalkDir(out.Report().Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if _, after, found := strings.Cut(string(data), "hunter"); found {
			t.Errorf("%s has a secret: hunter%.100s", path, after)
		}
		return err
	}))
}
