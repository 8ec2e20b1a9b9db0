package stub

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/testkit"
)

func TestSpyChangesNothingThatAScriptCanSee(t *testing.T) {
	const sh = "#!/bin/sh\n"
	for name, c := range map[string]struct{ program, script, stdin string }{
		"arguments and code":      {sh + `printf '[%s]' "$0" "$@"; echo err >&2; exit 42`, `tool '' 'a b' '*'`, ""},
		"environment":             {sh + `env | grep -v ^PATH= | sort; umask; ulimit -n; pwd`, `umask 027; ulimit -Sn 321; A=1 tool`, ""},
		"no #! line":              {`echo plain "$@"`, `tool x`, ""},
		"unread pipe":             {sh + `echo ran`, `printf 'a\nb\n' | { tool; cat; }`, ""},
		"partly read pipe":        {sh + `read x; echo "got $x"`, `printf 'a\nb\nc\n' | { tool; cat; }`, "a\n"},
		"partly read file":        {sh + `read x; echo "got $x"`, `printf 'a\nb\nc\n' >f; { read y; tool; cat; } <f`, "b\n"},
		"long pipe":               {sh + `cksum`, `yes | head -c 1000000 | tool`, strings.Repeat("y\n", 500000)},
		"kind of input":           {sh + `test -p /dev/stdin && cat /dev/stdin`, `echo a | tool`, "a\n"},
		"more files":              {sh + `echo three >&3; ls /proc/self/fd`, `tool 3>&1`, ""},
		"closes its output":       {sh + `exec >&-; read x <fifo`, `rm -f fifo; mkfifo fifo; tool | { cat; echo >fifo; echo saw the end; }`, ""},
		"closes its input":        {sh + `exec <&-; read x <fifo`, `rm -f fifo; mkfifo fifo; { yes; echo >fifo; } | tool`, ""},
		"reader goes away":        {sh + `exec yes`, `{ tool; echo $? >code; } | head -1; cat code`, ""},
		"dies of TERM":            {sh + `kill -TERM $$`, `exec tool`, ""},
		"dies of USR1":            {sh + `kill -USR1 $$`, `exec tool`, ""},
		"dies of QUIT":            {sh + `kill -QUIT $$`, `ulimit -c 0; exec tool`, ""},
		"dies of KILL":            {sh + `kill -KILL $$`, `exec tool`, ""},
		"ignores what nohup does": {sh + `kill -HUP $$; kill -INT $$; echo alive`, `trap '' HUP INT; tool`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, map[string]string{"tool": c.program}).install("tool", Behaviour{Passthrough: true})
			if plain, spied := f.run(c.script, false), f.run(c.script, true); plain != spied {
				t.Errorf("without a spy %q, with one %q", plain, spied)
			}
			calls := f.calls("tool")
			if len(calls) != 1 || calls[0]["stdin"] != c.stdin || calls[0]["path"] != filepath.Join(f.dir, "bin", "tool") || calls[0]["returncode"] == nil {
				t.Errorf("recorded %.300v", fmt.Sprint(calls))
			}
		})
	}
}

func TestSpyKeepsTheNameThatTheProgramIsCalledBy(t *testing.T) {
	f := newFixture(t, nil).install("cat", Behaviour{Passthrough: true})
	if got := f.run("cat /proc/self/cmdline", true); got != "cat\x00/proc/self/cmdline\x00[exit status 0]" {
		t.Errorf("got %q", got)
	}
}

func TestFakeLeavesALoopItsLines(t *testing.T) {
	f := newFixture(t, nil).install("tool", Behaviour{})
	f.run(`printf 'a\nb\nc\n' | while read x; do tool $x; done`, true)
	if calls := f.calls("tool"); len(calls) != 3 || calls[0]["stdin"] != "b\nc\n" {
		t.Errorf("recorded %v", calls)
	}
}

