package snapshots

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/testkit"
)

// change does something to path. other is another path in the box, and outside a folder beyond it.
// Many do not apply to the path that they get, so errors do not matter.
type change struct {
	name string
	do   func(path, other, outside string) error
}

// unseen runs do, and puts back the times of path and of its folder.
func unseen(path string, do func() error) error {
	for _, path := range []string{path, filepath.Dir(path)} {
		var st unix.Stat_t
		if unix.Lstat(path, &st) == nil {
			defer unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{st.Atim, st.Mtim}, unix.AT_SYMLINK_NOFOLLOW) //nolint:errcheck // see change
		}
	}
	return do()
}

// withFile opens path, unless it is not a plain file.
func withFile(path string, do func(fd int) error) error {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return fs.ErrInvalid
	}
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return do(fd)
}

func chmod(mode fs.FileMode) func(path, _, _ string) error {
	return func(path, _, _ string) error {
		if _, err := os.Readlink(path); err == nil {
			return fs.ErrInvalid
		}
		return os.Chmod(path, mode)
	}
}

func replacing(create func(path, other, outside string) error) func(path, other, outside string) error {
	return func(path, other, outside string) error {
		return unseen(path, func() error { _ = box.RemoveAll(path); return create(path, other, outside) })
	}
}

// writeThroughLink changes the file at path by another name, which it then removes.
func writeThroughLink(path, link string) error {
	if err := os.Link(path, link); err != nil {
		return err
	}
	defer os.Remove(link)
	return withFile(link, func(fd int) error { _, err := unix.Pwrite(fd, []byte("#"), 0); return err })
}

// defaultACL gives user 1 all rights to what is made in a folder.
const defaultACL = "\x02\x00\x00\x00" + "\x01\x00\x07\x00\xff\xff\xff\xff" + "\x02\x00\x07\x00\x01\x00\x00\x00" +
	"\x04\x00\x05\x00\xff\xff\xff\xff" + "\x10\x00\x07\x00\xff\xff\xff\xff" + "\x20\x00\x05\x00\xff\xff\xff\xff"

func changes() []change {
	return []change{
		{"same size, time put back", func(path, _, _ string) error {
			return unseen(path, func() error {
				return withFile(path, func(fd int) error { _, err := unix.Pwrite(fd, []byte("?"), 0); return err })
			})
		}},
		{"write through mmap", func(path, _, _ string) error {
			return withFile(path, func(fd int) error {
				data, err := unix.Mmap(fd, 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
				if err != nil {
					return err
				}
				if data[0] != '!' { // reading first spares the write its fault
					data[0] = '!'
				}
				return unix.Munmap(data)
			})
		}},
		{"truncate", func(path, _, _ string) error {
			return withFile(path, func(fd int) error { return unix.Ftruncate(fd, 1) })
		}},
		{"touch", func(path, _, _ string) error {
			return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{{Sec: 1}, {Sec: 1}}, unix.AT_SYMLINK_NOFOLLOW)
		}},
		{"unreadable", chmod(0)},
		{"read-only", chmod(0o555)},
		{"setgid", chmod(0o777 | fs.ModeSetgid)},
		{"chown", func(path, _, _ string) error { return os.Lchown(path, 1, 1) }},
		{"remove", replacing(func(_, _, _ string) error { return nil })},
		{"rename", func(path, _, _ string) error { return unseen(path, func() error { return os.Rename(path, path+"~") }) }},
		{"move over another", func(path, other, _ string) error { return unix.Rename(path, other) }},
		{"move out of the box", func(path, _, outside string) error {
			return os.Rename(path, outside+"/../moved"+fmt.Sprint(rand.Int()))
		}},
		{"swap", func(path, other, _ string) error {
			if strings.HasPrefix(other+"/", path+"/") || strings.HasPrefix(path, other+"/") {
				return fs.ErrInvalid
			}
			return unseen(path, func() error {
				_, _ = os.Rename(path, path+"~"), os.Rename(other, path)
				return os.Rename(path+"~", other)
			})
		}},
		{"becomes a folder", replacing(func(path, _, _ string) error { return os.MkdirAll(path+"/new/folder", 0o755) })},
		{"becomes a file", replacing(func(path, _, _ string) error { return os.WriteFile(path, []byte("file 1\n"), 0o644) })},
		{"becomes a symlink out", replacing(func(path, _, outside string) error { return os.Symlink(outside, path) })},
		{"becomes a hard link", replacing(func(path, other, _ string) error { return os.Link(other, path) })},
		{"becomes a pipe", replacing(func(path, _, _ string) error { return unix.Mkfifo(path, 0o600) })},
		{"new hard link", func(path, other, _ string) error { return os.Link(path, other+"+") }},
		{"hard link from outside", func(path, _, outside string) error { return os.Link(path, outside+"/../link"+fmt.Sprint(rand.Int())) }},
		{"write through a link that is then removed", func(path, other, _ string) error { return writeThroughLink(path, other+"+") }},
		{"write through a link in a new folder", func(path, other, _ string) error {
			_ = os.Mkdir(other+".d", 0o755)
			return writeThroughLink(path, other+".d/link")
		}},
		{"new file", func(path, _, _ string) error {
			return unseen(path, func() error { return os.WriteFile(path+".new", nil, 0o644) })
		}},
		{"new closed folder", func(path, _, _ string) error {
			_ = os.MkdirAll(path+".d/a/b", 0o755)
			return os.Chmod(path+".d/a", 0)
		}},
		{"set an attribute", func(path, _, _ string) error { return unix.Lsetxattr(path, "user.origin", []byte("row"), 0) }},
		{"remove an attribute", func(path, _, _ string) error { return unix.Lremovexattr(path, "user.origin") }},
		{"default access list", func(path, _, _ string) error {
			return unix.Lsetxattr(path, "system.posix_acl_default", []byte(defaultACL), 0)
		}},
	}
}

