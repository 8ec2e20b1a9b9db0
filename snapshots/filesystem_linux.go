package snapshots

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/platform"
)

// detectionFor returns how changes to the files in dir can be detected. On tmpfs, a write through
// mmap can leave a file's ctime as it was. Mapping the file still updates its atime, unless
// the mount has turned that off.
func detectionFor(dir string) changeDetection {
	var stat unix.Statfs_t
	switch {
	case unix.Statfs(dir, &stat) != nil || stat.Type != unix.TMPFS_MAGIC:
		return detectByCtime
	case stat.Flags&unix.ST_NOATIME != 0:
		return detectNothing
	default:
		return detectByAtime
	}
}

const (
	// cloneBlock is a multiple of every file system's block size.
	cloneBlock = 64 << 10
	// minClone is the size under which writing a chunk costs less than cloning it.
	minClone = 32 << 10
)

// cloner lets forks share the disk blocks of large files, on file systems with reflinks.
// Each chunk is decompressed once into a spool file, and cloned from there. The spool has no
// name, so nothing can change it and nothing is left of it when the process ends.
type cloner struct {
	mu       sync.Mutex
	disabled bool // set by the first failure, which usually means that there are no reflinks
	spool    *os.File
	end      int64         // the size of the spool
	offsets  map[int]int64 // where each chunk is in the spool, by its number
}

// clone puts a chunk into a file, perhaps with zeros after it, and reports whether it did.
// If it did not, the caller must write the chunk.
func (c *cloner) clone(request cloneRequest) bool {
	if request.size < minClone || !platform.Current().ClonesRanges {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.disabled {
		return false
	}
	if err := c.cloneFromSpool(request); err != nil {
		c.close()
		return false
	}
	return true
}

func (c *cloner) cloneFromSpool(request cloneRequest) error {
	// The kernel clones only whole blocks.
	length := int64(request.size+cloneBlock-1) / cloneBlock * cloneBlock
	if _, spooled := c.offsets[request.chunk]; !spooled {
		if err := c.addToSpool(request, length); err != nil {
			return err
		}
	}
	return unix.IoctlFileCloneRange(request.fd, &unix.FileCloneRange{
		Src_fd:      int64(c.spool.Fd()),
		Src_offset:  uint64(c.offsets[request.chunk]),
		Src_length:  uint64(length),
		Dest_offset: uint64(request.offset),
	})
}

// addToSpool appends a chunk to the spool, padded with zeros to length.
func (c *cloner) addToSpool(request cloneRequest, length int64) error {
	if c.spool == nil {
		spool, err := os.OpenFile(request.dir, os.O_RDWR|unix.O_TMPFILE, 0o600)
		if err != nil {
			return err
		}
		c.spool = spool
		c.offsets = map[int]int64{}
	}
	data, err := request.read()
	if err != nil {
		return err
	}
	if _, err := c.spool.WriteAt(data, c.end); err != nil {
		return err
	}
	c.offsets[request.chunk] = c.end
	c.end += length
	return c.spool.Truncate(c.end)
}

func (c *cloner) close() {
	c.disabled = true
	c.spool.Close()
}
