package box

import (
	"bytes"
	"os"
	"slices"
	"sync"

	"github.com/journey/journey/internal/base/result"
)

// Collector gathers one stream of output, in memory while it is short and then on disk.
type Collector struct {
	box  *Box
	mu   sync.Mutex
	data []byte // the output, until it has moved to file
	file *os.File
	size int64
	cut  bool // a write to disk failed, so the rest is dropped
}

// NewOutput returns an empty collector.
func (b *Box) NewOutput() *Collector { return &Collector{box: b} }

func (c *Collector) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cut {
		return len(p), nil
	}
	if c.file == nil && len(c.data)+len(p) <= result.MemoryLimit {
		c.data = append(c.data, p...)
		c.size += int64(len(p))
		return len(p), nil
	}
	n, err := c.spill(p)
	c.size += int64(n)
	c.cut = err != nil
	return n, err
}

// spill writes p to disk. The first call makes the file, and moves the earlier output there.
func (c *Collector) spill(p []byte) (int, error) {
	if c.file == nil {
		dir, err := c.box.PrivateDir("output")
		if err != nil {
			return 0, err
		}
		c.file, err = os.CreateTemp(dir, "")
		if err != nil {
			return 0, err
		}
		c.box.mu.Lock()
		c.box.spillFiles = append(c.box.spillFiles, c.file)
		c.box.mu.Unlock()
		if _, err := c.file.Write(c.data); err != nil {
			return 0, err
		}
		c.data = nil
	}
	return c.file.Write(p)
}

// Output returns what has been written so far. It is marked as cut when the disk would not take it all.
func (c *Collector) Output() result.Output {
	c.mu.Lock()
	defer c.mu.Unlock()
	out := result.Output{Data: slices.Clip(c.data), Size: c.size, Cut: c.cut}
	if c.onDisk() {
		out.Spill = c.file.Name()
		out.Data = c.excerpt(0)
		out.Tail = c.excerpt(max(0, c.size-result.EdgeSize))
	}
	return out
}

// Size returns the number of bytes written.
func (c *Collector) Size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size
}

// ReadAt reads what has been written.
func (c *Collector) ReadAt(p []byte, at int64) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.onDisk() {
		return c.file.ReadAt(p, at)
	}
	return bytes.NewReader(c.data).ReadAt(p, at)
}

func (c *Collector) onDisk() bool { return c.file != nil && c.data == nil }

// excerpt returns up to result.EdgeSize bytes of the file, from offset at.
func (c *Collector) excerpt(at int64) []byte {
	data := make([]byte, result.EdgeSize)
	n, _ := c.file.ReadAt(data, at) // an excerpt is only shown, and checks read the file
	return data[:n]
}
