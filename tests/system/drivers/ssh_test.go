package drivers_test

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/testkit"
)

const trivial = `steps = [{ type = "shell", argv = ["true"] }]`

func TestARunOverSSHUsesOneConnectionAndUploadsOnce(t *testing.T) {
	t.Parallel()
	w := on(t, "ssh", testkit.New(t, testkit.Files{
		"journey.toml": "[cli]\nargv = [\"{stage}/tool\"]\nbuild = [\"cp\", \"tool\", \"{stage}\"]\n", "tool": "#!/bin/sh\necho one\n",
		"e2e/journeys/remote.toml": "tier = 1\nmatrix = { n = [1, 2, 3, 4] }\n" + `steps = [{ argv = [], expect = 'stdout == "one\n"' }]`,
	}))
	w.Write(testkit.Files{"journey.toml": strings.Replace(w.Read("journey.toml"), "drivers.ssh", "drivers.remote", 1)})
	uploads := func() (inodes []uint64) {
		workers, _ := filepath.Glob(w.server.Home + "/.cache/journey/workers/*")
		products, _ := filepath.Glob(w.server.Tmp + "/*/.data/stage/*/tool")
		for _, path := range append(workers, products...) {
			var stat syscall.Stat_t
			must(t, syscall.Stat(path, &stat))
			inodes = append(inodes, stat.Ino)
		}
		return inodes
	}
	w.Run("remote").Want(1, "NOTHING_CHECKED")
	w.Run("warmup", "--driver", "ssh").Want(0)
	warm, logins := uploads(), strings.Count(w.server.Log(), "Accepted publickey")
	if doc := w.Run("remote", "--driver", "remote", "-j", "4", "--json").Want(0).Report(); doc.PassCount != 4 {
		t.Errorf("%d rows passed", doc.PassCount)
	}
	if now := uploads(); len(warm) != 2 || fmt.Sprint(now) != fmt.Sprint(warm) {
		t.Errorf("the worker and the product were %v after warmup, and then %v", warm, now)
	}
	if n := strings.Count(w.server.Log(), "Accepted publickey") - logins; n != 1 {
		t.Errorf("the run logged in %d times", n)
	}
	w.Write(testkit.Files{"tool": "#!/bin/sh\necho two\n"})
	wantRow(t, w.Run("remote", "--driver", "ssh", "--json", "--keep=never").Want(1), "remote", "fail", "two")
	w.Run("down", "--all").Want(0)
	w.wantNothingLeft()
}

func TestADroppedConnectionIsAnErrorAndTheWorkerEndsWhatItStarted(t *testing.T) {
	t.Parallel()
	w := on(t, "ssh", testkit.New(t, nil))
	pids := filepath.Join(w.Dir, "pids")
	w.Write(journeys(map[string]string{
		// The shell's parent is the worker, and the worker's is the sshd of this connection.
		"a-dropped": `steps = [{ type = "shell", run = '''setsid sleep 600 & echo $! $PPID >"` + pids + `"; wait''' }]`,
		"b-next":    trivial,
	}))
	run := w.Start("matrix", "--driver", "ssh", "-j", "1", "--json")
	testkit.Eventually(t, "the step runs", func() bool { return w.has("pids") && strings.HasSuffix(w.Read("pids"), "\n") })
	var started []process.Info
	for field := range strings.FieldsSeq(w.Read("pids")) {
		pid, _ := strconv.Atoi(field)
		info, _ := process.Inspect(pid)
		started = append(started, info)
	}
	session := started[1]
	for !strings.HasPrefix(commandOf(session.PID), "sshd") {
		if session, _ = process.Inspect(session.Parent); session.PID <= 1 {
			t.Fatal("the worker is not below the test's sshd")
		}
	}
	must(t, syscall.Kill(session.PID, syscall.SIGKILL))

	o := run.Wait().Want(1)
	wantRow(t, o, "a-dropped", "error", "lost")
	wantRow(t, o, "b-next", "pass")
	testkit.Eventually(t, "the worker and its child have ended", func() bool { return !started[0].Alive() && !started[1].Alive() })
	w.wantNothingLeft()
}

func commandOf(pid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return string(name)
}

