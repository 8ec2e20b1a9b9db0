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

// withLoggedEngine returns a world on docker with a cache folder of its own, which it returns too.
// The engine runs the shell line before, and logs its calls.
func withLoggedEngine(t *testing.T, before string, texts map[string]string) (w *world, cache string) {
	t.Helper()
	if enforcing, _ := os.ReadFile("/sys/fs/selinux/enforce"); string(enforcing) == "1" {
		t.Skip("under SELinux the worker is never mounted")
	}
	w = on(t, "docker", testkit.New(t, journeys(texts)))
	cache = t.TempDir()
	w.Env = append(w.Env, "XDG_CACHE_HOME="+cache)
	w.Write(testkit.Files{"engine": "#!/bin/bash\necho \"$1\" >>\"$0.log\"\n" + before + "\nexec docker \"$@\"\n"})
	w.configure(fmt.Sprintf("command = %q\n", w.Dir+"/engine"))
	return w, cache
}

func TestABoxNeedsNoUploadOrExecAndCannotChangeItsWorker(t *testing.T) {
	t.Parallel()
	w, _ := withLoggedEngine(t, "", map[string]string{
		"j": `steps = [{ type = "shell", run = "chmod 700 /journey/journey-*", expect_returncode = 1, expect = 'stderr contains "Read-only"' }]`,
	})
	w.Run("j", "--driver", "docker").Want(0)
	if calls := strings.Fields(w.Read("engine.log")); !slices.Contains(calls, "start") || slices.Contains(calls, "cp") || slices.Contains(calls, "exec") {
		t.Errorf("the calls were %q", calls)
	}
	w.wantNothingLeft()
}

func TestTheWorkerIsUploadedToAnEngineThatCannotSeeOurFiles(t *testing.T) {
	t.Parallel()
	w, _ := withLoggedEngine(t, `set -- "${@/source=/source=/elsewhere}"`, map[string]string{"one": trivial, "two": trivial})
	w.Run("matrix", "--driver", "docker", "-j", "1").Want(0, "2 passed")
	if log := w.Read("engine.log"); strings.Count(log, "create\n") != 3 || strings.Count(log, "cp\n") != 2 {
		t.Errorf("want one mount tried and two uploads, got %q", strings.Fields(log))
	}
	w.wantNothingLeft()
}

func TestAKeptBoxHasNoLogAndOpensAfterItsWorkerLeftTheCache(t *testing.T) {
	t.Parallel()
	w, cache := withLoggedEngine(t, "", map[string]string{"fails": `steps = [{ type = "shell", run = "echo clue | tee note; exit 1" }]`})
	kept := wantRow(t, w.Run("fails", "--driver", "docker", "--json"), "fails", "fail")
	if driver := docker(t, "inspect", "--format", "{{.HostConfig.LogConfig.Type}}", w.containers()[0]); driver != "none" {
		t.Errorf("the worker's output went to the log driver %s", driver)
	}
	wantOpens := func() {
		t.Helper()
		must(t, os.RemoveAll(filepath.Join(cache, "journey")))
		w.Run("exec", "--box", kept.BoxID, "--", "sh", "-c", "cat note; echo workers $(ps | grep -c '__worke[r]')").Want(0, "clue", "workers 1")
	}
	wantOpens()

	w.Write(testkit.Files{"newer": w.Read(w.Binary) + "another version"})
	w.configure(fmt.Sprintf("[drivers.workers]\nlinux-%s = \"newer\"\n", runtime.GOARCH))
	wantOpens()
	w.Run("down", "--all").Want(0)
	w.wantNothingLeft()
}

func TestTheContainerOfABoxThatIsUpKeepsRunning(t *testing.T) {
	t.Parallel()
	w := on(t, "docker", testkit.New(t, nil))
	w.Run("up", "--driver", "docker", "--name", "ref").Want(0)
	docker(t, "exec", w.containers()[0], "true")
	w.Run("down", "ref").Want(0)
	w.wantNothingLeft()
}
