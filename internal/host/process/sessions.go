package process

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

// initPID is the parent of every orphan where there is no subreaper.
const initPID = 1

// sessions is the family of a system without a subreaper, as macOS is. There an orphan shows no link to us,
// so it is found in the table of all processes: by a session that we have seen, or by its box's id in its
// environment. One that has left both its session and its environment before it was seen is lost.
type sessions struct {
	table     func() []Info
	arguments func(pid int) (argv, env []string)

	mu    sync.Mutex
	seen  map[int]bool // the sessions that our descendants are in
	marks []string     // the BoxVariable entries that children were given
	since uint64       // the start time of the first child that had one
}

func newSessions() *sessions {
	return &sessions{table: processTable, arguments: argumentsOf, seen: map[int]bool{}}
}

func (*sessions) adopt() error      { return nil }
func (*sessions) hasZombie() bool   { return false }
func (*sessions) orphanParent() int { return initPID }

// isBusy reports false, since the table does not show the state of threads.
func (*sessions) isBusy(Info) bool { return false }

func (s *sessions) started(pid int, env []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen[pid] = true
	for _, entry := range env {
		if !strings.HasPrefix(entry, BoxVariable+"=") || slices.Contains(s.marks, entry) || isOwnEntry(entry) {
			continue
		}
		if len(s.marks) == 0 {
			child, _ := Inspect(pid) // nobody has collected it yet
			s.since = child.Start
		}
		s.marks = append(s.marks, entry)
	}
}

// isOwnEntry reports whether this process has entry too. It then runs inside that box, and does not own it.
func isOwnEntry(entry string) bool { return entry == BoxVariable+"="+os.Getenv(BoxVariable) }

func (s *sessions) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.seen)
	s.marks = nil
}

func (s *sessions) mayHaveChildren() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.seen) > 0 || len(s.marks) > 0
}

func (s *sessions) below(root int) []Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.table()
	slices.SortFunc(all, func(a, b Info) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.PID, b.PID)) })
	if root != os.Getpid() {
		return s.withCommands(withDescendants(all, func(i Info) bool { return i.Parent == root }))
	}
	found := withDescendants(all, func(i Info) bool { return i.Parent == root || s.seen[i.Session] || s.isMarkedOrphan(i) })
	// The number of a session that has emptied may go to a stranger's, so only those that were just seen are kept.
	clear(s.seen)
	for _, i := range found {
		isLeader := func(other Info) bool { return other.PID == i.Session }
		// A session that a stranger leads is the stranger's, even if a process of ours is in it.
		if slices.ContainsFunc(found, isLeader) || !slices.ContainsFunc(all, isLeader) {
			s.seen[i.Session] = true
		}
	}
	self, _ := Inspect(root)
	maps.DeleteFunc(s.seen, func(session int, _ bool) bool { return session == self.Session || session <= initPID })
	return s.withCommands(found)
}

// isMarkedOrphan reports whether a process is an orphan of one of our boxes. A box that is kept can have
// older processes, which belong to whoever started them.
func (s *sessions) isMarkedOrphan(i Info) bool {
	if i.Parent != initPID || len(s.marks) == 0 || i.Start < s.since {
		return false
	}
	_, env := s.arguments(i.PID)
	return slices.ContainsFunc(env, func(entry string) bool { return slices.Contains(s.marks, entry) })
}

// withCommands replaces the short names of the table with whole command lines, where the system shows them.
func (s *sessions) withCommands(list []Info) []Info {
	for n, i := range list {
		argv, _ := s.arguments(i.PID)
		list[n].Command = cmp.Or(strings.TrimSpace(strings.Join(argv, " ")), i.Command)
	}
	return list
}

// parseProcArgs reads the value of macOS's kern.procargs2: the number of arguments, the program's path,
// some padding, the arguments and then the environment, each ended by a NUL.
func parseProcArgs(data []byte) (argv, env []string) {
	const countSize = 4
	if len(data) < countSize {
		return nil, nil
	}
	count := int(binary.NativeEndian.Uint32(data))
	_, rest, _ := bytes.Cut(data[countSize:], []byte{0})
	words := strings.Split(string(bytes.TrimLeft(rest, "\x00")), "\x00")
	count = min(count, len(words))
	argv, env = words[:count], words[count:]
	if end := slices.Index(env, ""); end >= 0 {
		env = env[:end]
	}
	return argv, env
}
