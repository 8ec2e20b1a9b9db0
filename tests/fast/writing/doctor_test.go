package writing_test

import (
	"os"
	"strings"
	"testing"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/testkit"
)

// findings gives doctor's, by name, each as one line.
func findings(out *testkit.Outcome) map[string]string {
	var doc struct{ Findings []engine.Finding }
	out.JSON(&doc)
	lines := map[string]string{}
	for _, f := range doc.Findings {
		lines[f.Name] = strings.Join([]string{string(f.Status), f.Detail, f.Fix}, ": ")
	}
	return lines
}

func TestDoctorOnABareMachineSaysHowToGetEachThing(t *testing.T) {
	t.Parallel()
	p := bare(t, testkit.Files{"bin/tmux": "#!/bin/sh\necho tmux 2.9a\n"}).NotRoot()
	p.Env = append(p.Env, "PATH="+p.Dir+"/bin")
	found := findings(p.Run("doctor", "--json").Want(0))
	wantText(t, found["local"], "ok: ")
	wantText(t, found["git"], "missing: ", "apt-get install git")
	wantText(t, found["tmux"], "missing: ", "3.3 or later")
	for _, name := range []string{"docker", "ssh", "lima"} {
		wantText(t, found[name], "missing: ", "install ")
	}
	remedy := "install "
	if !platform.Current().Desktops {
		remedy = "use the docker, ssh or lima driver"
	}
	for _, name := range []string{"x11-openbox", "x11-mutter", "wayland", "gnome-x11", "gnome-wayland"} {
		wantText(t, found[name], "missing: ", remedy)
	}
	if entries, _ := os.ReadDir(p.Dir); len(entries) != 1 {
		t.Errorf("doctor left files: %v", entries)
	}
	p.WantNothingLeft()
	p.Env = append(p.Env, "JOURNEY_BOXES="+p.Dir+"/bin/tmux")
	p.Run("doctor").Want(1, "broken", "JOURNEY_BOXES", "journey init")
}

func TestDoctorTriesWhatAProjectRequiresAndReachesNoMachine(t *testing.T) {
	t.Parallel()
	const spy = "#!/bin/sh\necho \"${0##*/} $*\" >>\"${0%/*}/calls\"\n[ \"$1\" = version ] || { echo 'No such image' >&2; exit 1; }\n"
	const project = `
secrets = ["TOKEN"]
cli.argv = ["sh"]
capabilities = { gpu = ["false"], disk = ["true"] }
drivers = { docker.image = "mine:1", ssh.target = "ann@build.invalid" }
`
	p := testkit.New(t, testkit.Files{
		"journey.toml": project, "bin/docker": spy, "bin/ssh": spy, "bin/limactl": spy,
		"e2e/checkpoints/c.toml":   `requires = ["no-such-tool"]`,
		"e2e/journeys/plain.toml":  "requires = [\"disk\"]\n[[steps]]\n",
		"e2e/journeys/train.toml":  "requires = [\"gpu\"]\n[matrix]\nn = [1, 2]\n[[steps]]\n",
		"e2e/journeys/seeded.toml": "seed = \"c\"\n[[steps]]\n",
	})
	p.Env = []string{"PATH=" + p.Dir + "/bin:" + os.Getenv("PATH"), "TOKEN="}
	found := findings(p.Run("doctor", "--json").Want(0))
	wantText(t, found["product"], "ok: ", "/sh, sha256 ")
	wantText(t, found["docker"], "missing: ", "docker pull mine:1")
	wantText(t, found["ssh"], "untried: ", "ann@build.invalid", "journey warmup --driver ssh")
	wantText(t, found["secret TOKEN"], "missing: ", "export TOKEN")
	wantText(t, found["requires disk"], "ok: for plain")
	wantText(t, found["requires gpu"], "missing: ", "returncode 1", "for train [n=1] and 1 more")
	wantText(t, found["requires no-such-tool"], "missing: ", "for seeded @ c")
	wantText(t, found["rows"], "1 of 4 would run")
	if calls := p.Read("bin/calls"); calls != "docker image inspect mine:1\ndocker version\ndocker image inspect mine:1\n" {
		t.Errorf("doctor ran:\n%s", calls)
	}

	p.Write(testkit.Files{"journey.toml": project + `cli.build = ["sh", "-c", "echo no compiler; exit 1"]`})
	p.Run("doctor").Want(1, "broken", "no compiler")
	p.Write(testkit.Files{"journey.toml": "clii = 1"})
	p.Run("doctor").Want(1, "journey.toml:1", "journey check", "tmux")
	p.WantNothingLeft()
}
