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

	"github.com/journey/journey/internal/base/durable"
)

// ErrDamaged marks a snapshot whose manifest or packs are missing, or do not match their digests.
var ErrDamaged = errors.New("damaged")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// Store is a folder of snapshots. Any number of processes may read and add to it at once.
type Store struct{ Dir string }

// Info describes a snapshot.
type Info struct {
	Roots Roots
	Files int      // the number of files, folders and links
	Bytes int64    // the size of its files, not compressed
	Packs []string // the digests of its packs
}

// Scratch returns the folder for files that are still being written. Sweep empties it.
func (s Store) Scratch() string { return filepath.Join(s.Dir, "tmp") }

func (s Store) manifestPath(digest string) string { return filepath.Join(s.Dir, "manifests", digest) }
func (s Store) packPath(digest string) string     { return filepath.Join(s.Dir, "packs", digest) }

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// openStored opens a manifest or a pack. If it is missing, the error is ErrDamaged.
func openStored(path string) (*os.File, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, damaged("%s is missing", path)
	}
	return f, err
}

// readManifest verifies a manifest, and returns it both decoded and as it is stored.
func (s Store) readManifest(digest string) (*manifest, []byte, error) {
	if !isDigest(digest) {
		return nil, nil, damaged("%q is not a digest", digest)
	}
	f, err := openStored(s.manifestPath(digest))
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

// Intact returns those of the packs that the store has undamaged.
func (s Store) Intact(packs []string) (intact []string) {
	for _, p := range packs {
		if isDigest(p) && s.copyPack(io.Discard, p) == nil {
			intact = append(intact, p)
		}
	}
	return intact
}

// copyPack writes a pack to w, and then returns ErrDamaged if it did not match its digest.
func (s Store) copyPack(w io.Writer, digest string) error {
	f, err := openStored(s.packPath(digest))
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
