//go:build linux

package trace_test

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestRanSeesProcessesWithNoStub(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	testkit.Need(t, "bash", "perl")
	const makeScript = "printf '#!/usr/bin/env perl\\nexit 3' >run.pl; chmod +x run.pl\n"
	cases := map[string]struct{ script, keys, failure string }{
		"by-its-name":        {"./run.pl a || :", `program = 'run.pl', times = 1, where = 'argv == ["a"] && returncode == 3 && cwd == project'`, ""},
		"by-its-interpreter": {"./run.pl || :", `program = 'perl', times = 1, where = 'script == project + "/run.pl" && path == script'`, ""},
		"as-an-argument":     {"perl run.pl || :", `program = './run.pl', times = 1`, ""},
		"inline-code":        {"perl -e 1 run.pl", `program = 'perl', where = 'script == ""'`, ""},
		"once-a-process":     {"bash -c 'exec bash -c :'", `program = 'bash', times = 1`, ""},
		"detached":           {"mkfifo p; (setsid /bin/cat run.pl >p &); wc p", `program = 'cat'`, ""},
		"still-running":      {"mkfifo p; sh -c 'echo >p; sleep 600' x & read _ <p", `where = '"x" in argv && returncode == nil'`, ""},
		"never":              {":", `program = 'run.pl', times = 0`, ""},
		"only-read":          {"cat run.pl", `program = 'run.pl'`, "run.pl ran 0 times"},
		"ran-after-all":      {"{project}/run.pl || :", `program = 'run.pl', times = 0`, "run.pl ran once"},
		"a-typo":             {"./run.pl || :", `program = 'rnu.pl', times = 0`, `there is no program "rnu.pl"`},
		"a-typo-in-a-path":   {"./run.pl || :", `program = './rnu.pl', times = 0`, `there is no program "./rnu.pl"`},
		"stdin":              {"echo a | cat", `program = 'cat', times = 0, where = 'stdin == "a\n"'`, "only a stub records stdin"},
	}
	files := testkit.Files{
		"e2e/journeys/timeout.toml": "assertions = [{ kind = 'ran', program = 'sleep' }]" + shell("(setsid sleep 600 &); sleep 600") + "timeout = '300ms'",
	}
	for name, c := range cases {
		files["e2e/journeys/"+name+".toml"] = "assertions = [{ kind = 'ran', " + c.keys + " }]" + shell(makeScript+c.script)
	}
	p := testkit.New(t, files).NotRoot()
	o := p.Run("matrix", "--json", "--keep=never", "-j", "2").Want(1)
	for name, c := range cases {
		row := o.Row(name)
		if (row.Outcome == "pass") != (c.failure == "") || !strings.Contains(row.Reason, c.failure) {
			t.Errorf("%s: %s: %s", name, row.Outcome, row.Reason)
		}
	}
	if row := o.Row("timeout"); !row.Steps[0].Result.TimedOut || len(row.Leaks) > 0 {
		t.Errorf("a timeout gave %q, and left %v", row.Reason, row.Leaks)
	}
	if len(o.Row("still-running").Leaks) == 0 {
		t.Error("a traced process that outlived its row is not listed as a leak")
	}
	p.WantNothingLeft()

	p.Write(testkit.Files{"e2e/journeys/any.toml": "assertions = [{ kind = 'ran' }]" + shell("true")})
	p.Run("check").Want(2, "any.toml:1", "give program or where")
}

func TestTheCanaryTellsADeployedSkillFromAnInstalledOne(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	testkit.Need(t, "bash")
	p := testkit.Example(t, "canary")
	p.Run("matrix").Want(0)
	p.Write(testkit.Files{"agent": strings.Replace(p.Read("agent"), `"$RUNTIME" = shadowing`, "always", 1)})
	rows := p.Run("runs-the-deployed-skill", "--json", "--keep=never").Want(1).Report().Rows
	for _, row := range rows {
		if row.Assertions[0].OK || row.Assertions[1].OK || !row.Steps[1].OK {
			t.Errorf("%s: only the assertions should fail, and both: %s", row.ID, row.Reason)
		}
	}
	if len(rows) != 4 {
		t.Errorf("there are %d rows", len(rows))
	}
}

func TestTraceReportsWhatARowTouched(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	testkit.Need(t, "bash")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	address, outside := listener.Addr().String(), t.TempDir()
	const secret = "open sesame 1234"
	p := testkit.New(t, testkit.Files{
		"journey.toml": "secrets = ['TOKEN']",
		"data/in.txt":  "in",
		"e2e/journeys/j.toml": shell(`bash -c 'cat "$0" >inside; : </dev/tcp/` + strings.Replace(address, ":", "/", 1) + `' {repo_root}/data/in.txt
			touch "` + outside + `/$TOKEN"; /bin/echo $TOKEN >/dev/null; /bin/false || :`),
	})
	p.Env = []string{"TOKEN=" + secret}
	if p.Run("j", "--json").Want(0).Row("j").Trace != nil {
		t.Error("a row was traced unasked")
	}
	o := p.Run("j", "--trace", "--json").Want(0)
	trace := o.Row("j").Trace
	var tree []string
	for _, program := range trace.Programs {
		if name, _, _ := strings.Cut(program.Argv[0], " "); program.Parent >= 0 {
			tree = append(tree, trace.Programs[program.Parent].Argv[0]+">"+name)
		}
	}
	want(t, "the programs", strings.Join(tree, " "), "sh>bash bash>cat sh>touch sh>/bin/echo sh>/bin/false")
	if !slices.Equal(trace.Read, []string{"data/in.txt"}) || !slices.Contains(trace.Addresses, address) ||
		len(trace.Written) != 1 || !strings.HasPrefix(trace.Written[0], outside) {
		t.Errorf("got %+v", trace)
	}
	text := p.Run("j", "--trace", "--html", "report.html").Want(0, "s      cat ", "data/in.txt", outside, address, "/bin/false  (returncode 1)")
	page := p.Read("report.html")
	if !strings.Contains(page, address+`"`) {
		t.Error("the page lacks the connection")
	}
	if strings.Contains(o.String()+text.String()+page, "sesame") {
		t.Error("a report holds the secret")
	}
}

// Where tmux is built with utempter, it starts that setgid program for each pane.
func TestRanSeesAProgramInTmux(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	testkit.Need(t, "tmux")
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/j.toml": "[[steps]]\ntype = 'tmux'\nkind = 'shell'\nargv = ['sh', '-c', 'uname; read _']\nsession = 's'\n" +
			"[[steps.turns]]\nexpect_regex = 'Linux'\n[[assertions]]\nkind = 'ran'\nprogram = 'uname'\ntimes = 1",
	})
	p.Run("j").Want(0)
}
