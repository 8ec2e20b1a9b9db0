// Package snapshots keeps the files of a box, and puts them into other boxes.
//
// A snapshot is a manifest, which lists the tree, and packs, which hold the
// content in zstd frames. Each is named by its SHA-256, written once and verified
// when read. A snapshot refers to its parent's packs for what they have in common.
// Captures, which people commit and open with other tools, are tar archives instead.
package snapshots

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/journey/journey/internal/base/durable"
)

// ErrDamaged marks a snapshot of which a part is missing, or is not what its name says.
var ErrDamaged = errors.New("damaged")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// Store is a folder of snapshots. Any number of processes may read and add to it at once.
type Store struct{ Dir string }

// Info describes a snapshot.
type Info struct {
	Roots Roots
	Files int      // entries of every kind
	Bytes int64    // of its files, not compressed
	Packs []string // their digests
}

// Scratch is the folder for files that are not whole yet. Sweep empties it.
func (s Store) Scratch() string { return filepath.Join(s.Dir, "tmp") }

func (s Store) manifestPath(digest string) string { return filepath.Join(s.Dir, "manifests", digest) }
func (s Store) packPath(digest string) string     { return filepath.Join(s.Dir, "packs", digest) }

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// openPart opens a manifest or a pack, whose absence is damage.
func openPart(path string) (*os.File, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, damaged("%s is missing", path)
	}
	return f, err
}

func (s Store) readManifest(digest string) (*manifest, []byte, error) {
	if !isDigest(digest) {
		return nil, nil, damaged("%q is not a digest", digest)
	}
	f, err := openPart(s.manifestPath(digest))
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxManifestSize))
	if err != nil {
		return nil, nil, err
	}
	if digestOf(data) != digest {
		return nil, nil, damaged("%s does not match its digest", f.Name())
	}
	m, err := decodeManifest(data)
	if err != nil {
		return nil, nil, damaged("%s: %v", f.Name(), err)
	}
	return m, data, nil
}

func (s Store) writeManifest(data []byte) (digest string, err error) {
	digest = digestOf(data)
	return digest, durable.WriteFile(s.Scratch(), s.manifestPath(digest), data)
}

// Stat reads a snapshot's manifest, and none of its content.
func (s Store) Stat(digest string) (Info, error) {
	m, _, err := s.readManifest(digest)
	if err != nil {
		return Info{}, err
	}
	info := Info{Roots: m.Roots, Files: len(m.Entries) - 1}
	for i := range m.Entries {
		info.Bytes += m.Entries[i].Size
	}
	for _, p := range m.Packs {
		info.Packs = append(info.Packs, p.Digest)
	}
	return info, nil
}

// Verify reads all of a snapshot and checks it against its digests.
func (s Store) Verify(digest string) (Info, error) {
	info, err := s.Stat(digest)
	for _, p := range info.Packs {
		if err := s.copyPack(io.Discard, p); err != nil {
			return info, err
		}
	}
	return info, err
}

// Intact gives those of the packs that the store has, whole.
func (s Store) Intact(packs []string) (intact []string) {
	for _, p := range packs {
		if isDigest(p) && s.copyPack(io.Discard, p) == nil {
			intact = append(intact, p)
		}
	}
	return intact
}

func (s Store) copyPack(w io.Writer, digest string) error {
	f, err := openPart(s.packPath(digest))
	if err != nil {
		return err
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(sum, w), f); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != digest {
		return damaged("%s does not match its digest", f.Name())
	}
	return nil
}

// Sweep removes the snapshots that keep refuses, the packs that no other needs, and
// half-written files. It gives their size. With dryRun it removes nothing.
// Nobody may be adding to the store meanwhile.
func (s Store) Sweep(keep func(digest string, written time.Time) bool, dryRun bool) (freed int64, err error) {
	needed := map[string]bool{}
	keepManifest := func(f fs.FileInfo) (bool, error) {
		if !keep(f.Name(), f.ModTime()) {
			return false, nil
		}
		info, err := s.Stat(f.Name())
		for _, p := range info.Packs {
			needed[p] = true
		}
		if errors.Is(err, ErrDamaged) {
			return true, nil
		}
		return true, err
	}
	for _, part := range []struct {
		dir  string
		keep func(fs.FileInfo) (bool, error)
	}{
		{s.manifestPath(""), keepManifest},
		{s.packPath(""), func(f fs.FileInfo) (bool, error) { return needed[f.Name()], nil }},
		{s.Scratch(), func(fs.FileInfo) (bool, error) { return false, nil }},
	} {
		files, err := os.ReadDir(part.dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return freed, err
		}
		for _, file := range files {
			info, err := file.Info()
			// The folder may be one that people share, and only what we made is removed.
			if err != nil || !isDigest(file.Name()) && !durable.IsTemporary(file.Name()) {
				continue
			}
			kept, err := part.keep(info)
			if err == nil && !kept && !dryRun {
				err = os.Remove(filepath.Join(part.dir, file.Name()))
			}
			if err != nil {
				return freed, err
			}
			if !kept {
				freed += info.Size()
			}
		}
	}
	return freed, nil
}
