package checkpoints

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/reads"
)

// analyse returns what a checkpoint may read, going by its files.
func (c *Cache) analyse(cp *catalogue.Checkpoint) reads.Checkpoint {
	cat := c.config.Catalogue
	if c.config.Variables == nil {
		return reads.OfCheckpoint(cat, cp, reads.ProjectVariables(cat))
	}
	return reads.OfCheckpoint(cat, cp, c.config.Variables())
}

func (c *Cache) newFileHasher() fileHasher {
	cat := c.config.Catalogue
	home, _ := os.UserHomeDir() // If there is none, the step that needs it reports that.
	return fileHasher{repoRoot: cat.Root, catalogueDir: cat.Dir, home: home, sums: c.host.sums, digests: inputs{}}
}

// hashFiles returns the digests of the host's files that count whether or not a build is
// traced: those that match the checkpoint's inputs, and those that its steps copy or mount.
func (c *Cache) hashFiles(cp *catalogue.Checkpoint, may reads.Checkpoint) (inputs, error) {
	for _, pattern := range cp.Inputs {
		if !doublestar.ValidatePattern(pattern) {
			return nil, fmt.Errorf("inputs: %q: %w", pattern, doublestar.ErrBadPattern)
		}
	}
	hasher := c.newFileHasher()
	for _, input := range may.Inputs {
		matches, err := doublestar.Glob(os.DirFS(input.Path), cmp.Or(input.Glob, "."), doublestar.WithNoFollow())
		pattern := strings.TrimPrefix(filepath.Join(input.Path, input.Glob), hasher.repoRoot+"/")
		if err != nil {
			return nil, fmt.Errorf("inputs: %q: %w", pattern, err)
		}
		if len(matches) == 0 {
			c.notice("%s: the input %q matches no file, so it adds nothing to the key", cp.Path, pattern)
		}
		for _, match := range matches {
			if err := hasher.addTree(filepath.Join(input.Path, match), nil); err != nil {
				return nil, err
			}
		}
	}
	return hasher.digests, hasher.addAll(may.Named)
}

// declaredInputs returns what stands in for the trace of a checkpoint's build: the files that it
// mentions, and the product with every path in its argv and the targets of its staged symlinks.
func (c *Cache) declaredInputs(cp *catalogue.Checkpoint) (inputs, error) {
	hasher := c.newFileHasher()
	hasher.skipsBytecode = true
	files := c.analyse(cp).Mentioned
	if usesCLI(cp) {
		hasher.digests.add(productInput, c.config.Product)
		if staged := c.config.Staged; staged != nil {
			links, err := linkedFromStage(staged.Stage)
			if err != nil {
				return nil, err
			}
			files = slices.Concat(files, links, reads.OfCommand(c.config.Catalogue, staged.Argv))
		}
	}
	return hasher.digests, hasher.addAll(files)
}

func usesCLI(cp *catalogue.Checkpoint) bool { return cp.UsesCLI == nil || *cp.UsesCLI }

// linkedFromStage returns the targets of the symlinks in a stage. Those in the stage itself are tool state.
func linkedFromStage(stage string) (targets []reads.Dependency, err error) {
	err = filepath.WalkDir(stage, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		target, err := os.Readlink(path)
		targets = append(targets, reads.Dependency{Path: paths.Resolve(filepath.Dir(path), target)})
		return err
	})
	return targets, err
}

// fileHasher collects the digests of files and folders on the host.
type fileHasher struct {
	repoRoot      string
	catalogueDir  string
	home          string
	sums          *sumCache
	skipsBytecode bool // Python writes it beside the sources that a build runs
	digests       inputs
}

func (h fileHasher) addAll(files []reads.Dependency) error {
	for _, file := range files {
		if err := h.addTree(file.Path, nil); err != nil {
			return err
		}
	}
	return nil
}

// addTree adds a file, or a folder and everything in it. A symlink counts together with
// what it points to. parents are the folders through which the walk reached path.
func (h fileHasher) addTree(path string, parents []fs.FileInfo) error {
	name := h.inputName(path)
	if _, added := h.digests[name]; added || h.isToolState(path) {
		return nil
	}
	linkTarget, _ := os.Readlink(path) // It is empty unless path is a symlink.
	info, err := os.Stat(path)
	if isMissing(err) {
		if linkTarget != "" {
			h.digests.add(name, linkTarget)
		}
		return nil
	}
	if err != nil {
		return err
	}
	h.digests[name], err = h.hashFile(path, info, linkTarget)
	if err != nil || !info.IsDir() {
		return err
	}

	// A symlink that the checkpoint names itself is followed anywhere. One that the walk
	// only comes across is not followed out of the repository, where it could lead to /usr.
	if linkTarget != "" && len(parents) > 0 && h.leavesRepository(path) {
		return nil
	}
	isCycle := slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) })
	if isCycle {
		return nil
	}
	children, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	parents = append(slices.Clip(parents), info)
	for _, child := range children {
		if h.skipsBytecode && child.Name() == "__pycache__" {
			continue
		}
		if err := h.addTree(filepath.Join(path, child.Name()), parents); err != nil {
			return err
		}
	}
	return nil
}

// inputName returns a file's name among the inputs. It is the same wherever the repository and the home folder are.
func (h fileHasher) inputName(path string) string {
	rel, err := filepath.Rel(h.repoRoot, path)
	if err == nil && (filepath.IsLocal(rel) || strings.HasPrefix(path, h.catalogueDir)) {
		return "file " + rel
	}
	if rest, inHome := strings.CutPrefix(path, h.home+"/"); inHome {
		return "file ~/" + rest
	}
	return "file " + path
}

// leavesRepository reports whether a symlink points to anything but a path below the repository's root.
func (h fileHasher) leavesRepository(link string) bool {
	target, _ := filepath.EvalSymlinks(link)
	root, _ := filepath.EvalSymlinks(h.repoRoot)
	return !strings.HasPrefix(target, root+"/")
}

// isToolState reports whether path is in the repository's .git or .journey. A pattern
// such as ** matches them, but they change without any edit by the user.
func (h fileHasher) isToolState(path string) bool {
	rel := strings.TrimPrefix(path, h.repoRoot+"/")
	top, _, _ := strings.Cut(rel, "/")
	return top == ".journey" || top == ".git"
}

// isMissing reports whether err says that a path leads to no file.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// hashFile returns the digest of a file's type, mode, link target and content.
func (h fileHasher) hashFile(path string, info fs.FileInfo, linkTarget string) (sum string, err error) {
	if info.Mode().IsRegular() {
		sum, err = h.sums.of(path)
	}
	return digestOf(fmt.Sprintf("%o %q %s", info.Mode(), linkTarget, sum)), err
}
