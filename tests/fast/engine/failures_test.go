package engine_test

import (
	"os"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

const (
	declaredAtPush = "declared = [{when = 'true', support = 'partial', fails_at = 'push', reason = 'known'}]\n"
	failingPush    = `{id = "push", argv = ["false"]}`

	// Both services are ready at once. One dies when it is told through a pipe, and the other when it is stopped.
	diesWhenTold = `{id = "s", type = "service", argv = ["mkfifo in out; echo up; read x <in; echo bye >out; i=0; while [ $i -lt 3000 ]; do i=$((i+1)); done; exit 3"], ready_log = "up"`
	crashesAtEnd = `{id = "s", type = "service", argv = ["ulimit -c 0; trap 'kill -SEGV $$' TERM; echo up; sleep 600 & wait"], ready_log = "up"`
	tell         = `{argv = ["echo >in; read x <out"]`
)

func TestNoFailureIsLost(t *testing.T) {
	t.Parallel()
	const lab = `{type = "lab", lab = "l", action = "up"}, `
	const dies = `{id = "s", type = "service", on = "l", argv = ["mkfifo in; echo up; read x <in; exit 3"], ready_log = "up"},
		{on = "l", argv = ["echo >in; while kill -0 {pid.s}; do sleep 0.01; done"]}, `
	p := testkit.New(t, testkit.Files{
		"journey.toml":       shellProduct,
		"e2e/flows/two.toml": `steps = [{id = "push", argv = ["false"], soft = true}, {id = "pull", argv = ["false"]}]`,
	})
	rows := runCases(t, p, []journeyCase{
		{"declared", "known-failure", "as declared", declaredAtPush + `steps = [` + failingPush + `, {argv = ["touch f"]}]
			assertions = [{kind = "path_exists", path = "f"}]`},
		{"declared-and-an-assertion", "known-failure", "excused-assertion", declaredAtPush + `steps = [` + failingPush + `]
			assertions = [{kind = "path_exists", path = "f"}]`},
		{"declared-and-a-crash", "fail", "crashed", declaredAtPush + `steps = [` + crashesAtEnd + `}, ` + failingPush + `]`},
		{"declared-and-a-death", "fail", "something else failed too", declaredAtPush + `steps = [` + crashesAtEnd + `},
			{argv = ["kill -KILL {pid.s}; while kill -0 {pid.s}; do sleep 0.01; done"]}, ` + failingPush + `]`},
		{"declared-and-more-in-a-flow", "fail", `pull`, declaredAtPush + `steps = [{type = "flow", name = "two"}]`},
		{"declared-and-not-restored", "fail", `other\" too`, declaredAtPush + `steps = [
			{id = "push", argv = ["touch a"], effects = [{read = {type = "shell", run = "ls"}, restored = true}]},
			{id = "other", argv = ["touch b"], effects = [{read = {type = "shell", run = "ls"}, restored = true}]}]`},
		{"crash-at-the-end", "fail", "crashed", `steps = [` + crashesAtEnd + `}]`},
		{"crash-at-stop", "fail", "crashed", `steps = [` + crashesAtEnd + `}, {type = "service", service = "s", action = "stop"}]`},
		{"crash-that-is-expected", "pass", "", `steps = [` + crashesAtEnd + `}, {type = "service", service = "s", action = "stop", expect_returncode = 139}]`},
		{"crash-in-a-lab", "fail", "crashed", `steps = [` + lab + crashesAtEnd + `, on = "l"}]`},
		{"any-code-when-stopped", "pass", "", `steps = [{type = "service", argv = ["trap 'exit 1' TERM; echo up; sleep 600 & wait"], ready_log = "up"}]`},
		{"death-in-a-lab-that-went", "fail", "ended unasked", `steps = [` + lab + dies + `{type = "lab", lab = "l", action = "down"}]`},
		{"death-in-a-lab-that-stopped", "fail", "ended unasked", `steps = [` + lab + dies + `{type = "lab", lab = "l", action = "stop"}]`},
		{"crash-in-a-skipped-row", "fail", "crashed", `setup = [` + crashesAtEnd + `}]
			steps = [{argv = ["true"], if = "1 > 2"}]`},
	})
	if warnings := rows["declared"].Warnings; len(warnings) > 0 {
		t.Errorf("an assertion after steps that never ran got %v", warnings)
	}
	p.WantNothingLeft()
}

func TestAServiceThatDiesRightAfterItsLastAnswerAlwaysFails(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/proc/self/task"); err != nil {
		t.Skip("only Linux shows whether a service is still at work")
	}
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct, "e2e/journeys/a.toml": `steps = [` + diesWhenTold + `}, ` + tell + `}]`})
	for _, row := range p.Run("a", "--repeat", "30", "--keep=never", "--json").Want(1).Report().Rows {
		if !strings.Contains(row.Reason, "ended unasked, with exit code 3") {
			t.Errorf("repeat %d: %s %s", row.Repeat, row.Verdict, row.Reason)
		}
	}
}

