package snapshots

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/journey/journey/internal/base/durable"
)

// Export writes a snapshot as a stream for Import: a tar archive of the manifest and then
// the packs. It leaves out the packs in has, which the receiver already has.
func (s Store) Export(w io.Writer, digest string, has []string) error {
	m, data, err := s.readManifest(digest)
	if err != nil {
		return err
	}
	stream := tar.NewWriter(w)
	if err := stream.WriteHeader(&tar.Header{Name: digest, Size: int64(len(data))}); err != nil {
		return err
	}
	if _, err := stream.Write(data); err != nil {
		return err
	}
	for _, p := range m.Packs {
		if slices.Contains(has, p.Digest) {
			continue
		}
		if err := stream.WriteHeader(&tar.Header{Name: p.Digest, Size: p.Size}); err != nil {
			return err
		}
		err := s.copyPack(stream, p.Digest)
		if errors.Is(err, tar.ErrWriteTooLong) {
			return damaged("%s is too long", s.packPath(p.Digest))
		}
		if err != nil {
			return err
		}
	}
	return stream.Close()
}

// Import adds the snapshot that Export wrote, and returns its digest. It trusts nothing in
// the stream: each pack that the manifest names must be in has or arrive with the right digest.
func (s Store) Import(r io.Reader, has []string) (digest string, err error) {
	stream := tar.NewReader(r)
	header, err := stream.Next()
	if err != nil {
		return "", fmt.Errorf("reading a snapshot's manifest: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(stream, maxManifestSize))
	if err != nil {
		return "", fmt.Errorf("reading a snapshot's manifest: %w", err)
	}
	if digestOf(data) != header.Name {
		return "", damaged("the manifest does not match its digest")
	}
	m, err := decodeManifest(data)
	if err != nil {
		return "", damaged("the manifest: %v", err)
	}
	for _, p := range m.Packs {
		if slices.Contains(has, p.Digest) {
			continue
		}
		if _, err := stream.Next(); err != nil {
			return "", fmt.Errorf("reading the pack %s: %w", p.Digest, err)
		}
		if err := s.importPack(io.LimitReader(stream, p.Size), p.Digest); err != nil {
			return "", err
		}
	}
	if _, err := stream.Next(); !errors.Is(err, io.EOF) {
		return "", damaged("the stream does not end after the snapshot")
	}
	return s.writeManifest(data)
}

// importPack stores the pack that r holds, if it matches the digest.
func (s Store) importPack(r io.Reader, digest string) error {
	f, err := durable.Create(s.Scratch())
	if err != nil {
		return err
	}
	defer f.Discard()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(sum, f), r); err != nil {
		return fmt.Errorf("copying the pack %s: %w", digest, err)
	}
	if hex.EncodeToString(sum.Sum(nil)) != digest {
		return damaged("the pack %s does not match its digest", digest)
	}
	return f.Commit(s.packPath(digest))
}
