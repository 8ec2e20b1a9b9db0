// Package sandbox_test runs the built binary on the sandbox driver. Every file, socket and
// server that a step tries to reach here was made by the test.
package sandbox_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// project returns a project on the sandbox driver, with a journey for each text.
func project(t *testing.T, settings string, journeys map[string]string) *testkit.Project {
	t.Helper()
	testkit.NeedSandbox(t)
	files := testkit.Files{"journey.toml": "driver = 'sandbox'\n" + settings}
	for name, text := range journeys {
		files["e2e/journeys/"+name+".toml"] = text
	}
	return testkit.New(t, files)
}

// shell returns a step that runs a script as it is.
func shell(script string) string {
	return "[[steps]]\ntype = 'shell'\nraw = true\nrun = '''\n" + script + "\n'''\n"
}

// folderIn makes a folder that anyone may write to, so that only a wall can refuse.
func folderIn(t *testing.T, parent string, files ...string) string {
	t.Helper()
	dir, err := os.MkdirTemp(parent, "jt")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	for _, name := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("from the host\n"), 0o666))
	}
	testkit.Shell(t, dir, "chmod -R a+rwX .")
	return dir
}

// serveOn answers HTTP on a Unix socket that anyone may use.
func serveOn(t *testing.T, path string) {
	listener, err := net.Listen("unix", path)
	must(t, err)
	must(t, os.Chmod(path, 0o777))
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}}
	server.Start()
	t.Cleanup(server.Close)
}

// asBothUsers runs a test as the current user and as one who is not root. as sets a project's user.
func asBothUsers(t *testing.T, test func(t *testing.T, as func(*testkit.Project) *testkit.Project)) {
	t.Parallel()
	t.Run("as is", func(t *testing.T) { test(t, func(p *testkit.Project) *testkit.Project { return p }) })
	t.Run("not root", func(t *testing.T) { test(t, (*testkit.Project).NotRoot) })
}

// wantVerdicts fails unless each journey's name begins with its verdict.
func wantVerdicts(t *testing.T, o *testkit.Outcome) {
	t.Helper()
	for _, row := range o.Report().Rows {
		if want, _, _ := strings.Cut(row.Journey, "-"); row.Verdict != report.Verdict(strings.ToUpper(want)) {
			t.Errorf("%s is %s: %s", row.Journey, row.Verdict, row.Reason)
			for _, step := range row.Steps {
				t.Logf("%+v", step.Result)
			}
		}
	}
}

func wantHint(t *testing.T, o *testkit.Outcome, journey, want string) {
	t.Helper()
	steps := o.Row(journey).Steps
	if got := steps[len(steps)-1].Hint; !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s: want a hint with %q, got %q", journey, want, got)
	}
}

