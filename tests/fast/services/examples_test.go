package services_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func TestRedisExample(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "redis-server")
	p := testkit.Example(t, "redis").NotRoot()
	if doc := p.Run("matrix", "--json", "--no-skips").Want(0).Report(); doc.PassCount != 4 {
		t.Errorf("%d rows passed", doc.PassCount)
	}
	p.WantNothingLeft()

	p.Env = append(p.Env, "PATH=/nowhere")
	if r := p.Run("matrix", "--json").Row("publish"); r.Verdict != report.Skip || !strings.Contains(r.Reason, "redis-server") {
		t.Errorf("without redis: %s, %s", r.Verdict, r.Reason)
	}
}

func TestNginxExample(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "/usr/sbin/nginx")
	p := testkit.Example(t, "nginx").NotRoot()
	if doc := p.Run("matrix", "--json", "--no-skips").Want(0).Report(); doc.PassCount != 2 {
		t.Errorf("%d rows passed", doc.PassCount)
	}
	p.WantNothingLeft()
}

// edit replaces a text in a file of the project, where it must be.
func edit(t *testing.T, p *testkit.Project, file, old, with string) {
	t.Helper()
	if !strings.Contains(p.Read(file), old) {
		t.Fatalf("%s no longer holds %q", file, old)
	}
	p.Write(testkit.Files{file: strings.Replace(p.Read(file), old, with, 1)})
}

func TestControlSocketExample(t *testing.T) {
	t.Parallel()
	p := testkit.Example(t, "control-socket")
	p.Env = []string{"MODEL_API_KEY=sk-example-1234"}
	p.Run("matrix", "-v", "--manual", "--no-skips").Want(0, "checks", "goes-on-when-denied", "remembers", "uses-the-answer")
	p.WantNothingLeft()

	edit(t, p, "agent/turn.go", `case decision.Type == "approve":`, `case decision.Type != "approve":`)
	edit(t, p, "agent/turn.go", `result = decision.Text`, `result = "GPL"`)
	edit(t, p, "agent/turn.go", "\t\t\t\treturn \"interrupted\", \"\"", "\t\t\t\treturn \"\", \"\"")
	edit(t, p, "agent/turn.go", "\t\t\t\treturn \"\", \"\"\n\t\t\t}", "\t\t\t\treturn \"done\", \"\"\n\t\t\t}")
	edit(t, p, "agent/main.go", `json.Unmarshal(saved, &a.conversation)`, `json.Unmarshal(saved, new(any))`)
	verify(t, p,
		fails("approved-tool", "", "did not write the file"),
		fails("denied-tool", "", "although the user said no"),
		fails("question", "", "The answer must go to the model"),
		fails("interrupt", "", "must cancel the call"),
		fails("steer", "", "must join the turn"),
		fails("resume", "", "must be on disk"),
	)
}

func TestLauncherExample(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "dash", "bash", "perl", "awk")
	p := testkit.Example(t, "launcher").NotRoot()
	outcomes := func(code int) string {
		var all []string
		for _, r := range p.Run("matrix", "--json", "--journey", "right-runtime").Want(code).Report().Rows {
			if all = append(all, r.Outcome); r.Agrees != nil && !*r.Agrees {
				all = append(all, "(disagrees)")
			}
		}
		return strings.Join(all, " ")
	}
	p.Run("own-install", "broken-runtime").Want(0)
	if got := outcomes(0); got != "pass pass pass known-failure not-attempted" {
		t.Errorf("got %s", got)
	}
	p.WantNothingLeft()

	// bash prints the same as dash, so only the spies can tell. And awk now does better than is declared.
	edit(t, p, "launch", `exec dash`, `exec bash`)
	edit(t, p, "launch", `awk -f "$script"`, `awk -f "$script" "$@"`)
	if got := outcomes(1); got != "fail (disagrees) pass pass fail (disagrees) not-attempted" {
		t.Errorf("with a changed launcher, got %s", got)
	}
}

func TestLanguageServerExample(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "pylsp")
	p := testkit.Example(t, "language-server")
	p.Run("matrix", "--no-skips").Want(0, "1 passed")
	p.WantNothingLeft()

	edit(t, p, "e2e/journeys/undefined-name.toml", `print(cafe)`, `print(tea)`)
	p.Run("matrix").Want(1, "undefined name 'tea'")
}
