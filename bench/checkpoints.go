package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/journey/journey/internal/host/box"
)

// withColdCache makes c start each round with no cached checkpoint in the project at dir, and returns c.
func withColdCache(c *contender, dir string) *contender {
	c.before = func() error { return box.RemoveAll(filepath.Join(dir, ".journey")) }
	return c
}

// sourceTree returns the folder of Go's sources, or under -quick a small part of it.
func (b *bench) sourceTree() (string, error) {
	goroot, err := goEnv("GOROOT")
	if b.quick {
		return filepath.Join(goroot, "src", "unicode"), err
	}
	return filepath.Join(goroot, "src"), err
}

// changeFourFiles fails in a tree that an earlier row has used, so no contender can skip the copy.
const changeFourFiles = `cd src; test ! -e added; set -- */*.go; echo changed >>"$1"; echo changed >"$2"; rm "$3"; echo new >added`

// treeJourney returns a journey that runs a script in a fork of the tree.
func treeJourney(script string) string {
	return fmt.Sprintf("seed = 'c-tree'\nsteps = [{ type = 'shell', run = %q }]", script)
}

// benchTree measures forking a checkpoint with a large tree of files, against unpacking or copying it for each test.
func benchTree(b *bench) error {
	source, err := b.sourceTree()
	if err != nil {
		return err
	}
	rows := b.size(100, 2)
	files := map[string]string{
		"journey.toml":                "",
		"e2e/checkpoints/c-tree.toml": fmt.Sprintf("steps = [{ type = 'shell', argv = ['sh', '-c', 'cp -RL \"$0\" src; chmod -R u+w src', %q] }]", source),
	}
	for row := range rows {
		files[fmt.Sprintf("e2e/journeys/j%d.toml", row)] = treeJourney(changeFourFiles)
	}
	dir, err := b.writeFolder(files)
	if err != nil {
		return err
	}
	const prepareForPeers = `cd "$1"; cp -RL "$0" src; chmod -R u+w src; tar -czf src.tar.gz src`
	if err := runWithOutput(exec.Command("sh", "-ec", prepareForPeers, source, dir)); err != nil {
		return err
	}
	copyingPeer := func(name, copyTree string) *contender {
		script := `box=$(mktemp -d); cd "$box"; ` + copyTree + `; ` + changeFourFiles + `; cd /; rm -rf "$box"`
		c := b.peer(name, "_repeat", strconv.Itoa(rows), "sh", "-ec", script, dir)
		c.slow = true
		return c
	}
	journey := b.journeyMatrix("journey", dir)
	cold := withColdCache(b.journeyMatrix("journey, cold cache", dir), dir)
	cold.slow = true
	sandbox := b.journeyMatrix("journey in the sandbox", dir, "--driver", "sandbox")
	tar := copyingPeer("tar -xzf and rm -rf", `tar -xzf "$0/src.tar.gz"`)
	cp := copyingPeer("cp -a and rm -rf", `cp -a "$0/src" .`)
	title := fmt.Sprintf("tree: %d rows on Go's src tree, each changing four files", rows)
	if err := b.compare(title, journey, cold, sandbox, tar, cp); err != nil {
		return err
	}
	printRatio(tar, journey, "at least 10")
	printRatio(cp, journey, "at least 10")
	printRatio(cp, cold, "")
	printRatio(cp, sandbox, "at least 20")
	return nil
}

// benchRepository measures tests that each need a git repository with a long history. The peers do it in two ways:
// they build the repository for each test, or build it once and copy it.
func benchRepository(b *bench) error {
	tests := b.size(50, b.jobs)
	commits := b.size(300, 3)
	// Building for each of 50 tests takes minutes and grows in a straight line, so a sample is run and scaled.
	sample := min(tests, 2*b.jobs)
	build := historyScript(commits)
	files := map[string]string{
		"journey.toml":                "[cli]\nargv = ['git']",
		"e2e/checkpoints/c-repo.toml": "[[steps]]\ntype = 'shell'\nrun = '''" + build + "'''",
		"each/build.sh":               build,
		"once/build.sh":               build,
		"once/once.sh":                "mkdir repo; cd repo; sh -e ../build.sh",
	}
	for test := range tests {
		files[fmt.Sprintf("e2e/journeys/j%d.toml", test)] = fmt.Sprintf(revertJourney, commits+1)
	}
	addPeerSuite := func(folder, setup string, count int) {
		for test := range count {
			files[fmt.Sprintf("%s/t%d.txtar", folder, test)] = fmt.Sprintf(revertTestscript, setup, commits+1)
			files[fmt.Sprintf("%s/%d.bats", folder, test%b.jobs)] += fmt.Sprintf(revertBats, test, setup, commits+1)
		}
	}
	addPeerSuite("each", "sh -e $SUITE/build.sh", sample)
	addPeerSuite("once", "cp -a $SUITE/repo/. .", tests)
	dir, err := b.writeFolder(files)
	if err != nil {
		return err
	}

	cold := withColdCache(b.journeyMatrix("journey, cold cache", dir), dir)
	journey := b.journeyMatrix("journey", dir)
	var peers []*contender
	for _, tool := range []string{"testscript", "bats"} {
		each := b.peer(fmt.Sprintf("%s, set up for each (from %d)", tool, sample), "_"+tool, dir+"/each")
		each.scale = float64(tests) / float64(sample)
		each.slow = true
		once := b.peer(tool+", set up once and copied", "_"+tool, dir+"/once")
		once.before = func() error { return os.RemoveAll(dir + "/once/repo") }
		peers = append(peers, each, once)
	}
	title := fmt.Sprintf("repository: %d journeys on a repository of %d commits", tests, commits)
	if err := b.compare(title, append([]*contender{cold, journey}, peers...)...); err != nil {
		return err
	}
	for _, peer := range peers {
		aim := "over 1"
		if peer.slow {
			aim = "at least 20"
		}
		printRatio(peer, journey, aim)
		printRatio(peer, cold, "")
	}
	return nil
}

// historyScript returns a script that makes a git repository with that many commits.
func historyScript(commits int) string {
	return fmt.Sprintf(`git init -q -b main; git config user.name Bench; git config user.email bench@example.com
for n in $(seq %d); do echo $n >>file$((n %% 30)).txt; git add .; git commit -qm "change $n"; done
`, commits)
}

// These formats are one test, written for each tool: revert the last commit, and count the commits.
const (
	revertJourney = `seed = 'c-repo'
steps = [{ argv = ['revert', '--no-edit', 'HEAD'] }, { argv = ['rev-list', '--count', 'HEAD'], expect = 'stdout == "%d\n"' }]`

	revertTestscript = `exec %s
exec git revert --no-edit HEAD
exec git rev-list --count HEAD
stdout '^%d$'
`

	revertBats = `@test "t%d" {
  cd "$BATS_TEST_TMPDIR"
  %s
  git revert --no-edit HEAD
  [ "$(git rev-list --count HEAD)" = %d ]
}
`
)