func TestTheHostIsReadOnlyAndItsCredentialsAreHidden(t *testing.T) {
	testkit.Need(t, "curl")
	asBothUsers(t, func(t *testing.T, as func(*testkit.Project) *testkit.Project) {
		// A home under /tmp would be out of sight whatever the walls hid.
		home := folderIn(t, "/var/tmp", ".ssh/key", ".aws/credentials", ".aws/config", ".claude/.credentials.json", "diary/today", "cache/old", "notes")
		tmp := folderIn(t, "/tmp", "file")
		for _, name := range []string{"agent.sock", "engine.sock", "other.sock"} {
			serveOn(t, home+"/"+name)
		}
		connect := func(name string) string {
			return shell("curl -sS --unix-socket " + home + "/" + name + " http://localhost/")
		}
		p := as(project(t, "[drivers.sandbox]\nwritable = ['~/cache']\nhidden = ['~/diary']\n", map[string]string{
			"pass-read":     shell(fmt.Sprintf("grep host %s/notes; grep host %[1]s/.aws/config", home)),
			"fail-write":    shell("echo changed >>" + home + "/notes"),
			"fail-repo":     "[[steps]]\ntype = 'shell'\nrun = 'echo new >{repo_root}/new'",
			"pass-writable": shell("echo new >" + home + "/cache/new"),
			"fail-ssh":      shell("cat " + home + "/.ssh/key"),
			"fail-aws":      shell("grep host " + home + "/.aws/credentials"),
			"fail-agent":    shell("grep host " + home + "/.claude/.credentials.json"),
			"fail-hidden":   shell("cat " + home + "/diary/today"),
			"fail-tmp":      shell("cat " + tmp + "/file"),
			"fail-socket":   connect("agent.sock"),
			"fail-engine":   connect("engine.sock"),
			"pass-socket":   connect("other.sock"),
			"fail-plainly":  shell("cat " + home + "/no-such-file /dev/null"),
			"pass-copy":     "[[steps]]\ntype = 'copy'\nfrom = 'host:~/.ssh/key'\nto = 'key'\nsensitive = false\nexpect = 'read(\"key\") contains \"host\"'",
		}))
		p.Env = append(p.Env, "HOME="+home, "SSH_AUTH_SOCK="+home+"/agent.sock", "DOCKER_HOST=unix://"+home+"/engine.sock")
		o := p.Run("run", "--json", "--keep=never").Want(1)
		wantVerdicts(t, o)
		for journey, hint := range map[string]string{
			"fail-write": "writable under [drivers.sandbox]", "fail-repo": "read-only", "fail-ssh": "hides " + home + "/.ssh", "fail-hidden": "hides " + home + "/diary",
			"fail-tmp": "a /tmp of its own", "fail-socket": "hides " + home + "/agent.sock", "fail-plainly": "",
		} {
			wantHint(t, o, journey, hint)
		}
		if notes, added := p.Read(home+"/notes"), p.Read(home+"/cache/new"); notes != "from the host\n" || added != "new\n" {
			t.Errorf("the host has %q and %q", notes, added)
		}
		p.WantNothingLeft()

		// Without the walls, only the step that fails by itself does.
		for _, row := range p.Run("run", "--json", "--keep=never", "--driver", "local").Want(1).Report().Rows {
			if passed := row.Verdict == "PASS"; passed == (row.Journey == "fail-plainly") {
				t.Errorf("on local, %s is %s: %s", row.Journey, row.Verdict, row.Reason)
			}
		}
	})
}

func TestAStepHasTheUsersIDAndNoPowerOverTheWalls(t *testing.T) {
	asBothUsers(t, func(t *testing.T, as func(*testkit.Project) *testkit.Project) {
		p := as(project(t, "", nil))
		script := "id -u; id -g; grep -E '^Cap(Inh|Prm|Eff|Bnd|Amb)' /proc/self/status | cut -f2 | sort -u; ls /proc/self/fd"
		outside := strings.Fields(p.Run("exec", "--driver", "local", "--", "sh", "-c", script).Want(0).Stdout)
		capabilities := "0000000000000000"
		if outside[0] == "0" {
			capabilities += " 00000000000004fb" // These let root handle files, users and ports, and none lets it mount.
		}
		want := fmt.Sprintf("%s %s %s 0 1 2 3", outside[0], outside[1], capabilities)
		if got := strings.Join(strings.Fields(p.Run("exec", "--", "sh", "-c", script).Want(0).Stdout), " "); got != want {
			t.Errorf("want %s, got %s", want, got)
		}
		// The worker holds the descriptors that allow writing to the store.
		p.Run("exec", "--", "sh", "-c", `test -d /proc/$PPID && ! readlink /proc/$PPID/fd/0 && ! readlink /proc/1/fd/0`).Want(0)
	})
}

func TestTheNetworkIsTheBoxsOwnUnlessAKeyOpensIt(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	call := shell("curl -sS " + server.URL)
	p := project(t, "", map[string]string{
		"fail-curl":       call,
		"fail-http":       "[[steps]]\ntype = 'http'\nurl = '" + server.URL + "'",
		"pass-interfaces": shell(`test "$(ls /sys/class/net)" = lo; test "$(grep -c : /proc/net/dev)" = 1`),
		"pass-opened":     "network = 'host'\n" + call,
		"pass-built":      "seed = 'c-fetched'\n" + shell("! curl -sS "+server.URL),
	})
	p.Write(testkit.Files{"e2e/checkpoints/c-fetched.toml": "network = 'host'\n" + call})
	o := p.NotRoot().Run("run", "--json", "--keep=never").Want(1)
	wantVerdicts(t, o)
	wantHint(t, o, "fail-curl", `network = "host"`)
	wantHint(t, o, "fail-http", `network = "host"`)
	if n := requests.Load(); n != 2 {
		t.Errorf("the server got %d requests, and only two files opened the network", n)
	}

	p.Write(testkit.Files{"journey.toml": "driver = 'sandbox'\n[drivers.sandbox]\nnetwork = 'host'", "e2e/journeys/closed.toml": "network = 'loopback'\n" + call})
	p.Run("fail-curl", "fail-http").Want(0, "2 passed")
	p.Run("closed", "--keep=never").Want(1)
	p.WantNothingLeft()
}

