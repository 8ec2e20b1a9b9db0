package snapshots

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// hidesWrites says whether a write through mmap can leave a file's ctime as it was, as on tmpfs.
// Mapping a file moves its atime, which then gives it away, unless the mount is blind to that too.
func hidesWrites(dir string) (hides, blind bool) {
	var fs unix.Statfs_t
	hides = unix.Statfs(dir, &fs) == nil && fs.Type == unix.TMPFS_MAGIC
	return hides, hides && fs.Flags&unix.ST_NOATIME != 0
}

const (
	// cloneBlock is a multiple of every file system's block size.
	cloneBlock = 64 << 10
	// minClone is the size under which writing a chunk costs less than cloning it.
	minClone = 32 << 10
)

// cloner shares the blocks of large files between forks, on file systems with reflinks.
// Chunks are unpacked once into a spool that has no name, so that nothing can change
// it and nothing is left of it when the process ends.
type cloner struct {
	mu      sync.Mutex
	off     bool
	spool   *os.File
	end     int64
	offsets map[int]int64 // by chunk
}

// clone puts a chunk at offset in the file fd, perhaps with zeros after it. It gives false where the caller must write it.
func (c *cloner) clone(dir string, number, size int, read func() ([]byte, error), fd int, offset int64) bool {
	if size < minClone {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.off && c.try(dir, number, size, read, fd, offset) != nil {
		c.close()
	}
	return !c.off
}

func (c *cloner) try(dir string, number, size int, read func() ([]byte, error), fd int, offset int64) (err error) {
	if c.spool == nil {
		if c.spool, err = os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600); err != nil {
			return err
		}
		c.offsets = map[int]int64{}
	}
	length := int64(size+cloneBlock-1) &^ (cloneBlock - 1)
	if _, ok := c.offsets[number]; !ok {
		data, err := read()
		if err != nil {
			return err
		}
		if _, err := c.spool.WriteAt(data, c.end); err != nil {
			return err
		}
		c.offsets[number], c.end = c.end, c.end+length
		if err := c.spool.Truncate(c.end); err != nil {
			return err
		}
	}
	return unix.IoctlFileCloneRange(fd, &unix.FileCloneRange{
		Src_fd: int64(c.spool.Fd()), Src_offset: uint64(c.offsets[number]), Src_length: uint64(length), Dest_offset: uint64(offset),
	})
}

func (c *cloner) close() {
	c.off = true
	c.spool.Close()
}
