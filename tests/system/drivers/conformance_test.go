package drivers_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
	"github.com/journey/journey/steps"
)

func conformance(t *testing.T, driver string) *world {
	p := testkit.New(t, nil)
	must(t, os.Remove(filepath.Join(p.Dir, "journey.toml")))
	must(t, os.CopyFS(p.Dir, os.DirFS("testdata/conformance")))
	return on(t, driver, p)
}

// Each journey's name begins with the verdict that it must get.
func TestOneCatalogueGetsTheSameVerdictsOnEveryDriver(t *testing.T) {
	t.Parallel()
	recorder := conformance(t, "docker")
	recorder.Run("capture-refresh", "helper", "--driver", "docker").Want(0)
	recorder.wantNothingLeft()

	for _, name := range []string{"local", "sandbox", "sandbox as nobody", "docker", "ssh", "lima"} {
		t.Run(name, func(t *testing.T) {
			driver, asNobody := strings.CutSuffix(name, " as nobody")
			w := conformance(t, driver)
			must(t, os.CopyFS(filepath.Join(w.Dir, "e2e/captures"), os.DirFS(filepath.Join(recorder.Dir, "e2e/captures"))))
			if asNobody {
				w.NotRoot()
			}
			w.wantConformance("-j", "3")
			w.wantNothingLeft()
		})
	}
}

// wantConformance runs the suite on the world's driver.
func (w *world) wantConformance(flags ...string) {
	t, driver := w.t, w.driver
	o := w.Run(append([]string{"matrix", "--driver", driver, "--json", "--keep=never"}, flags...)...).Want(1)
	rows := o.Report().Rows
	if files, _ := filepath.Glob("testdata/conformance/e2e/journeys/*"); len(rows) != len(files) {
		t.Fatalf("%d rows from %d journeys", len(rows), len(files))
	}
	for _, row := range rows {
		if want, _, _ := strings.Cut(row.Journey, "-"); row.Verdict != report.Verdict(strings.ToUpper(want)) {
			t.Errorf("%s is %s: %s", row.Journey, row.Verdict, said(row))
		}
	}
	wantEveryTypePassed(t, rows)
	wantEveryCheckFailed(t, o.Row("fail-every-step"))
	if row := o.Row("pass-terminal"); row.CaptureMetadata.Source != "artifact" || len(row.Steps[0].Evidence) == 0 {
		t.Errorf("want a row from the capture, with its recording: %+v", row)
	}
	// On a slow guest, setsid may not have become sleep yet.
	if leaks := o.Row("fail-leak").Leaks; len(leaks) != 1 || !strings.HasSuffix(leaks[0].Command, "sleep 600") {
		t.Errorf("leaks: %+v", leaks)
	}
	if root := o.Row("pass-files").BoxRoot; strings.HasPrefix(root, w.Boxes) != (driver == "local" || driver == "sandbox") {
		t.Errorf("the box was at %s", root)
	}
}

func wantEveryTypePassed(t *testing.T, rows []*report.Row) {
	t.Helper()
	for _, kind := range steps.Types() {
		passed := func(row *report.Row) bool {
			return slices.ContainsFunc(row.Steps, func(step *report.Step) bool { return step.Type == kind.Name && step.OK && !step.Skipped })
		}
		if kind.Name != "desktop" && !slices.ContainsFunc(rows, passed) {
			t.Errorf("no %s step passed", kind.Name)
		}
	}
}

func wantEveryCheckFailed(t *testing.T, row *report.Row) {
	t.Helper()
	if len(row.Steps) != 15 || len(row.Assertions) != 3 {
		t.Errorf("%d steps and %d assertions were reported", len(row.Steps), len(row.Assertions))
	}
	for _, step := range row.Steps {
		if step.OK || step.Result == nil {
			t.Errorf("%s did not run and fail: %+v", step.StepID, step)
		}
	}
	for _, assertion := range row.Assertions {
		if assertion.OK {
			t.Errorf("%s held", assertion.Kind)
		}
	}
}

func TestACaptureThatIsRecordedInTheSandboxOpensOnEitherDriver(t *testing.T) {
	t.Parallel()
	w := conformance(t, "sandbox")
	w.NotRoot().Run("capture-refresh", "helper", "--driver", "sandbox").Want(0)
	for _, driver := range []string{"sandbox", "local"} {
		if row := w.Run("pass-terminal", "--driver", driver, "--json").Want(0).Row("pass-terminal"); row.CaptureMetadata.Source != "artifact" {
			t.Errorf("on %s, the row is not from the capture: %+v", driver, row)
		}
	}
	w.wantNothingLeft()
}
