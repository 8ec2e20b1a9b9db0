// Package statedir finds and makes the folder in which a project keeps its runs, snapshots and stages.
package statedir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// ignoreText returns the text of a state folder's .gitignore. Other tools write a bare * too,
// so a folder that is not called .journey gets a line that shows whose it is.
func ignoreText(dir string) string {
	if filepath.Base(dir) == ".journey" {
		return "*\n"
	}
	return "# This is journey's state, where it removes old files.\n*\n"
}

// Find returns the state folder of the project at root: $JOURNEY_STATE,
// or else .journey in its root, or for a read-only checkout one in the user's cache.
func Find(root string) (string, error) {
	if dir := os.Getenv("JOURNEY_STATE"); dir != "" {
		// What is old there gets removed, so it must hold nothing of the user's.
		if isSomeoneElses(dir) {
			return "", fmt.Errorf("JOURNEY_STATE is %s, which holds other files: name a new or empty folder", dir)
		}
		return filepath.Abs(dir)
	}
	dir := filepath.Join(root, ".journey")
	err := unix.Access(dir, unix.W_OK)
	if errors.Is(err, fs.ErrNotExist) {
		err = unix.Access(root, unix.W_OK)
	}
	isReadOnly := errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS)
	cache, cacheErr := os.UserCacheDir()
	if !isReadOnly || cacheErr != nil {
		return dir, nil
	}
	sum := sha256.Sum256([]byte(root))
	return filepath.Join(cache, "journey", fmt.Sprintf("%s-%x", filepath.Base(root), sum[:6])), nil
}

// isSomeoneElses reports whether a folder has files, and was not made by Make.
func isSomeoneElses(dir string) bool {
	entries, _ := os.ReadDir(dir) // Make reports a folder that cannot be used
	hasFiles := slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.Name() != ".gitignore" && entry.Name() != "lost+found"
	})
	ignore, _ := os.ReadFile(filepath.Join(dir, ".gitignore")) // it is empty while another run writes it
	return (hasFiles || len(ignore) > 0) && string(ignore) != ignoreText(dir)
}

// Make makes the state folder, with a .gitignore that hides it from git.
func Make(dir string) error {
	ignore := filepath.Join(dir, ".gitignore")
	info, err := os.Stat(ignore)
	isMissing := errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0
	if !isMissing {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("%w: set JOURNEY_STATE to a folder that can be written", err)
	}
	return os.WriteFile(ignore, []byte(ignoreText(dir)), 0o644)
}