// everyKindToRecycle returns a snapshot with every kind of entry, and a folder beyond its box that no fork may change.
func everyKindToRecycle(t *testing.T, dir string) (snap *Snapshot, outside string) {
	store, origin := Store{scratch(t)}, newRoots(t, dir, "origin")
	everyKind(t, origin)
	sh(t, origin, `slug=$(echo "$BOX" | tr / -); mkdir -p "home/agent/$slug"; echo "$BOX" >"home/agent/$slug/log"; echo same >"home/agent/$slug/plain"
		ln "home/agent/$slug/plain" home/plain; echo "$BOX" >home/config; ln home/config project/config; ln -s "$BOX/home" project/home
		mkdir -p ../beyond/outside; echo mine >../beyond/outside/1.txt`)
	digest, _ := save(t, store, origin, "")
	return open(t, store, digest), dir + "/beyond/outside"
}

func pathsBelow(root string) (paths []string) {
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error { paths = append(paths, path); return nil })
	return paths[1:]
}

// changeAtRandom makes a few of the changes to the paths that list returns, notes in applied those that took, and describes them all.
func changeAtRandom(random *rand.Rand, all []change, list func() []string, outside string, applied map[string]bool) (done []string) {
	for range 1 + random.IntN(6) {
		paths := list()
		if len(paths) == 0 {
			break
		}
		c, path, other := all[random.IntN(len(all))], paths[random.IntN(len(paths))], paths[random.IntN(len(paths))]
		if c.do(path, other, outside) == nil {
			applied[c.name] = true
		}
		done = append(done, c.name+" "+path+" "+other)
	}
	return done
}

// recycleMany changes a box at random again and again, and finds each next fork equal to a fresh one.
// JOURNEY_ROUNDS asks for more rounds.
func recycleMany(t *testing.T, dir string, seed uint64, rounds int) {
	if n, err := strconv.Atoi(os.Getenv("JOURNEY_ROUNDS")); err == nil {
		rounds = n
	}
	snap, outside := everyKindToRecycle(t, dir)
	untouched := look(t, outside)

	// The box goes back and forth between two roots.
	roots, fresh := [2]Roots{newRoots(t, dir, "a"), newRoots(t, dir, "bb")}, [2]map[string]string{}
	var used *Baseline
	fork := func(to Roots) {
		var err error
		used, err = snap.Fork(t.Context(), to, used)
		must(t, err)
	}
	for i, r := range roots {
		used = nil
		fork(r)
		fresh[i] = look(t, r.Box)
	}
	must(t, box.RemoveAll(roots[0].Box))
	random, all, applied := rand.New(rand.NewPCG(seed, 0)), changes(), map[string]bool{}
	for round := range rounds {
		now, next := roots[(round+1)%2], roots[round%2]
		// Looking at a box reads it, which on tmpfs counts as a change. So the changes follow another fork.
		fork(now)
		done := changeAtRandom(random, all, func() []string { return pathsBelow(now.Box) }, outside, applied)
		must(t, os.Rename(now.Box, next.Box))
		fork(next)
		wantSame(t, look(t, next.Box), fresh[round%2], "round ", round, " after:\n", strings.Join(done, "\n"))
	}
	wantSame(t, look(t, outside), untouched, "a fork reached outside its box")
	if len(applied) < len(all)-4 {
		t.Errorf("only %d of %d kinds of change were made", len(applied), len(all))
	}
}

