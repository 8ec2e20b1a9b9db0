package services_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

const startWeb = `{ id = "web", type = "service", argv = ["web", "tcp", "127.0.0.1:{port}"], ready_port = "{port}", ready_timeout = 120 }`

func TestServiceIsReadyWhenItsProbeSaysSo(t *testing.T) {
	check(t,
		passes("url", `steps = [
			{ type = "service", run = "sleep 0.2; {peer} peer web tcp 127.0.0.1:{port}", ready_url = "{site}/login" },
			{ type = "http_get", url = "{site}/" }]`),
		passes("port", `steps = [`+startWeb+`, { type = "http_get", url = "{site}/" }]`),
		passes("log-in-two-writes", `steps = [
			{ type = "service", run = "printf rea >&2; sleep 0.2; touch up; echo dy >&2; sleep 600", ready_log = "^ready$", expect = 'exists("up")' }]`),
		passes("path", `steps = [
			{ type = "service", run = "sleep 0.2; echo up; touch flag; sleep 600", ready_path = "flag", expect = 'stdout == "up\n"' }]`),
		passes("all-probes", `steps = [
			{ type = "service", run = "echo up; sleep 0.2; touch flag; sleep 600", ready_log = "up", ready_path = "flag", expect = 'exists("flag")' }]`),
		passes("env-cwd-stdin", `steps = [
			{ type = "service", run = 'echo "$A $(pwd) $(cat)"; sleep 600', env = { A = "a" }, cwd = "{tmp}", stdin = "in", ready_log = "\n",
			  expect = 'stdout == "a " + tmp + " in\n"' }]`),
		fails("stale-path", `steps = [
			{ type = "write_file", path = "flag" },
			{ type = "service", run = "sleep 600", ready_path = "flag", ready_timeout = 0.3 }]`, "was there before the start"),
		fails("never-ready", `steps = [{ type = "service", run = "sleep 600", ready_port = "{port}", ready_timeout = 0.3 }]`, "was not ready after", "returncode 124"),
		fails("step-timeout", `steps = [{ type = "service", run = "sleep 600", ready_log = "up", timeout = 0.3 }]`, "its output to match /up/", "returncode 124"),
		fails("unhealthy", `steps = [`+startWeb+`,
			{ type = "service", run = "sleep 600", ready_url = "{site}/status?n=503", ready_timeout = 5 }]`, "it answers 503"),
		// An hour is longer than the test waits.
		fails("dies-first", `steps = [{ type = "service", run = "echo bad config >&2; exit 3", ready_port = "{port}", ready_timeout = "1h" }]`,
			"exit code 3 before it was ready", "bad config"),
		fails("backgrounds-itself", `steps = [{ type = "service", run = "sleep 600 &", ready_port = "{port}", ready_timeout = "1h" }]`, "stay in the foreground"),
		fails("missing", `steps = [{ type = "service", kind = "shell", argv = ["no-such-daemon"] }]`, "returncode 127", "no-such-daemon"),
	)
}

