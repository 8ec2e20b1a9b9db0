// Package platform says what the operating system can do, where Linux and macOS differ.
//
// Code asks for a trait, rather than comparing runtime.GOOS. So the logic that macOS needs also compiles
// on Linux, and can be tested there: a binary that is linked with [LikeMacFlag] has the traits of macOS.
// Only the system calls themselves are in files that end in _darwin.go.
package platform

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// LikeMacFlag is the value of -ldflags that gives a Linux binary the traits of macOS.
const LikeMacFlag = "-X github.com/journey/journey/internal/base/platform.likeMac=yes"

// likeMac is set by the linker only.
var likeMac string

// Traits are the things that Linux has and macOS lacks.
type Traits struct {
	// Subreaper means that a process can adopt the orphans of its descendants.
	Subreaper bool
	// Proc means that /proc shows what threads wait for, and which descriptors are open.
	Proc bool
	// Tracing means that the system calls of a child can be followed.
	Tracing bool
	// PeeksPipes means that a pipe can be read without consuming it.
	PeeksPipes bool
	// ClonesRanges means that two files may be able to share a range of blocks.
	ClonesRanges bool
	// Namespaces means that the sandbox driver may work.
	Namespaces bool
	// Desktops means that an X11 or Wayland session may start.
	Desktops bool
}

// Current returns this system's traits.
func Current() Traits {
	if runtime.GOOS != "linux" || LikeMac() {
		return Traits{}
	}
	return Traits{Subreaper: true, Proc: true, Tracing: true, PeeksPipes: true, ClonesRanges: true, Namespaces: true, Desktops: true}
}

// LikeMac reports whether this binary was linked with LikeMacFlag.
func LikeMac() bool { return likeMac != "" }

// Executable returns the path of this program with its links resolved, which macOS does not do by itself.
func Executable() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	// A file that was replaced meanwhile is reported by whoever opens it.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, nil
	}
	return path, nil
}

// ShortTempDir returns the temporary folder, for paths that a socket may get. The one that macOS gives each
// user takes more than half of the 103 bytes of a socket's path, so /tmp is used in its place.
func ShortTempDir() string {
	if dir := os.TempDir(); !strings.Contains(dir, "/var/folders/") {
		return dir
	}
	return "/tmp"
}

// Locale returns the name of a UTF-8 locale that this system has.
var Locale = sync.OnceValue(func() string {
	if runtime.GOOS != "darwin" {
		return neutralLocale
	}
	return localeAmong(os.DirFS("/usr/share/locale"))
})

const neutralLocale = "C.UTF-8"

// localeAmong chooses from the locales of macOS, which has had the neutral one only since version 15.
func localeAmong(installed fs.FS) string {
	if _, err := fs.Stat(installed, neutralLocale); err != nil {
		return "en_US.UTF-8"
	}
	return neutralLocale
}

// maxProbedDescriptor bounds the search for open descriptors. The limit on open files can be a million.
const maxProbedDescriptor = 1023

// Descriptors returns this process's open descriptors, and perhaps one that it has just closed.
func Descriptors() (fds []int) {
	if Current().Proc {
		if entries, err := os.ReadDir("/proc/self/fd"); err == nil {
			for _, entry := range entries {
				fd, _ := strconv.Atoi(entry.Name()) // every name is a number
				fds = append(fds, fd)
			}
			return fds
		}
	}
	// Listing /dev/fd can fail on macOS, so each number is tried.
	for fd := range maxProbedDescriptor + 1 {
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil {
			fds = append(fds, fd)
		}
	}
	return fds
}
