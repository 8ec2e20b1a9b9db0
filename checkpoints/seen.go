package checkpoints

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/trace"
)

// The kinds of input that a trace gives. An input's name is one of these and then a path or a program's name.
const (
	seenFile    = "file "    // its type, and a file's mode and content or a symlink's target
	seenFolder  = "folder "  // its mode, and the names and types in it
	seenProgram = "program " // the file that the host's PATH gives for a name

	productInput = "product"
)

// host names the host's files the same way in every checkout, and takes their digests.
type host struct {
	repo, stage, home string // resolved; the last two may be empty
	repoAsWritten     string
	workspace         string   // see workspaceOf
	product           string   // its digest
	productFile       string   // resolved; empty if there is none
	searchPath        []string // the resolved folders of PATH
	sums              *sumCache
}

func newHost(config Config, sums *sumCache) host {
	home, _ := os.UserHomeDir() // Without one, its files go by their full paths.
	h := host{home: resolved(home), product: config.Product, sums: sums}
	if config.Catalogue != nil {
		h.repo, h.repoAsWritten = resolved(config.Catalogue.Root), config.Catalogue.Root
		h.workspace = workspaceOf(h.repo, h.home)
	}
	if config.Staged != nil {
		h.stage, h.productFile = resolved(config.Staged.Stage), resolved(config.Staged.Path)
	}
	for _, folder := range filepath.SplitList(box.BasePath()) {
		h.searchPath = append(h.searchPath, resolved(folder))
	}
	return h
}

// workspaceOf returns the folder whose files each checkout has its own copy of, and reaches as
// {repo_root}/../lib. That is the folder which holds git's work tree, or else repo. It stays below home and /.
func workspaceOf(repo, home string) string {
	isCommon := func(dir string) bool { return dir == filepath.Dir(dir) || paths.Contains(dir, home) }
	tree := repo
	for dir := repo; !isCommon(dir); dir = filepath.Dir(dir) {
		if trace.StampOf(filepath.Join(dir, ".git")).Exists() {
			tree = dir
			break
		}
	}
	if parent := filepath.Dir(tree); !isCommon(parent) {
		return parent
	}
	return tree
}

// resolved returns path without symlinks, or unchanged if it leads nowhere.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return target
	}
	return path
}

// below is paths.Below for a dir that may be empty, and then holds nothing.
func below(dir, path string) (rest string, inside bool) {
	if dir == "" {
		return "", false
	}
	return paths.Below(dir, path)
}

// name returns what an input calls a resolved path.
func (h host) name(path string) string {
	if rest, inside := below(h.stage, path); inside {
		return "{stage}/" + rest
	}
	if rest, inside := below(h.repo, path); inside {
		if rest == "" || strings.ContainsAny(rest[:1], "~{") {
			return "./" + rest
		}
		return rest
	}
	if _, inside := below(h.workspace, path); inside {
		rel, _ := filepath.Rel(h.repo, path) // Both are absolute.
		return rel
	}
	if rest, inside := below(h.home, path); inside && h.home != "/" {
		return "~/" + rest
	}
	return path
}

// path is the inverse of name.
func (h host) path(name string) string {
	if rest, found := strings.CutPrefix(name, "{stage}/"); found {
		return filepath.Join(h.stage, rest)
	}
	if rest, found := strings.CutPrefix(name, "~/"); found {
		return filepath.Join(h.home, rest)
	}
	return paths.Resolve(h.repo, name)
}

// digest returns the digest that an input has now, or "" if it is absent.
func (h host) digest(input string) string {
	kind, name, _ := strings.Cut(input, " ")
	switch kind + " " {
	case seenFile:
		return h.fileDigest(h.path(name))
	case seenFolder:
		return h.folderDigest(h.path(name))
	case seenProgram:
		path, err := process.LookPath(name, []string{"PATH=" + box.BasePath()}, "/")
		if err != nil {
			return ""
		}
		return h.fileDigest(resolved(path))
	}
	return digestOf(h.product)
}

// fileDigest covers a file's content even if the build only asked for its metadata. Tools such
// as make and Python take an unchanged modification time for unchanged content, and never open it.
func (h host) fileDigest(path string) string {
	stamp := trace.StampOf(path)
	switch {
	case !stamp.Exists():
		return ""
	case stamp.IsDir():
		return digestOf("folder")
	case stamp.IsSymlink():
		target, _ := os.Readlink(path) // If it has just gone, this matches no digest of a link.
		var portable rewrite.Rewriter
		portable.Path(h.repoAsWritten, "{repo_root}")
		return digestOf("symlink " + portable.String(target))
	case stamp.IsRegular():
		sum, _ := h.sums.of(path) // What we cannot read, the build could not either.
		return digestOf(fmt.Sprintf("%o %s", stamp.Mode, sum))
	}
	return digestOf(fmt.Sprintf("%o", stamp.Mode))
}

