//go:build slow

package platforms_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/testkit"
)

func TestEveryPackagePassesVetForMacOS(t *testing.T) {
	testkit.DependOnSources(t)
	testkit.Shell(t, testkit.Root(t), "CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet -tags slow ./...")
}

// A test of what only Linux has skips there, by testkit.LinuxOnly. This one runs all the others.
func TestTheFastTierPassesWithTheTraitsOfMacOS(t *testing.T) {
	testkit.DependOnSources(t)
	base, err := os.MkdirTemp("/tmp", "")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(base)) })
	// The temporary folder is as long as a Mac's, and behind a link as that is.
	const folders = "var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T/"
	must(t, os.MkdirAll(filepath.Join(base, "private", folders), 0o755))
	// Some tests run journey as another user.
	must(t, os.Chmod(base, 0o755))
	must(t, os.Chmod(filepath.Join(base, "private", folders), 0o777))
	must(t, os.Symlink("private/var", filepath.Join(base, "var")))

	for _, name := range strings.Fields(testkit.Shell(t, testkit.Root(t), "ls tests/fast")) {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command("go", "test", "-count=1", "-vet=off", "-ldflags="+platform.LikeMacFlag, "./tests/fast/"+name)
			cmd.Dir = testkit.Root(t)
			cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "TMPDIR="+base+"/"+folders)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
