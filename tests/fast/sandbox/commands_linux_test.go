package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestResticKnowsItsBackupsInAForkOnlyInTheSandbox(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "restic takes seconds to derive its keys")
	testkit.Need(t, "restic")
	testkit.NeedSandbox(t)
	p := testkit.Example(t, "restic").NotRoot()
	p.Run("run", "--no-skips").Want(0, "1 passed")
	p.Run("run", "--driver", "local", "--keep=never").Want(1, "remove 1 snapshots", "keep 1 snapshots")
	p.WantNothingLeft()
}

func TestAStateThatHoldsItsPathIsValidInAnotherCheckout(t *testing.T) {
	t.Parallel()
	journeys := map[string]string{"same": "seed = 'c-hashed'\n" + shell(`pwd | cksum | cmp - sum; grep -qa "$PWD" database`)}
	checkpoint := testkit.Files{"e2e/checkpoints/c-hashed.toml": shell(`pwd | cksum >sum; printf '\0%s' "$PWD" >database; file=$(mktemp -p /tmp); cat "$file"; rm "$file"; ls /tmp`)}
	cache := t.TempDir()
	for _, cached := range []bool{false, true} {
		p := project(t, "", journeys)
		p.Write(checkpoint)
		o := p.Run("same", "--json", "--cache", cache).Want(0)
		if o.Row("same").CheckpointCacheHit != cached || strings.Contains(o.Stdout+o.Stderr, "do not rewrite") {
			t.Errorf("want a cache hit to be %v, and no warning: %s", cached, o)
		}
		p.Run("same", "--driver", "local", "--keep=never").Want(1, "do not rewrite", "differ")
	}
}

func TestATracedCheckpointFollowsWhatItReadOfTheHost(t *testing.T) {
	t.Parallel()
	seen, covered := folderIn(t, "/var/tmp", "file"), folderIn(t, "/tmp", "file")
	p := project(t, "", map[string]string{"both": "seed = 'c-read'\n" + shell("cat read copied") + "[[assertions]]\nkind = 'ran'\nprogram = 'cat'"})
	p.Write(testkit.Files{"e2e/checkpoints/c-read.toml": shell("cat "+seen+"/f* >read") +
		"[[steps]]\ntype = 'copy'\nsensitive = false\nfrom = 'host:" + covered + "/file'\nto = 'copied'"})
	p.NotRoot()
	want := func(cached bool, text string) {
		t.Helper()
		o := p.Run("both", "--json").Want(0)
		if row := o.Row("both"); row.CheckpointCacheHit != cached || row.Steps[0].Result.Stdout != text {
			t.Errorf("want %q, and a cache hit to be %v: %s", text, cached, o)
		}
	}
	want(false, "from the host\nfrom the host\n")
	want(true, "from the host\nfrom the host\n")
	must(t, os.WriteFile(seen+"/file", []byte("one\n"), 0))
	want(false, "one\nfrom the host\n")
	must(t, os.WriteFile(covered+"/file", []byte("two\n"), 0))
	want(false, "one\ntwo\n")
	want(true, "one\ntwo\n")
}

func TestAWatchedTreeIsRestoredForEachRow(t *testing.T) {
	t.Parallel()
	p := project(t, "", map[string]string{"change": "seed = 'c-many'\n[matrix]\nn = [1, 2, 3, 4, 5]\n" + shell(`
		test "$(cat a/1 a/2 a/3)$(ls)" = "$(printf '1\n2\n3a')"
		echo changed >a/1; rm a/2; mkdir b; ln a/3 b/link; echo changed >b/link; rm b/link
		! ln a/4 /tmp/link`)})
	p.Write(testkit.Files{"e2e/checkpoints/c-many.toml": shell("mkdir a; for n in $(seq 600); do echo $n >a/$n; done")})
	p.NotRoot().Run("change", "-j", "1").Want(0, "5 passed")
	p.WantNothingLeft()
}

func TestABoxThatIsUpOrKeptHasTheSamePathAndWalls(t *testing.T) {
	asBothUsers(t, func(t *testing.T, as func(*testkit.Project) *testkit.Project) {
		p := as(project(t, "", map[string]string{"red": shell("echo left >file; false")}))
		const check = `pwd; cat file; ! touch "$0/new" && test "$(ls /sys/class/net)" = lo`
		p.Run("up").Want(0)
		p.Run("ssh", "--", "sh", "-c", "echo by hand >file").Want(0)
		p.Run("ssh", "--", "sh", "-c", check, p.Dir).Want(0, "/run/journey/box/project\nby hand")
		p.Run("ssh", "--", "sh", "-c", "exit 7").Want(7)
		p.Run("snapshot", "saved").Want(0)
		p.Run("down").Want(0)
		p.Run("exec", "--from", "saved", "--", "sh", "-c", check, p.Dir).Want(0, "by hand")

		row := p.Run("red", "--json").Want(1).Row("red")
		if got := p.Read(row.BoxRoot + "/project/file"); got != "left\n" {
			t.Errorf("the kept box has %q", got)
		}
		p.Env = append(p.Env, "JOURNEY_BOXES="+p.Boxes+"/../elsewhere")
		p.Run("ssh", "--box", row.BoxID, "--", "sh", "-c", check, p.Dir).Want(0, "/run/journey/box/project\nleft")
		p.Run("down", "--box", row.BoxID).Want(0)
		p.WantNothingLeft()
	})
}

func TestChallengeTellsAWeakJourneyFromASoundOne(t *testing.T) {
	t.Parallel()
	const step = "[[steps]]\nargv = ['-c', 'echo made; echo text >file']\n"
	p := project(t, "[cli]\nargv = ['sh']", map[string]string{
		"weak":  step,
		"sound": step + "expect_stdout = \"made\\n\"\nexpect_files.file = \"text\\n\"\n",
	}).NotRoot()
	p.Run("challenge", "sound").Want(0)
	p.Run("challenge", "weak").Want(1)
	p.WantNothingLeft()
}

