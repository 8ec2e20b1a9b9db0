package engine_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// daemon leaves its session and its parent, and writes its pid to the file that follows.
const daemon = `setsid sh -c '(sleep 600 & echo $! >$0) &' `

func TestUnrulyStepsGetARightVerdictAndLeaveNothing(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct}).NotRoot()
	started := func(file string) string { return daemon + file + "; until test -s " + file + "; do sleep 0.01; done" }
	runCases(t, p, []journeyCase{
		{"inherits-the-pipe", "pass", `"command":"sleep 600"`, `steps = [{argv = ["sleep 600 & echo started"], expect = 'stdout == "started\n"'}]`},
		{"writes-for-ever", "pass", "leaks", `steps = [{argv = ["(while echo more; do :; done) & echo $! >pid"]}, {argv = ["kill -0 $(cat pid)"]}]`},
		{"leaks-fail", "fail", "outlived", "leaks = 'fail'\nsteps = [{argv = [\"" + started("pid") + "\"]}]"},
		{"cleanup-ends-it", "pass", `"leaks":[]`, "leaks = 'fail'\nsteps = [{argv = [\"" + started("pid") + "\"]}]\n" +
			"cleanup = [{argv = ['kill $(cat pid); while kill -0 $(cat pid); do sleep 0.01; done']}]"},
		{"a-timeout-ends-only-its-own", "pass", "", `steps = [
			{argv = ["` + started("older") + `"]},
			{argv = ["` + started("own") + `; trap '' TERM; sleep 600"], timeout = 3, expect_returncode = 124},
			{argv = ["kill -0 $(cat older) && while kill -0 $(cat own); do sleep 0.01; done"], timeout = 60}]`},
		{"stopped", "fail", "timed out", `steps = [{argv = ["kill -STOP $$"], timeout = 0.3}]`},
		{"not-utf8", "pass", "\ufffd", `steps = [{argv = ["printf '\\377\\000\\033[2J'"]}]`},
		{"deletes-its-folder", "fail", "is not there", `steps = [{argv = ["rm -rf {box_root}"]}, {argv = ["true"]}]`},
		{"read-only-folders", "pass", "", `steps = [{argv = ["mkdir -p a/b/c; touch a/b/c/f; chmod 555 a/b/c; chmod 0 a/b a . {box_root}"]}]`},
		{"kills-its-worker", "error", "lost the worker", `steps = [{argv = ["sleep 600 & kill -9 $PPID; wait"]}]`},
	})
	p.WantNothingLeft()
}

func TestLongOutputIsAllCheckedAndNeverHeldInMemory(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it writes 900 MB")
	const steps = `steps = [{argv = ["head -c 150000000 /dev/zero; echo needle; head -c 150000000 /dev/zero; echo end"]}]` + "\n"
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct})
	p.Binary = testkit.StaticBinary(t)
	runCases(t, p, []journeyCase{
		{"contains", "pass", `"stdout_bytes":300000011`, steps + "assertions = [{kind = 'stdout_contains', value = 'needle'}]"},
		{"not-contains", "fail", "needle", steps + "assertions = [{kind = 'stdout_not_contains', value = 'needle'}]"},
		{"too-long-for-an-expression", "fail", "is read whole", steps + `assertions = [{kind = 'expr', expr = 'not (stdout contains "needle")'}]`},
		{"on-disk-and-readable", "pass", "", `steps = [{argv = ["head -c 6000000 /dev/zero"], expect = "len(stdout) == 6000000"}]`},
	})
	p.WantNothingLeft()
}

