//go:build slow

package platforms_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func TestEveryPackagePassesVetForMacOS(t *testing.T) {
	testkit.DependOnSources(t)
	testkit.Shell(t, testkit.Root(t), "CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet -tags slow ./...")
}

func TestWhatMacOSLacksIsUnavailableAndNeverPasses(t *testing.T) {
	const step = "[[steps]]\ntype = 'shell'\nrun = 'echo a | cat'\n"
	const neverRan = "[[assertions]]\nkind = 'ran'\nprogram = 'cat'\ntimes = 0\n"
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/plain.toml":   step,
		"e2e/journeys/traced.toml":  step + neverRan,
		"e2e/journeys/spied.toml":   "[[setup]]\ntype = 'stub'\nprogram = 'cat'\npassthrough = true\n" + step + neverRan + "where = 'stdin != \"\"'\n",
		"e2e/journeys/desktop.toml": "[[setup]]\ntype = 'desktop'\naction = 'start'\n" + step,
	})
	p.Binary = filepath.Join(t.TempDir(), "journey")
	testkit.Shell(t, testkit.Root(t), `CGO_ENABLED=0 go build -buildvcs=false -ldflags="$1" -o "$2" ./cmd/journey`, platform.LikeMacFlag, p.Binary)
	for command, want := range map[string]string{
		"traced":                 "add a stub",
		"spied":                  "piped to a spy on macOS",
		"desktop":                "a desktop needs Linux",
		"plain --driver sandbox": "it needs Linux",
	} {
		args := strings.Fields(command + " --json --keep=never")
		if row := p.Run(args...).Want(1).Row(args[0]); row.Outcome != report.OutcomeUnavailable || !strings.Contains(row.Reason, want) {
			t.Errorf("%s: got %s: %s", command, row.Outcome, row.Reason)
		}
	}
	// No check depends on --trace, so the row passes, and says what was not seen.
	p.Run("plain", "--trace").Want(0, "unseen", "cannot be traced")
	p.Write(testkit.Files{"journey.toml": `driver = ["sandbox", "local"]`})
	p.Run("plain").Want(0, "using the local driver")
	p.WantNothingLeft()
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
	// Some tests run journey as another user, and a copy into a box goes through a temporary file.
	must(t, os.Chmod(base, 0o755))
	must(t, os.Chmod(filepath.Join(base, "private", folders), 0o777))
	must(t, os.Symlink("private/var", filepath.Join(base, "var")))

	for _, name := range strings.Fields(testkit.Shell(t, testkit.Root(t), "ls tests/fast")) {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command("go", "test", "-v", "-count=1", "-vet=off", "-ldflags="+platform.LikeMacFlag, "./tests/fast/"+name)
			cmd.Dir = testkit.Root(t)
			cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "TMPDIR="+base+"/"+folders)
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Errorf("%v\n%s", err, out)
			}
			count := func(status string) int { return strings.Count(string(out), "--- "+status) }
			t.Logf("%d tests and subtests passed, and %d were left out", count("PASS"), count("SKIP"))
		})
	}
}
