// Package drivers_test runs the built binary against a real Docker Engine and a real sshd.
package drivers_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
	"github.com/journey/journey/internal/testkit/guests"
)

// shared is the one image of all these tests. Its removal fails if any of them leaves a container.
var shared struct {
	sync.Once
	image *guests.Image
	err   error
}

func TestMain(m *testing.M) {
	code := testkit.RunSystemTests(m)
	if shared.image != nil {
		if err := shared.image.Remove(); err != nil {
			fmt.Println("FAIL:", err)
			code = 1
		}
	}
	os.Exit(code)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needDocker(t *testing.T) {
	t.Helper()
	testkit.Need(t, "docker", "busybox", "git", "tmux")
	if _, err := guests.Docker("version"); err != nil {
		testkit.Missing(t, "this test needs a running Docker Engine: "+err.Error())
	}
}

func image(t *testing.T) string {
	t.Helper()
	needDocker(t)
	shared.Do(func() {
		shared.image, shared.err = guests.MakeImage(guests.ImageSpec{Programs: []string{"git", "tmux"}})
	})
	must(t, shared.err)
	return shared.image.Name
}

func docker(t *testing.T, args ...string) string {
	t.Helper()
	out, err := guests.Docker(args...)
	must(t, err)
	return out
}

func sshd(t *testing.T, settings ...string) *guests.SSHD {
	t.Helper()
	testkit.Need(t, "ssh", "ssh-keygen", "/usr/sbin/sshd")
	server, err := guests.StartSSHD(settings...)
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	return server
}

// world is a project that is set up for one driver.
type world struct {
	*testkit.Project
	t      *testing.T
	driver string
	image  string
	server *guests.SSHD
	lima   *guests.Lima
}

func on(t *testing.T, driver string, p *testkit.Project) *world {
	t.Helper()
	w := &world{Project: p, t: t, driver: driver}
	switch driver {
	case "docker":
		w.image = image(t)
		// The project's own label tells its containers from those of the tests beside it.
		w.configure(fmt.Sprintf("[drivers.docker]\nimage = %q\noptions = [\"--label\", %q]\n", w.image, w.label()))
		t.Cleanup(func() {
			if left := w.containers(); len(left) > 0 {
				docker(t, append([]string{"rm", "--force", "--volumes"}, left...)...)
				t.Errorf("containers were left: %q", left)
			}
		})
	case "sandbox":
		testkit.NeedSandbox(t)
	case "ssh":
		w.server = sshd(t)
		w.configure(w.server.Config())
	case "lima":
		var err error
		w.server = sshd(t)
		w.lima, err = w.server.Lima()
		must(t, err)
		p.Env = append(p.Env, w.lima.Env...)
	}
	return w
}

func (w *world) configure(table string) {
	w.Write(testkit.Files{"journey.toml": w.Read("journey.toml") + "\n" + table})
}

func (w *world) label() string { return "journey-test=" + w.Boxes }

func (w *world) containers() []string {
	w.t.Helper()
	return strings.Fields(docker(w.t, "ps", "--all", "--quiet", "--filter", "label="+w.label()))
}

// guests lists the containers, the machines, or the boxes over ssh, that are there.
func (w *world) guests() (found []string) {
	w.t.Helper()
	switch w.driver {
	case "docker":
		return w.containers()
	case "ssh":
		found, _ = filepath.Glob(w.server.Tmp + "/*/[^.]*")
	case "lima":
		found, _ = filepath.Glob(w.lima.Machines + "/*")
	}
	return found
}

func (w *world) wantNothingLeft() {
	w.t.Helper()
	if left := w.guests(); len(left) > 0 {
		w.t.Errorf("left on %s: %q", w.driver, left)
	}
	w.WantNothingLeft()
}

func (w *world) has(name string) bool {
	_, err := os.Stat(filepath.Join(w.Dir, name))
	return !errors.Is(err, os.ErrNotExist)
}

// journeys names files under e2e/journeys.
func journeys(texts map[string]string) testkit.Files {
	files := testkit.Files{}
	for name, text := range texts {
		files["e2e/journeys/"+name+".toml"] = text
	}
	return files
}

// said gives all that a row's report says of what went wrong.
func said(row *report.Row) string {
	words := append([]string{row.Reason}, row.Errors...)
	for _, step := range row.Steps {
		if words = append(words, step.Message); !step.OK && step.Result != nil {
			words = append(words, step.StepID, step.Result.Stdout, step.Result.Stderr)
		}
	}
	for _, assertion := range row.Assertions {
		words = append(words, assertion.Message)
	}
	return strings.Join(words, "\n")
}

func wantRow(t *testing.T, o *testkit.Outcome, journey, outcome string, texts ...string) *report.Row {
	t.Helper()
	row := o.Row(journey)
	if row.Outcome != outcome {
		t.Errorf("%s: want %s, got %s: %s", journey, outcome, row.Outcome, said(row))
	}
	for _, text := range texts {
		if !strings.Contains(said(row), text) {
			t.Errorf("%s: want %q in: %s", journey, text, said(row))
		}
	}
	return row
}
