package snapshots

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/gitindex"
)

const maxIndexSize = 1 << 30

// repositories is what the git repositories in a tree know of its files.
type repositories struct {
	indexes []gitIndex
	tracked map[int]bool   // the entries whose content git has
	named   map[int]bool   // the entries whose name git has
	joined  map[int][]byte // what takes the place of a split index
}

// repositories finds the index of every work tree: nested ones, linked ones and submodules too.
// A .git file may name the box by any of roots.
func (t *tree) repositories(roots ...string) (*repositories, error) {
	r := &repositories{tracked: map[int]bool{}, named: map[int]bool{}, joined: map[int][]byte{}}
	for i := range t.entries {
		if t.entries[i].Name != ".git" {
			continue
		}
		gitDir := t.gitDir(i, roots)
		at, index := t.parseIndex(path.Join(gitDir, "index"))
		if index == nil || slices.ContainsFunc(r.indexes, func(x gitIndex) bool { return x.Entry == at }) {
			continue
		}
		if name := index.Shared(); name != "" {
			_, shared := t.parseIndex(path.Join(gitDir, name))
			if shared == nil {
				continue
			}
			joined, err := index.Join(shared)
			if err == nil {
				index, err = gitindex.Parse(joined)
			}
			if err != nil {
				continue
			}
			r.joined[at] = joined
		}
		if err := r.add(t, t.entries[i].Parent, at, index); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// gitDir gives the folder that the .git at entry i stands for, under the root where it is inside it.
func (t *tree) gitDir(i int, roots []string) string {
	target := t.entries[i].Target
	if t.entries[i].Kind == folder {
		return t.paths[i]
	}
	if data, _ := t.readSmall(t.paths[i], maxPath); data != nil {
		target = strings.TrimRight(strings.TrimPrefix(string(data), "gitdir: "), "\r\n")
	}
	if !path.IsAbs(target) {
		return path.Join(path.Dir(t.paths[i]), target)
	}
	for _, root := range roots {
		if rel, err := filepath.Rel(root, target); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return target
}

func (t *tree) readSmall(rel string, limit int64) (data []byte, at int) {
	at, ok := t.byPath[rel]
	if at = first(t.entries, at); ok && t.entries[at].Kind == regular && t.entries[at].Size <= limit {
		data, _ = os.ReadFile(t.abs(at)) // what cannot be read is reported when it is stored
	}
	return data, at
}

// parseIndex gives nil for an index that is absent or broken: a checkpoint may break one on purpose.
func (t *tree) parseIndex(rel string) (at int, index *gitindex.Index) {
	data, at := t.readSmall(rel, maxIndexSize)
	index, _ = gitindex.Parse(data)
	return at, index
}

func (r *repositories) add(t *tree, workTree, at int, index *gitindex.Index) error {
	found := gitIndex{Entry: at, HashSize: index.HashSize}
	for _, known := range index.Entries {
		i, ok := t.byPath[path.Join(t.paths[workTree], known.Path)]
		if !ok {
			continue
		}
		for up := i; up > workTree; up = t.entries[up].Parent {
			r.named[up] = true
		}
		i = first(t.entries, i)
		r.tracked[i] = true
		clean, err := t.clean(i, known)
		if err != nil {
			return err
		}
		if clean {
			found.Clean = append(found.Clean, tracked{Entry: i, Offset: known.Offset})
		}
	}
	r.indexes = append(r.indexes, found)
	return nil
}

// clean says whether a fork's index should vouch for entry i. Where git would have
// checked the content anyway it still does, because the index keeps its time.
func (t *tree) clean(i int, known gitindex.Entry) (bool, error) {
	e := &t.entries[i]
	switch {
	case !known.Plain() || e.Kind != regular && e.Kind != symlink:
		return false, nil
	case known.Saw(t.stamps[i].forGit()):
		return true, nil
	case e.Kind == symlink:
		return known.Holds(strings.NewReader(e.Target), int64(len(e.Target)))
	}
	f, err := os.Open(t.abs(i))
	if err != nil {
		return false, err
	}
	defer f.Close()
	return known.Holds(f, e.Size)
}

// refresh tells the index at path the stamps that its clean files have now, and gives it e's mode and time.
func (x *gitIndex) refresh(path string, e *entry, stamps []stamp) error {
	if err := unix.Chmod(path, 0o600); err != nil {
		return pathError("chmod", path, err)
	}
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	data := make([]byte, size)
	if _, err := f.ReadAt(data, 0); err != nil {
		return err
	}
	err = gitindex.Refresh(data, x.HashSize, len(x.Clean), func(i int) (int, gitindex.Stat) {
		return x.Clean[i].Offset, stamps[x.Clean[i].Entry].forGit()
	})
	if err != nil {
		return damaged("%s: %v", path, err)
	}
	if _, err := f.WriteAt(data, 0); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	return setMeta(path, e)
}
