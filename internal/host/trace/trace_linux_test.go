//go:build linux && (amd64 || arm64)

package trace

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// TestMain lets the test binary be the launcher, and the programs that the tests trace.
func TestMain(m *testing.M) {
	switch os.Args[min(1, len(os.Args)-1)] {
	case LaunchMode:
		os.Exit(Launch(os.Args[2:]))
	case "threads":
		readInThreadsUnderSignals()
	case "dial":
		_, _ = net.Dial("tcp", os.Args[2])
	case "debug":
		_ = ptrace(syscall.PTRACE_TRACEME, 0, 0)
	default:
		os.Exit(m.Run())
	}
}

// readInThreadsUnderSignals reads the files 0 to 7 while it is flooded with
// signals, and then becomes a shell from a thread that is not the first.
func readInThreadsUnderSignals() {
	received := make(chan os.Signal, 1)
	signal.Notify(received, syscall.SIGWINCH)
	go func() {
		for {
			_ = syscall.Kill(os.Getpid(), syscall.SIGWINCH)
			<-received
		}
	}()
	var readers sync.WaitGroup
	for i := range 8 {
		readers.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for range 50 {
				// Unlike package os, this does not try again after EINTR.
				fd, err := syscall.Open(fmt.Sprint(i), syscall.O_RDONLY, 0)
				if err != nil {
					panic(err)
				}
				syscall.Close(fd)
			}
		})
	}
	readers.Wait()
	goOnOwnThread(func() { panic(syscall.Exec("/bin/sh", []string{"sh", "-c", "exit 7"}, nil)) })
	select {}
}

func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if err := Probe(path); err != nil {
		testkit.Missing(t, err.Error())
	}
	return path
}

// run prepares a folder with one script, and traces another in it. $SELF is the test binary.
func run(t *testing.T, prepare, script string, wantCode int) (dir string, log Log) {
	t.Helper()
	dir, _ = filepath.EvalSymlinks(t.TempDir())
	testkit.Shell(t, dir, "mkdir private; "+prepare)
	tracer := New(self(t), dir+"/private")
	attr := &syscall.ProcAttr{
		Dir:   dir,
		Env:   []string{"PATH=/usr/bin:/bin", "SELF=" + tracer.self, "GORACE=atexit_sleep_ms=0"},
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	}
	_, exited, err := tracer.Start("/bin/sh", []string{"sh", "-ec", script}, attr)
	if err != nil {
		t.Fatal(err)
	}
	if status := (<-exited).Status; status.ExitStatus() != wantCode {
		t.Fatalf("the script ended with status %#x, want code %d", status, wantCode)
	}
	return dir, tracer.Log()
}

// accesses returns how each path below dir was used.
func accesses(dir string, log Log) map[string]Access {
	found := map[string]Access{}
	for _, file := range log.Files {
		if name, inside := strings.CutPrefix(file.Path, dir+"/"); inside {
			found[name] = file.Access
		}
	}
	return found
}

func TestEachUseOfAPathIsLogged(t *testing.T) {
	testkit.Need(t, "busybox")
	dir, log := run(t, "mkdir listed sub; touch read static target unused sub/up removed; ln -s target link", `
		cat read; busybox cat static; test ! -e absent; ls listed; echo >made; rm removed; mkdir -p sub
		ln -s ../link private/in; cat private/in; rm private/in; echo >private/own; (cd private; cat ../sub/up)`, 0)
	got := accesses(dir, log)
	for name, want := range map[string]Access{
		"read": Read, "static": Read, "absent": Looked, "listed": Read, "made": Written,
		"removed": Written, "link": Looked, "target": Read, "sub/up": Read,
	} {
		if got[name]&want == 0 {
			t.Errorf("%s has the accesses %03b, want %03b among them", name, got[name], want)
		}
	}
	if got["unused"] != 0 || got["private/own"] != 0 || got["sub"]&Written != 0 || log.Partial+log.Disturbed != "" {
		t.Errorf("too much was logged: %v %q %q", got, log.Partial, log.Disturbed)
	}
}

func TestAStormOfSignalsChangesNoResult(t *testing.T) {
	run(t, "touch there", `
		trap 'seen=1' USR1
		(while kill -USR1 $$; do :; done) & storm=$!
		until test "$seen"; do :; done
		i=0; while test $i -lt 1500; do test -e there; : <there; i=$((i+1)); done
		kill $storm`, 0)
}

func TestThreadsAreFollowedThroughSignalsAndAnExec(t *testing.T) {
	dir, log := run(t, "touch 0 1 2 3 4 5 6 7", `"$SELF" threads; exit 1`, 7)
	if got := accesses(dir, log); len(got) != 8 {
		t.Errorf("the threads read %v", got)
	}
	last := log.Programs[len(log.Programs)-1]
	if last.Names[0] != "sh" || last.Code != 7 || log.Programs[last.Parent].Process != last.Process {
		t.Errorf("the last program is %+v", last)
	}
}

