// Package paths compares and joins file paths as text. It never looks at the disk.
package paths

import (
	"path/filepath"
	"strings"
)

// Contains reports whether path is dir or lies below it. Both must be clean.
func Contains(dir, path string) bool {
	_, inside := Below(dir, path)
	return inside
}

// Below returns what follows dir in path, which is empty for dir itself, and reports
// whether path is dir or lies below it. Both must be clean.
func Below(dir, path string) (rest string, inside bool) {
	if path == dir {
		return "", true
	}
	rest, found := strings.CutPrefix(path, dir)
	if !found {
		return "", false
	}
	if dir == "/" {
		return rest, true
	}
	if rest[0] != '/' {
		return "", false
	}
	return rest[1:], true
}

// Resolve returns path if it is absolute, and else path below dir. The result is clean.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
