// Package checkpoints_test tests the cache and forks through the built binary.
package checkpoints_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newProject keeps gc, which also looks for containers, away from this machine's.
func newProject(t testing.TB, files testkit.Files) *testkit.Project {
	p := testkit.New(t, files)
	p.Env = []string{"DOCKER_HOST=unix://" + p.Dir + "/none"}
	return p
}

func shell(script string) string {
	return "\n[[steps]]\ntype = \"shell\"\nrun = '''\n" + script + "\n'''\n"
}

// counted is a step that notes in the project each build of a checkpoint.
func counted(name string) string { return shell("echo " + name + " >>{repo_root}/builds") }

// wantBuilds checks which checkpoints were built since it was last called.
func wantBuilds(t testing.TB, p *testkit.Project, want string, after ...any) {
	t.Helper()
	data, _ := os.ReadFile(p.Dir + "/builds")
	must(t, os.RemoveAll(p.Dir+"/builds"))
	if got := strings.Join(slices.Sorted(strings.FieldsSeq(string(data))), " "); got != want {
		t.Fatalf("built %q, want %q %v", got, want, after)
	}
}

// twoLinks is a project whose journey j changes its fork of b, which is composed from a.
func twoLinks() testkit.Files {
	return testkit.Files{
		"e2e/checkpoints/a.toml": counted("a") + shell(`seq 5000 >numbers; echo "$PWD" >where`),
		"e2e/checkpoints/b.toml": `composed_from = "a"` + counted("b") + shell("echo b >b; echo {project}/b") + `save = { place = "trim(stdout)" }`,
		"e2e/journeys/j.toml": `seed = "b"` + shell(`
			test "$(seq 5000)" = "$(cat numbers)"; test "$(cat where)" = "$PWD"; test {place} = "$PWD/b"; test "$(cat b)" = b
			echo changed >numbers; rm b`),
	}
}

func stored(t testing.TB, p *testkit.Project, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(p.Dir + "/.journey/snapshots/" + pattern)
	must(t, err)
	return paths
}

func edit(t testing.TB, p *testkit.Project, name, old, new string) {
	t.Helper()
	text := p.Read(name)
	if !strings.Contains(text, old) {
		t.Fatalf("%s lacks %q", name, old)
	}
	p.Write(testkit.Files{name: strings.Replace(text, old, new, 1)})
}

// gated is a step that waits until the project has a file of that name, after making NAME.reached.
func gated(name string) string {
	return shell("touch {repo_root}/" + name + ".reached; until test -e {repo_root}/" + name + "; do sleep 0.02; done")
}

func awaitGate(t testing.TB, p *testkit.Project, name string) {
	t.Helper()
	testkit.Eventually(t, "a step reaches "+name, func() bool {
		_, err := os.Stat(filepath.Join(p.Dir, name+".reached"))
		return err == nil
	})
}
