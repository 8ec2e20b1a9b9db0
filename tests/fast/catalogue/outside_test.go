package catalogue_test

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestGitStartsNoMaintenanceInABoxUnlessAsked(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	const commit = `[[steps]]
type = "shell"
run = "git init -q; GIT_TRACE=1 git -c user.name=a -c user.email=a@example.invalid commit --allow-empty -m a"
`
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/off.toml": commit + `expect = 'not (stderr contains "maintenance")'`,
		"e2e/journeys/on.toml":  "env = { GIT_CONFIG_PARAMETERS = false }\n" + commit + `expect = 'stderr contains "maintenance run"'`,
	})
	p.Run("run").Want(0, "2 passed")
}

func TestNothingHasChangedInsideAGitHook(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	p := testkit.New(t, testkit.Files{".gitignore": "out.xml\n", "e2e/journeys/a.toml": passes})
	// The project is below the top of the repository, where git runs a hook.
	top := filepath.Dir(p.Dir)
	testkit.Shell(t, top, "git init -q; git add .; git -c user.name=a -c user.email=a@example.invalid commit -qm a")
	p.Env = []string{"GIT_DIR=" + filepath.Join(top, ".git"), "GIT_INDEX_FILE=.git/index"}
	p.Run("run", "--changed-since=HEAD", "--junit", "out.xml").Want(0, "NOTHING_CHANGED")
	if junit := p.Read("out.xml"); !strings.Contains(junit, `tests="1"`) || !strings.Contains(junit, `<skipped message="no row is affected`) {
		t.Errorf("got %s", junit)
	}
}

func TestTheBuildIsToldThePlatformUnlessTheProjectHasThoseNames(t *testing.T) {
	t.Parallel()
	const cli = "[cli]\nargv = ['true']\nbuild = ['sh', '-c', 'echo $0 >told', '{guest_os}/{guest_arch}']\n"
	for vars, want := range map[string]string{"": runtime.GOOS + "/" + runtime.GOARCH, "[vars]\nguest_arch = 'mine'\n": runtime.GOOS + "/mine"} {
		p := testkit.New(t, testkit.Files{"journey.toml": cli + vars, "e2e/journeys/a.toml": passes})
		p.Run("a").Want(0)
		if got := p.Read("told"); got != want+"\n" {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
