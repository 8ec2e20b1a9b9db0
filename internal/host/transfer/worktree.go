package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/gitcmd"
)

// stateDir is journey's own folder in a repository, which is never synced.
const stateDir = ".journey"

// treeFile is a file or symlink of the working tree.
type treeFile struct {
	Path   string
	Mode   fs.FileMode
	Digest string `cbor:",omitempty"` // of a file's content
	Link   string `cbor:",omitempty"` // a symlink's target
}

// workingTree returns the files below dir that git does not ignore, including those of submodules
// and nested repositories. Their paths are relative to dir, with prefix in front.
func workingTree(ctx context.Context, dir, prefix string) ([]treeFile, error) {
	names, err := listUnignored(ctx, dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var files []treeFile
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		info, err := os.Lstat(filepath.Join(dir, name))
		inStateDir := slices.Contains(strings.Split(name, "/"), stateDir)
		switch {
		case err != nil:
			continue // Git still lists a tracked file that has been deleted.
		case inStateDir || !isTransferable(info.Mode()):
			continue
		case info.IsDir():
			if !exists(filepath.Join(dir, name, ".git")) {
				continue // It is a submodule that is not checked out.
			}
			inner, err := workingTree(ctx, filepath.Join(dir, name), filepath.Join(prefix, name))
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		default:
			file, err := readTreeFile(root, name)
			if err != nil {
				return nil, err
			}
			file.Path = filepath.Join(prefix, name)
			files = append(files, file)
		}
	}
	return files, nil
}

// listUnignored returns the names of the files below dir that git does not ignore, which outside
// a repository is all of them. A nested repository is listed as its folder alone.
func listUnignored(ctx context.Context, dir string) ([]string, error) {
	if !inRepository(dir) {
		return listAll(dir)
	}
	var stderr strings.Builder
	git := gitcmd.Command(ctx, dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	git.Stderr = &stderr
	listing, err := git.Output()
	if err != nil {
		return nil, fmt.Errorf("asking git what to sync: %w: %s", err, strings.TrimSpace(stderr.String()))
	}
	names := strings.FieldsFunc(string(listing), func(r rune) bool { return r == 0 })
	// A file with a merge conflict is listed once for each side.
	slices.Sort(names)
	return slices.Compact(names), nil
}

// listAll is listUnignored for a folder that is in no repository.
func listAll(dir string) ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			names = append(names, name)
		case entry.Name() == stateDir:
			return fs.SkipDir
		case name != "." && exists(filepath.Join(dir, name, ".git")):
			names = append(names, name)
			return fs.SkipDir
		}
		return nil
	})
	return names, err
}

// inRepository reports whether dir or a folder above it has a .git.
func inRepository(dir string) bool {
	if exists(filepath.Join(dir, ".git")) {
		return true
	}
	parent := filepath.Dir(dir)
	return parent != dir && inRepository(parent)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readTreeFile describes the file or symlink with that name below root.
func readTreeFile(root *os.Root, name string) (treeFile, error) {
	file := treeFile{Path: name}
	info, err := root.Lstat(name)
	if err != nil {
		return file, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		file.Link, err = root.Readlink(name)
		return file, err
	}
	if !info.Mode().IsRegular() {
		return file, errors.New(name + " is not a file")
	}
	content, err := root.Open(name)
	if err != nil {
		return file, err
	}
	defer content.Close()
	file.Mode = info.Mode().Perm()
	file.Digest, err = digestOf(content)
	return file, err
}
