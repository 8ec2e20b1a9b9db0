package snapshots

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/journey/journey/internal/host/box"
)

// validate checks that every index in m is in range, that m is within the limits
// of a snapshot, and that forking it would write nothing outside the box.
func (m *manifest) validate() error {
	if m.Version != Version {
		return fmt.Errorf("its format is version %d, and this journey reads version %d", m.Version, Version)
	}
	if !m.hasRoot() {
		return errors.New("it has no root")
	}
	if len(m.Entries) > maxEntries {
		return fmt.Errorf("it has more than %d files", maxEntries)
	}
	if err := m.validatePacks(); err != nil {
		return err
	}
	if err := m.validateEntries(); err != nil {
		return err
	}
	return m.validateGitIndexes()
}

func (m *manifest) hasRoot() bool {
	if len(m.Entries) == 0 {
		return false
	}
	root := &m.Entries[0]
	return root.Kind == folder && root.Parent == 0 && !root.Rename
}

func (m *manifest) validatePacks() error {
	var total int64
	for _, p := range m.Packs {
		total += p.Size
		if !isDigest(p.Digest) || !isValidSize(p.Size) || total > maxBytes {
			return fmt.Errorf("it names the pack %q of %d bytes", p.Digest, p.Size)
		}
	}
	for _, c := range m.Chunks {
		if !m.isValidChunk(c) {
			return errors.New("a chunk lies outside its pack")
		}
	}
	return nil
}

func (m *manifest) isValidChunk(c chunk) bool {
	// Compression can make a chunk larger, but never twice as large.
	if !inRange(c.Pack, m.Packs) || c.Length <= 0 || c.Length > 2*chunkSize {
		return false
	}
	return c.Offset >= 0 && c.Offset <= m.Packs[c.Pack].Size-int64(c.Length)
}

func (m *manifest) validateEntries() error {
	var total int64
	pathLengths := make([]int, len(m.Entries))
	for i := 1; i < len(m.Entries); i++ {
		e := &m.Entries[i]
		if !m.isValidEntry(i) {
			return fmt.Errorf("the entry %q is not a file of the box", e.Name)
		}
		pathLengths[i] = pathLengths[e.Parent] + len("/") + len(e.Name)
		if pathLengths[i] > maxPath {
			return fmt.Errorf("a path is longer than %d bytes", maxPath)
		}
		total += e.Size
		if total > maxBytes {
			return fmt.Errorf("it holds more than %d GiB", maxBytes>>30)
		}
	}
	return nil
}

// isValidEntry reports whether entry i is a plain name in an earlier folder, and has the content that its size calls for.
func (m *manifest) isValidEntry(i int) bool {
	e := &m.Entries[i]
	earlier := m.Entries[:i]
	if !inRange(e.Parent, earlier) || earlier[e.Parent].Kind != folder {
		return false
	}
	isOurs := e.Parent == 0 && box.IsReservedName(e.Name)
	if e.Kind > pipe || !isName(e.Name) || isOurs {
		return false
	}
	if e.Kind == hardLink {
		if !inRange(e.Link, earlier) || earlier[e.Link].Kind == folder || earlier[e.Link].Kind == hardLink {
			return false
		}
	}
	for _, number := range e.Chunks {
		if number != hole && !inRange(number, m.Chunks) {
			return false
		}
	}
	return isValidSize(e.Size) && int64(len(e.Chunks)) == (e.Size+chunkSize-1)/chunkSize
}

func (m *manifest) validateGitIndexes() error {
	for _, index := range m.Indexes {
		isFile := inRange(index.Entry, m.Entries) && m.Entries[index.Entry].Kind == regular
		if !isFile || m.Entries[index.Entry].Size > maxIndexSize {
			return errors.New("a git index is not a file")
		}
		for _, file := range index.Clean {
			if !inRange(file.Entry, m.Entries) {
				return errors.New("a git index names no file")
			}
		}
	}
	return nil
}

func inRange[T any](i int, list []T) bool { return i >= 0 && i < len(list) }

func isValidSize(size int64) bool { return size >= 0 && size <= maxBytes }

// isName reports whether name is one component of a path, other than "." and "..".
func isName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, "/\x00")
}

// isDigest reports whether text is a SHA-256 in lower-case hex.
func isDigest(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}
