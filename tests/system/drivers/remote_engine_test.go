//go:build slow

package drivers_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestAnEngineThatIsReachedOverSSHRunsAndKeepsABox(t *testing.T) {
	w := on(t, "docker", testkit.New(t, journeys(map[string]string{"fails": `steps = [{ type = "shell", run = "echo clue >note; exit 1" }]`})))
	server := sshd(t)
	ssh, err := exec.LookPath("ssh")
	must(t, err)
	w.Write(testkit.Files{"bin/ssh": "#!/bin/sh\nexec " + ssh + " " + strings.Join(server.Options, " ") + " \"$@\"\n"})
	w.Env = append(w.Env, "DOCKER_HOST=ssh://"+server.Target, "PATH="+filepath.Join(w.Dir, "bin")+":"+os.Getenv("PATH"))

	kept := wantRow(t, w.Run("fails", "--driver", "docker", "--json"), "fails", "fail")
	if mounts := docker(t, "inspect", "--format", "{{range .Mounts}}{{.Type}}{{end}}", w.containers()[0]); mounts != "volume" {
		t.Errorf("the container's mounts are %q", mounts)
	}
	w.Run("exec", "--box", kept.BoxID, "--", "cat", "note").Want(0, "clue")
	w.Run("down", "--all").Want(0)
	w.wantNothingLeft()
}
