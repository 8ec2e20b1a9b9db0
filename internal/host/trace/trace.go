// Package trace observes trees of processes: the programs that they start, the files that
// they open, list, look for or write, and the addresses that they connect to.
//
// [Tracer.Start] starts this binary as a launcher (see [Launch]), attaches to it with ptrace,
// and lets it install a seccomp filter and become the program. The filter stops a process
// once, on its way into each system call that names a path or an address. Nothing is changed
// there, and the call's result is not seen. Every descendant inherits both the filter and the
// tracer, so static binaries and daemons are seen like any other program.
//
// Each tree has a thread of its own, which collects the exit of every process in it.
// Nobody else may wait for a process that [Tracer.Follows].
//
// A traced process cannot gain privileges, and cannot be traced by another. A [Log] says when
// one tried, so that the caller can run it again untraced.
//
// Tracing needs Linux 5.3 on amd64 or arm64. Elsewhere [Probe] returns an error.
//
// A process counts once, however often it calls exec. A binary that is started as an argument of
// ld.so counts as ld.so.
package trace

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// LaunchMode is the first argument with which this binary must call Launch.
const LaunchMode = "__trace"

// ProcessKey is the field that holds Program.Process in a record for the ran assertion. No expression can name it.
const ProcessKey = "#process"

// Log is what a Tracer has seen.
type Log struct {
	Programs  []Program // in the order of their starts
	Files     []File    // sorted by path
	Addresses []string  // sorted; host:port, or the path of a socket
	// Disturbed says why a program may have behaved differently for being traced. It is empty if none did.
	Disturbed string
	// Partial says why Files may lack something. It is empty if nothing was missed.
	Partial string
}

// Program is one program that a process became.
type Program struct {
	Process int      // a number for the process, which all the programs that it became share
	Parent  int      // the index in Log.Programs of the program that started it, or -1
	Path    string   // the file that was executed, with symlinks resolved
	Names   []string // the names of that file, its interpreter and its script, and of the symlinks that led to them
	Argv    []string // with the program's own name first
	Cwd     string
	Script  string        // the resolved file that an interpreter opened as its program, if any
	Start   time.Duration // since the Tracer was made
	End     time.Duration // when its process exited
	Exited  bool
	Code    int // 128+n for signal n
}

// Access is a set of ways in which a path was used.
type Access uint8

// The ways to use a path.
const (
	Looked  Access = 1 << iota // its presence or its metadata was asked for
	Read                       // it was opened or executed; a folder was listed
	Written                    // it was to be made, changed or removed
)

// File is a path that was used. Only its last part can be a symlink.
type File struct {
	Path   string
	Access Access
	// Made is true if its first use made or replaced it, so that nothing of an earlier file was seen.
	Made bool
	// Before is its state at its first use.
	Before Stamp
	// Names is the Listing of a folder when it was first listed.
	Names []string
	// Covered is true if the program was in a sandbox, which has something else there than the host. The worker sets it.
	Covered bool
}

// Stamp tells whether a file has changed, without reading it. That of a missing file is zero.
type Stamp struct {
	Mode              uint32
	Device, Inode     uint64
	Size              int64
	Modified, Changed int64 // in nanoseconds since 1970
}

// StampOf returns the stamp of path itself, even if that is a symlink. A folder's has only its mode.
func StampOf(path string) Stamp {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return Stamp{}
	}
	s := Stamp{Mode: uint32(stat.Mode)} //nolint:unconvert // The field is narrower on macOS.
	if s.IsDir() {
		return s
	}
	s.Device, s.Inode, s.Size = uint64(stat.Dev), stat.Ino, stat.Size //nolint:unconvert // As above.
	s.Modified, s.Changed = stat.Mtim.Nano(), stat.Ctim.Nano()
	return s
}

// Exists reports whether there was a file.
func (s Stamp) Exists() bool { return s.Mode != 0 }

// IsDir reports whether the file was a folder.
func (s Stamp) IsDir() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }

// IsRegular reports whether the file was a regular one.
func (s Stamp) IsRegular() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// IsSymlink reports whether the file was a symlink.
func (s Stamp) IsSymlink() bool { return s.Mode&unix.S_IFMT == unix.S_IFLNK }

// Exit is how a program that Start began has ended.
type Exit struct {
	Status syscall.WaitStatus
	Usage  syscall.Rusage
}

// Tracer starts programs, and keeps one log for all of them. It is safe for concurrent use.
type Tracer struct {
	// OnlyPrograms, if set before the first Start, leaves files, scripts and addresses unwatched. Programs then run at full speed.
	OnlyPrograms bool

	self    string
	private string
	began   time.Time

	mu        sync.Mutex // guards the fields below
	tasks     map[int]*task
	processes int // how many there have been
	programs  []Program
	files     map[string]*File
	addresses map[string]bool
	disturbed string
	partial   string
}

// New returns a Tracer. self is the path of this executable. Files below the folder private are not logged.
func New(self, private string) *Tracer {
	return &Tracer{
		self:      self,
		private:   private,
		began:     time.Now(),
		tasks:     map[int]*task{},
		files:     map[string]*File{},
		addresses: map[string]bool{},
	}
}

// Follows reports whether the Tracer has yet to collect the exit of that process.
func (t *Tracer) Follows(pid int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tasks[pid] != nil
}

// Log returns a copy of what has been seen so far.
func (t *Tracer) Log() Log {
	t.mu.Lock()
	defer t.mu.Unlock()
	log := Log{
		Programs:  slices.Clone(t.programs),
		Addresses: slices.Sorted(maps.Keys(t.addresses)),
		Disturbed: t.disturbed,
		Partial:   t.partial,
	}
	for _, file := range t.files {
		log.Files = append(log.Files, *file)
	}
	slices.SortFunc(log.Files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return log
}

// Programs returns the programs of Log, without the cost of sorting its files.
func (t *Tracer) Programs() []Program {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.programs)
}
