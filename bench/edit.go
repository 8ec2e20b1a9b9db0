package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// benchEdit measures the loop of editing a product and testing it, and what tracing adds to a build.
func benchEdit(b *bench) error {
	tests := b.size(50, b.jobs)
	commits := b.size(300, 3)
	const product = "#!/bin/sh\nexec git \"$@\"\n"
	project := func(checkpointKeys string, tests int) (string, error) {
		files := map[string]string{
			"journey.toml":                "[cli]\nargv = ['sh', '{repo_root}/tool']",
			"tool":                        product,
			"e2e/checkpoints/c-repo.toml": checkpointKeys + "[[steps]]\ntype = 'shell'\nrun = '''" + historyScript(commits) + "'''",
		}
		for test := range tests {
			files[fmt.Sprintf("e2e/journeys/j%d.toml", test)] = fmt.Sprintf(revertJourney, commits+1)
		}
		return b.writeFolder(files)
	}
	dir, err := project("", tests)
	if err != nil {
		return err
	}
	warm := b.journeyMatrix("journey", dir)
	edited := b.journeyMatrix("journey, after an edit", dir)
	edits := 0
	edited.before = func() error {
		edits++
		return os.WriteFile(filepath.Join(dir, "tool"), fmt.Appendf(nil, "%s# edit %d\n", product, edits), 0o644)
	}
	var builds []*contender
	for _, build := range []struct{ name, keys string }{{"traced build", ""}, {"untraced build", "trace = false\n"}} {
		dir, err := project(build.keys, 1)
		if err != nil {
			return err
		}
		builds = append(builds, withColdCache(b.journeyMatrix(build.name, dir), dir))
	}
	title := fmt.Sprintf("edit: %d journeys on a repository of %d commits, after a comment is added to the product", tests, commits)
	if err := b.compare(title, warm, edited, builds[0], builds[1]); err != nil {
		return err
	}
	printRatio(edited, warm, "at most 1.2")
	printRatio(builds[0], builds[1], "at most 2")
	return nil
}
