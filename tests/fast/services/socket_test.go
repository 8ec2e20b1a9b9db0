package services_test

import (
	"regexp"
	"strings"
	"testing"
)

// talk starts a peer on a transport. Each step is the keys of a socket step, or a whole step in braces.
func talk(transport string, steps ...string) string {
	argv, address := `["lines"]`, "service:p"
	switch transport {
	case "unix":
		argv, address = `["lines", "unix", "p.sock"], ready_log = "listening"`, "unix:p.sock"
	case "tcp":
		argv, address = `["lines", "tcp", "127.0.0.1:{port}"], ready_log = "listening"`, "{tcp}"
	}
	toml := `steps = [{ id = "p", type = "service", ready_timeout = 120, argv = ` + argv + " },\n"
	for _, step := range steps {
		if !strings.HasPrefix(step, "{") {
			step = `{ type = "socket", address = "` + address + `", ` + step + " }"
		}
		toml += step + ",\n"
	}
	return toml + "]"
}

func TestEveryTransportCarriesLines(t *testing.T) {
	var rows []row
	for _, transport := range []string{"unix", "tcp", "stdio"} {
		rows = append(rows,
			passes(transport+"-lines", talk(transport,
				`await = 'event.type == "hello"'`,
				`send = { n = 9007199254740993, text = "a\nb {nonce}" }, await = "event.n > 0", expect = 'json == {"n": 9007199254740993, "text": "a\nb " + nonce}'`,
				`send = 'say not json|42|{"type":"late"}', await = 'event.type == "late"'`,
				`await = 'line == "not json"', expect = 'stdout == "not json"'`,
				`send = 'drip {"ty|pe":"sp|lit"}', await = 'event.type == "split"', expect = 'stdout endsWith "}"'`,
				`{ type = "service", service = "p", action = "restart" }`,
				`since = "service-6", await = 'event.type == "hello"'`,
				`send = "again", await = 'line == "again"'`)),
			fails(transport+"-closes", talk(transport,
				`send = "close last words", await = 'line == "last words"'`,
				`id = "more", await = 'line == "more"', timeout = "1h"`), "step more: the peer closed the connection", "last words"),
		)
	}
	out := check(t, rows...)
	exchange := regexp.MustCompile(`(?s)\d\d:\d\d:\d\d\.\d{3}Z < {"type":"hello"}\n.*Z > say not json.*Z < 42\n.*Z > again\n.*Z < again\n`)
	for _, name := range []string{"unix-lines", "tcp-lines", "stdio-lines"} {
		if got := evidence(t, out, name, "socket-1.log"); !exchange.MatchString(got) {
			t.Errorf("the evidence of %s is:\n%s", name, got)
		}
	}
}

func TestAwaitAndNever(t *testing.T) {
	const three = `id = "three", send = "say a|b|c", await = 'line == "c"'`
	check(t,
		passes("early-events-are-kept", talk("unix", three, `{ type = "shell", run = "true" }`, `await = 'line == "b"'`, `await = 'line in ["a", "b", "c"]', expect = 'stdout == "a"'`)),
		passes("since-looks-back", talk("unix", three, `send = "d", await = 'line == "d"'`, `since = "three", await = 'line == "a"'`)),
		passes("never-ends-at-the-awaited", talk("unix", `send = "say a|bad", await = 'line == "a"', never = 'line == "bad"'`)),
		passes("never-forgets-the-old", talk("unix", three, `send = "d", never = 'line == "a"', quiet = 0.1`)),
		passes("replies", talk("unix",
			`send = 'say {"ask":1}|{"ask":2}|ping', await = 'line == "pong"', replies = [
				{ when = "event.ask > 0", respond = '{"answer": event.ask * 10}' }, { when = 'line == "ping"', send = "pong" }]`,
			`await = "event.answer == 10"`,
			`await = "event.answer == 20", replies = [{ when = "event.ask > 0", send = "twice" }], never = 'line == "twice"', quiet = 0.1`)),
		passes("ten-mebibytes", talk("unix", `send = "big 10", await = 'event.type == "big"', expect = "len(json.data) == 10 * 1024 * 1024"`)),
		fails("old-event", talk("unix", three, `id = "stale", send = "d", await = 'line == "a"', timeout = 0.3`), "step stale: it timed out after 300ms: no event matched"),
		fails("old-since", talk("unix", three, `{ id = "later", type = "shell", run = "true" }`, `id = "stale", since = "later", await = 'line == "a"', timeout = 0.3`), "step stale", "no event came"),
		fails("taken-once", talk("unix", three, `id = "twice", await = 'line == "c"', timeout = 0.3`), "step twice", "returncode 124", "\n  a\n  b\n  c"),
		fails("never", talk("unix", `send = "say bad|a", await = 'line == "a"', never = 'line == "bad"'`), "never should", "\n  bad"),
		fails("never-while-quiet", talk("unix", `send = "a"`, `send = "drip b|ad", never = 'line == "bad"', quiet = "1h"`), "never should"),
		fails("never-after-the-awaited", talk("unix", `send = "say a|bad", await = 'line == "a"', never = 'line == "bad"', quiet = "1h"`), "never should"),
		fails("since-a-skipped-step", talk("unix", `id = "no", if = "false", send = "a"`, `since = "no", await = "true"`), `"no", which did not run`),
		fails("too-long", talk("unix", `send = "big 17", await = 'event.type == "big"'`), "limit of 16 MiB"),
		fails("nobody-there", `steps = [{ type = "socket", address = "unix:none.sock", send = "a" }]`, "cannot connect", "none.sock"),
		fails("stopped", talk("tcp", three, `{ type = "service", service = "p", action = "stop" }`, `send = "a"`), "the peer closed the connection"),
		fails("deaf", `vars = { long = "`+strings.Repeat("x", 2<<20)+`" }
			steps = [{ id = "s", type = "service", run = "sleep 600" }, { type = "socket", address = "service:s", send = "{long}", timeout = 1 }]`, "returncode 124"),
	)
}
