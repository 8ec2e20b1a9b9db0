package snapshots

import (
	"archive/tar"
	"fmt"
	"strings"
)

// The limits of one archive, unpacked.
const (
	maxTarBytes   = 4 << 30
	maxTarEntries = 1_000_000
	maxTarDepth   = 128 // Unpacking an entry costs a system call for each folder above it.
)

// tarLimits counts the entries and bytes of an archive that is being read or written.
type tarLimits struct{ bytes, entries int64 }

// count adds one entry, and returns an error if the archive is then over a limit.
func (l *tarLimits) count(h *tar.Header) error {
	l.entries++
	if l.entries > maxTarEntries {
		return fmt.Errorf("an archive may have at most %d entries", maxTarEntries)
	}
	if len(h.Name) > maxPath || strings.Count(h.Name, "/") > maxTarDepth {
		return fmt.Errorf("a path may be no longer than %d bytes, and no deeper than %d folders", maxPath, maxTarDepth)
	}
	size := int64(len(h.Name) + len(h.Linkname))
	for key, value := range h.PAXRecords {
		size += int64(len(key) + len(value))
	}
	l.bytes += size + min(h.Size, maxTarBytes) // The minimum keeps a huge size from overflowing.
	if l.bytes > maxTarBytes {
		return fmt.Errorf("an archive may unpack to at most %d GiB", maxTarBytes>>30)
	}
	return nil
}
