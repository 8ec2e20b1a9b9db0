// Package selection_test tests, through the binary, which rows run and in what order.
package selection_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func sh(script string) string { return fmt.Sprintf("[[steps]]\ntype = \"shell\"\nrun = %q\n", script) }

func each(doc *report.Document, describe func(*report.Row) string) (list []string) {
	for _, row := range doc.Rows {
		list = append(list, describe(row))
	}
	return list
}

func id(row *report.Row) string { return row.ID }

func outcome(row *report.Row) string {
	text := row.ID + " " + row.Outcome
	if row.Agrees != nil {
		text += map[bool]string{true: " agrees", false: " disagrees"}[*row.Agrees]
	}
	return text
}

func matrix(p *testkit.Project, code int, flags ...string) *report.Document {
	return p.Run(append([]string{"matrix", "--json"}, flags...)...).Want(code).Report()
}

func planned(p *testkit.Project, flags ...string) []string {
	return each(matrix(p, 0, append(flags, "--dry-run")...), id)
}

func wantList(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestARowIsNamedForTheValueThatItGets(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/a.toml": "matrix = { m = [1, 2], n = ['x', 'y'] }\n" + sh("test {m} = 3")})
	wantList(t, each(matrix(p, 0, "--var", "m=3"), id), "a [m=3, n=x]", "a [m=3, n=y]")
	p.Run("a", "--var", "m=many").Want(2, "--var m")
}

func TestFailedFollowsARowIntoAChangedMatrix(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/a.toml": sh("false")})
	matrix(p, 1)
	p.Write(testkit.Files{"e2e/journeys/a.toml": "matrix = { m = [1, 2] }\n" + sh("test {m} = 1"), "e2e/journeys/b.toml": sh("true")})
	wantList(t, each(matrix(p, 1, "--failed"), id), "a [m=1]", "a [m=2]")
	wantList(t, each(matrix(p, 1, "--failed"), id), "a [m=2]")
}

func TestAxesAndCheckpointsMultiply(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"e2e/checkpoints/a.toml": sh("echo a >base"), "e2e/checkpoints/b.toml": sh("echo b >base"),
		"e2e/journeys/plain.toml": "tags = [\"quick\"]\nlane = \"extended\"\n" + sh("true"),
		"e2e/journeys/grid.toml": `from_checkpoints = ["b", "a"]
requires = ["{tool.needs}"]
[matrix]
tool = [{ name = "here", needs = "sh" }, { name = "gone", needs = "no-such-program" }]
n = [2, 1]
` + sh("echo $(cat base) {tool.name} {n}"),
	})
	wantList(t, each(matrix(p, 0, "--journey", "gr*"), func(row *report.Row) string {
		if row.Verdict == report.Skip {
			return row.ID + " skips"
		}
		return row.Steps[0].Result.Stdout
	}), "b here 2\n", "b here 1\n", "grid @ b [tool=gone, n=2] skips", "grid @ b [tool=gone, n=1] skips",
		"a here 2\n", "a here 1\n", "grid @ a [tool=gone, n=2] skips", "grid @ a [tool=gone, n=1] skips")
	wantList(t, planned(p, "--where", `tool.name == "here" && n > 1`, "--checkpoint", "a"), "grid @ a [tool=here, n=2]")
	wantList(t, planned(p, "--where", `"quick" in tags || checkpoint == "b" && n == 1 && tool.name == "gone"`), "grid @ b [tool=gone, n=1]", "plain")
	wantList(t, planned(p, "--where", `n < 2 && checkpoint == "a" && tool.name != "gone"`), "grid @ a [tool=here, n=1]")
	wantList(t, planned(p, "--lane", "extended", "--tag", "quick"), "plain")
	p.Run("matrix", "--where", `tool.name == "gone"`).Want(1, "NOTHING_CHECKED")
	p.Run("matrix", "--no-skips").Want(2, "grid @ a [tool=gone, n=1]: it requires no-such-program")
	for want, flags := range map[string][]string{
		`did you mean "tool"`:   {"--where", `toool.name == "here"`},
		"no row matches":        {"--where", "n == 3"},
		"--where":               {"--where", "n +"},
		"--where: ":             {"--where", "n"},
		`did you mean "plain"`:  {"--journey", "grid", "--journey", "plian"},
		"--checkpoint c":        {"--checkpoint", "c"},
		"all of the filters":    {"--journey", "grid", "--tag", "quick"},
		"--repeat must be from": {"--repeat", "0"},
	} {
		p.Run(append([]string{"matrix"}, flags...)...).Want(2, want)
	}
	p.WantNothingLeft()
}

