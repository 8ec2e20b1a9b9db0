// Package captures reads, restores and writes captures: committed archives of a
// state that a real program left in a box.
//
// A capture is a folder with two files. snapshot.tar.gz holds the box's tree, and
// metadata.json says how it was made and gives the archive's digest.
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

	formatVersion = 1
	metadataLimit = 16 << 20
	lfsPointer    = "version https://git-lfs.github.com/spec/"
)

// Metadata is metadata.json.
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

	// The paths that the files may name, and that a restore rewrites.
	OriginRoot     string `json:"origin_root"`
	OriginStage    string `json:"origin_stage,omitempty"`
	OriginRepoRoot string `json:"origin_repo_root,omitempty"`

	ArchiveSHA256 string `json:"archive_sha256"`
	// Clears are removed from the box before the archive is laid over it: what the
	// program deleted, and git folders, since two of those do not merge into one.
	Clears []string `json:"clears,omitempty"`
	// Withheld are the credential files that were kept out.
	Withheld []string `json:"withheld,omitempty"`
}

// Capture is a capture that is there and whole.
type Capture struct {
	Metadata
	// Digest covers all that a restore depends on.
	Digest string

	dir string
}

// Inspect reads and verifies the capture in dir. It gives nil when there is none,
// with a notice where only a Git LFS pointer stands for it. A damaged one is an error.
func Inspect(dir string) (c *Capture, notice string, err error) {
	text, metadataErr := readMetadata(filepath.Join(dir, metadataName))
	sum, pointer, archiveErr := hashArchive(filepath.Join(dir, archiveName))
	switch {
	case errors.Is(metadataErr, fs.ErrNotExist) && errors.Is(archiveErr, fs.ErrNotExist):
		return nil, "", nil
	case pointer || bytes.HasPrefix(text, []byte(lfsPointer)):
		return nil, fmt.Sprintf("capture %s is a Git LFS pointer, so it counts as absent: run `git lfs pull`", filepath.Base(dir)), nil
	case metadataErr != nil:
		return nil, "", damaged(dir, metadataErr)
	case archiveErr != nil:
		return nil, "", damaged(dir, archiveErr)
	}
	c = &Capture{dir: dir}
	if err := json.Unmarshal(text, &c.Metadata); err != nil {
		return nil, "", damaged(dir, fmt.Errorf("%s: %w", metadataName, err))
	}
	if c.FormatVersion > formatVersion {
		return nil, "", fmt.Errorf("capture %s has format version %d, and this journey reads version %d: upgrade journey", dir, c.FormatVersion, formatVersion)
	}
	if err := c.validate(sum); err != nil {
		return nil, "", damaged(dir, err)
	}
	parts := append([]string{sum, c.OriginRoot, c.OriginStage, c.OriginRepoRoot}, c.Clears...)
	digest := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	c.Digest = hex.EncodeToString(digest[:])
	return c, "", nil
}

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

func damaged(dir string, err error) error {
	return fmt.Errorf("capture %s is damaged: %w; restore it from git, or record it again with `journey capture-refresh`", dir, err)
}

func readMetadata(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, metadataLimit))
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

func hashArchive(name string) (sum string, pointer bool, err error) {
	file, err := os.Open(name)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	reader := bufio.NewReader(file)
	if head, _ := reader.Peek(len(lfsPointer)); string(head) == lfsPointer {
		return "", true, nil
	}
	hash := sha256.New()
	_, err = io.Copy(hash, reader)
	return hex.EncodeToString(hash.Sum(nil)), false, err
}
