//go:build slow

package platforms_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// underQEMU runs its arguments where the kernel hands arm64 programs to qemu, as journey starts itself again.
// From Linux 6.7 a user namespace has a table of its own for that, so the machine's is not changed.
const underQEMU = `#!/bin/sh
exec unshare --user --map-root-user --mount sh -ec '
mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
printf "%s" ":arm64:M:18:\xb7\x00::$(command -v qemu-aarch64):P" >/proc/sys/fs/binfmt_misc/register
exec "$@"' sh "$(dirname "$0")/journey-arm64" "$@"
`

func TestTheArm64BuildRunsTheTodoExample(t *testing.T) {
	testkit.Need(t, "qemu-aarch64", "unshare")
	p := testkit.Example(t, "todo")
	testkit.Shell(t, testkit.Root(t), `CGO_ENABLED=0 GOARCH=arm64 go build -buildvcs=false -o "$1" ./cmd/journey`, filepath.Join(p.Dir, "bin/journey-arm64"))
	p.Write(testkit.Files{"bin/emulated": underQEMU})
	want := p.Run("run", "--json").Want(0).Report().PassCount

	p.Binary = filepath.Join(p.Dir, "bin/emulated")
	outcome := p.Run("run", "--json", "--no-skips").Want(0)
	if doc := outcome.Report(); doc.Platform != "linux/arm64" || doc.PassCount != want {
		t.Errorf("want %d passes on linux/arm64 from %s", want, outcome)
	}
	p.Write(testkit.Files{"todo": strings.Replace(p.Read("todo"), "set -eu", "exit 3", 1)})
	p.Run("run", "--keep=never").Want(1, "FAIL")
	p.WantNothingLeft()
}
