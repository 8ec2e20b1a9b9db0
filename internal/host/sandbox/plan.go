package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/logins"
	"github.com/journey/journey/internal/base/paths"
)

// Settings are what a Plan is made from.
type Settings struct {
	// Writable and Hidden are as journey.toml has them: absolute, or under ~ or RepoRoot.
	Writable, Hidden []string
	HostNetwork      bool

	RepoRoot string
	Needed   []string // more paths that must be readable wherever they are, such as the product
	Boxes    string   // the folder of boxes
	State    string   // the folder that holds the snapshots and the stages
}

// Plan is what the processes of one sandbox can reach.
type Plan struct {
	Layers      []layer // each comes after those that enclose it
	HostNetwork bool
	Boxes       string
	State       string // empty if there is no such folder yet
}

// layer is a path, with all below it, that is not simply the host's and read-only.
type layer struct {
	Path   string
	Kind   layerKind
	Source string `json:",omitempty"` // the host's path that is shown, if that is not Path
}

// layerKind is what a layer holds. Of two layers at one path, the later kind wins.
type layerKind int

const (
	hidden   layerKind = iota // empty and read-only
	shown                     // the host's and read-only, below a layer that covers it
	private                   // empty and writable, and renewed for each row
	writable                  // the host's, and writable
)

// covers reports whether the host's files are out of sight under the layer.
func (l layer) covers() bool { return l.Kind == hidden || l.Kind == private }

// devices are the only ones that a sandbox has. A read-only mount would not stop a write to a disk.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// sockets are those of container engines and agents that lie outside /run and /tmp, as globs.
// A read-only mount does not stop a connection.
var sockets = []string{
	"~/.docker/{run,desktop}",
	"~/{.colima,.lima,.rd/docker.sock,.1password/agent.sock,.bitwarden-ssh-agent.sock}",
	"~/.local/share/containers/podman/machine",
	"/var/{snap/lxd/common/lxd,lib/lxd,lib/incus}/unix.socket",
}

