package snapshots

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/testkit"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratch is a temporary folder that may come to hold read-only ones.
func scratch(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "snap")
	must(t, err)
	t.Cleanup(func() { must(t, box.RemoveAll(dir)) })
	dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	return dir
}

func newRoots(t testing.TB, dir, name string) Roots {
	t.Helper()
	r := Roots{Box: filepath.Join(dir, name), Repo: "/repos/" + name, Stage: "/repos/" + name + "/.journey/stage/" + name}
	must(t, os.Mkdir(r.Box, 0o700))
	return r
}

// sh runs a script in the box, with $BOX, $STAGE and $REPO set, and gives its output.
func sh(t testing.TB, r Roots, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.Box
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.Box, "BOX=" + r.Box, "STAGE=" + r.Stage, "REPO=" + r.Repo, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s\nfrom: %s", err, out, script)
	}
	return string(out)
}

func save(t testing.TB, s Store, r Roots, parent string) (digest string, warnings []string) {
	t.Helper()
	digest, warnings, err := s.Save(t.Context(), r, SaveOptions{Parent: parent})
	must(t, err)
	return digest, warnings
}

func open(t testing.TB, s Store, digest string) *Snapshot {
	t.Helper()
	snap, err := s.Open(digest)
	must(t, err)
	t.Cleanup(snap.Close)
	return snap
}

// look describes all that a fork must keep of each file under root. It shares no code with the package.
func look(t testing.TB, root string) map[string]string {
	t.Helper()
	seen, firstName := map[string]string{}, map[uint64]string{}
	var visit func(rel string)
	visit = func(rel string) {
		path := filepath.Join(root, rel)
		info, err := os.Lstat(path)
		must(t, err)
		st := info.Sys().(*syscall.Stat_t)
		text := fmt.Sprint(info.Mode(), " ", info.ModTime().UnixNano(), " ", st.Uid, ":", st.Gid)
		if !info.IsDir() {
			if firstName[st.Ino] == "" {
				firstName[st.Ino] = rel
			}
			text += fmt.Sprint(" links ", st.Nlink, " of ", firstName[st.Ino])
		}
		if need := fs.FileMode(0o400); os.Getuid() != 0 && info.Mode().Type()&^fs.ModeDir == 0 {
			if info.IsDir() {
				need = 0o500
			}
			if info.Mode()&need != need {
				must(t, os.Chmod(path, info.Mode()|need))
				defer func() { must(t, os.Chmod(path, info.Mode())) }()
			}
		}
		text += lookAtAttrs(path)
		switch info.Mode().Type() {
		case fs.ModeSymlink:
			target, err := os.Readlink(path)
			must(t, err)
			text += " -> " + target
		case fs.ModeDir:
			children, err := os.ReadDir(path)
			must(t, err)
			for _, child := range children {
				visit(filepath.Join(rel, child.Name()))
			}
		case 0:
			data, err := os.ReadFile(path)
			must(t, err)
			text += fmt.Sprintf(" %d bytes %.8x", len(data), sha256.Sum256(data))
		}
		seen[rel] = text
	}
	visit(".")
	delete(seen, ".")
	return seen
}

func wantSame(t testing.TB, got, want map[string]string, context ...any) {
	t.Helper()
	both := maps.Clone(got)
	maps.Copy(both, want)
	for _, rel := range slices.Sorted(maps.Keys(both)) {
		if got[rel] != want[rel] {
			t.Errorf("%s:\n got %s\nwant %s", rel, got[rel], want[rel])
		}
	}
	if t.Failed() {
		t.Fatal(context...)
	}
}

// alsoNotRoot runs the test again as nobody, where it is running as root, to whom no folder is closed.
func alsoNotRoot(t *testing.T) {
	t.Helper()
	if os.Getuid() != 0 {
		return
	}
	dir := scratch(t)
	must(t, os.Chmod(dir, 0o755))
	self, err := os.Executable()
	must(t, err)
	must(t, exec.Command("cp", self, dir+"/test").Run())
	cmd := exec.Command(dir+"/test", "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("as nobody: %v\n%s", err, out)
	}
}

// mounted returns a folder with a file system of its own.
func mounted(t *testing.T, args ...string) string {
	t.Helper()
	dir := scratch(t)
	if out, err := exec.Command("mount", append(args, dir)...).CombinedOutput(); err != nil {
		testkit.Missing(t, fmt.Sprintf("this test mounts a file system, which needs root: %v: %s", err, out))
	}
	t.Cleanup(func() { must(t, exec.Command("umount", "-l", dir).Run()) })
	return dir
}

func lookAtAttrs(path string) (text string) {
	buf := make([]byte, 4096)
	n, _ := unix.Llistxattr(path, buf)
	for _, name := range slices.Sorted(strings.SplitSeq(string(buf[:max(n, 0)]), "\x00")) {
		if n, err := unix.Lgetxattr(path, name, buf); err == nil {
			text += fmt.Sprintf(" %s=%q", name, buf[:n])
		}
	}
	return text
}