func TestJobControlStopsAndContinuesAProcess(t *testing.T) {
	testkit.Need(t, "bash")
	run(t, "", `bash -ec '
		set -m
		sh -c "kill -STOP \$\$; test -e continued && exit 5" &
		wait $! || test $? = 147
		touch continued; bg >/dev/null
		wait -f $!' 2>/dev/null`, 5)
}

func TestAScriptIsTheFileThatAnInterpreterOpened(t *testing.T) {
	testkit.Need(t, "bash", "perl")
	dir, log := run(t, `
		printf '#!/bin/sh\nexit 0' >a; printf '#!/usr/bin/env perl\n' >b; echo : >c; echo : >d; echo : >e
		printf '#!/usr/bin/env no-such-runtime\n' >f; chmod +x a b d f; ln -s c link`, `
		./a 1; ./b 2; bash -o pipefail link 3; bash -c './d 4; :'
		cat e >/dev/null; sh -c '. ./e' e; sh -n e; perl -e 'open F, $ARGV[0]' e; ! sh absent 2>/dev/null; ./f 2>/dev/null || :`, 0)
	var got []string
	for _, p := range log.Programs {
		if p.Script != "" {
			got = append(got, fmt.Sprint(strings.TrimPrefix(p.Script, dir), p.Argv[1:], slices.Contains(p.Names, "perl")))
		}
	}
	if want := []string{"/a[1] false", "/b[2] true", "/c[-o pipefail link 3] false", "/d[4] false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAScriptIsFoundWhereItsInterpreterLooks(t *testing.T) {
	testkit.Need(t, "bash")
	// Copies of cat stand in for the interpreters, and open the file that the real ones do.
	dir, log := run(t, `
		mkdir -p bin app py/__pycache__; echo '{"main": "start"}' >app/package.json; cp /bin/cat node; cp /bin/cat python
		touch bin/tool cli.js app/start.js py/__main__.py py/__pycache__/__main__.cpython-311.pyc`, `
		PATH=bin:$PATH bash tool; exec 2>/dev/null
		./node cli cli.js || :; ./node app app/start.js || :; ./python py py/__pycache__/* || :; ./node absent cli.js || :`, 0)
	var got []string
	for _, p := range log.Programs {
		if p.Script != "" {
			got = append(got, strings.TrimPrefix(p.Script, dir))
		}
	}
	if want := []string{"/bin/tool", "/cli.js", "/app/start.js", "/py/__main__.py"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInterpretersAreToldFromTheirCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"python3.12 -u -W ignore x a": "x", "python -c x": "", "python -Im x": "", "python - x": "",
		"bash -lc x": "", "bash -eo pipefail -- x": "x", "bash --rcfile r x": "x", "busybox sh x": "x", "busybox cat x": "",
		"node -r pre x": "x", "node --check x": "", "node --eval=1 x": "", "deno run -A x": "x",
		"sh - x": "x", "sh +n x": "x", "bash -o noexec x": "", "bash +o noexec x": "x", "bash -D x": "", "node --title t x": "x",
		"perl -Mstrict x": "x", "perl -ne 1 x": "", "awk -F , -f x y": "x", "awk 1 x": "", "cat x": "", "sh": "",
	} {
		words := strings.Fields(line)
		if got := scriptOperand(words[:1], words[1:]); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestAConnectionIsLogged(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, log := run(t, "", `"$SELF" dial `+listener.Addr().String(), 0)
	if !slices.Equal(log.Addresses, []string{listener.Addr().String()}) {
		t.Errorf("got %q", log.Addresses)
	}
}

func TestADebuggerIsReportedAsDisturbed(t *testing.T) {
	if _, log := run(t, "", `"$SELF" debug`, 0); !strings.Contains(log.Disturbed, "traces processes itself") {
		t.Errorf("got %q", log.Disturbed)
	}
}

func TestAProgramThatCannotStartGivesTheErrorOfForkExec(t *testing.T) {
	tracer := New(self(t), "/proc")
	attr := &syscall.ProcAttr{Files: []uintptr{0, 1, 2}}
	for _, path := range []string{"/no/such/program", "/", "/bin/sh\x00"} {
		_, want := syscall.ForkExec(path, []string{path}, attr)
		if _, _, got := tracer.Start(path, []string{path}, attr); want == nil || !errors.Is(got, want) {
			t.Errorf("%q: got %v, want %v", path, got, want)
		}
	}
}
