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
	data []byte
	file *os.File
	size int64
	lost bool
}

// NewOutput gives an empty collector.
func (b *Box) NewOutput() *Collector { return &Collector{box: b} }

func (c *Collector) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file == nil && !c.lost && len(c.data)+len(p) <= result.MemoryLimit {
		c.data = append(c.data, p...)
		c.size += int64(len(p))
		return len(p), nil
	}
	if c.lost {
		return len(p), nil
	}
	n, err := c.spill(p)
	c.size += int64(n)
	c.lost = err != nil
	return n, err
}

func (c *Collector) spill(p []byte) (int, error) {
	if c.file == nil {
		dir, err := c.box.Private("output")
		if err != nil {
			return 0, err
		}
		if c.file, err = os.CreateTemp(dir, ""); err != nil {
			return 0, err
		}
		c.box.mu.Lock()
		c.box.spills = append(c.box.spills, c.file)
		c.box.mu.Unlock()
		if _, err := c.file.Write(c.data); err != nil {
			return 0, err
		}
		c.data = nil
	}
	return c.file.Write(p)
}

// Output gives what has been written so far. It is marked as cut when the disk would not take it all.
func (c *Collector) Output() result.Output {
	c.mu.Lock()
	defer c.mu.Unlock()
	out := result.Output{Data: slices.Clip(c.data), Size: c.size, Cut: c.lost}
	if c.file != nil && c.data == nil {
		out.Spill, out.Data, out.Tail = c.file.Name(), c.edge(0), c.edge(max(0, c.size-result.EdgeSize))
	}
	return out
}

// Size gives how much has been written.
func (c *Collector) Size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size
}

// ReadAt reads what has been written.
func (c *Collector) ReadAt(p []byte, at int64) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file != nil && c.data == nil {
		return c.file.ReadAt(p, at)
	}
	return bytes.NewReader(c.data).ReadAt(p, at)
}

func (c *Collector) edge(at int64) []byte {
	edge := make([]byte, result.EdgeSize)
	n, _ := c.file.ReadAt(edge, at) // only shown, never checked
	return edge[:n]
}
