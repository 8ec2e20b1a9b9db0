package transfer

import (
	"os"
	"path/filepath"
	"time"

	"github.com/journey/journey/internal/host/box"
)

// A guest keeps staged products and synced files between runs, each under its digest.

// maxUnusedAge is how long a guest keeps a product or a synced file that no run asks for.
const maxUnusedAge = 14 * 24 * time.Hour

// touch marks a cached file or folder as used. It fails if there is none.
func touch(path string) error {
	now := time.Now()
	return os.Chtimes(path, now, now)
}

// removeUnused removes what has long gone unused from one of the guest's data folders.
func removeUnused(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > maxUnusedAge {
			_ = box.RemoveAll(filepath.Join(dir, entry.Name())) // The next upload tries again.
		}
	}
}
