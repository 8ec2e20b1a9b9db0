package ci_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/journey/journey/internal/testkit"
)

// runner stands in for a machine of GitHub's: it has a home, and the files through which a step sets variables.
type runner struct {
	*testkit.Project
	home    string
	release string // the folder of the release's files
}

func newRunner(t *testing.T) *runner {
	testkit.Need(t, "curl", "shasum")
	r := &runner{Project: testkit.Example(t, "todo"), home: t.TempDir(), release: t.TempDir()}
	testkit.Shell(t, r.release, `mkdir "$1"; printf '#!/bin/sh\nexec "%s" "$@"\n' "$2" >"$1/journey"; chmod +x "$1/journey"
		tar -czf "$1.tar.gz" "$1"; shasum -a 256 "$1.tar.gz" >SHA256SUMS`,
		"journey-v1.2.3-"+runtime.GOOS+"-"+runtime.GOARCH, testkit.StaticBinary(t))
	// These say that the kernel restricts namespaces, and leave the real one alone.
	testkit.Shell(t, r.home, `mkdir bin temp; touch path env
		printf '#!/bin/sh\necho 1\n' >bin/sysctl; printf '#!/bin/sh\necho "sudo $*"\n' >bin/sudo; chmod +x bin/*`)
	return r
}

// run runs the shell steps of action.yml, and then a script. It stops at the first that fails.
func (r *runner) run(t *testing.T, version, script string) (output string, err error) {
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal([]byte(r.Read(filepath.Join(testkit.Root(t), "action.yml"))), &action); err != nil {
		t.Fatal(err)
	}
	for _, step := range append(action.Runs.Steps, struct{ Run string }{script}) {
		cmd := exec.Command("bash", "-eo", "pipefail", "-c", step.Run)
		cmd.Dir = r.Dir
		path := append(strings.Fields(r.Read(r.home+"/path")), r.home+"/bin", os.Getenv("PATH"))
		cmd.Env = append(r.Command().Env, "HOME="+r.home, "PATH="+strings.Join(path, ":"), "RUNNER_TEMP="+r.home+"/temp",
			"GITHUB_PATH="+r.home+"/path", "GITHUB_ENV="+r.home+"/env", "GITHUB_ACTION_PATH="+testkit.Root(t),
			"VERSION="+version, "URL=file://"+r.release)
		cmd.Env = append(cmd.Env, strings.Fields(r.Read(r.home+"/env"))...)
		out, err := cmd.CombinedOutput()
		output += string(out)
		if err != nil {
			return output, err
		}
	}
	return output, nil
}

func TestTheActionInstallsAndCachesCheckpoints(t *testing.T) {
	t.Parallel()
	out, err := newRunner(t).run(t, "v1.2.3", "journey run --checkpoint two-tasks; rm -rf .journey/snapshots; journey explain two-tasks")
	for _, want := range []string{"in the cache folder", "sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0"} {
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("want %q, got %v:\n%s", want, err, out)
		}
	}
}

func TestTheActionRefusesAnArchiveThatIsMissingOrDamaged(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	if out, err := r.run(t, "main", ""); err == nil || !strings.Contains(out, "is main a release") {
		t.Errorf("a branch as the version gave %v:\n%s", err, out)
	}
	testkit.Shell(t, r.release, `for archive in *.tar.gz; do echo >>"$archive"; done`)
	if out, err := r.run(t, "v1.2.3", ""); err == nil || !strings.Contains(out, "FAILED") {
		t.Errorf("a damaged archive gave %v:\n%s", err, out)
	}
}