// socketVariables are the environment variables that name such a socket, or a folder of them.
var socketVariables = []string{"DOCKER_HOST", "CONTAINER_HOST", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR", "GNUPGHOME"}

// NewPlan returns the plan of a sandbox on this machine as it is now.
func NewPlan(s Settings) (*Plan, error) {
	p := &Plan{HostNetwork: s.HostNetwork, Boxes: s.Boxes, State: resolved(s.State)}
	for _, path := range []string{"/run", "/tmp", "/dev/shm"} {
		p.add(private, path)
	}
	p.add(hidden, "/dev")
	for _, device := range devices {
		p.add(shown, device)
	}
	if s.HostNetwork {
		p.add(shown, "/etc/resolv.conf") // It is often a link into /run.
	} else {
		p.add(hidden, "/sys/class/net")
		p.Layers = append(p.Layers, layer{Path: "/sys/class/net/lo", Kind: shown})
	}
	home, _ := os.UserHomeDir() // Without one, there is nothing of it to hide.
	for _, path := range slices.Concat([]string{s.Boxes}, knownSecrets(home)) {
		p.add(hidden, path)
	}
	for _, path := range s.Hidden {
		p.add(hidden, absolute(path, home, s.RepoRoot))
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Concat([]string{self, s.RepoRoot, s.State}, s.Needed) {
		p.add(shown, path)
	}
	if tree := workTreeOf(s.RepoRoot); tree != "" && p.enclosing(tree).Kind == private {
		p.add(shown, tree)
	}
	for _, path := range s.Writable {
		full := absolute(path, home, s.RepoRoot)
		if _, err := os.Stat(full); err != nil {
			return nil, fmt.Errorf("writable under [drivers.sandbox] names %s: %w: make it, or take it off the list", path, err)
		}
		if target := resolved(full); target == "/" || target == "/run" {
			return nil, fmt.Errorf("writable under [drivers.sandbox] cannot open all of %s: name what is needed below it", target)
		}
		p.add(writable, full)
	}
	p.showTools()
	p.prune()
	return p, nil
}

// showTools shows the folders of PATH that are under a private folder, as on NixOS. Hidden ones stay hidden.
func (p *Plan) showTools() {
	walls := Plan{Layers: slices.Clone(p.Layers)}
	walls.prune()
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if walls.enclosing(resolved(dir)).Kind != hidden {
			p.add(shown, dir)
		}
		// The programs of a Python virtual environment need the packages beside their folder.
		if venv := filepath.Dir(resolved(dir)); resolved(filepath.Join(venv, "pyvenv.cfg")) != "" && walls.enclosing(venv).Kind == private {
			p.add(shown, venv)
		}
	}
}

// add adds a layer at the place that a path leads to, if that exists. A path that leads there
// through a symlink may itself be covered, so it gets a layer too.
func (p *Plan) add(kind layerKind, path string) {
	target := resolved(path)
	if target == "" || target == "/" {
		return
	}
	p.Layers = append(p.Layers, layer{Path: target, Kind: kind})
	link := layer{Path: cleanRun(path), Kind: kind, Source: target}
	if !link.covers() && link.Path != target && p.Covers(link.Path) {
		p.Layers = append(p.Layers, link)
	}
}

// cleanRun returns the clean form of a path, with /run for its old name /var/run.
func cleanRun(path string) string {
	if rest, inside := paths.Below("/var/run", filepath.Clean(path)); inside {
		return filepath.Join("/run", rest)
	}
	return filepath.Clean(path)
}

// prune sorts the layers, and drops those that would change nothing.
func (p *Plan) prune() {
	all := p.Layers
	slices.SortStableFunc(all, func(a, b layer) int {
		return cmp.Or(strings.Count(a.Path, "/")-strings.Count(b.Path, "/"), int(b.Kind-a.Kind))
	})
	p.Layers = nil
	for _, l := range all {
		outer := p.enclosing(l.Path)
		needless := l.Kind == hidden && outer.covers() || l.Kind == shown && !outer.covers()
		if outer.Path != l.Path && !needless {
			p.Layers = append(p.Layers, l)
		}
	}
}

// enclosing returns the innermost layer at or above a path. Where there is none, the host is shown.
func (p *Plan) enclosing(path string) layer {
	found := layer{Path: "/", Kind: shown}
	for _, l := range p.Layers {
		if len(l.Path) > len(found.Path) && paths.Contains(l.Path, path) {
			found = l
		}
	}
	return found
}

// Covers reports whether what a sandbox has at a resolved path is not the host's.
func (p *Plan) Covers(path string) bool { return p.enclosing(path).covers() }

// knownSecrets returns the credentials and the sockets that this machine has.
func knownSecrets(home string) (found []string) {
	for _, glob := range slices.Concat(sockets, logins.InHome()) {
		dir, pattern := "/", strings.TrimPrefix(glob, "/")
		if rest, inHome := strings.CutPrefix(glob, "~/"); inHome {
			dir, pattern = home, rest
		}
		matches, _ := doublestar.Glob(os.DirFS(dir), pattern) // What we cannot read, no step can.
		for _, match := range matches {
			found = append(found, filepath.Join(dir, match))
		}
	}
	for _, name := range socketVariables {
		found = append(found, strings.TrimPrefix(os.Getenv(name), "unix://"))
	}
	return append(found, "/var/run") // It is not everywhere a link to /run.
}

// absolute resolves a path of journey.toml.
func absolute(path, home, repoRoot string) string {
	if rest, inHome := paths.Below("~", filepath.Clean(path)); inHome {
		return filepath.Join(home, rest)
	}
	return paths.Resolve(repoRoot, path)
}

// resolved returns an absolute path without its symlinks, or "" if it is relative or leads nowhere.
func resolved(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	target, _ := filepath.EvalSymlinks(path)
	return target
}

// workTreeOf returns the git work tree that holds dir, or "".
func workTreeOf(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}