func TestAMissingGuestOrWorkerIsAnErrorWithTheWayOut(t *testing.T) {
	t.Parallel()
	server := sshd(t)
	other := filepath.Join(t.TempDir(), "other")
	must(t, os.WriteFile(other, []byte("#!/bin/sh\necho journey-worker 0\n"), 0o755))
	for name, c := range map[string]struct{ driver, config, env, want string }{
		"no target":        {"ssh", "", "", "JOURNEY_SSH_TARGET"},
		"unknown host key": {"ssh", strings.Replace(server.Config(), "options = [", `options = ["-o", "UserKnownHostsFile=/dev/null", `, 1), "", "Host key verification failed"},
		"no such build":    {"ssh", server.Config() + "[drivers.workers]\n" + runtime.GOOS + "-" + runtime.GOARCH + " = \"absent\"", "", "CGO_ENABLED=0"},
		"other protocol":   {"ssh", server.Config() + "[drivers.workers]\n" + runtime.GOOS + "-" + runtime.GOARCH + " = " + strconv.Quote(other), "", `protocol "0"`},
		"no engine":        {"docker", "[drivers.docker]\ncommand = \"no-such-engine\"", "", "no-such-engine is not on PATH"},
		"engine is down":   {"docker", "[drivers.docker]\ncommand = \"false\"", "", "does not answer"},
		"no limactl":       {"lima", "", "PATH=" + t.TempDir(), "install Lima"},
	} {
		t.Run(name, func(t *testing.T) {
			p := testkit.New(t, testkit.Files{"journey.toml": c.config, "e2e/journeys/j.toml": trivial})
			p.Env = append(p.Env, strings.Fields(c.env)...)
			outcome := "tier-unavailable"
			if name == "other protocol" {
				outcome = "error"
			}
			wantRow(t, p.Run("j", "--driver", c.driver, "--json").Want(1), "j", outcome, c.want)
			p.WantNothingLeft()
		})
	}
}

func TestSyncSendsOnlyWhatChangedAndDeletesOnlyWhatItSent(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	const list = `{ type = "shell", cwd = "{repo_root}", run = "find . ! -type d ! -path './e2e/*' ! -path './.journey/*' | sort | xargs" }`
	w := on(t, "ssh", testkit.New(t, testkit.Files{
		".gitignore": "*.log\n", "a.log": "ignored", "kept": "1", "edited": "2", "old/gone": "3", "swap": "4", "run": "#!/bin/sh\n",
		"e2e/journeys/mirror.toml": `steps = [{ type = "sync" }, ` + list + `]`,
		"e2e/journeys/full.toml":   `steps = [{ type = "sync", full_resync = true }, ` + list + `]`,
	}))
	for _, args := range [][]string{{"init", "-q"}, {"add", "kept", "old"}} {
		must(t, exec.Command("git", append([]string{"-C", w.Dir}, args...)...).Run())
	}
	must(t, os.Symlink("kept", w.Dir+"/link"))
	sync := func(counts, files string, args ...string) string {
		t.Helper()
		row := w.Run(append(args, "--json")...).Want(0).Report().Rows[0]
		if got := row.Steps[0].Result.Stdout; !strings.Contains(got, counts) || strings.TrimSpace(row.Steps[1].Result.Stdout) != files {
			t.Fatalf("%s: want %s and %s, got %s and %s", args, counts, files, got, row.Steps[1].Result.Stdout)
		}
		return row.BoxRoot
	}
	const first = "./.gitignore ./edited ./journey.toml ./kept ./link ./old/gone ./run ./swap"
	sync(`"files":10,"sent":9,`, first, "mirror", "--driver", "ssh")
	w.Run("up", "--driver", "ssh", "--name", "dev").Want(0)
	repo := sync(`"sent":0,`, first, "mirror", "--box", "dev") + "/.journey-repo"

	outside := t.TempDir()
	must(t, os.WriteFile(outside+"/file", []byte("not ours"), 0o644))
	must(t, os.WriteFile(repo+"/built", nil, 0o644))
	must(t, os.Symlink(outside, repo+"/new"))
	must(t, os.RemoveAll(w.Dir+"/old"))
	must(t, os.Remove(w.Dir+"/swap"))
	w.Write(testkit.Files{"edited": "5", "swap/inner": "1", "new/file": "1"})
	const second = "./edited ./journey.toml ./kept ./link ./new/file ./run ./swap/inner"
	sync(`"sent":1,"bytes":1,"updated":3,"deleted":2`, "./.gitignore ./built "+second, "mirror", "--box", "dev")
	if w.Read(outside+"/file") != "not ours" {
		t.Error("sync wrote through a symlink")
	}
	w.Run("exec", "--box", "dev", "--", "sh", "-c", `cd "$0"; ./run; cat edited link`, repo).Want(0, "51")
	sync(`"sent":7,`, "./.gitignore "+second, "full", "--box", "dev")

	config := w.Read("journey.toml")
	w.Write(testkit.Files{"journey.toml": strings.Replace(config, "options = [", `options = ["-o", "ProxyCommand=false", `, 1)})
	w.Run("down", "dev").Want(2, "cannot reach", "gone for good")
	w.Write(testkit.Files{"journey.toml": config})
	w.Run("down", "--all").Want(0)
	w.wantNothingLeft()
}