func TestSpyRecordsInputFromASocketAndLeavesTheRest(t *testing.T) {
	f := newFixture(t, map[string]string{"tool": "#!/bin/sh\ntest -S /dev/stdin && read x && echo got $x"}).install("tool", Behaviour{Passthrough: true})
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	must(t, err)
	theirs := os.NewFile(uintptr(pair[0]), "stdin")
	defer theirs.Close()
	_, err = syscall.Write(pair[1], []byte("a\nb\n"))
	must(t, err)
	must(t, syscall.Close(pair[1]))
	cmd := f.command("tool; cat", true)
	cmd.Stdin = theirs
	if out, _ := cmd.Output(); string(out) != "got a\nb\n" || f.calls("tool")[0]["stdin"] != "a\n" {
		t.Errorf("got %q and %v", out, f.calls("tool"))
	}
}

// onTerminal starts a spy on a program that prints its signals, and returns a function that reads its lines.
func onTerminal(t *testing.T) (cmd *exec.Cmd, terminal *os.File, next func() string) {
	self, err := os.Executable()
	must(t, err)
	program := "#!/bin/sh\ntest -t 0 && test -t 1 && stty -echo && ROLE=count-signals exec '" + self + "'"
	f := newFixture(t, map[string]string{"tool": program}).install("tool", Behaviour{Passthrough: true})
	cmd = f.command("trap '' HUP; exec tool", true) // as under nohup, and the program handles it all the same
	terminal, err = pty.Start(cmd)
	must(t, err)
	giveUp := time.AfterFunc(testkit.Patience, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { giveUp.Stop(); _ = cmd.Process.Kill(); terminal.Close() })
	lines := bufio.NewScanner(terminal)
	next = func() string { lines.Scan(); return strings.TrimSpace(lines.Text()) }
	if got := next(); got != "ready" {
		t.Fatalf("got %q", got)
	}
	return cmd, terminal, next
}

func TestEachSignalReachesTheProgramOnce(t *testing.T) {
	cmd, terminal, next := onTerminal(t)
	spy := cmd.Process.Pid
	for _, c := range []struct {
		send func() error
		want syscall.Signal
	}{
		{func() error { return syscall.Kill(spy, syscall.SIGINT) }, syscall.SIGINT},
		{func() error { _, err := io.WriteString(terminal, "\x03"); return err }, syscall.SIGINT},
		{func() error { return syscall.Kill(spy, syscall.SIGUSR1) }, syscall.SIGUSR1},
		{func() error { return syscall.Kill(-spy, syscall.SIGHUP) }, syscall.SIGHUP},
		{func() error { return syscall.Kill(spy, syscall.SIGUSR1) }, syscall.SIGUSR1},
		{func() error { return syscall.Kill(spy, syscall.SIGHUP) }, syscall.SIGHUP},
		{func() error { return syscall.Kill(spy, syscall.SIGTERM) }, syscall.SIGTERM},
	} {
		must(t, c.send())
		if got := next(); got != c.want.String() {
			t.Fatalf("got %q, want %q", got, c.want)
		}
	}
	must(t, cmd.Wait())
}

func TestKillingTheSpyKillsTheProgram(t *testing.T) {
	f := newFixture(t, map[string]string{"tool": "#!/bin/sh\necho $$; exec sleep 600"}).install("tool", Behaviour{Passthrough: true})
	cmd := f.command("exec tool", true)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	var pid int
	_, err = fmt.Fscan(out, &pid)
	must(t, err)
	program, _ := process.Inspect(pid)
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	testkit.Eventually(t, "the program has ended", func() bool { return !program.Alive() })
	if calls := f.calls("tool"); len(calls) != 1 || calls[0]["returncode"] != nil {
		t.Errorf("recorded %v", calls)
	}
}

func TestJobControlStopsAndContinuesBoth(t *testing.T) {
	f := newFixture(t, map[string]string{"tool": "#!/bin/sh\nkill -TSTP $$; exit 7"}).install("tool", Behaviour{Passthrough: true})
	cmd := f.command("exec tool", true)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	defer func() { _ = cmd.Process.Kill() }()
	var status syscall.WaitStatus
	_, err := syscall.Wait4(cmd.Process.Pid, &status, syscall.WUNTRACED, nil)
	must(t, err)
	if !status.Stopped() || status.StopSignal() != syscall.SIGTSTP {
		t.Fatalf("status %#x", status)
	}
	must(t, cmd.Process.Signal(syscall.SIGCONT))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
}
