package drivers

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/lazy"
)

// This file spares a new container the upload of the worker, by mounting it read-only.
//
// What is mounted is a copy in the user's cache folder, named by its digest. So a container never
// touches the binary that the host runs, a kept one still starts after that binary was replaced,
// and an engine that has other files than ours finds the right content at that path or nothing.

// maxCopies is how many versions of the worker the cache holds.
const maxCopies = 4

var (
	// mayRemount matches an option with which a container may be able to make a mount writable.
	mayRemount = lazy.Regexp(`^--(privileged|cap-add)`)
	// setsUser matches an option that may change who a container runs as.
	setsUser = lazy.Regexp(`^(--user|-[a-zA-Z]*u)`)
)

// mountSource returns the file to mount as binary in a new container, or "" if binary is to be uploaded.
func (d *docker) mountSource(ctx context.Context, binary *build) string {
	unsuitable := d.hasOwnVolume() || slices.ContainsFunc(d.config.Options, mayRemount().MatchString)
	if unsuitable || !engineMayRunHostFiles() {
		return ""
	}
	source, err := cachedCopy(ctx, binary)
	// The folder may be on a file system that runs no programs.
	if err != nil || unix.Access(source, unix.X_OK) != nil {
		return ""
	}
	return source
}

// engineMayRunHostFiles reports whether a mount is worth trying. Outside Linux the engine is in a virtual machine.
// Under SELinux the container would start, and only then be refused the file.
func engineMayRunHostFiles() bool {
	for _, name := range []string{"DOCKER_HOST", "CONTAINER_HOST"} {
		if host := os.Getenv(name); host != "" && !strings.HasPrefix(host, "unix://") {
			return false
		}
	}
	enforcing, _ := os.ReadFile("/sys/fs/selinux/enforce") // it is absent without SELinux
	return runtime.GOOS == "linux" && !strings.HasPrefix(string(enforcing), "1")
}

// runsAsRoot reports whether a container of img is sure to run as root, who owns a new volume.
func (d *docker) runsAsRoot(img image) bool {
	name, _, _ := strings.Cut(cmp.Or(d.config.User, img.Config.User), ":")
	return slices.Contains([]string{"", "0", "root"}, name) && !slices.ContainsFunc(d.config.Options, setsUser().MatchString)
}

// restoreMount puts back the file that a container mounts as its first process, if the cache has lost it.
// Without it the engine neither starts the container nor copies into it. It reports whether it did so.
func (d *docker) restoreMount(ctx context.Context, container inspected) bool {
	source := container.mountedAt(container.Path)
	dir, err := copiesDir()
	if err != nil || filepath.Dir(source) != dir {
		return false
	}
	if _, err := os.Stat(source); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	binary, err := d.binaryFor(ctx, container)
	if err != nil {
		return false
	}
	current, err := cachedCopy(ctx, binary)
	if err != nil || current == source {
		return err == nil
	}
	// Another version made the container. Any version can be its first process, and cachedCopy takes no link for a copy.
	_ = os.Remove(source) // a link to a copy that has gone
	return os.Symlink(binary.name, source) == nil
}

// copiesDir makes and returns the folder of the copies.
func copiesDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "journey", "workers", "mounted")
	return dir, os.MkdirAll(dir, 0o755)
}

// cachedCopy returns the path of binary's copy. If it has to make one, it also removes the least recently used.
func cachedCopy(ctx context.Context, binary *build) (string, error) {
	dir, err := copiesDir()
	if err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return "", err
	}
	path := filepath.Join(dir, binary.name)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() == binary.size {
		return path, os.Chtimes(path, time.Time{}, time.Now())
	}
	makeRoom(dir)
	// The name is fixed, so that the next copy replaces what a killed run left.
	partial := filepath.Join(dir, ".partial")
	defer os.Remove(partial)
	if err := writeProgram(partial, binary.content()); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// writeProgram writes a file that every user may run, whatever the umask, and waits until it is on the disk.
func writeProgram(path string, content io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(0o755), file.Sync(), file.Close())
}

// makeRoom removes the least recently used copies, until one more may be added.
func makeRoom(dir string) {
	var copies []fs.FileInfo
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(info.Name(), "journey-") {
			copies = append(copies, info)
		}
	}
	slices.SortFunc(copies, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range copies[min(len(copies), maxCopies-1):] {
		_ = os.Remove(filepath.Join(dir, old.Name())) // the next copy tries again
	}
}
