// Package captures reads, restores and writes captures. A capture is a committed archive
// of the state that a real program, such as a coding agent, left in a box.
//
// A capture is a folder with two files: snapshot.tar.gz holds the box's tree, and
// metadata.json says how it was made and holds the archive's digest.
//
// [Inspect] verifies a capture, and [Capture.Restore] unpacks it over a box. Both also take otbox's captures.
// [Draft.Write] records one. Because captures are committed, it leaves out sensitive
// files, copies of them and well-known credential files. It fails if a declared secret
// is in what remains, or if git's history holds a secret or one of those files.
package captures

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

const (
	archiveName  = "snapshot.tar.gz"
	metadataName = "metadata.json"

	formatVersion    = 1
	maxMetadataSize  = 16 << 20
	lfsPointerPrefix = "version https://git-lfs.github.com/spec/"
)

// Metadata is the content of metadata.json.
type Metadata struct {
	FormatVersion  int       `json:"format_version"`
	CapturedAt     time.Time `json:"captured_at"`
	Scenario       string    `json:"scenario"`
	ScenarioDigest string    `json:"scenario_digest"`
	BaseCheckpoint string    `json:"base_checkpoint"`
	Agent          string    `json:"agent"`
	BinaryName     string    `json:"binary_name"`
	BinaryVersion  string    `json:"binary_version"`
	ProductDigest  string    `json:"product_digest"`

	// The paths of the box that was captured. A restore rewrites them wherever the files name them.
	OriginRoot     string `json:"origin_root"`
	OriginStage    string `json:"origin_stage,omitempty"`
	OriginRepoRoot string `json:"origin_repo_root,omitempty"`

	ArchiveSHA256 string `json:"archive_sha256"`
	// Clears are the paths to remove from the box before the archive is unpacked over it. They
	// are what the program deleted, and git folders, because two of those cannot be merged.
	Clears []string `json:"clears,omitempty"`
	// Withheld are the credential files that were kept out.
	Withheld []string `json:"withheld,omitempty"`
}

// Capture is a capture that exists and is undamaged.
type Capture struct {
	Metadata
	// Digest covers all that a restore depends on.
	Digest string

	dir       string
	fromOtbox bool
}

// Inspect reads and verifies the capture in dir. It returns nil if there is none, with a notice
// for the user if only a Git LFS pointer is checked out. A damaged capture is an error.
func Inspect(dir string) (c *Capture, notice string, err error) {
	text, metadataErr := readMetadata(filepath.Join(dir, metadataName))
	sum, isPointer, archiveErr := hashArchive(filepath.Join(dir, archiveName))
	switch {
	case errors.Is(metadataErr, fs.ErrNotExist) && errors.Is(archiveErr, fs.ErrNotExist):
		return nil, "", nil
	case isPointer || bytes.HasPrefix(text, []byte(lfsPointerPrefix)):
		return nil, fmt.Sprintf("capture %s is a Git LFS pointer, so it counts as absent: run `git lfs pull`", filepath.Base(dir)), nil
	case metadataErr != nil:
		return nil, "", errDamaged(dir, metadataErr)
	case archiveErr != nil:
		return nil, "", errDamaged(dir, archiveErr)
	}
	c = &Capture{dir: dir}
	if err := json.Unmarshal(text, &c.Metadata); err != nil {
		return nil, "", errDamaged(dir, fmt.Errorf("%s: %w", metadataName, err))
	}
	if c.FormatVersion > formatVersion {
		return nil, "", fmt.Errorf("capture %s has format version %d, and this journey reads version %d: upgrade journey", dir, c.FormatVersion, formatVersion)
	}
	if c.readOtboxMetadata(text) {
		c.ArchiveSHA256 = sum
	} else if err := c.validate(sum); err != nil {
		return nil, "", errDamaged(dir, err)
	}
	c.Digest = c.restoreDigest()
	return c, "", nil
}

// restoreDigest returns a digest of the fields that affect a restore.
func (m *Metadata) restoreDigest() string {
	parts := append([]string{m.ArchiveSHA256, m.OriginRoot, m.OriginStage, m.OriginRepoRoot}, m.Clears...)
	digest := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(digest[:])
}

// validate checks that the metadata belongs to the archive, and that a restore would stay inside the box.
func (m *Metadata) validate(archiveSum string) error {
	if m.FormatVersion < 1 {
		return fmt.Errorf("%s has no format_version", metadataName)
	}
	if m.ArchiveSHA256 != archiveSum {
		return fmt.Errorf("the digest of %s is not the one in %s", archiveName, metadataName)
	}
	if !path.IsAbs(m.OriginRoot) || path.Clean(m.OriginRoot) == "/" {
		return fmt.Errorf("%s: origin_root %q is not the root of a box", metadataName, m.OriginRoot)
	}
	for _, name := range m.Clears {
		if !fs.ValidPath(name) || !strings.Contains(name, "/") {
			return fmt.Errorf("%s: clears names %q, which is not inside a folder of the box", metadataName, name)
		}
	}
	return nil
}

func errDamaged(dir string, err error) error {
	return fmt.Errorf("capture %s is damaged: %w; restore it from git, or record it again with `journey capture-refresh`", dir, err)
}

// readMetadata returns the text of a metadata file, without a byte order mark.
func readMetadata(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxMetadataSize))
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

// hashArchive returns the SHA-256 of a file in hex, or reports that the file is a Git LFS pointer.
func hashArchive(name string) (sum string, isPointer bool, err error) {
	file, err := os.Open(name)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	reader := bufio.NewReader(file)
	if head, _ := reader.Peek(len(lfsPointerPrefix)); string(head) == lfsPointerPrefix {
		return "", true, nil
	}
	hash := sha256.New()
	_, err = io.Copy(hash, reader)
	return hex.EncodeToString(hash.Sum(nil)), false, err
}
