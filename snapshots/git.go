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

// Git's index records the stat of each tracked file, and a fork's files all have new stats. Left alone,
// git would read every file again, and some commands would report them all as changed. So a
// snapshot notes which files match their index, and a fork writes their new stats into it.

const maxIndexSize = 1 << 30

// repositories is what the git repositories in a tree know about its entries.
type repositories struct {
	indexes []gitIndex
	tracked map[int]bool   // the files that an index lists
	named   map[int]bool   // those files under the names that it lists, and the folders above them
	joined  map[int][]byte // for each split index, the whole index that replaces it
}

// repositories reads the index of every work tree, including nested ones, linked ones and submodules.
// roots are the paths by which a .git file may name the tree's root.
func (t *tree) repositories(roots ...string) (*repositories, error) {
	r := &repositories{tracked: map[int]bool{}, named: map[int]bool{}, joined: map[int][]byte{}}
	for i := range t.entries {
		if t.entries[i].Name != ".git" {
			continue
		}
		gitDir := t.gitDir(i, roots)
		indexEntry, index := t.parseIndex(path.Join(gitDir, "index"))
		isKnown := slices.ContainsFunc(r.indexes, func(listed gitIndex) bool { return listed.Entry == indexEntry })
		if index == nil || isKnown {
			continue
		}
		if index.Shared() != "" {
			joined, whole := t.joinSplitIndex(gitDir, index)
			if whole == nil {
				continue
			}
			r.joined[indexEntry] = joined
			index = whole
		}
		if err := r.add(t, t.entries[i].Parent, indexEntry, index); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// joinSplitIndex merges a split index with its shared part. It returns the result as
// bytes and parsed, or nil if a part is missing or broken.
func (t *tree) joinSplitIndex(gitDir string, split *gitindex.Index) ([]byte, *gitindex.Index) {
	_, shared := t.parseIndex(path.Join(gitDir, split.Shared()))
	if shared == nil {
		return nil, nil
	}
	joined, err := split.Join(shared)
	if err != nil {
		return nil, nil
	}
	whole, err := gitindex.Parse(joined)
	if err != nil {
		return nil, nil
	}
	return joined, whole
}

// gitDir returns the git folder for entry i, which is a .git folder, file or symlink.
// The result is relative to the tree's root if it lies inside the tree.
func (t *tree) gitDir(i int, roots []string) string {
	if t.entries[i].Kind == folder {
		return t.paths[i]
	}
	target := t.entries[i].Target
	if data, _ := t.readFile(t.paths[i], maxPath); data != nil {
		target = strings.TrimRight(strings.TrimPrefix(string(data), "gitdir: "), "\r\n")
	}
	if !path.IsAbs(target) {
		return path.Join(path.Dir(t.paths[i]), target)
	}
	for _, root := range roots {
		rel, err := filepath.Rel(root, target)
		if err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return target
}

// readFile returns the content and the entry of the file at rel. The content
// is nil unless that is a regular file of at most limit bytes.
func (t *tree) readFile(rel string, limit int64) (data []byte, i int) {
	i, found := t.byPath[rel]
	i = contentEntry(t.entries, i)
	if found && t.entries[i].Kind == regular && t.entries[i].Size <= limit {
		data, _ = os.ReadFile(t.abs(i)) // A file that cannot be read is reported when it is stored.
	}
	return data, i
}

// parseIndex returns the entry of the index file at rel, and its content. The content is nil if
// the index is absent or broken, which is no error: a checkpoint may break one on purpose.
func (t *tree) parseIndex(rel string) (indexEntry int, index *gitindex.Index) {
	data, indexEntry := t.readFile(rel, maxIndexSize)
	index, _ = gitindex.Parse(data)
	return indexEntry, index
}

// add records an index. workTree is the entry of the folder that its paths are relative to.
func (r *repositories) add(t *tree, workTree, indexEntry int, index *gitindex.Index) error {
	found := gitIndex{Entry: indexEntry, HashSize: index.HashSize}
	for _, listed := range index.Entries {
		i, ok := t.byPath[path.Join(t.paths[workTree], listed.Path)]
		if !ok {
			continue
		}
		for ancestor := i; ancestor > workTree; ancestor = t.entries[ancestor].Parent {
			r.named[ancestor] = true
		}
		i = contentEntry(t.entries, i)
		r.tracked[i] = true
		clean, err := t.matchesIndex(i, listed)
		if err != nil {
			return err
		}
		if clean {
			found.Clean = append(found.Clean, tracked{Entry: i, Offset: listed.Offset})
		}
	}
	r.indexes = append(r.indexes, found)
	return nil
}

// matchesIndex reports whether entry i is what the index records, so that a fork may write its new stat there.
// If git would have read the file anyway because it is as new as the index, it still does: the index keeps its time.
func (t *tree) matchesIndex(i int, listed gitindex.Entry) (bool, error) {
	e := &t.entries[i]
	hasContent := e.Kind == regular || e.Kind == symlink
	switch {
	case !hasContent || !listed.Plain():
		return false, nil
	case listed.MatchesStat(t.stats[i].forGit()):
		return true, nil
	case e.Kind == symlink:
		return listed.MatchesContent(strings.NewReader(e.Target), int64(len(e.Target)))
	}
	f, err := os.Open(t.abs(i))
	if err != nil {
		return false, err
	}
	defer f.Close()
	return listed.MatchesContent(f, e.Size)
}

// refresh writes the current stats of the clean files into the index at path, and then restores its metadata from e.
func (x *gitIndex) refresh(path string, e *entry, stats []fileStat) error {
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
		return x.Clean[i].Offset, stats[x.Clean[i].Entry].forGit()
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
	return setMetadata(path, e)
}