func TestAKilledRunLeavesNothing(t *testing.T) {
	t.Parallel()
	p := project(t, "", map[string]string{"long": shell("setsid sleep 600 & touch started; wait")})
	run := p.Start("long")
	testkit.Eventually(t, "the step has started", func() bool {
		found, _ := filepath.Glob(p.Boxes + "/*/project/started")
		return len(found) > 0
	})
	must(t, run.Process.Signal(syscall.SIGKILL))
	run.Wait()
	testkit.Eventually(t, "nothing is left", func() bool { return len(p.Left())+len(p.Processes()) == 0 })
}

func TestWhereNamespacesAreForbiddenAListFallsBackAndTheRestSayWhatToDo(t *testing.T) {
	t.Parallel()
	p := project(t, "", map[string]string{"where": shell("pwd")})
	// The limit is that of a new user namespace, and the machine's own stays as it is.
	forbidden := func(code int, want string, args ...string) {
		t.Helper()
		journey := p.Command(args...)
		const script = `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`
		cmd := exec.Command("unshare", append([]string{"--user", "--map-root-user", "sh", "-c", script, "sh"}, journey.Args...)...)
		cmd.Dir, cmd.Env = journey.Dir, append(journey.Env, "PATH="+onlyShell(t))
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), want) {
			t.Errorf("want exit %d and %q from %q, got %s:\n%s", code, want, args, cmd.ProcessState, out)
		}
	}
	const remedy = "sudo sysctl -w user.max_user_namespaces="
	forbidden(1, remedy, "where")
	forbidden(1, remedy, "doctor")

	p.Write(testkit.Files{"journey.toml": `driver = ["sandbox", "local"]`})
	forbidden(0, "using the local driver", "where")
	forbidden(0, remedy, "doctor")
	if doc := p.Run("where", "--json").Want(0).Report(); doc.Driver != "sandbox" || len(doc.Notices) > 0 {
		t.Errorf("the run was on %s, with the notices %q", doc.Driver, doc.Notices)
	}
	p.Write(testkit.Files{"journey.toml": ""})
	if doc := p.Run("where", "--json").Want(0).Report(); doc.Driver != "local" {
		t.Errorf("without the key, the run was on %s", doc.Driver)
	}
}

// onlyShell returns a PATH on which doctor finds no other driver's tool to ask.
func onlyShell(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.Symlink("/bin/sh", dir+"/sh"))
	return dir
}

func TestBadSettingsAreRefusedAndNeverFallBack(t *testing.T) {
	t.Parallel()
	p := project(t, "", map[string]string{"any": shell("true")})
	for settings, want := range map[string][]string{
		"driver = 'sandbx'":                          {"journey.toml:1", `no driver "sandbx"`, "sandbox"},
		"driver = []":                                {"journey.toml:1", "names no driver"},
		"driver = ['local', 'sandbox']":              {"journey.toml:1", "put local last"},
		"[drivers.sandbox]\nnetwork = 'yes'":         {"journey.toml:2", "host"},
		"[drivers.sandbox]\nhidden = ['$HOME/.x']":   {"journey.toml:2", "takes no globs, variables"},
		"[drivers.sandbox]\n\nwritable = ['a', '/']": {"journey.toml:3", "whole machine"},
	} {
		p.Write(testkit.Files{"journey.toml": settings})
		p.Run("any").Want(2, want...)
	}
	p.Write(testkit.Files{"journey.toml": "driver = ['sandbox', 'local']\n[drivers.sandbox]\nwritable = ['absent']"})
	p.Run("any").Want(1, "writable under [drivers.sandbox] names absent")
}

func TestACurrentLocalBoxDoesNotTakeARowOutOfTheSandbox(t *testing.T) {
	t.Parallel()
	p := project(t, "", map[string]string{"where": "seed = 'c-any'\n" + shell(`test "$PWD" = /run/journey/box/project`)})
	p.Write(testkit.Files{"e2e/checkpoints/c-any.toml": shell("true")})
	p.Run("up", "--driver", "local", "--seed", "c-any").Want(0)
	p.Run("where").Want(0)
	p.Run("down").Want(0)
	p.WantNothingLeft()
}

func TestAToolOnThePathWorksFromUnderAPrivateFolder(t *testing.T) {
	t.Parallel()
	p, tools := project(t, "", map[string]string{"tool": shell("linked-tool; near-tool")}), folderIn(t, "/tmp")
	testkit.Shell(t, tools, `mkdir near; ln -s "$1" linked; echo '#!/bin/sh' | tee near/near-tool >linked/linked-tool; chmod +x */*`, folderIn(t, "/var/tmp"))
	p.Env = append(p.Env, "XDG_RUNTIME_DIR="+tools, "PATH="+tools+"/near:"+tools+"/linked:"+os.Getenv("PATH"))
	p.Run("tool").Want(0)
}

func TestAVirtualEnvironmentOnPathShowsThroughTmpWithItsPackages(t *testing.T) {
	t.Parallel()
	dir := folderIn(t, "/tmp")
	testkit.Shell(t, dir, `mkdir -p venv/bin venv/lib plain/bin; touch venv/pyvenv.cfg venv/lib/package plain/other`)
	p := project(t, "", map[string]string{"tool": shell("cd " + dir + "; cat venv/lib/package; test -d plain/bin; test ! -e plain/other")})
	p.Env = append(p.Env, "PATH="+dir+"/venv/bin:"+dir+"/plain/bin:"+os.Getenv("PATH"))
	p.Run("tool").Want(0)
}