func (h host) folderDigest(path string) string {
	names, err := trace.Listing(path)
	if err != nil {
		return ""
	}
	return h.listingDigest(path, trace.StampOf(path), names)
}

func (h host) listingDigest(path string, stamp trace.Stamp, names []string) string {
	if path == h.repo {
		stamp.Mode = 0 // It is not the repository's own, and differs between checkouts.
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return h.isIgnored(filepath.Join(path, filepath.Dir(name))) })
	return digestOf(fmt.Sprintf("%o %q", stamp.Mode, names))
}

// isIgnored reports whether a path changes by itself, or only tells one machine from another.
func (h host) isIgnored(path string) bool {
	switch path {
	case "/etc/ld.so.cache", "/etc/resolv.conf", "/etc/hosts", "/etc/hostname", "/etc/machine-id", "/etc/passwd", "/etc/group":
		return true
	}
	if paths.Contains(filepath.Join(h.repo, ".journey"), path) {
		return true
	}
	// Python looks at the source of each file that it keeps there, so that counts in its place.
	if strings.Contains(path+"/", "/__pycache__/") {
		return true
	}
	return paths.Contains("/run", path) && !paths.Contains(h.repo, path)
}

// inputsOf returns the inputs among the files that a build in boxRoot used. It also
// returns the name of one that has changed since the build first used it, or "".
func (h host) inputsOf(files []trace.File, boxRoot string) (seen inputs, changed string) {
	seen = inputs{}
	for _, file := range files {
		if rest, inStage := below(h.stage, file.Path); inStage {
			switch {
			case !file.Before.Exists():
				seen[seenFile+h.name(file.Path)] = ""
			case rest != "" || file.Access&trace.Read != 0:
				seen[productInput] = h.digest(productInput)
			}
			continue
		}
		if !h.isInput(file, boxRoot) {
			continue
		}
		name := seenFile + h.name(file.Path)
		if file.Before.IsDir() && file.Access&trace.Read != 0 {
			name = seenFolder + h.name(file.Path)
		}
		seen[name] = h.digest(name)
		if h.hasChanged(file, seen[name]) {
			changed = name
		}
		if file.Path == h.productFile {
			seen[productInput] = h.digest(productInput)
		}
		// Under another PATH, the same name may lead to another file.
		if slices.Contains(h.searchPath, filepath.Dir(file.Path)) && !file.Before.IsDir() {
			program := seenProgram + filepath.Base(file.Path)
			seen[program] = h.digest(program)
		}
	}
	return seen, changed
}

// isInput reports whether a build depends on a file that it used.
func (h host) isInput(file trace.File, boxRoot string) bool {
	if file.Covered || file.Made || file.Access == trace.Written || h.isIgnored(file.Path) {
		return false
	}
	if paths.Contains(h.repo, file.Path) {
		return true
	}
	// What a build changes outside the repository is a tool's own cache or lock. A database
	// is opened for writing even by a query, so only a real change counts.
	if file.Access&trace.Written != 0 {
		return file.Before.IsRegular() && trace.StampOf(file.Path) == file.Before
	}
	// The folders above the box and the repository differ between checkouts.
	aboveRepo := paths.Contains(file.Path, h.repo) || paths.Contains(file.Path, h.repoAsWritten)
	return !paths.Contains(file.Path, boxRoot) && (!aboveRepo || file.Access != trace.Looked)
}

// mayBeCredential reports whether a file is data outside the repository. If a sensitive
// step read it, not even its digest may be stored.
func (h host) mayBeCredential(file trace.File) bool {
	return file.Before.IsRegular() && file.Before.Mode&0o111 == 0 && !paths.Contains(h.repo, file.Path)
}

// hasChanged reports whether a file, whose digest has just been taken, differs from what the build first saw.
func (h host) hasChanged(file trace.File, digest string) bool {
	if file.Before.IsDir() && file.Access&trace.Read != 0 && digest != "" {
		return digest != h.listingDigest(file.Path, file.Before, file.Names)
	}
	now := trace.StampOf(file.Path)
	now.Changed = file.Before.Changed // A new hard link, as git clone makes, changes only this.
	return now != file.Before
}