func TestRowsShareNoPortAndNoPrivateFolder(t *testing.T) {
	testkit.Need(t, "perl")
	asBothUsers(t, func(t *testing.T, as func(*testkit.Project) *testkit.Project) {
		// The server closes first and sets no SO_REUSEADDR, so on the host its port would be taken for a minute.
		const listen = `perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8080", Listen => 1) or die $!;
			$c = IO::Socket::INET->new("127.0.0.1:8080") or die $!; close $s->accept; <$c>'`
		p := as(project(t, "", nil))
		name := filepath.Base(filepath.Dir(p.Dir)) + "-mark"
		row := "[matrix]\nn = [1, 2, 3, 4]\n" + shell(listen+`
			test "$PWD" = /run/journey/box/project
			test "$(stat -c %a /tmp)" = 1777
			for dir in /tmp /run /dev/shm '`+filepath.Dir(p.Dir)+`'; do mkdir "$dir/`+name+`"; done
			chmod 700 /tmp`)
		p.Write(testkit.Files{"e2e/journeys/row.toml": row})
		p.Run("run", "-j", "2").Want(0, "4 passed")
		for _, dir := range []string{"/tmp", "/run", "/dev/shm", filepath.Dir(p.Dir)} {
			if os.Remove(dir+"/"+name) == nil {
				t.Errorf("a row wrote to the host's %s", dir)
			}
		}
		p.WantNothingLeft()
	})
}

func TestRowsShareNoIPCObject(t *testing.T) {
	testkit.Need(t, "perl")
	asBothUsers(t, func(t *testing.T, as func(*testkit.Project) *testkit.Project) {
		// Each call fails if its object is already there.
		create := fmt.Sprintf(`perl -e 'defined shmget(7, 1, %[1]d) or die "shm: $!"; defined msgget(7, %[1]d) or die "msg: $!";
			defined semget(7, 1, %[1]d) or die "sem: $!"; $name = "queue"; syscall(%d, $name, %d, 0600, 0) >= 0 or die "queue: $!"'`,
			unix.IPC_CREAT|unix.IPC_EXCL|0o600, unix.SYS_MQ_OPEN, unix.O_CREAT|unix.O_EXCL)
		p := as(project(t, "", map[string]string{"row": "[matrix]\nn = [1, 2, 3]\n" + shell(create) + shell("! "+create)}))
		p.Run("run", "-j", "1", "--keep=never").Want(0, "3 passed")
	})
}

func TestALabIsOnItsRowsNetworkWithFilesOfItsOwn(t *testing.T) {
	asBothUsers(t, func(t *testing.T, as func(*testkit.Project) *testkit.Project) {
		p := as(project(t, "", map[string]string{"lab": `
steps = [
  { type = "lab", lab = "peer", action = "up" },
  { type = "shell", run = "touch mine /tmp/mine; readlink /proc/self/ns/net", save = { network = "trim(stdout)" } },
  { type = "shell", on = "peer", run = "test ! -e mine; test ! -e /tmp/mine; test $(readlink /proc/self/ns/net) = {network}" },
  { type = "shell", on = "peer", run = "! touch {repo_root}/new" },
  { type = "shell", on = "up", run = "test $(readlink /proc/self/ns/net) = {network}" },
]`}))
		p.Run("up", "--name", "up").Want(0)
		p.Run("lab").Want(0)
		p.Run("down", "--box", "up").Want(0)
		p.WantNothingLeft()
	})
}
