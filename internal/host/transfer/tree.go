package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// stateDir is journey's own folder in a repository, which is never synced.
const stateDir = ".journey"

// treeFile is a file or symlink of the working tree.
type treeFile struct {
	Path   string
	Mode   fs.FileMode
	Digest string `cbor:",omitempty"`
	Link   string `cbor:",omitempty"`
}

// workingTree lists the files under dir that git does not ignore. Outside a repository that is all of them.
func workingTree(ctx context.Context, dir, prefix string) ([]treeFile, error) {
	names, err := unignored(ctx, dir)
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
		switch {
		case err != nil || !portable(info.Mode()) || slices.Contains(strings.Split(name, "/"), stateDir):
			// Git lists a tracked file that has been deleted.
		case info.IsDir():
			if !exists(filepath.Join(dir, name, ".git")) {
				continue // a submodule that is not checked out
			}
			inner, err := workingTree(ctx, filepath.Join(dir, name), filepath.Join(prefix, name))
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		default:
			file, err := describe(root, name)
			if err != nil {
				return nil, err
			}
			file.Path = filepath.Join(prefix, name)
			files = append(files, file)
		}
	}
	return files, nil
}

func unignored(ctx context.Context, dir string) (names []string, err error) {
	if !inRepository(dir) {
		err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && (entry.Name() == stateDir || name != "." && exists(filepath.Join(dir, name, ".git"))) {
				names = append(names, name)
				return fs.SkipDir
			}
			if err == nil && !entry.IsDir() {
				names = append(names, name)
			}
			return err
		})
		return names, err
	}
	var complaint strings.Builder
	git := exec.CommandContext(ctx, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	git.Dir, git.Stderr = dir, &complaint
	listing, err := git.Output()
	if err != nil {
		return nil, fmt.Errorf("asking git what to sync: %w: %s", err, strings.TrimSpace(complaint.String()))
	}
	names = strings.FieldsFunc(string(listing), func(r rune) bool { return r == 0 })
	slices.Sort(names)
	return slices.Compact(names), nil // a file in conflict is listed once for each side
}

func inRepository(dir string) bool {
	return exists(filepath.Join(dir, ".git")) || dir != filepath.Dir(dir) && inRepository(filepath.Dir(dir))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func describe(root *os.Root, name string) (treeFile, error) {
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