func TestClaimsAreHeldAgainstWhatHappens(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/j.toml": `[matrix]
c = ["full", "broken", "known", "mended", "early", "late", "none"]
[[declared]]
when = 'c == "none"'
support = "none"
reason = "never will"
[[declared]]
when = 'c in ["known", "mended", "early", "late"]'
support = "partial"
fails_at = "shell-1"
reason = "not yet"
` + sh("test {c} != early") + sh("test {c} != known -a {c} != broken") + sh("test {c} != late")})
	wantList(t, each(matrix(p, 1), outcome), "j [c=full] pass agrees", "j [c=broken] fail disagrees", "j [c=known] known-failure agrees",
		"j [c=mended] fail disagrees", "j [c=early] fail disagrees", "j [c=late] fail disagrees", "j [c=none] not-attempted agrees")
	out := p.Run("matrix").Want(1, "but it passed", "but failed elsewhere").Stdout
	// The table comes after the last row's own lines.
	if table := out[strings.LastIndex(out, "rerun"):]; strings.Count(table, "DISAGREES") != 4 || strings.Count(table, " AGREES") < 3 {
		t.Errorf("no table of rows at the end of\n%s", out)
	}
	p.Run("matrix", "--no-skips", "--where", `c in ["full", "known", "none"]`).Want(0)
}

func TestAKnownFailureHidesNoOther(t *testing.T) {
	t.Parallel()
	const claim = "[[declared]]\nsupport = \"partial\"\nfails_at = \"shell-0\"\nreason = \"not yet\"\n"
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/by-assertion.toml": claim + sh("true") + "[[assertions]]\nkind = \"stdout_contains\"\nvalue = \"x\"",
		"e2e/journeys/cleanup.toml":      claim + sh("false") + "[[cleanup]]\nid = \"c\"\ntype = \"shell\"\nrun = \"false\"",
		"e2e/journeys/earlier-check.toml": strings.Replace(claim, "shell-0", "shell-1", 1) + sh("true") + sh("false") +
			"[[assertions]]\nkind = \"stdout_contains\"\nstep = \"shell-0\"\nvalue = \"x\"",
	})
	wantList(t, each(matrix(p, 1), outcome), "by-assertion known-failure agrees", "cleanup error", "earlier-check fail disagrees")
}

func TestFailedFailFastAndDryRun(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/a.toml": sh("echo a >>{repo_root}/log"),
		"e2e/journeys/b.toml": sh("test -e {repo_root}/mended"),
		"e2e/journeys/c.toml": sh("echo c >>{repo_root}/log"),
		"log":                 "",
	})
	wantList(t, planned(p), "a", "b", "c")
	wantList(t, each(matrix(p, 0, "--failed"), id))
	wantList(t, each(matrix(p, 1, "--fail-fast", "-j1"), outcome), "a pass", "b fail", "c not-attempted")
	wantList(t, []string{p.Read("log")}, "a\n")
	p.Run("a").Want(0) // a run of other rows does not forget it
	wantList(t, each(matrix(p, 1, "--failed"), outcome), "b fail")
	p.Write(testkit.Files{"mended": ""})
	wantList(t, each(matrix(p, 0, "--failed"), outcome), "b pass")
	wantList(t, each(matrix(p, 0, "--failed"), id))
}

func TestRerunAndRepeatUseFreshForks(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/broken.toml": sh("false"),
		// It fails on every other try.
		"e2e/journeys/flaky.toml": sh("mkdir fresh; cd {repo_root}; rmdir tried || { mkdir tried; false; }"),
	})
	doc := matrix(p, 1, "--rerun")
	wantList(t, each(doc, outcome), "broken fail", "flaky flaky")
	for _, row := range doc.Rows {
		if row.FirstTry == nil || row.FirstTry.Verdict != report.Fail || row.FirstTry.BoxID == row.BoxID || len(row.FirstTry.Steps) != 1 {
			t.Errorf("%s has the first try %+v", row.ID, row.FirstTry)
		}
	}
	p.Run("flaky", "--rerun").Want(1, "--allow-flaky")
	p.Run("flaky", "--rerun", "--allow-flaky").Want(0, "flaky")
	wantList(t, each(matrix(p, 1, "--journey", "flaky", "--repeat", "4", "-j1"), outcome), "flaky #1 fail", "flaky #2 pass", "flaky #3 fail", "flaky #4 pass")
	wantList(t, planned(p, "--failed"), "broken", "flaky")
}

func TestTheLongestStartsFirstAndTheReportKeepsItsOrder(t *testing.T) {
	t.Parallel()
	files := testkit.Files{".journey/history.json": `{"version": 1, "rows": {"a": {"journey": "a", "seconds": 1},
		"b": {"journey": "b", "seconds": 3}, "d": {"journey": "d", "seconds": 2}}}`}
	for _, name := range []string{"a", "b", "c", "d"} {
		files["e2e/journeys/"+name+".toml"] = sh("echo " + name + " >>{repo_root}/log")
	}
	p := testkit.New(t, files)
	doc := matrix(p, 0, "-j1")
	wantList(t, each(doc, id), "a", "b", "c", "d")
	wantList(t, strings.Fields(p.Read("log")), "c", "b", "d", "a")

	slices.SortStableFunc(doc.Rows, func(a, b *report.Row) int { return cmp.Compare(b.DurationS, a.DurationS) })
	p.Write(testkit.Files{"log": ""})
	matrix(p, 0, "-j1")
	wantList(t, strings.Fields(p.Read("log")), each(doc, id)...)
}

func TestShards(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/j.toml": "[matrix]\nn = [1, 2, 3]\n" + sh("true")})
	const unset = "SLURM_ARRAY_TASK_ID= CI_NODE_INDEX= BUILDKITE_PARALLEL_JOB= CIRCLE_NODE_INDEX= JOB_COMPLETION_INDEX= JOB_COMPLETION_COUNT= "
	for i := 1; i <= 3; i++ {
		wantList(t, each(matrix(p, 0, "--shard", fmt.Sprint(i, "/4")), outcome), fmt.Sprintf("j [n=%d] pass", i))
	}
	p.Run("matrix", "--shard", "4/4").Want(0, "this shard has no rows")
	for _, env := range []string{
		"CI_NODE_INDEX=2 CI_NODE_TOTAL=3",
		"BUILDKITE_PARALLEL_JOB=1 BUILDKITE_PARALLEL_JOB_COUNT=3",
		"CIRCLE_NODE_INDEX=1 CIRCLE_NODE_TOTAL=3",
		"JOB_COMPLETION_INDEX=1 JOB_COMPLETION_COUNT=3",
		"SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_TASK_MIN=0",
		"SLURM_ARRAY_TASK_ID=15 SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_TASK_MIN=10 SLURM_ARRAY_TASK_STEP=5 SLURM_ARRAY_TASK_MAX=20",
	} {
		p.Env = strings.Fields(unset + env)
		wantList(t, planned(p, "--shard", "auto"), "j [n=2]")
	}
	for env, want := range map[string]string{
		"":                       "give I/N",
		"JOB_COMPLETION_INDEX=0": "JOB_COMPLETION_COUNT must be set",
		"SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=7": "without gaps",
	} {
		p.Env = strings.Fields(unset + env)
		p.Run("matrix", "--shard", "auto").Want(2, want)
	}
	for _, shard := range []string{"0/2", "3/2", "1", "a/b", "1/2/3", "1/99999999999999999999"} {
		p.Run("matrix", "--shard="+shard).Want(2, "I/N")
	}
	p.Run("matrix", "--shard=").Want(2, "empty value")
	wantList(t, planned(p, "--shard", "1/9223372036854775807"), "j [n=1]")
}
