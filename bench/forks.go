package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/host/box"
)

// cold makes a contender start with no cached checkpoint.
func cold(c *contender, dir string) *contender {
	c.before = func() error { return box.RemoveAll(filepath.Join(dir, ".journey")) }
	return c
}

func benchTree(b *bench) error {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	source, rows := filepath.Join(strings.TrimSpace(string(goroot)), "src"), b.size(100, 2)
	if b.quick {
		source = filepath.Join(source, "unicode")
	}
	// It fails in a tree that an earlier row has used.
	const change = `cd src; test ! -e added; set -- */*.go; echo changed >>"$1"; echo changed >"$2"; rm "$3"; echo new >added`
	files := map[string]string{
		"journey.toml":                "",
		"e2e/checkpoints/c-tree.toml": fmt.Sprintf("steps = [{ type = 'shell', argv = ['sh', '-c', 'cp -RL \"$0\" src; chmod -R u+w src', %q] }]", source),
	}
	for row := range rows {
		files[fmt.Sprintf("e2e/journeys/j%d.toml", row)] = fmt.Sprintf("seed = 'c-tree'\nsteps = [{ type = 'shell', run = %q }]", change)
	}
	dir, err := b.write(files)
	if err != nil {
		return err
	}
	if err := passOn(exec.Command("sh", "-ec", `cd "$1"; cp -RL "$0" src; chmod -R u+w src; tar -czf src.tar.gz src`, source, dir)); err != nil {
		return err
	}
	each := func(name, copying string) *contender {
		c := b.peer(name, "_each", strconv.Itoa(rows), "sh", "-ec", `box=$(mktemp -d); cd "$box"; `+copying+`; `+change+`; cd /; rm -rf "$box"`, dir)
		c.slow = true
		return c
	}
	journey, first := b.matrix("journey", dir), cold(b.matrix("journey, cold cache", dir), dir)
	tar, cp := each("tar -xzf and rm -rf", `tar -xzf "$0/src.tar.gz"`), each("cp -a and rm -rf", `cp -a "$0/src" .`)
	first.slow = true
	if err := b.race(fmt.Sprintf("tree: %d rows on Go's src tree, each changing four files", rows), journey, first, tar, cp); err != nil {
		return err
	}
	ratio(tar, journey, "at least 10")
	ratio(cp, journey, "at least 10")
	ratio(cp, first, "")
	return nil
}

func benchRepository(b *bench) error {
	tests, commits := b.size(50, b.jobs), b.size(300, 3)
	// Setting up for each of 50 tests takes minutes and grows in a straight line, so a sample is run and scaled.
	sample := min(tests, 2*b.jobs)
	build := fmt.Sprintf(`git init -q -b main; git config user.name Bench; git config user.email bench@example.com
for n in $(seq %d); do echo $n >>file$((n %% 30)).txt; git add .; git commit -qm "change $n"; done
`, commits)
	files := map[string]string{
		"journey.toml":                "[cli]\nargv = ['git']",
		"e2e/checkpoints/c-repo.toml": "[[steps]]\ntype = 'shell'\nrun = '''" + build + "'''",
	}
	for _, way := range [][2]string{{"each", `sh -e $SUITE/build.sh`}, {"once", `cp -a $SUITE/repo/. .`}} {
		files[way[0]+"/build.sh"] = build
		for test := range tests {
			if way[0] == "each" && test >= sample {
				break
			}
			files[fmt.Sprintf("%s/t%d.txtar", way[0], test)] = fmt.Sprintf(
				"exec %s\nexec git revert --no-edit HEAD\nexec git rev-list --count HEAD\nstdout '^%d$'\n", way[1], commits+1)
			files[fmt.Sprintf("%s/%d.bats", way[0], test%b.jobs)] += fmt.Sprintf(
				"@test \"t%d\" {\n  cd \"$BATS_TEST_TMPDIR\"\n  %s\n  git revert --no-edit HEAD\n  [ \"$(git rev-list --count HEAD)\" = %d ]\n}\n", test, way[1], commits+1)
			files[fmt.Sprintf("e2e/journeys/j%d.toml", test)] = fmt.Sprintf(
				"seed = 'c-repo'\nsteps = [{ argv = ['revert', '--no-edit', 'HEAD'] }, { argv = ['rev-list', '--count', 'HEAD'], expect = 'stdout == \"%d\\n\"' }]", commits+1)
		}
	}
	files["once/once.sh"] = "mkdir repo; cd repo; sh -e ../build.sh"
	dir, err := b.write(files)
	if err != nil {
		return err
	}
	first, journey := cold(b.matrix("journey, cold cache", dir), dir), b.matrix("journey", dir)
	all := []*contender{first, journey}
	for _, tool := range []string{"testscript", "bats"} {
		each, once := b.peer(fmt.Sprintf("%s, set up for each (from %d)", tool, sample), "_"+tool, dir+"/each"), b.peer(tool+", set up once and copied", "_"+tool, dir+"/once")
		each.scale = float64(tests) / float64(sample)
		each.slow, once.before = true, func() error { return os.RemoveAll(dir + "/once/repo") }
		all = append(all, each, once)
	}
	if err := b.race(fmt.Sprintf("repository: %d journeys on a repository of %d commits", tests, commits), all...); err != nil {
		return err
	}
	for _, peer := range all[2:] {
		aim := "over 1"
		if peer.slow {
			aim = "at least 20"
		}
		ratio(peer, journey, aim)
		ratio(peer, first, "")
	}
	return nil
}

func benchChallenge(b *bench) error {
	dir, err := b.write(nil)
	if err == nil {
		err = os.CopyFS(dir, os.DirFS(filepath.Join(b.root, "examples", "git")))
	}
	if err == nil {
		err = box.RemoveAll(filepath.Join(dir, ".journey"))
	}
	if err != nil {
		return err
	}
	glob := "*"
	if b.quick {
		glob = "undo-*"
	}
	plain := b.matrix("journey matrix", dir, "--journey", glob)
	challenge := &contender{name: "journey challenge", argv: []string{b.journey, "-C", dir, "challenge", "-j", strconv.Itoa(b.jobs), glob}}
	if err := b.race("challenge: examples/git", plain, challenge); err != nil {
		return err
	}
	ratio(challenge, plain, "")
	return nil
}