func TestUpdateKeepsTheGoldenFilesOfARowThatFails(t *testing.T) {
	t.Parallel()
	golden := func(name string) string { return "\nassertions = [{kind = 'golden', file = '" + name + "'}" }
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct, "e2e/golden/code": "old\n", "e2e/golden/cleanup": "old\n", "e2e/golden/good": "old\n"})
	runCases(t, p, []journeyCase{
		{"code", "fail", "left this row's golden files", `steps = [{argv = ["echo new; exit 3"]}]` + golden("code") + ", {kind = 'returncode', equals = 0}]"},
		{"cleanup", "error", "left this row's golden files", `steps = [{argv = ["echo new"]}]` + golden("cleanup") + "]\ncleanup = [{argv = ['false']}]"},
		{"good", "pass", "", `steps = [{argv = ["echo new"]}]` + golden("good") + "]"},
	}, "--update")
	for name, want := range map[string]string{"code": "old\n", "cleanup": "old\n", "good": "new\n"} {
		if got := p.Read("e2e/golden/" + name); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestShardsAndFiltersDropNoFailure(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":        shellProduct,
		"e2e/journeys/a.toml": "vars = {version = '1'}\n# not the ver of old\nsteps = [{argv = ['echo {version}']}]",
		"e2e/journeys/b.toml": "steps = [{argv = ['false']}]",
	})
	p.Run("matrix", "--failed").Want(0, "no run is recorded")
	p.Run("matrix", "--shard", "1/2", "--out", "1.json", "--var", "version=2").Want(0)
	p.Run("matrix", "--shard", "2/2", "--out", "2.json").Want(1)
	p.Run("report", "1.json", "2.json").Want(2, "the same --var")
	p.Run("matrix", "--shard", "2/2", "--failed", "--out", "again.json", "--var", "version=2").Want(1, "FAIL  b")
	p.Run("report", "1.json", "again.json").Want(2, "the same filters")
	p.Run("a", "--var", "versio=2", "--var", "ver=2").Want(0, "--var versio changes nothing", `did you mean "version"`, "--var ver changes nothing")
	p.Write(testkit.Files{".journey/history.json": "{"})
	p.Run("matrix", "--failed").Want(2, "history.json is damaged")
}

func TestARefusalSeesAChangeInAFolderThatCannotBeListed(t *testing.T) {
	t.Parallel()
	const hide = `steps = [{argv = ["mkdir -p d/e; echo 1 >d/e/f; chmod 300 d/e d"]}, `
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct}).NotRoot()
	runCases(t, p, []journeyCase{
		{"changes", "fail", "modified project/d/e/f", hide + `{argv = ["echo 2 >d/e/f; echo no; false"], refusal = "no"}]`},
		{"leaves", "asserted-refusal", "", hide + `{argv = ["echo no; false"], refusal = "no"}, {argv = ["! ls d"]}]`},
	})
	p.WantNothingLeft()
}
