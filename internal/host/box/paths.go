package box

import (
	"crypto/rand"
	"path/filepath"
	"strings"
)

// The names of the entries in a box's root.
const (
	homeName    = "home"
	projectName = "project"
	tmpName     = "tmp"
	runtimeName = "run"
	markerName  = ".journey-box"
	repoName    = ".journey-repo"
)

// IsReservedName reports whether an entry of a box's root belongs to journey itself. Such an entry is never in a snapshot.
func IsReservedName(name string) bool {
	return name == runtimeName || name == markerName || name == repoName
}

// RuntimeIn returns the runtime folder of the box with that root.
func RuntimeIn(root string) string { return root + "/" + runtimeName }

// NewID returns a random id for a box.
func NewID() string { return strings.ToLower(rand.Text()[:8]) }

// isID reports whether id is safe to use as the name of a box's folder.
func isID(id string) bool { return id != "" && filepath.IsLocal(id) && !strings.ContainsAny(id, "/.") }

// Paths are the absolute paths of a box's folders, and the box's id.
type Paths struct {
	ID, Root, Project, Home, Tmp string
	Runtime                      string // XDG_RUNTIME_DIR
	Stage, RepoRoot              string
	// Tree is where the box's files are kept. Only in a sandbox is that not Root.
	Tree string
}

// Path resolves a relative path against the project folder, or against the home if it starts with ~.
// An absolute path is returned as it is. A ".." after a symlink leads where it does for a program.
func (p Paths) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = p.Home + path[1:]
	} else {
		path = p.Project + "/" + path
	}
	if last := strings.LastIndex(path+"/", "/../"); last >= 0 {
		detour, rest := path[:last+len("/..")], path[last+len("/.."):]
		if reached := followLinks(detour); reached != followLinks(filepath.Clean(detour)) {
			path = reached + rest
		}
	}
	return filepath.Clean(path)
}

// Spec describes a box to open.
type Spec struct {
	ID    string
	Stage string // the folder of the built product, which goes first on PATH
	// RepoRoot is the repository. It is empty on a guest, where the box has a folder of its own for sync steps to fill.
	RepoRoot string
	Product  []string          `cbor:",omitempty"` // the argv that a cli step appends to
	Program  string            `cbor:",omitempty"` // the file that Product[0] must resolve to, if known
	Env      map[string]string `cbor:",omitempty"` // overrides the built-in environment
	// GuestEnv holds the names, or globs, of the worker's own variables that the box gets too.
	GuestEnv []string `cbor:",omitempty"`
	// Reuse is the digest of the snapshot that will be forked into the box.
	// The tree of an earlier box with the same digest may be recycled.
	Reuse string `cbor:",omitempty"`
	// Existing is the root of a kept box, to open in place of a new one.
	Existing string `cbor:",omitempty"`
	// GuestHome, if set, is used as both home and project. It is the user's home on a guest that journey did not make.
	GuestHome string `cbor:",omitempty"`
	// Sandboxed means that steps see the box at FixedRoot. The worker's client sets it.
	Sandboxed bool `cbor:",omitempty"`
}

// Paths returns the folders that the box has, or will have, below boxesDir.
func (s *Spec) Paths(boxesDir string) Paths {
	tree := s.Existing
	if tree == "" {
		tree = boxesDir + "/" + s.ID
	}
	root := tree
	if s.Sandboxed {
		root = FixedRoot
	}
	p := Paths{
		Tree:     tree,
		ID:       s.ID,
		Root:     root,
		Project:  root + "/" + projectName,
		Home:     root + "/" + homeName,
		Tmp:      root + "/" + tmpName,
		Runtime:  RuntimeIn(root),
		Stage:    s.Stage,
		RepoRoot: s.RepoRoot,
	}
	if p.RepoRoot == "" {
		p.RepoRoot = root + "/" + repoName
	}
	if s.GuestHome != "" {
		p.Home, p.Project = s.GuestHome, s.GuestHome
	}
	return p
}
