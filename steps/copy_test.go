package steps

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/journey/journey/internal/host/worker"
)

// twoBoxes is a Runner with a repository and one lab.
type twoBoxes struct {
	Runner
	repo string
	lab  *worker.Client
}

func (r twoBoxes) Dirs() (repoRoot, catalogue string)                  { return r.repo, filepath.Join(r.repo, "e2e") }
func (r twoBoxes) Box(context.Context, string) (*worker.Client, error) { return r.lab, nil }

func clientAt(root, repoRoot string) *worker.Client {
	w := new(worker.Client)
	w.Box.Root = root
	w.Box.Project = root + "/project"
	w.Box.Home = root + "/home"
	w.Box.Tmp = root + "/tmp"
	w.Box.RepoRoot = repoRoot
	return w
}

func TestCopyFindsItsSource(t *testing.T) {
	repo := t.TempDir()
	t.Setenv("HOME", repo)
	template := filepath.Join(repo, "e2e", "template")
	if err := os.MkdirAll(template, 0o700); err != nil {
		t.Fatal(err)
	}
	local := clientAt(repo+"/box", repo)
	remote := clientAt("/box", "/synced")
	remote.Remote = true
	lab := clientAt("/lab", "/synced")
	var host *worker.Client

	for _, c := range []struct {
		own     *worker.Client
		from    string
		in      *worker.Client
		path    string
		problem string
	}{
		{own: local, from: "template", in: host, path: template},
		{own: local, from: "host:~/e2e/template", in: host, path: template},
		{own: remote, from: "/synced/e2e/template", in: host, path: template},
		{own: local, from: repo + "/box/project/a", in: local, path: repo + "/box/project/a"},
		{own: remote, from: "/synced/../etc", in: remote, path: "/synced/../etc"},
		{own: remote, from: "/synced-not/a", in: remote, path: "/synced-not/a"},
		{own: remote, from: "~/a", in: remote, path: "~/a"},
		{own: remote, from: "db:/box/home/a/", in: lab, path: "/lab/home/a/"},
		{own: remote, from: "db:/box/homes", in: lab, path: "/box/homes"},
		{own: local, from: "../../a", problem: "outside the repository"},
		{own: local, from: "missing", problem: "is not there to copy"},
	} {
		step := &copyStep{From: c.from}
		if err := step.Validate(); err != nil {
			t.Fatal(err)
		}
		got, err := step.source(t.Context(), twoBoxes{repo: repo, lab: lab}, c.own)
		if !errorMatches(err, c.problem) || got.Worker != c.in || got.Path != c.path {
			t.Errorf("from = %q: got %q in %p, %v; want %q in %p, %q", c.from, got.Path, got.Worker, err, c.path, c.in, c.problem)
		}
	}
}

func TestAVariableCannotAskForTheHost(t *testing.T) {
	repo := t.TempDir()
	step := &copyStep{From: "{source}"}
	if err := step.Validate(); err != nil {
		t.Fatal(err)
	}
	step.From = "host:" + repo
	_, err := step.source(t.Context(), twoBoxes{repo: repo}, clientAt("/box", repo))
	if !errorMatches(err, "comes from a variable") {
		t.Errorf("got %v, want a refusal", err)
	}
}