func TestAttachOverSSHWorksInTheUsersOwnHome(t *testing.T) {
	t.Parallel()
	me, err := user.Current()
	must(t, err)
	w := on(t, "ssh", testkit.New(t, testkit.Files{"e2e/journeys/j.toml": `steps = [
		{ type = "lab", lab = "vm", action = "attach", driver = "ssh", target = "nobody@guest", user = "` + me.Username + `" },
		{ type = "shell", on = "vm", run = "echo hello >~/note" },
		{ type = "copy", from = "vm:note", expect = 'read("note") == "hello\n"' }]`}))
	w.Run("j").Want(0)
	if w.Read(w.server.Home+"/note") != "hello\n" {
		t.Error("the note is not in the guest's home")
	}
	w.wantNothingLeft()
}

func TestASensitiveCopyOutsideTheBoxDoesNotStayOnAHostOverSSH(t *testing.T) {
	t.Parallel()
	w := on(t, "ssh", testkit.New(t, nil))
	outside := filepath.Join(w.server.Home, "shared")
	must(t, os.Mkdir(outside, 0o755))
	testkit.Shell(t, outside, "echo theirs >file; chmod 664 file; cp -p file removed; ln -s file link")
	const listing = "ls -ldn . * | awk '{ print $1, $3, $9, $11 }'; cat *"
	before := testkit.Shell(t, outside, listing)
	copies := func(lab string) string {
		steps := `{ type = "write_file", path = "login", content = "tok-4f9a1c77e2" }`
		for _, name := range []string{"new", "file", "link", "removed"} {
			steps += fmt.Sprintf(`, { type = "copy", from = "{project}/login", to = "%s%s/%s", sensitive = true, overwrite = true }`, lab, outside, name)
		}
		return steps + `, { type = "shell", cwd = "` + outside + `", run = "test $(grep -l tok- * | wc -l) = 4; rm removed" }`
	}
	w.Write(journeys(map[string]string{
		"own":      `steps = [` + copies("") + `]`,
		"lab":      `steps = [{ type = "lab", lab = "vm", action = "up", driver = "ssh" }, ` + copies("vm:") + `]`,
		"attached": `steps = [{ type = "lab", lab = "vm", action = "attach", driver = "ssh", target = "guest" }, ` + copies("vm:") + `]`,
	}))
	for _, args := range [][]string{{"own", "--driver", "ssh"}, {"lab"}, {"attached"}} {
		w.Run(args...).Want(0)
		if after := testkit.Shell(t, outside, listing); after != before {
			t.Fatalf("%s left:\n%s\nwhere there was:\n%s", args[0], after, before)
		}
	}
	w.wantNothingLeft()
}

func TestLoginsThatTheServerDropsAreTriedAgain(t *testing.T) {
	t.Parallel()
	// The master and one worker take the two sessions, so the others log in by themselves. Rows wait until all four have a worker.
	w := &world{Project: testkit.New(t, nil), t: t, driver: "ssh", server: sshd(t, "MaxSessions 2", "MaxStartups 1")}
	w.configure(w.server.Config())
	met := t.TempDir()
	w.Write(journeys(map[string]string{"meet": "matrix = { n = [1, 2, 3, 4] }\n" +
		`steps = [{ type = "shell", run = "cd '` + met + `'; touch {n}; until test $(ls | wc -l) = 4; do sleep 0.1; done" }]`}))
	w.Run("meet", "--driver", "ssh", "-j", "4").Want(0, "4 passed")
	if !strings.Contains(w.server.Log(), "MaxStartups") {
		t.Errorf("the server dropped no login:\n%s", w.server.Log())
	}
	w.wantNothingLeft()
}
