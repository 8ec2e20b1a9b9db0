package stub

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) {
	if code, isStub := Main(); isStub {
		syscall.Exit(code) // Under -cover, os.Exit would add a warning to the stub's stderr.
	}
	if role := roles[os.Getenv("ROLE")]; role != nil {
		role()
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// roles are programs that this test binary can stand in for.
var roles = map[string]func(){"count-signals": countSignals}

// fixture is a folder with real programs in bin, and stubs that a script may have before them.
type fixture struct {
	t    *testing.T
	dir  string
	stub Dir
}

func newFixture(t *testing.T, programs map[string]string) *fixture {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	f := &fixture{t: t, dir: dir, stub: Dir(filepath.Join(dir, "with space"))}
	must(t, os.Mkdir(filepath.Join(dir, "bin"), 0o755))
	for name, text := range programs {
		// Written by another process, since a concurrent fork would hold our file open for writing.
		write := exec.Command("sh", "-c", `cat >"$0" && chmod +x "$0"`, filepath.Join(dir, "bin", name))
		write.Stdin = strings.NewReader(text)
		must(t, write.Run())
	}
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) install(program string, b Behaviour) *fixture {
	self, err := os.Executable()
	must(f.t, err)
	must(f.t, f.stub.Install(self, program, b))
	return f
}

func (f *fixture) command(script string, stubbed bool) *exec.Cmd {
	path := filepath.Join(f.dir, "bin") + ":" + os.Getenv("PATH")
	if stubbed {
		path = f.stub.Bin() + ":" + path
	}
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Dir, cmd.Env = f.dir, []string{"PATH=" + path, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

func (f *fixture) run(script string, stubbed bool) string {
	cmd := f.command(script, stubbed)
	out, _ := cmd.CombinedOutput()
	return fmt.Sprintf("%s[%s]", out, cmd.ProcessState)
}

func (f *fixture) calls(program string) []map[string]any {
	calls, err := f.stub.Calls(program)
	must(f.t, err)
	return calls
}

func TestFakeAnswersAndRecordsWhateverTheEnvironment(t *testing.T) {
	f := newFixture(t, nil).install("tool", Behaviour{Stdout: "out\n", Stderr: "err\n", Returncode: 3})
	if got := f.run(`cd bin; printf 'in\377' | env -i "$(readlink -f "$(command -v tool)")" 'a b' ''`, true); got != "out\nerr\n[exit status 3]" {
		t.Errorf("got %q", got)
	}
	want := []map[string]any{{
		"argv": []any{"a b", ""}, "cwd": filepath.Join(f.dir, "bin"), "stdin": "in\xff",
		"returncode": int64(3), "path": filepath.Join(f.stub.Bin(), "tool"),
	}}
	if got := f.calls("tool"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFakeTakesInputThatAPipeCannotHold(t *testing.T) {
	f := newFixture(t, nil).install("tool", Behaviour{DrainStdin: true}).install("other", Behaviour{})
	f.run(`(sleep 1.2; echo late) | tool; head -c 17000000 /dev/zero | tool; head -c 300000 /dev/zero | other`, true)
	if got := f.calls("tool")[0]["stdin"]; got != "late\n" {
		t.Errorf("slow input: got %q", got)
	}
	if _, offered := f.calls("tool")[1]["stdin"]; offered {
		t.Error("input that was cut is offered to checks")
	}
	if got := len(f.calls("other")[0]["stdin"].(string)); got != 300000 {
		t.Errorf("recorded %d bytes", got)
	}
}

func TestFakeDoesNotHangOnInputThatStaysOpen(t *testing.T) {
	f := newFixture(t, nil).install("tool", Behaviour{Stdout: "done"})
	cmd := f.command("tool", true)
	stdin, err := cmd.StdinPipe()
	must(t, err)
	_, _ = io.WriteString(stdin, "so far")
	if out, _ := cmd.Output(); string(out) != "done" || f.calls("tool")[0]["stdin"] != "so far" {
		t.Errorf("got %q and %v", out, f.calls("tool"))
	}
}

func TestConcurrentCallsAreAllRecordedApart(t *testing.T) {
	f := newFixture(t, map[string]string{"tool": "#!/bin/sh\ncat >$1.out; exit $1"}).install("tool", Behaviour{Passthrough: true})
	f.run(`for n in $(seq 24); do seq $n >$n.in; tool $n <$n.in & done; wait`, true)
	seen := map[any]bool{}
	for _, call := range f.calls("tool") {
		n := call["argv"].([]any)[0].(string)
		if fmt.Sprint(call["returncode"]) != n || !strings.HasSuffix("\n"+call["stdin"].(string), "\n"+n+"\n") {
			t.Errorf("mixed up: %v", call)
		}
		seen[n] = true
	}
	if len(seen) != 24 {
		t.Errorf("recorded %d calls", len(seen))
	}
}

// A test binary has a name of its own, and go test deletes it.
func TestStubsOutliveTheBinaryThatTheyWereMadeFrom(t *testing.T) {
	f := newFixture(t, map[string]string{"spied": "#!/bin/sh\necho real"})
	self, err := os.Executable()
	must(t, err)
	temporary := filepath.Join(f.dir, "other name.test")
	must(t, exec.Command("cp", self, temporary).Run())
	must(t, f.stub.Install(temporary, "faked", Behaviour{Stdout: "fake\n"}))
	must(t, os.Remove(temporary))
	must(t, f.stub.Install(temporary, "spied", Behaviour{Passthrough: true}))
	if got := f.run("faked -test.v && spied -test.v", true); got != "fake\nreal\n[exit status 0]" {
		t.Errorf("got %q", got)
	}
	if len(f.calls("faked")) != 1 || len(f.calls("spied")) != 1 {
		t.Errorf("recorded %v and %v", f.calls("faked"), f.calls("spied"))
	}
}

func TestSpyOnAMissingProgramSaysSo(t *testing.T) {
	f := newFixture(t, nil).install("absent", Behaviour{Passthrough: true})
	if got := f.run("absent", true); !strings.Contains(got, "no real program") || f.calls("absent")[0]["returncode"] != int64(127) {
		t.Errorf("got %q and %v", got, f.calls("absent"))
	}
}