func TestServiceActions(t *testing.T) {
	out := check(t,
		passes("stop", `leaks = "fail"
		steps = [`+startWeb+`,
			{ type = "service", service = "web", action = "stop", expect = ["!running", "returncode == 143"] },
			{ type = "shell", run = "! kill -0 {pid.web}" }]`),
		passes("stop-ends-children", `leaks = "fail"
		steps = [
			{ id = "s", type = "service", run = "setsid sleep 600 & echo $! >child; echo up; wait", ready_log = "up" },
			{ type = "service", service = "s", action = "stop" },
			{ type = "shell", run = "! kill -0 $(cat child)", retry = { within = 60 } }]`),
		passes("restart", `steps = [
			{ id = "s", type = "service", run = "echo x >>lives; n=$(wc -l <lives); sleep 0.1; echo life $n $$; sleep 600", ready_log = "life.*\n" },
			{ type = "shell", run = "echo {pid.s}", save = { first = "trim(stdout)" } },
			{ id = "again", type = "service", service = "s", action = "restart" },
			{ type = "shell", run = "echo life 1 {first}; echo life 2 {pid.s}", expect = "stdout == steps.again.stdout" }]`),
		passes("restart-waits-for-a-new-file", `steps = [
			{ id = "s", type = "service", run = "sleep 0.1; echo up; touch flag; sleep 600", ready_path = "flag" },
			{ type = "service", service = "s", action = "restart", expect = 'stdout == "up\nup\n"' }]`),
		fails("dies-of-the-last-step-s-signal", `steps = [
			{ id = "s", type = "service", run = "echo up; sleep 600", ready_log = "up" },
			{ type = "service", service = "s", action = "signal", signal = "HUP" }]`, "ended unasked"),
		passes("signal-reaches-the-script-s-program", `steps = [
			{ id = "s", type = "service", run = "cd {tmp} && {peer} peer web tcp 127.0.0.1:{port}", ready_log = "listening" },
			{ type = "service", service = "s", action = "signal", signal = "HUP" },
			{ type = "service", service = "s", action = "logs", expect = 'stdout contains "reloaded"', retry = { within = 60 } }]
		assertions = [{ kind = "stdout_contains", step = "service-2", value = "reloaded {pid.s}" }]`),
		passes("kill-then-restart", `steps = [`+startWeb+`,
			{ type = "service", service = "web", action = "signal", signal = "KILL" },
			{ type = "service", service = "web", action = "wait", expect_returncode = 137 },
			{ type = "service", service = "web", action = "restart" },
			{ type = "http_get", url = "{site}/" }]`),
		passes("wait", `steps = [
			{ id = "job", type = "service", run = "echo started; echo finished", ready_log = "started" },
			{ type = "service", service = "job", action = "wait", expect = 'stdout == "started\nfinished\n"' }]`),
		passes("long-output", `steps = [
			{ id = "s", type = "service", run = "yes | head -c 6000000; echo the end; sleep 600", ready_log = "the end", ready_timeout = 120 }]
		assertions = [{ kind = "stdout_contains", step = "s", value = "y\nthe end" }]`),
		fails("wait-for-a-failure", `steps = [
			{ id = "job", type = "service", run = "exit 4" },
			{ type = "service", service = "job", action = "wait" }]`, "returncode 4"),
		fails("wait-for-ever", `steps = [
			{ id = "job", type = "service", run = "sleep 600" },
			{ type = "service", service = "job", action = "wait", timeout = 0.2 }]`, "did not end", "returncode 124"),
		fails("dies-unasked", `steps = [`+startWeb+`,
			{ type = "shell", run = "kill {pid.web}; while kill -0 {pid.web}; do sleep 0.02; done" }]
		cleanup = [{ type = "service", service = "web", action = "stop" }]`, `service "web" ended unasked, with exit code 143`),
		fails("crashes-on-a-request", `steps = [`+startWeb+`, { type = "http", url = "{site}/crash", soft = true },
			{ type = "service", service = "web", action = "logs", expect = "!running", retry = { within = 60 } }]`, "ended unasked", "out of cheese"),
		fails("dies-of-hup", `steps = [
			{ id = "s", type = "service", run = "sleep 600" },
			{ type = "service", service = "s", action = "signal", signal = "HUP" },
			{ type = "service", service = "s", action = "logs", expect = "!running", retry = { within = 60 } },
			{ id = "hides-nothing", type = "service", service = "s", action = "restart" }]`, "step hides-nothing", "exit code 129"),
		fails("ends-well-but-unasked", `steps = [{ type = "service", run = "exit 0" },
			{ type = "service", service = "service-0", action = "logs", expect = "!running", retry = { within = 60 } }]`, "ended unasked, with exit code 0"),
		errs("action-with-env", `steps = [`+startWeb+`, { type = "service", service = "web", action = "restart", env = { A = "1" } }]`, "takes no env"),
		row{"leak", report.Pass, []string{"leak: sleep 601"}, `steps = [{ type = "shell", run = "setsid sleep 601 >/dev/null 2>&1 &" }]`},
		fails("leak-fails", `leaks = "fail"
		steps = [{ type = "shell", run = "setsid sleep 602 >/dev/null 2>&1 &" }]`, "leak: sleep 602"),
	)
	if got := evidence(t, out, "crashes-on-a-request", "service-web.stderr.log"); !strings.Contains(got, "out of cheese") {
		t.Errorf("the evidence is %q", got)
	}
}

func TestRowsOfConcurrentRunsNeverShareAPort(t *testing.T) {
	testkit.SkipIfShort(t, "it is a stress test")
	rows := testkit.Rounds(16, 100)
	var numbers []string
	for n := range rows {
		numbers = append(numbers, fmt.Sprint(n))
	}
	testkit.Need(t, "redis-server")
	p := testkit.New(t, testkit.Files{"e2e/journeys/serve.toml": `leaks = "fail"
		matrix = { n = [` + strings.Join(numbers, ", ") + `] }
		steps = [
			{ type = "service", kind = "shell", argv = ["redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--save", ""], ready_port = "{port}", ready_timeout = 120 },
			{ type = "socket", address = "tcp:127.0.0.1:{port}", send = "CONFIG GET dir", await = 'line startsWith "/"', expect = "stdout == project" }]`})
	for _, run := range []*testkit.Running{p.Start("matrix", "--json", "-j", "16"), p.Start("matrix", "--json", "-j", "16")} {
		doc := run.Wait().Want(0).Report()
		if doc.PassCount != rows {
			t.Fatalf("%d rows passed", doc.PassCount)
		}
	}
	p.WantNothingLeft()
	// Redis overwrites its environment, so look for its servers by the folder that they run in.
	folders, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range folders {
		if folder, _ := os.Readlink(link); strings.HasPrefix(folder, p.Boxes+"/") {
			t.Errorf("a server still runs: %s is %s", link, folder)
		}
	}
}
