//go:build slow

package drivers_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/testkit"
)

// limactlScript runs the real limactl, which refuses root, as the user nobody. The home is the script's folder.
// Emulation on a busy machine may need longer than limactl waits by default.
const limactlScript = `#!/bin/sh
export HOME="$(dirname "$0")" TMPDIR=/tmp
[ "$1" != start ] || set -- "$@" --timeout 30m
exec setpriv --reuid=65534 --regid=65534 --clear-groups "$HOME/lima/bin/limactl" "$@"
`

// limaTemplate is a machine that downloads nothing, and that emulation can boot in a few minutes.
const limaTemplate = `vmType: qemu
cpus: 1
memory: 1GiB
disk: 2GiB
firmware: {legacyBIOS: true}
vmOpts: {qemu: {cpuType: {x86_64: qemu64}}}
containerd: {system: false, user: false}
user: {name: tester, uid: 1000, home: /home/tester}
mounts: [{location: "~"}]
provision: [{mode: dependency, skipDefaultDependencyResolution: true, script: "#!/bin/sh"}]
images:
- location: DIR/image/disk.qcow2
  kernel: {location: DIR/image/kernel, cmdline: root=/dev/vda rw console=ttyS0 quiet mitigations=off no_timer_check}
  initrd: {location: DIR/image/initrd}
`

// realLima is an installation of Lima with no machines.
type realLima struct {
	t   *testing.T
	dir string
}

// newLima builds Lima and an image once, into $JOURNEY_TEST_LIMA or else .journey/lima, and installs them for one test.
func newLima(t *testing.T) realLima {
	testkit.Need(t, "qemu-system-x86_64", "qemu-img", "debootstrap", "mkfs.ext4", "setpriv", "ssh")
	if os.Getuid() != 0 {
		testkit.Missing(t, "debootstrap needs root")
	}
	built := cmp.Or(os.Getenv("JOURNEY_TEST_LIMA"), filepath.Join(testkit.Root(t), ".journey", "lima"))
	testkit.Shell(t, "testdata/lima", `for part in lima image; do
		test -d "$1/$part" || { "./build-$part.sh" "$1/$part.new" && mv "$1/$part.new" "$1/$part"; }; done`, built)

	dir, err := os.MkdirTemp("", "lima") // the paths of its sockets must be short
	must(t, err)
	l := realLima{t, dir}
	t.Cleanup(func() {
		if left := l.run("list", "--quiet"); left != "" {
			t.Errorf("machines were left: %s", left)
			l.run(append([]string{"delete", "--force"}, strings.Fields(left)...)...)
		}
		must(t, os.RemoveAll(dir))
	})
	must(t, os.WriteFile(dir+"/limactl", []byte(limactlScript), 0o755))
	must(t, os.WriteFile(dir+"/machine.yaml", []byte(strings.ReplaceAll(limaTemplate, "DIR", dir)), 0o644))
	testkit.Shell(t, dir, `cp -R "$1/lima" "$1/image" .; mkdir -p .lima/_config; chown -R 65534:65534 .`, built)
	return l
}

func (l realLima) run(args ...string) string {
	l.t.Helper()
	const script = `export LIMA_HOME=$PWD/.lima; ./limactl "$@" 2>log || { cat log; exit 1; }`
	return strings.TrimSpace(testkit.Shell(l.t, l.dir, script, args...))
}

// use sets a project up for this Lima. It returns the table of journey.toml.
func (l realLima) use(p *testkit.Project) string {
	p.Env = append(p.Env, "PATH="+l.dir+":"+os.Getenv("PATH"), "LIMA_HOME="+l.dir+"/.lima")
	p.Patience = 4 * drivers.TraitsOf(drivers.Lima).BootTime
	return fmt.Sprintf("[drivers.lima]\ntemplate = %q\n", l.dir+"/machine.yaml")
}

// This needs an idle processor: Lima gives a lab two minutes to ask for its address, whatever the timeout.
func TestARealLimaMachinePassesTheSuite(t *testing.T) {
	lima := newLima(t)
	w := conformance(t, "local")
	w.Run("capture-refresh", "helper").Want(0)
	w.driver = "lima"
	w.configure(lima.use(w.Project) + `options = ["--plain"]`) // it saves a third of each boot
	w.wantConformance("-j", "1")
	w.WantNothingLeft()
}

func TestARealLimaMachineHidesTheUsersMountsAndIsReachedAgainAfterARestart(t *testing.T) {
	lima := newLima(t)
	must(t, os.WriteFile(lima.dir+"/.lima/_config/default.yaml", []byte(`mounts: [{location: "~", writable: true}]`), 0o644))
	p := testkit.New(t, journeys(map[string]string{
		"mounts": `steps = [{ type = "lab", lab = "a", action = "up", driver = "lima", mounts = [{ from = "e2e", to = "/e2e" }] }]`,
		"restarts": `vars.machine = "none"
			steps = [{ type = "lab", lab = "vm", action = "attach", driver = "lima", target = "{machine}", user = "root" },
			{ type = "shell", on = "vm", run = "id -un >note; cat /proc/sys/kernel/random/boot_id", save = { boot = "stdout" } },
			{ type = "shell", run = "limactl stop {machine} && limactl start {machine}", timeout = "30m" },
			{ type = "shell", on = "vm", run = "cat note /proc/sys/kernel/random/boot_id", expect = ['stdout startsWith "root"', '!(stdout contains boot)'] }]`,
	}))
	p.Write(testkit.Files{"journey.toml": "pass_env = [\"LIMA_HOME\"]\n" + lima.use(p)})
	wantRow(t, p.Run("mounts", "--json", "--keep=never").Want(1), "mounts", "error", "default.yaml")

	p.Run("up", "--driver", "lima", "--name", "dev").Want(0, "plain mode")
	machine := lima.run("list", "--quiet")
	if mounts := lima.run("list", "--format", "{{len .Config.Mounts}}"); mounts != "0" {
		t.Errorf("the machine has %s mounts", mounts)
	}
	wantRow(t, p.Run("restarts", "--var", "machine="+machine, "--json", "--keep=never"), "restarts", "pass")
	p.Run("down", "dev").Want(0)
}

func TestTheKeyOfALimaCheckpointFollowsWhatTheTemplateResolvesTo(t *testing.T) {
	lima := newLima(t)
	t.Setenv("PATH", lima.dir+":"+os.Getenv("PATH"))
	t.Setenv("LIMA_HOME", lima.dir+"/.lima")
	t.Setenv("JOURNEY_BOXES", t.TempDir())
	platform := func() string {
		set := drivers.Open(drivers.Config{}, lima.dir, func(string) {})
		defer set.Close(false)
		driver, err := set.Get(t.Context(), drivers.Lima)
		must(t, err)
		text, err := driver.Platform(t.Context(), "")
		must(t, err)
		return text
	}
	// An upgrade of Lima changes the base of template://default, and not its name.
	setSystem := func(name string) {
		testkit.Shell(t, lima.dir, `sed -i "s,template:_images/.*,template:_images/$1," lima/share/lima/templates/default.yaml`, name)
	}
	setSystem("debian-12")
	before := platform()
	if again := platform(); again != before {
		t.Errorf("the platform was %s, and then %s", before, again)
	}
	setSystem("debian-13")
	if platform() == before {
		t.Error("another system has the same platform")
	}
}
