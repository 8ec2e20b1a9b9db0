package testkit

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/journey/journey/internal/base/platform"
)

// Files are the texts of a project's files, by path. One that starts with #! is made executable.
type Files map[string]string

// Project is a throwaway project. The name of its folder has a space, so that every test also checks quoting.
type Project struct {
	Dir    string
	Boxes  string   // the folder for its boxes, which no other project uses
	Env    []string // added to the environment of journey
	Binary string   // the journey that is run
	// Patience, if set, replaces the constant of that name for a command that is known to be slow.
	Patience time.Duration

	t    testing.TB
	base string              // the temporary folder that holds Dir and Boxes
	user *syscall.Credential // who runs journey, or nil for the current user

	cacheEnv []string // see cacheEnv
}

// New creates a project. It has an empty journey.toml unless files has one.
func New(t testing.TB, files Files) *Project {
	t.Helper()
	// The path of t.TempDir is too long for the sockets in a box.
	base, err := os.MkdirTemp(platform.ShortTempDir(), "jt")
	must(t, err)
	t.Cleanup(func() { must(t, removeAll(base)) })
	base, err = filepath.EvalSymlinks(base)
	must(t, err)
	p := &Project{t: t, base: base, Dir: filepath.Join(base, "my project"), Boxes: filepath.Join(base, "b"), Binary: Binary(t)}
	p.cacheEnv = cacheEnv(t)
	must(t, os.Mkdir(p.Boxes, 0o700))
	p.Write(Files{"journey.toml": ""})
	p.Write(files)
	return p
}

var goCache = sync.OnceValues(func() ([]byte, error) { return exec.Command("go", "env", "GOCACHE").Output() })

// cacheEnv returns the variables that keep journey out of the user's cache folder. All tests share one beside the
// binary, so that the worker is copied there once. Go's own cache would move with it, and must stay warm.
func cacheEnv(t testing.TB) []string {
	t.Helper()
	dir, err := goCache()
	must(t, err)
	return []string{"XDG_CACHE_HOME=" + filepath.Join(filepath.Dir(StaticBinary(t)), "cache"), "GOCACHE=" + string(bytes.TrimSpace(dir))}
}

// removeAll is like os.RemoveAll, but also removes read-only folders, such as those of a staged product.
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
		path := filepath.Join(p.Dir, name)
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		must(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(p.t, os.WriteFile(path, []byte(text), mode))
	}
}

// Read returns the text of a file. A relative name is taken from the project's folder.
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
	p.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	p.Binary = filepath.Join(p.base, "journey")
	// A process forked during the write would keep the file open, and it could then not be executed.
	syscall.ForkLock.Lock()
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
	p.cacheEnv = []string{"XDG_CACHE_HOME=", "GOCACHE="} // nobody can write only under that home
	return p
}

// Command returns a journey command for the project, not yet started.
func (p *Project) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.Binary, args...)
	cmd.Dir = p.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.user}
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GITHUB_") || strings.HasPrefix(entry, "JOURNEY_")
	})
	defaults := []string{"JOURNEY_BOXES=" + p.Boxes, "NO_COLOR=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1"}
	cmd.Env = slices.Concat(inherited, defaults, p.cacheEnv, p.Env)
	return cmd
}

// Processes returns the command lines of the processes whose environment names this project's boxes.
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

// Left returns the names in the project's folder of boxes.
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
