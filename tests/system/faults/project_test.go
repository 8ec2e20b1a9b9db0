package faults_test

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// Steps make a file in marks/ to say where a run has got to. Many leave a daemon, which must not outlive the run.
func projectFiles() testkit.Files {
	return testkit.Files{
		"journey.toml": "[cli]\nargv = [\"{stage}/tool\"]\nbuild = [\"sh\", \"-c\", \": >marks/staging; cp tool \\\"$0\\\"\", \"{stage}\"]\n",
		"tool":         "#!/bin/sh\nexec \"$@\"\n",
		"marks/.keep":  "",
		"e2e/checkpoints/base.toml": `
			[[steps]]
			type = "shell"
			run = '''
				: >{repo_root}/marks/building
				setsid sleep 300 & echo $! >{tmp}/daemon
				mkdir data closed; seq 30000 >numbers; split -l 1250 numbers data/; echo "$PWD" >where
				echo key >closed/key; chmod 555 closed'''

			[[audit]]
			type = "shell"
			run = ": >{repo_root}/marks/snapshotting; kill $(cat {tmp}/daemon)"`,
		"e2e/checkpoints/talked.toml": `
			composed_from = "base"
			capture = "talk"

			[[steps]]
			type = "shell"
			run = "echo synthetic >said"`,
		"e2e/scenarios/talk.toml": `
			argv = ["sh", "-c", "while read -r line; do echo $line >said; echo noted; done"]
			from_checkpoint = "base"

			[[setup]]
			type = "shell"
			run = ": >{repo_root}/marks/talking"

			[[turns]]
			prompt = "recorded"
			expect_regex = "noted"
			verify_command = ["touch", "{repo_root}/marks/capturing"]`,
		"e2e/journeys/check.toml": `
			seed = "talked"

			[matrix]
			n = [1, 2, 3]

			[[steps]]
			type = "shell"
			run = '''
				: >{repo_root}/marks/running
				seq 30000 | cmp - numbers; cat data/* | cmp - numbers
				read -r where <where; read -r said <said; test "$where $said" = "$PWD recorded"
				rm data/a?; echo changed >numbers
				setsid sleep 300 & echo $! >{tmp}/daemon'''

			[[cleanup]]
			type = "shell"
			run = "kill $(cat {tmp}/daemon); : >{repo_root}/marks/recycling"`,
	}
}

const (
	storeDir   = ".journey/snapshots"
	namedDir   = storeDir + "/named"
	captureDir = "e2e/captures"
)

// origin is a project with a committed capture, a named snapshot and a warm cache. Trials start from copies of it.
type origin struct{ *testkit.Project }

func newOrigin(t *testing.T) origin {
	p := testkit.New(t, projectFiles())
	p.Run("capture-refresh", "talk").Want(0)
	p.Run("up", "--seed", "talked").Want(0)
	p.Run("snapshot", "mine").Want(0)
	p.Run("down").Want(0)
	p.Run("matrix").Want(0)
	p.WantNothingLeft()
	return origin{p}
}

// trial is one attempt at a fault, in a project of its own.
type trial struct {
	*testing.T
	*testkit.Project
	origin origin
	random *rand.Rand
	reach  float64 // see untilHit
	// recaptured says that the capture may have been replaced, by a whole one.
	recaptured bool
}

func (o origin) newTrial(t *testing.T, random *rand.Rand, reach float64) *trial {
	trial := &trial{T: t, Project: testkit.New(t, projectFiles()), origin: o, random: random, reach: reach}
	trial.Env = []string{"DOCKER_HOST=unix://" + trial.path("none")} // gc also looks for containers, and this machine's are not ours
	trial.bring(captureDir, namedDir)
	return trial
}

func (t *trial) path(rel string) string { return filepath.Join(t.Dir, rel) }

func (t *trial) bring(dirs ...string) {
	for _, dir := range dirs {
		must(t, os.CopyFS(t.path(dir), os.DirFS(filepath.Join(t.origin.Dir, dir))))
	}
}

func (t *trial) warm() { t.bring(storeDir+"/records", storeDir+"/manifests", storeDir+"/packs") }

func (t *trial) run(args ...string) *testkit.Outcome { return t.Project.Run(args...) }

// contents returns the files under dir, less the locks, by their paths there.
func contents(t testing.TB, dir string) map[string]string {
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || strings.Contains(path, "/locks/") {
			return err
		}
		data, err := os.ReadFile(path)
		files[path[len(dir)+1:]] = string(data)
		return err
	}))
	return files
}

// wantRecovery is what must hold after every fault.
func (t *trial) wantRecovery() {
	t.Helper()
	// The journey reads every file of its fork, and passes only on the capture.
	t.run("matrix", "--require-captures", "-j", "2").Want(0, "3 passed")
	for _, dir := range []string{captureDir, namedDir} {
		got, want := contents(t, t.path(dir)), contents(t, filepath.Join(t.origin.Dir, dir))
		names := slices.Sorted(maps.Keys(got))
		if !slices.Equal(names, slices.Sorted(maps.Keys(want))) || !maps.Equal(got, want) && (!t.recaptured || dir != captureDir) {
			t.Errorf("%s is not as it was: it has %q", dir, names)
		}
	}
	if t.random.IntN(8) == 0 {
		t.run("up", "--from", "mine").Want(0)
		t.run("exec", "--box", t.Left()[0], "--", "sh", "-c", "seq 30000 | cmp - numbers").Want(0)
		t.run("down").Want(0)
	}
	// The workers of a killed run clear up by themselves, and may not have finished.
	testkit.Eventually(t, "the workers have ended", func() bool { return !strings.Contains(strings.Join(t.Processes(), "\n"), " __worker") })
	t.WantNothingLeft()
	for _, pattern := range []string{"/runs/*", "/tmp/*"} {
		if left, _ := filepath.Glob(t.path(storeDir) + pattern); len(left) > 0 {
			t.Errorf("left in the store: %q", left)
		}
	}
}
