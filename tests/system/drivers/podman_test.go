//go:build slow

package drivers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// podmanScript is Podman with a store of its own, in the folder of the script. It uses runc, since crun refuses hybrid cgroups.
const podmanScript = `#!/bin/sh
dir=$(dirname "$0")
exec podman --runtime runc --root "$dir/store" --runroot "$dir/run" --tmpdir "$dir/tmp" --network-config-dir "$dir/networks" "$@"
`

// podman is the path of a podmanScript.
type podman string

func (p podman) run(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(testkit.Shell(t, "/", `log=$(dirname "$1")/log; "$@" 2>"$log" || { cat "$log"; exit 1; }`, append([]string{string(p)}, args...)...))
}

// newPodman returns an engine that has an image from imageWithSettings, and the image's name there.
func newPodman(t *testing.T) (podman, string) {
	testkit.Need(t, "podman", "runc")
	dir, err := os.MkdirTemp("", "pm") // Podman refuses a long path
	must(t, err)
	engine := podman(filepath.Join(dir, "podman"))
	must(t, os.WriteFile(string(engine), []byte(podmanScript), 0o755))
	t.Cleanup(func() {
		left := engine.run(t, "ps", "--all", "--quiet") + engine.run(t, "volume", "ls", "--quiet")
		if networks := engine.run(t, "network", "ls", "--quiet"); left != "" || networks != "podman" {
			t.Errorf("left on Podman: %q, and the networks %q", left, networks)
		}
		engine.run(t, "rm", "--all", "--force", "--time", "0")
		testkit.Shell(t, "/", `umount "$1/store/overlay" 2>/dev/null || :; rm -rf "$1"`, dir)
	})
	testkit.Shell(t, dir, `docker save "$1" >image.tar`, imageWithSettings(t))
	engine.run(t, "load", "--input", dir+"/image.tar")
	return engine, engine.run(t, "images", "--quiet")
}

func TestPodmanPassesTheSuiteAndRunsLabs(t *testing.T) {
	engine, name := newPodman(t)
	config := fmt.Sprintf("[drivers]\nguest_env = [\"JAVA_HOME\"]\n[drivers.docker]\ncommand = %q\nimage = %q\n", engine, name)
	// Podman's default limits are above the hard limits of many CI machines.
	config += `options = ["--ulimit", "nofile=1024:1024", "--ulimit", "nproc=4096:4096"]` + "\n"

	t.Run("suite", func(t *testing.T) {
		w := conformance(t, "local")
		w.Run("capture-refresh", "helper").Want(0)
		w.driver = "docker"
		w.configure(config)
		w.wantConformance("-j", "2")
		w.WantNothingLeft()
	})

	t.Run("limit", func(t *testing.T) {
		p := testkit.New(t, journeys(map[string]string{"j": trivial}))
		p.Write(testkit.Files{"journey.toml": strings.Replace(config, "1024:1024", "4000000000:4000000000", 1)})
		p.Run("j", "--driver", "docker").Want(1, "ERROR", "lower them under [drivers.docker]")
	})

	t.Run("labs", func(t *testing.T) {
		p := testkit.New(t, journeys(map[string]string{
			"settings": usesAnImagesSettings(name),
			"by-name": `steps = [{ type = "lab", lab = "server", action = "up", command = ["httpd", "-f", "-h", "/etc"], ready = "nc 127.0.0.1 80 </dev/null" },
				{ type = "http_get", url = "http://server/passwd", expect = 'stdout startsWith "root:"' },
				{ type = "shell", run = "echo clue >note; exit 1" }]`,
		}))
		p.Write(testkit.Files{"journey.toml": config})
		wantRow(t, p.Run("settings", "--json", "--keep=never"), "settings", "pass")
		kept := wantRow(t, p.Run("by-name", "--driver", "docker", "--json"), "by-name", "fail")
		p.Run("ssh", "--box", kept.BoxID, "--", "cat", "note").Want(0, "clue")
		p.Run("down", "--all").Want(0)
		p.WantNothingLeft()
	})
}
