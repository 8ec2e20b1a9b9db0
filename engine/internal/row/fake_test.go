package row

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// hidden is what the command "token" prints. No journey spells it, so a report can have it only by a leak.
const hidden = "hunter2-hunter2"

// fakeBox runs a step's argv in a tiny language, and starts no process. It holds one piece of state.
type fakeBox struct {
	Box // nil, so that a call which no test expects panics

	commands []string
	state    string
	count    int
}

func (b *fakeBox) Step(ctx context.Context, kind steps.Kind, req steps.Request, runner steps.Runner) (*result.Result, error) {
	if steps.InRunner(kind) {
		return steps.Run(ctx, kind, req, nil, runner)
	}
	var argv []string
	for field := range variables.Fields(kind) {
		argv = append(argv, field.Text)
	}
	b.commands = append(b.commands, strings.Join(argv, " "))
	res := &result.Result{Argv: argv}
	text := strings.Join(argv[1:], " ")
	switch argv[0] {
	case "say":
		res.Stdout = result.Text(text)
	case "token":
		res.Stdout = result.Text(`{"key": "` + hidden + `"}`)
	case "count":
		b.count++
		res.Stdout = result.Text(strconv.Itoa(b.count))
	case "get":
		res.Stdout = result.Text(b.state)
	case "set":
		b.state = text
	case "fail":
		res.Returncode, res.Stderr = 1, result.Text(text)
	case "set-and-fail":
		b.state = text
		res.Returncode, res.Stderr = 1, result.Text(text)
	default:
		return nil, errors.New("the box broke")
	}
	return res, nil
}

func (b *fakeBox) Paths() box.Paths                                    { return box.Paths{ID: "fake", Project: "/project"} }
func (b *fakeBox) Files(context.Context) box.Files                     { return nil }
func (b *fakeBox) Mark(context.Context) (int, error)                   { return 0, nil }
func (b *fakeBox) Failed(context.Context) ([]string, error)            { return nil, nil }
func (b *fakeBox) Check(context.Context) ([]string, []string, error)   { return nil, nil, nil }
func (b *fakeBox) Warnings(context.Context) ([]box.LateWarning, error) { return nil, nil }
func (b *fakeBox) Lost() bool                                          { return false }

func (b *fakeBox) Changes(context.Context, int) ([]box.Change, error) {
	if b.state == "" {
		return nil, nil
	}
	return []box.Change{{Path: "project/state", Kind: "created"}}, nil
}

// playFake runs a journey in a fakeBox, and returns its report and the commands that the box got.
// flow, if not empty, is the text of a flow named "inner".
func playFake(t *testing.T, journey, flow string, interceptor Interceptor) (*report.Row, string) {
	t.Helper()
	files := fstest.MapFS{
		"journey.toml":        {Data: []byte("[cli]\nargv = ['product']\n")},
		"e2e/journeys/j.toml": {Data: []byte(journey)},
	}
	if flow != "" {
		files["e2e/flows/inner.toml"] = &fstest.MapFile{Data: []byte(flow)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	cat, err := catalogue.Load(catalogue.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	project, j := scope.NewProject(cat, nil, nil), cat.Journeys[0]
	vars, err := project.ForRow(j, nil)
	if err != nil {
		t.Fatal(err)
	}
	fake := &fakeBox{}
	e := newExecution(Deps{Project: project, Abort: t.Context()}, OpenOptions{Scope: vars, Names: j.Names, Interceptor: interceptor})
	e.box = &openBox{Box: fake}

	v := &verdict{}
	asserted := e.runJourney(t.Context(), j, v)
	out := &report.Row{Steps: e.ReportSteps(), Assertions: e.reportAssertions(asserted)}
	v.write(out, e.maskForReport)
	return out, strings.Join(fake.commands, "; ")
}
