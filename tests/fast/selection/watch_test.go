package selection_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// watcher is a journey --watch whose output goes to a file in the project that it watches.
type watcher struct {
	t    *testing.T
	p    *testkit.Project
	read int
	stop func()
}

func startWatching(t *testing.T, p *testkit.Project, args ...string) *watcher {
	out, err := os.Create(filepath.Join(p.Dir, "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	cmd := p.Command(append(args, "--watch", "--keep=never")...)
	cmd.Stdout, cmd.Stderr = out, out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	return &watcher{t: t, p: p, stop: func() {
		_ = cmd.Process.Signal(syscall.SIGINT)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
			t.Errorf("it ended with %s\n%s", cmd.ProcessState, p.Read("output"))
		}
		p.WantNothingLeft()
	}}
}

// until gives what was printed up to the end of the round that says text.
func (w *watcher) until(text string) (said string) {
	w.t.Helper()
	pattern := regexp.MustCompile(`(?s)^.*?` + regexp.QuoteMeta(text) + `.*?watching for changes`)
	defer func() { w.t.Log(w.p.Read("output")[w.read-len(said):]) }()
	testkit.Eventually(w.t, "it says "+text, func() bool {
		said = pattern.FindString(w.p.Read("output")[w.read:])
		return said != ""
	})
	w.read += len(said)
	return said
}

var verdictLine = regexp.MustCompile(`(?m)^(?:PASS|FAIL|SKIP|ERROR) +[a-z]+|^built the product`)

// want waits for the round that says text, and checks what was built and run since the last.
func (w *watcher) want(text string, lines ...string) {
	w.t.Helper()
	var got []string
	for _, line := range verdictLine.FindAllString(w.until(text), -1) {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	wantList(w.t, got, lines...)
}

func TestWatchRunsWhatASavedFileAffects(t *testing.T) {
	t.Parallel()
	const greets, built = "covers = [\"src/**\"]\n[[steps]]\nexpect = 'stdout == \"hello\\n\"'\n", "built the product"
	const docs = "covers = [\"docs/**\"]\n"
	p := testkit.New(t, testkit.Files{
		"journey.toml": "[cli]\nargv = [\"{stage}/app\"]\nbuild = [\"sh\", \"-ec\", 'sh -n src/app; cp src/app \"$0\"; date +%N >out/stamp', \"{stage}\"]",
		".gitignore":   "out/", "out/stamp": "", "docs/a": "", "src/app": "#!/bin/sh\necho hello\n",
		"e2e/journeys/greets.toml": greets, "e2e/journeys/docs.toml": docs + sh("true"),
		"e2e/journeys/costly.toml": "manual = true\n" + sh("false"),
	})
	run(t, p, "git init -q")
	// save writes beside the file and renames, as editors do, and so is whole at once.
	save := func(name, text string) {
		p.Write(testkit.Files{name + "~": text})
		if err := os.Rename(filepath.Join(p.Dir, name+"~"), filepath.Join(p.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	w := startWatching(t, p, "matrix", "--manual", "--out", "report.json")
	w.want("leaves out the manual journeys", built, "PASS docs", "PASS greets")
	save("e2e/journeys/docs.toml", docs+sh("false"))
	w.want("docs.toml changed (its own file)", "FAIL docs")
	save("src/app", "#!/bin/sh\necho bye\n")
	w.want("src/app changed", built, "FAIL greets")
	save("src/app", "#!/bin/sh\nif\n")
	w.want("the build failed")
	save("e2e/journeys/docs.toml", "[[stepz]]")
	w.want("e2e/journeys/docs.toml:1:")
	save("src/app", "#!/bin/sh\necho hello\n")
	w.want("e2e/journeys/docs.toml:1:")
	save("e2e/journeys/docs.toml", docs+sh("true"))
	w.want("src/app changed", built, "PASS docs", "PASS greets")
	save("e2e/journeys/new/deep/added.toml", docs+sh("true"))
	w.want("added.toml is new", "PASS added")
	save("README", "x")
	w.want("no row is affected")
	run(t, p, "mv docs ../gone")
	w.want("docs/a was deleted", built, "PASS added", "PASS docs")
	w.stop()
}

func TestWatchStartsOnAnInvalidFileAndOutlastsItsOwnEchoes(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/noisy.toml": "oops"})
	w := startWatching(t, p, "noisy")
	w.until("noisy.toml:1:")
	p.Write(testkit.Files{"e2e/journeys/noisy.toml": sh("echo x >>{repo_root}/noise; test ! -e {repo_root}/hang || sleep 600")})
	testkit.Eventually(t, "it gives up on the file", func() bool { return strings.Contains(p.Read("output"), "noise changes during every run") })
	p.Write(testkit.Files{"hang": ""})
	testkit.Eventually(t, "the step hangs", func() bool { return slices.Contains(p.Processes(), "sleep 600 ") })
	w.stop()
}

func TestWatchSeesAProductThatGitIgnores(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml": "[cli]\nargv = [\"bin/app\"]", ".gitignore": "bin", "bin/app": "#!/bin/sh\n", "e2e/journeys/j.toml": "[[steps]]\nargv = []",
	})
	run(t, p, "git init -q")
	w := startWatching(t, p, "j")
	w.want("PASS", "PASS j")
	p.Write(testkit.Files{"bin/app": "#!/bin/sh\nfalse"})
	w.until("FAIL")
	w.stop()
}

func TestWatchRefusesWhatNoSaveWouldMend(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/costly.toml": "manual = true\n" + sh("false")})
	p.Run("costly", "--watch").Want(2, "never runs a manual journey")
	p.Run("costyl", "--watch").Want(2, `did you mean "costly"`)
}

func TestWatchSeesACheckpointThatNoLongerProvides(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"e2e/checkpoints/a.toml": "provides = { n = 1 }\n" + sh("touch a"),
		"e2e/checkpoints/b.toml": "provides = { n = 1 }\n" + sh("touch b"),
		"e2e/journeys/j.toml":    "preconditions = { n = 1 }\n" + sh("ls a"),
	})
	w := startWatching(t, p, "run")
	w.until("j @ a")
	p.Write(testkit.Files{"e2e/checkpoints/a.toml": "provides = { n = 0 }\n" + sh("touch a")})
	w.until("it may have been its checkpoint")
	w.stop()
}
