package outside

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
)

type verdicts map[string]engine.Verdict

func (v verdicts) Finished(row *engine.RowReport)  { v[row.ID] = row.Verdict }
func (verdicts) Planned([]*engine.RowReport)       {}
func (verdicts) Notice(string)                     {}
func (verdicts) Building(string)                   {}
func (verdicts) Built(string, time.Duration, bool) {}
func (verdicts) Started(string)                    {}

func TestObserver(t *testing.T) {
	cat, err := catalogue.Load(catalogue.Options{})
	if err != nil {
		t.Fatal(err)
	}
	seen := verdicts{}
	session, err := engine.Open(cat, engine.Options{Observer: seen, Keep: "never"})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	plan, err := session.Plan(engine.Selection{Names: []string{"fails"}})
	if err != nil {
		t.Fatal(err)
	}
	report, err := session.Run(t.Context(), plan)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := engine.ReadReport(filepath.Join(report.Dir, "report.json"))
	if err != nil {
		t.Fatal(err)
	}
	var step *engine.StepReport = stored.Rows[0].Steps[0]
	if seen["fails"] != engine.Fail || step.Result.Stdout != "four\n" {
		t.Errorf("observed %v, and read %q", seen, step.Result.Stdout)
	}
}
