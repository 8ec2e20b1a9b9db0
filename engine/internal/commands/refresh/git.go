package refresh

import (
	"context"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/steps"
)

// These scripts have no braces, which would be read as placeholders.
const (
	// firstCommit makes the project a repository, and commits what is in it. The author
	// is stored in the repository, so that the program can commit too.
	firstCommit = `[ -e .git ] || (git init --quiet && git symbolic-ref HEAD refs/heads/main)
git config user.name >/dev/null || git config user.name Tester
git config user.email >/dev/null || git config user.email tester@example.invalid
git add --all
git rev-parse --verify --quiet HEAD >/dev/null && git diff --cached --quiet || git commit --quiet --allow-empty --message "Initial commit"
`
	// otboxStart goes before firstCommit. It leaves a history alone, and ignores the files that otbox ignores.
	otboxStart = `if [ -e .git ] && git rev-parse --verify --quiet HEAD >/dev/null; then exit; fi
[ ! -s .gitignore ] || [ -z "$(tail -c 1 .gitignore)" ] || echo >>.gitignore
for name in .testvenv/ .agents/ .opentraces/ .opentraces.json __pycache__/ .pytest_cache/; do
	grep -qsxF "$name" .gitignore || echo "$name" >>.gitignore
done
`
	findRevert = `[ -n "$(git log -1 --format=%h --grep='This reverts commit ')" ] && exit
echo "the scenario asks for a commit made by git revert, and there is none" >&2
exit 1
`
)

func (sc scenario) scriptStep(id string, pos keys.Pos, script string) *catalogue.Step {
	return sc.newStep(id, pos, steps.Program([]string{"sh", "-ec", script}))
}

// commitProject runs a script that ends in firstCommit, and returns its step if that failed.
func (r *recorder) commitProject(ctx context.Context, script string) *row.StepRun {
	return r.exec.Run(ctx, row.PhaseSetup, []*catalogue.Step{r.scriptStep("first-commit", keys.Pos{}, script)}).Failed
}
