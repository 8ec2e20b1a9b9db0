package drivers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// withLoggedEngine returns a world on docker, whose engine logs each call and then runs the shell line before.
func withLoggedEngine(t *testing.T, before string, texts map[string]string) *world {
	t.Helper()
	if enforcing, _ := os.ReadFile("/sys/fs/selinux/enforce"); string(enforcing) == "1" {
		t.Skip("under SELinux the worker is never mounted")
	}
	w := on(t, "docker", testkit.New(t, journeys(texts)))
	w.Write(testkit.Files{"engine": "#!/bin/bash\necho \"$1\" >>\"$0.log\"\n" + before + "\nexec docker \"$@\"\n"})
	w.configure(fmt.Sprintf("command = %q\n", w.Dir+"/engine"))
	return w
}

func TestABoxNeedsNoUploadOrExecAndCannotDisturbItsWorker(t *testing.T) {
	t.Parallel()
	w := withLoggedEngine(t, "", map[string]string{
		// Programs in containers often log to the output of the first process.
		"j": `steps = [{ type = "shell", run = "echo a line | tee /proc/1/fd/1 /proc/1/fd/2" },
			{ type = "shell", run = "chmod 700 /journey/journey-*", expect_returncode = 1, expect = 'stderr contains "Read-only"' }]`,
	})
	w.Run("j", "--driver", "docker").Want(0)
	if calls := strings.Fields(w.Read("engine.log")); !slices.Contains(calls, "start") || slices.Contains(calls, "cp") || slices.Contains(calls, "exec") {
		t.Errorf("the calls were %q", calls)
	}
	w.wantNothingLeft()
}

func TestTheWorkerIsUploadedToAnEngineThatCannotSeeOurFiles(t *testing.T) {
	t.Parallel()
	w := withLoggedEngine(t, `set -- "${@/source=/source=/elsewhere}"`, map[string]string{"one": trivial, "two": trivial})
	w.Run("matrix", "--driver", "docker", "-j", "1").Want(0, "2 passed")
	if log := w.Read("engine.log"); strings.Count(log, "create\n") != 3 || strings.Count(log, "cp\n") != 2 {
		t.Errorf("want one mount tried and two uploads, got %q", strings.Fields(log))
	}
	w.wantNothingLeft()
}

func TestAKeptBoxHasNoLogAndOpensAfterItsWorkerLeftTheCache(t *testing.T) {
	t.Parallel()
	w := withLoggedEngine(t, "", map[string]string{"fails": `steps = [{ type = "shell", run = "echo clue | tee note; exit 1" }]`})
	cache := t.TempDir()
	w.Env = append(w.Env, "XDG_CACHE_HOME="+cache)
	kept := wantRow(t, w.Run("fails", "--driver", "docker", "--json"), "fails", "fail")
	if driver := docker(t, "inspect", "--format", "{{.HostConfig.LogConfig.Type}}", w.containers()[0]); driver != "none" {
		t.Errorf("the worker's output went to the log driver %s", driver)
	}
	wantOpens := func() {
		t.Helper()
		must(t, os.RemoveAll(filepath.Join(cache, "journey")))
		w.Run("exec", "--box", kept.BoxID, "--", "sh", "-c", "cat note; echo workers $(ps | grep -c '__worke[r]')").Want(0, "clue", "workers 1\n")
	}
	wantOpens()

	w.Write(testkit.Files{"newer": w.Read(testkit.StaticBinary(t)) + "another version"})
	w.configure(fmt.Sprintf("[drivers.workers]\nlinux-%s = \"newer\"\n", runtime.GOARCH))
	wantOpens()

	volume := docker(t, "inspect", "--format", "{{range .Mounts}}{{.Name}}{{end}}", w.containers()[0])
	docker(t, "volume", "inspect", volume)
	w.Run("down", "--all").Want(0)
	if left := docker(t, "volume", "ls", "--quiet", "--filter", "name="+volume); left != "" {
		t.Errorf("the volume %s was left", left)
	}
	w.wantNothingLeft()
}

func TestABoxThatIsUpKeepsRunningAndGetsEachRunsProduct(t *testing.T) {
	t.Parallel()
	const refuses = `{ type = "shell", on = "ref", refusal = "no", soft = true, run = "cd {repo_root}; %s; echo no; exit 1" }`
	w := on(t, "docker", testkit.New(t, testkit.Files{
		"journey.toml": `cli = { argv = ["sh", "{stage}/p"], build = ["cp", "p", "{stage}"] }`,
		"p":            "echo old",
		".gitignore":   "build/\n",
	}))
	testkit.Shell(t, w.Dir, "git init -q")
	w.Run("up", "--driver", "docker", "--name", "ref").Want(0)
	docker(t, "exec", w.containers()[0], "true")

	w.Write(testkit.Files{"p": "echo new"})
	w.Write(journeys(map[string]string{
		"product": `steps = [{ type = "copy", from = "ref:~", to = "home" }, { on = "ref", argv = ["a"], expect_stdout = "new\n" },
			{ type = "shell", on = "ref", run = "sh {repo_root}/p", expect_stdout = "new\n" },
			` + fmt.Sprintf(refuses, "mkdir build __pycache__; touch build/a __pycache__/a") + `]`,
		"writes": `steps = [` + fmt.Sprintf(refuses, "echo x >data") + `]`,
	}))
	w.Run("product").Want(0)
	w.Run("writes", "--keep=never").Want(1, "created {repo_root}/data")
	w.Run("down", "ref").Want(0)
	w.wantNothingLeft()
}
