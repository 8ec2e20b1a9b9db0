// Package journeytest runs a project's journeys as subtests of go test.
//
//	func TestMain(m *testing.M) { journeytest.Main(m) }
//
//	func TestJourneys(t *testing.T) { journeytest.Run(t, ".") }
//
// Each row is a subtest, named as journey names it. The flags -run, -skip, -v,
// -parallel and -failfast work as they do for any other subtests.
package journeytest

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/render"
)

// mainCalled is how Run knows that this test binary can serve as a worker.
var mainCalled bool

// Main runs the package's tests and exits. Call it from TestMain, before anything else.
//
// The engine starts the test binary again, as its workers and stubs. In those processes Main runs no test.
func Main(m *testing.M) {
	if code, done := engine.Main(); done {
		// Under -cover or -race, os.Exit would print or wait, which a stub's caller would see.
		syscall.Exit(code)
	}
	mainCalled = true
	os.Exit(m.Run())
}

// Run runs the journeys of the project in or above dir, with a subtest of t for each row.
// The rows run in parallel, and Run returns when all have ended.
func Run(t *testing.T, dir string) {
	t.Helper()
	if !mainCalled {
		t.Fatal("journeytest.Run needs this in the test's package: func TestMain(m *testing.M) { journeytest.Main(m) }")
	}
	cat, err := catalogue.Load(catalogue.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	dependOnFiles(cat.Root)

	results := &observer{t: t, waiting: map[int]chan *engine.RowReport{}}
	session, err := engine.Open(cat, engine.Options{
		Jobs:     testFlag[int]("test.parallel"),
		FailFast: testFlag[bool]("test.failfast"),
		Dir:      cat.Root,
		Observer: results,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := session.Close(); err != nil {
			t.Error(session.Mask(err.Error()))
		}
	}()
	plan, err := session.Plan(engine.Selection{})
	if err != nil {
		t.Fatal(err)
	}

	var subtests sync.WaitGroup
	plan.Rows = results.startSubtests(plan.Rows, &subtests)
	if len(plan.Rows) == 0 {
		return
	}
	doc, err := session.Run(t.Context(), plan)
	results.abandonRest()
	subtests.Wait()
	if err != nil {
		t.Fatal(session.Mask(err.Error()))
	}
	for _, w := range doc.Warnings {
		t.Log("warning:", w)
	}
	switch {
	case doc.ExitCode() == 0:
	case doc.Reason != "":
		t.Errorf("%s: %s", doc.Verdict, doc.Reason)
	case doc.FailCount+doc.ErrorCount == 0:
		t.Errorf("%s: no row ran, so nothing was checked", doc.Verdict)
	default:
		t.Fail()
	}
}

func testFlag[T any](name string) T {
	return flag.Lookup(name).Value.(flag.Getter).Get().(T)
}

// dependOnFiles lists the project's folders. go test watches what a test opens, so it then reuses
// no earlier result after an edit of the product, which only a child process would have read.
func dependOnFiles(root string) {
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error { // what we cannot list, a build cannot either
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".journey") {
			return filepath.SkipDir
		}
		return nil
	})
}

// reportRow gives a subtest the verdict of its row. The row is nil if the run was refused.
func reportRow(t *testing.T, row *engine.RowReport) {
	if row == nil {
		t.Fatal("the run did not start")
	}
	if row.Verdict == engine.Skip {
		t.Skip(row.Reason)
	}
	if row.Verdict != engine.Pass {
		row.Rerun = shellword.Join("go", "test", "-run", regexp.QuoteMeta(t.Name())+"$")
	}
	var text strings.Builder
	render.RowText(&text, row, false)
	_, _ = t.Output().Write([]byte(text.String())) // it only fills the test's log
	if report.IsExcused(row) {
		t.Skip("quarantined until " + row.QuarantineUntil)
	}
	if row.Verdict != engine.Pass {
		t.Fail()
	}
}