func TestARecycledBoxEqualsAFreshFork(t *testing.T) {
	t.Parallel()
	recycleMany(t, scratch(t), uint64(os.Getuid()), testkit.Rounds(50, 200))
	alsoNotRoot(t)
}

func TestARecycledBoxEqualsAFreshForkOnTmpfs(t *testing.T) {
	testkit.SkipIfShort(t, "it mounts a file system")
	t.Parallel()
	for _, options := range []string{"relatime", "noatime"} {
		t.Run(options, func(t *testing.T) {
			recycleMany(t, mounted(t, "-t", "tmpfs", "-o", "size=32m,"+options, "tmpfs"), 2, testkit.Rounds(50, 200))
		})
	}
}

// With inodes of 128 bytes, ext4 keeps times in whole seconds: every change falls in the tick of the fork.
func TestARecycledBoxEqualsAFreshForkWithCoarseTimes(t *testing.T) {
	testkit.SkipIfShort(t, "it mounts a file system")
	t.Parallel()
	testkit.Need(t, "mkfs.ext4")
	r := Roots{Box: scratch(t)}
	sh(t, r, "truncate -s 64M image; mkfs.ext4 -q -I 128 image")
	recycleMany(t, mounted(t, "-o", "loop", r.Box+"/image"), 3, testkit.Rounds(50, 200))
}

func TestRecyclingLeavesUnchangedFilesAlone(t *testing.T) {
	t.Parallel()
	dir := scratch(t)
	store, origin, to := Store{scratch(t)}, newRoots(t, dir, "origin"), newRoots(t, dir, "fork")
	sh(t, origin, "mkdir project; echo a >project/kept; echo b >project/changed")
	digest, _ := save(t, store, origin, "")
	snap := open(t, store, digest)
	var used *Baseline
	testkit.Eventually(t, "a fork's files are older than its forkTime", func() bool {
		time.Sleep(10 * time.Millisecond)
		before := sh(t, to, "stat -c '%i %z' project/kept 2>&1 && echo c >project/changed || :")
		var err error
		used, err = snap.Fork(t.Context(), to, used)
		must(t, err)
		return sh(t, to, "stat -c '%i %z' project/kept") == before
	})
	if got := sh(t, to, "cat project/changed"); got != "b\n" {
		t.Errorf("got %q", got)
	}
}

func TestForksShareBlocksWhereTheFileSystemHasReflinks(t *testing.T) {
	testkit.SkipIfShort(t, "it mounts a file system")
	t.Parallel()
	testkit.Need(t, "mkfs.xfs")
	image := Roots{Box: scratch(t)}
	sh(t, image, "truncate -s 300M image; mkfs.xfs -q image")
	dir := mounted(t, "-o", "loop", image.Box+"/image")
	store, origin := Store{scratch(t)}, newRoots(t, dir, "origin")
	sh(t, origin, "head -c 8000001 /dev/urandom >large; head -c 40001 /dev/urandom >medium; echo small >small")
	digest, _ := save(t, store, origin, "")
	snap := open(t, store, digest)
	free := func() int64 {
		var fs unix.Statfs_t
		must(t, unix.Statfs(dir, &fs))
		return int64(fs.Bavail) * int64(fs.Bsize) //nolint:unconvert // the field's type differs between systems
	}
	before, want := free(), look(t, origin.Box)
	for n := range 8 {
		to := newRoots(t, dir, fmt.Sprint("fork", n))
		_, err := snap.Fork(t.Context(), to, nil)
		must(t, err)
		wantSame(t, look(t, to.Box), want)
		sh(t, to, "echo changed | dd of=large conv=notrunc status=none; echo more >>medium")
	}
	if used := before - free(); used > 32<<20 {
		t.Errorf("eight forks of 8 MB took %d bytes", used)
	}
}
