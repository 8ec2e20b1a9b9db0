package boxes_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

const token = "tok-4f9a1c77e2"

func loginProject(t *testing.T, files testkit.Files) *testkit.Project {
	t.Parallel()
	files["login.json"] = `{"token": "` + token + `"}`
	return testkit.New(t, files)
}

func wantMasked(t *testing.T, o *testkit.Outcome) {
	t.Helper()
	if printed := o.Stdout + o.Stderr; strings.Contains(printed, "tok-") || !strings.Contains(printed, "***") {
		t.Errorf("the login is not masked: %s", o)
	}
}

// wantNotStored fails the test if a file in the project's state folder holds a token.
func wantNotStored(t *testing.T, p *testkit.Project) {
	t.Helper()
	err := filepath.WalkDir(filepath.Join(p.Dir, ".journey"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(p.Read(path), "tok-") {
			t.Errorf("%s holds the login", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestALoginStaysASecretForAsLongAsItsBoxLives(t *testing.T) {
	p := loginProject(t, testkit.Files{
		"e2e/journeys/inside.toml": `steps = [{ type = "shell", run = "cat c; false" }]`,
		"e2e/journeys/beside.toml": `steps = [{ type = "copy", from = "ref:c", to = "d" }, { type = "shell", run = "cat d; false" }]`,
	})
	up(p, "--name", "ref", "--copy", "login.json:c")
	wantMasked(t, p.Run("exec", "--box", "ref", "--expect", token, "--", "cat", "c").Want(0))
	wantMasked(t, p.Run("inside", "--box", "ref").Want(1))
	wantMasked(t, p.Run("beside", "--keep=never").Want(1))

	p.Run("exec", "--box", "ref", "--", "mv", "c", "moved").Want(0)
	wantMasked(t, p.Run("exec", "--box", "ref", "--", "cat", "moved").Want(0))
	wantMasked(t, p.Run("exec", "--box", "ref", "--json", "--", "sh", "-c", "printf %sk-renewed-77 to | tee c").Want(0))

	wantMasked(t, p.Run("logs", "--box", "ref").Want(0))
	p.Run("artifacts", "--box", "ref", "--out", "a.tgz").Want(0)
	testkit.Shell(t, p.Dir, "mkdir .journey/unpacked; tar -xzf a.tgz -C .journey/unpacked")
	wantNotStored(t, p)
}

func TestASnapshotLeavesALoginOutAndRefusesACopyOfIt(t *testing.T) {
	p := loginProject(t, testkit.Files{"e2e/checkpoints/c-a.toml": `steps = [{ type = "shell", run = "echo seeded >c" }]`})
	b := up(p, "--copy", "login.json:c")
	p.Run("ssh", "--", "cp", "c", "twin").Want(0)
	p.Run("snapshot", "s").Want(2, "project/twin holds the secret of project/c")
	p.Run("ssh", "--", "sh", "-c", "echo work >twin").Want(0)
	p.Run("snapshot", "s").Want(0, "leaves out the logins", "project/c")
	p.Run("exec", "--from", "s", "--", "sh", "-c", "test ! -e c && cat twin").Want(0, "work")
	p.Run("ssh", "--", "cat", "c").Want(0, token)
	if info, err := os.Stat(filepath.Join(p.Dir, ".journey/snapshots/named")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("other users can read the snapshots: %v, %v", info, err)
	}

	p.Run("seed", "c-a").Want(0, "leaves out the logins")
	p.Run("exec", "--box", b.ID, "--", "cat", "c").Want(0, "seeded")
	wantNotStored(t, p)
}

func TestWorkThatMentionsALoginIsNeitherMaskedNorLost(t *testing.T) {
	const email = "alice@mail.example.com"
	p := loginProject(t, testkit.Files{
		"account.json":             `{"email": "` + email + `", "token": "` + token + `"}`,
		"e2e/checkpoints/c-a.toml": `steps = [{ type = "shell", run = "true" }]`,
	})
	up(p, "--name", "ref", "--copy", "account.json:c")
	sh := func(script string) *testkit.Outcome {
		return p.Run("exec", "--box", "ref", "--", "sh", "-c", script).Want(0)
	}
	sh("echo " + email + " >author")
	p.Run("snapshot", "with-author", "--box", "ref").Want(0)

	sh("echo release-2024 " + token + " >notes; rm c")
	if got, want := sh("cat notes author").Stdout, "release-2024 ***\n"+email+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	p.Run("seed", "c-a", "--box", "ref").Want(1, "project/notes holds the secret of a login")

	sh("echo release-2024 >notes")
	sh("! grep -q 'to[k]-' ../.journey-logins")
	p.Run("snapshot", "s", "--box", "ref").Want(0)
	p.Run("exec", "--from", "s", "--", "cat", "notes", "author").Want(0, "release-2024\n"+email)
}

func TestWhatAProgramKeptOfASensitiveCopyStaysMaskedInANamedBox(t *testing.T) {
	p := loginProject(t, testkit.Files{"e2e/journeys/logs-in.toml": `steps = [
		{ type = "copy", from = "../login.json", to = "c", sensitive = true }, { type = "shell", run = "cp c kept" }]`})
	up(p, "--name", "ref")
	p.Run("logs-in", "--box", "ref").Want(0)
	wantMasked(t, p.Run("exec", "--box", "ref", "--", "sh", "-c", "test ! -e c && cat kept").Want(0))
}

func TestWhatAProgramKeptOfASensitiveCopyStaysMaskedInAFailedRowsBox(t *testing.T) {
	p := loginProject(t, testkit.Files{"e2e/journeys/fails.toml": `steps = [
		{ type = "copy", from = "../login.json", to = "c", sensitive = true },
		{ type = "shell", run = "cp c twin; (echo hi; cat c) >log; false" }]`})
	id := p.Run("fails", "--json").Want(1).Report().Rows[0].BoxID
	wantMasked(t, p.Run("exec", "--box", id, "--", "sh", "-c", "test ! -e c && cat twin log").Want(0))
	wantMasked(t, p.Run("logs", "--box", id).Want(0))
	p.Run("snapshot", "s", "--box", id).Want(2, "project/log holds the secret")
	p.Run("artifacts", "--box", id, "--out", "a.tgz").Want(0)
	testkit.Shell(t, p.Dir, "mkdir .journey/unpacked; tar -xzf a.tgz -C .journey/unpacked")
	wantNotStored(t, p)
}

func TestANewFileIsALoginOnlyInAFolderThatTheCopyMade(t *testing.T) {
	p := loginProject(t, testkit.Files{"gh/hosts": "token: " + token})
	up(p, "--name", "ref", "--copy", "gh:~/gh", "--copy", "gh:.")
	const script = "mkdir ~/gh/cache; printf 'token: %sk-cached-77' to >~/gh/cache/new; echo release-2024 >work"
	p.Run("exec", "--box", "ref", "--", "sh", "-c", script).Want(0)
	wantMasked(t, p.Run("exec", "--box", "ref", "--", "sh", "-c", "cat ~/gh/cache/new work").Want(0, "release-2024"))
	p.Run("snapshot", "s", "--box", "ref").Want(0, "gh/cache/new")
	p.Run("exec", "--from", "s", "--", "sh", "-c", "test ! -e ~/gh/cache/new && cat work").Want(0, "release-2024")
	wantNotStored(t, p)
}

func TestAFolderBringsItsLinkedLoginAndMasksNoPlainSetting(t *testing.T) {
	p := loginProject(t, testkit.Files{"gh/branch": "main\n", "gh/db": "sesame\n", "newer/other": "true\n"})
	testkit.Shell(t, p.Dir, "ln -s ../login.json gh/login; ln -s ../newer gh/more; ln -s /bin/sh gh/tool")
	p.Run("up", "--name", "ref", "--copy", "gh:gh").Want(0, "more in ", "is copied as a symlink to ../newer", "as a symlink to /bin/sh")
	o := p.Run("exec", "--box", "ref", "--copy", "newer:gh", "--", "sh", "-c", "cd gh; cat branch other db login").Want(0)
	if want := "main\ntrue\n***\n***"; o.Stdout != want {
		t.Errorf("got %q, want %q", o.Stdout, want)
	}
	p.Run("snapshot", "s", "--box", "ref").Want(0)
	p.Run("exec", "--from", "s", "--", "sh", "-c", "test -L gh/tool && test ! -e gh/login").Want(0)
}

func TestASensitiveStepShowsAMistakeInItsOwnText(t *testing.T) {
	p := loginProject(t, testkit.Files{
		"e2e/journeys/writes.toml": `steps = [{ type = "copy", from = "../login.json", to = "ref:c", sensitive = true }]`,
		"e2e/journeys/absent.toml": `steps = [{ type = "shell", on = "nowhere", run = "true", sensitive = true }]`,
	})
	up(p, "--name", "ref")
	p.Run("run", "--keep=never").Want(1, "which a journey only ever reads from", `no lab or box named "nowhere"`)
}
