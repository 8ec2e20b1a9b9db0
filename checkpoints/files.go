package checkpoints

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/reads"
)

// hashFiles returns the digests of the host's files that a checkpoint reads:
// those that match its inputs, and those that its steps name.
func (c *Cache) hashFiles(cp *catalogue.Checkpoint) (inputs, error) {
	cat := c.config.Catalogue
	home, _ := os.UserHomeDir() // If there is none, the step that needs it reports that.
	hasher := fileHasher{repoRoot: cat.Root, catalogueDir: cat.Dir, home: home, digests: inputs{}}
	for _, pattern := range cp.Inputs {
		input := reads.OfInput(cat, pattern)
		matches, err := doublestar.Glob(os.DirFS(input.Path), input.Glob, doublestar.WithNoFollow())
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
	for _, file := range reads.OfCheckpointSteps(cat, cp, home) {
		if err := hasher.addTree(file.Path, nil); err != nil {
			return nil, err
		}
	}
	return hasher.digests, nil
}

// fileHasher collects the digests of files and folders on the host.
type fileHasher struct {
	repoRoot     string
	catalogueDir string
	home         string
	digests      inputs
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
	h.digests[name], err = hashFile(path, info, linkTarget)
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
func hashFile(path string, info fs.FileInfo, linkTarget string) (string, error) {
	hash := sha256.New()
	// The write bits for group and others are left out, because they differ with each checkout's umask.
	fmt.Fprintf(hash, "%o %q\n", info.Mode()&(fs.ModeType|0o755), linkTarget)
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		if _, err := io.Copy(hash, file); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
