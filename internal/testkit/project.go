package testkit

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/journey/journey/internal/report"
)

// Files are the texts of a project's files, by path. One that starts with #! is made executable.
type Files map[string]string

// Project is a throwaway project, in a folder with a space in its name, with a folder of boxes of its own.
type Project struct {
	Dir    string
	Boxes  string
	Env    []string // added to the environment of journey
	Binary string

	t    testing.TB
	base string
	user *syscall.Credential
}

// New makes a project. It has an empty journey.toml unless files gives one.
func New(t testing.TB, files Files) *Project {
	t.Helper()
	// t.TempDir is too long for the sockets in a box.
	base, err := os.MkdirTemp("", "jt")
	must(t, err)
	t.Cleanup(func() { must(t, removeAll(base)) })
	base, err = filepath.EvalSymlinks(base)
	must(t, err)
	p := &Project{t: t, base: base, Dir: filepath.Join(base, "my project"), Boxes: filepath.Join(base, "b"), Binary: Binary(t)}
	must(t, os.Mkdir(p.Boxes, 0o700))
	p.Write(Files{"journey.toml": ""})
	p.Write(files)
	return p
}

// removeAll copes with the read-only folders of a stage.
func removeAll(path string) error {
	if os.RemoveAll(path) != nil {
		_ = exec.Command("chmod", "-R", "u+rwx", path).Run() // the second removal reports what still fails
	}
	return os.RemoveAll(path)
}

// Example copies examples/name into a new project.
func Example(t testing.TB, name string) *Project {
	t.Helper()
	p := New(t, nil)
	must(t, os.Remove(filepath.Join(p.Dir, "journey.toml")))
	must(t, os.CopyFS(p.Dir, os.DirFS(filepath.Join(Root(t), "examples", name))))
	must(t, removeAll(filepath.Join(p.Dir, ".journey")))
	return p
}

// Write adds or replaces files.
func (p *Project) Write(files Files) {
	p.t.Helper()
	for name, text := range files {
		path, mode := filepath.Join(p.Dir, name), fs.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		must(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(p.t, os.WriteFile(path, []byte(text), mode))
	}
}

// Read gives a file of the project, or any by its absolute path.
func (p *Project) Read(name string) string {
	p.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(p.Dir, name)
	}
	data, err := os.ReadFile(name)
	must(p.t, err)
	return string(data)
}

// NotRoot hands the project to the user nobody when the test runs as root, and runs journey as that user.
func (p *Project) NotRoot() *Project {
	p.t.Helper()
	if os.Getuid() != 0 {
		return p
	}
	const nobody = 65534
	binary, err := os.ReadFile(StaticBinary(p.t))
	must(p.t, err)
	p.Binary, p.user = filepath.Join(p.base, "journey"), &syscall.Credential{Uid: nobody, Gid: nobody}
	syscall.ForkLock.Lock() // a fork elsewhere would hold the file open for writing
	err = os.WriteFile(p.Binary, binary, 0o755)
	syscall.ForkLock.Unlock()
	must(p.t, err)
	must(p.t, filepath.WalkDir(p.base, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, nobody, nobody)
	}))
	p.Env = append(p.Env, "HOME="+p.base)
	return p
}

// Command prepares journey to run in the project.
func (p *Project) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.Binary, args...)
	cmd.Dir, cmd.SysProcAttr = p.Dir, &syscall.SysProcAttr{Credential: p.user}
	host := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GITHUB_") || strings.HasPrefix(entry, "JOURNEY_")
	})
	ours := []string{"JOURNEY_BOXES=" + p.Boxes, "NO_COLOR=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1"}
	cmd.Env = slices.Concat(host, ours, p.Env)
	return cmd
}

// Running is a journey command in the background.
type Running struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr bytes.Buffer
}

// Start runs journey in the background. It is killed when the test ends.
func (p *Project) Start(args ...string) *Running {
	p.t.Helper()
	r := &Running{Cmd: p.Command(args...), t: p.t}
	r.Stdout, r.Stderr, r.WaitDelay = &r.stdout, &r.stderr, 5*time.Second
	must(p.t, r.Start())
	p.t.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

// Wait waits for the command to end.
func (r *Running) Wait() *Outcome {
	r.t.Helper()
	timer := time.AfterFunc(2*Patience, func() { _ = r.Process.Signal(syscall.SIGQUIT) })
	defer timer.Stop()
	_ = r.Cmd.Wait() // the exit code says it
	o := &Outcome{t: r.t, args: r.Args[1:], Code: r.ProcessState.ExitCode(), Stdout: r.stdout.String(), Stderr: r.stderr.String()}
	if all := o.Stdout + o.Stderr; strings.Contains(all, "WARNING: DATA RACE") || strings.Contains(o.Stderr, "\ngoroutine ") {
		r.t.Fatalf("journey crashed: %s", o)
	}
	return o
}

// Run runs journey to its end.
func (p *Project) Run(args ...string) *Outcome {
	p.t.Helper()
	return p.Start(args...).Wait()
}

// Processes lists the command lines of the processes whose environment names this project's boxes.
func (p *Project) Processes() (commands []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil {
			continue
		}
		env, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if bytes.Contains(env, []byte("="+p.Boxes+"/")) || bytes.Contains(env, []byte("="+p.Boxes+"\x00")) {
			line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
			commands = append(commands, strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return commands
}

// Left lists what is in the project's folder of boxes.
func (p *Project) Left() (names []string) {
	entries, _ := os.ReadDir(p.Boxes)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// WantNothingLeft fails the test when a box or a process is left.
func (p *Project) WantNothingLeft() {
	p.t.Helper()
	if files, processes := p.Left(), p.Processes(); len(files)+len(processes) > 0 {
		p.t.Fatalf("left behind: files %q, processes %q", files, processes)
	}
}

// Outcome is how a journey command ended.
type Outcome struct {
	Code           int
	Stdout, Stderr string

	t    testing.TB
	args []string
}

func (o *Outcome) String() string {
	shorten := func(text string) string { return text[:min(len(text), 12000)] }
	return "journey " + strings.Join(o.args, " ") + ": exit " + strconv.Itoa(o.Code) + "\n" + shorten(o.Stdout) + shorten(o.Stderr)
}

// Want fails the test unless the command gave that exit code and printed all the texts, on either stream.
func (o *Outcome) Want(code int, texts ...string) *Outcome {
	o.t.Helper()
	if o.Code != code {
		o.t.Fatalf("want exit %d from %s", code, o)
	}
	for _, text := range texts {
		if !strings.Contains(o.Stdout+o.Stderr, text) {
			o.t.Fatalf("want %q from %s", text, o)
		}
	}
	return o
}

// JSON decodes standard output, which must be one document.
func (o *Outcome) JSON(into any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.Stdout), into); err != nil {
		o.t.Fatalf("%v, from %s", err, o)
	}
}

// Report decodes the output of a run with --json.
func (o *Outcome) Report() *report.Document {
	o.t.Helper()
	var doc report.Document
	o.JSON(&doc)
	return &doc
}

// Row gives the first row of that journey, from the output of a run with --json.
func (o *Outcome) Row(journey string) *report.Row {
	o.t.Helper()
	for _, row := range o.Report().Rows {
		if row.Journey == journey {
			return row
		}
	}
	o.t.Fatalf("no row of %s from %s", journey, o)
	return nil
}
