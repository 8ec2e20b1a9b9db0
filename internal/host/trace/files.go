package trace

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/paths"
)

// maxLinks is how many symlinks Linux follows in one path.
const maxLinks = 40

// use is what one system call does with one path.
type use struct {
	access   Access
	noFollow bool // a symlink at the end of the path is itself what is used
	replaces bool // nothing is kept of a file that is there
	creates  bool // it fails if a file is there
	modifies bool // it fails if no file is there
}

// Note logs that the caller itself used an absolute path on behalf of the traced programs.
func (t *Tracer) Note(path string, access Access) {
	if !filepath.IsAbs(path) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.usePath(os.Getpid(), path, use{access: access})
}

// NoteTree is Note for the reading of a file, or of a folder and all that is in it.
func (t *Tracer) NoteTree(root string) {
	t.Note(root, Read)
	// With the final dot, the walk goes on below a root that is a symlink. The reader reports any error.
	_ = filepath.WalkDir(root+"/.", func(path string, _ fs.DirEntry, _ error) error {
		t.Note(path, Read)
		return nil
	})
}

// usePath logs an absolute path as the thread tid sees it, and the symlinks on the way.
// It returns the resolved path and those symlinks.
func (t *Tracer) usePath(tid int, path string, u use) (resolved string, links []string) {
	if isPlain(path) {
		resolved = filepath.Clean(path)
	} else {
		resolved, links = resolve(tid, path, u.noFollow)
	}
	for _, link := range links {
		t.logFile(link, use{access: Looked})
	}
	t.logFile(resolved, u)
	return resolved, links
}

// resolve follows the symlinks of an absolute path, which need not exist, and returns them too.
func resolve(tid int, path string, noFollow bool) (resolved string, links []string) {
	resolved = "/"
	for rest := path; rest != ""; {
		name, after, more := strings.Cut(rest, "/")
		rest = after
		next := filepath.Join(resolved, name)
		if next == "/proc/self" || next == "/proc/thread-self" {
			next = "/proc/" + strconv.Itoa(tid)
		}
		if next == resolved || noFollow && !more || len(links) == maxLinks {
			resolved = next
			continue
		}
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		links = append(links, next)
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = target
		if more {
			rest += "/" + after
		}
	}
	return resolved, links
}

func (t *Tracer) logFile(path string, u use) {
	if paths.Contains(t.private, path) || isKernelFile(path) {
		return
	}
	file := t.files[path]
	if file != nil && file.Access&u.access == u.access {
		return
	}
	now := StampOf(path)
	if willFail := u.creates && now.Exists() || u.modifies && !now.Exists(); willFail {
		u = use{access: Looked}
	}
	if file == nil {
		made := u.access&Written != 0 && (u.replaces || !now.Exists())
		file = &File{Path: path, Before: now, Made: made}
		t.files[path] = file
	}
	if u.access&Read != 0 && now.IsDir() {
		file.Names, _ = Listing(path) // What we cannot list, the program cannot either.
	}
	file.Access |= u.access
}

// Listing returns the entries of a folder, each as its name, a slash and its type. Programs such
// as find take the type from the listing, and never look at the file.
func Listing(path string) ([]string, error) {
	entries, err := os.ReadDir(path)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name()+"/"+entry.Type().String())
	}
	return names, err
}

// isKernelFile reports whether path is a device or a view of the kernel, and so holds no data of its own.
func isKernelFile(path string) bool {
	if strings.HasPrefix(path, "/dev/shm/") {
		return false
	}
	return paths.Contains("/proc", path) || paths.Contains("/sys", path) || paths.Contains("/dev", path)
}