// hanging starts a run whose only row has started a daemon and now waits, and gives the pid of its worker.
func hanging(t *testing.T) (*testkit.Project, *testkit.Running, int) {
	p := testkit.New(t, testkit.Files{
		"journey.toml": shellProduct,
		"e2e/journeys/hang.toml": `steps = [{type = "shell", run = """` + daemon + `pid; until test -s pid; do sleep 0.01; done
			echo $PPID >{repo_root}/w; mv {repo_root}/w {repo_root}/worker; sleep 600"""}]
			cleanup = [{type = "shell", run = "touch {repo_root}/cleaned"}]`,
		"e2e/journeys/later.toml": `steps = [{argv = ["true"]}]`,
	})
	run := p.Start("matrix", "-j", "1", "--json")
	testkit.Eventually(t, "the step hangs", func() bool { return exists(filepath.Join(p.Dir, "worker")) })
	worker, err := strconv.Atoi(strings.TrimSpace(p.Read("worker")))
	if err != nil {
		t.Fatal(err)
	}
	return p, run, worker
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func send(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func TestASignalCleansUpAndWritesTheReportSoFar(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		p, run, _ := hanging(t)
		send(t, run.Process.Pid, signal)
		doc := run.Wait().Want(code).Report()
		if !doc.Interrupted || doc.Rows[0].Verdict != "ERROR" || doc.Rows[1].Outcome != "not-attempted" ||
			!exists(filepath.Join(p.Dir, "cleaned")) || !exists(filepath.Join(doc.Dir, "report.json")) {
			t.Errorf("after %v: %s", signal, asText(t, doc))
		}
		p.WantNothingLeft()
	}
}

func TestAWorkerCleansUpWhenItsRunnerIsKilled(t *testing.T) {
	t.Parallel()
	p, run, _ := hanging(t)
	send(t, run.Process.Pid, syscall.SIGKILL)
	testkit.Eventually(t, "the worker has cleaned up", func() bool { return len(p.Left())+len(p.Processes()) == 0 })
}

func TestTheNextRunSweepsWhatADeadOneLeftAndNothingElse(t *testing.T) {
	t.Parallel()
	p, run, worker := hanging(t)
	stranger := exec.Command("sleep", "600")
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = stranger.Process.Kill(), stranger.Wait() }()
	if err := os.MkdirAll(filepath.Join(p.Boxes, "abcdefgh", "project"), 0o700); err != nil {
		t.Fatal(err)
	}

	p.Run("later").Want(0)
	if len(p.Left()) != 3 {
		t.Fatalf("a live run was swept: %v", p.Left())
	}
	send(t, run.Process.Pid, syscall.SIGSTOP) // or it would sweep after its worker itself
	send(t, worker, syscall.SIGKILL)
	send(t, run.Process.Pid, syscall.SIGKILL)
	run.Wait()
	if len(p.Processes()) == 0 {
		t.Fatal("there is nothing to sweep")
	}
	testkit.Eventually(t, "a run has swept", func() bool { return p.Run("later").Want(0) != nil && len(p.Left()) == 1 })
	if left := p.Left(); left[0] != "abcdefgh" || len(p.Processes()) > 0 {
		t.Errorf("left: %v, %v", left, p.Processes())
	}
	if stat := p.Read("/proc/" + strconv.Itoa(stranger.Process.Pid) + "/stat"); strings.Contains(stat, ") Z ") {
		t.Error("a stranger's process was ended")
	}
}

func TestKeptBoxesGoWithTheirRuns(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/red.toml":   `steps = [{type = "shell", run = "sleep 600 & touch clue; false"}]`,
		"e2e/journeys/green.toml": `steps = [{type = "shell", run = "true"}]`,
	})
	p.Binary = testkit.StaticBinary(t)
	root := p.Run("red", "--json").Want(1).Row("red").BoxRoot
	p.Run("up", "--name", "mine").Want(0)
	for range 9 {
		p.Run("green").Want(0)
	}
	if !exists(root+"/project/clue") || len(p.Processes()) > 0 {
		t.Fatalf("want the files kept and the processes stopped: %v", p.Processes())
	}
	p.Run("green").Want(0)
	if runs, _ := os.ReadDir(filepath.Join(p.Dir, ".journey", "runs")); exists(root) || len(runs) != 10 {
		t.Fatalf("%d runs and the boxes %v are left", len(runs), p.Left())
	}
	p.Run("down", "mine").Want(0)
	p.WantNothingLeft()
}

func TestARunWhoseReaderLeavesStillCleansUp(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct, "e2e/journeys/a.toml": `
		steps = [{argv = ["true"]}]
		cleanup = [{type = "shell", run = "echo >>{repo_root}/cleaned"}]`})
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	r.Close()
	cmd := p.Command("a", "--repeat", "3", "-j", "1")
	cmd.Stdout = w
	if err := cmd.Run(); err != nil || p.Read("cleaned") != "\n\n\n" {
		t.Errorf("%v, after the cleanups %q", err, p.Read("cleaned"))
	}
}

func TestABuildEndsWithItsRun(t *testing.T) {
	testkit.LinuxOnly(t, "subreaper, and the daemon of a build has no box id to be found by")
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "[cli]\nargv = ['sh']\n" + `build = ["sh", "-c", "` + daemon + `pid; sleep 600"]`,
		"e2e/journeys/a.toml": `steps = [{argv = []}]`,
	})
	run := p.Start("a")
	testkit.Eventually(t, "the build runs", func() bool { return exists(p.Dir + "/pid") })
	send(t, run.Process.Pid, syscall.SIGKILL)
	testkit.Eventually(t, "the build has ended", func() bool { return len(p.Left())+len(p.Processes()) == 0 })
}
