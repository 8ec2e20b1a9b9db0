package box

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/paths"
)

// maxLinks is how many symlinks the system follows in one path.
const maxLinks = 40

// CanWrite reports whether steps may write to an absolute path, which they may if it
// leads to a place in the box. On a guest they may write anywhere.
func (b *Box) CanWrite(path string) bool {
	onGuest := b.spec.RepoRoot == ""
	// A ".." after a symlink means one thing to the system, and another to code that cleans the path first.
	return onGuest || paths.Contains(b.Root, followLinks(path)) && paths.Contains(b.Root, followLinks(filepath.Clean(path)))
}

// CheckLinks returns an error if a path that is written as one in the box leads out of it.
// It is for keys that may also name a place outside, openly.
func (b *Box) CheckLinks(path string) error {
	if paths.Contains(b.Root, filepath.Clean(path)) && !b.CanWrite(path) {
		return fmt.Errorf("%s is outside the box, since a symlink leads to %s: write to another path, or remove the link first", path, followLinks(path))
	}
	return nil
}

// followLinks returns where a write to an absolute path would land. Unlike
// filepath.EvalSymlinks, it also follows a link to something that does not exist yet.
func followLinks(path string) string {
	resolved, links := "/", 0
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		links++
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved
}
