package captures

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/host/box"
)

// fingerprints is a set of file contents, by which copies of credential files are recognised.
// It maps a size to SHA-256 sums, so that a file of any other size need not be read.
type fingerprints map[int64][][]byte

// minCredentialSize is the size of the smallest file that counts. Smaller ones, such as "{}", are equal by chance.
const minCredentialSize = 8

// add adds the files at the given paths under root, and all files below those that are folders. A path need not exist.
func (f fingerprints) add(ctx context.Context, root string, paths []string) error {
	addFile := func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return errors.Join(err, ctx.Err())
		}
		size, sum, err := hashFile(name)
		if size >= minCredentialSize {
			f[size] = append(f[size], sum)
		}
		return err
	}
	for _, rel := range paths {
		if rel == box.SensitiveList {
			continue // It holds only the names of the sensitive files.
		}
		err := filepath.WalkDir(filepath.Join(root, rel), addFile)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// containsFile reports whether the content of the named file is in the set.
func (f fingerprints) containsFile(name string, d fs.DirEntry) (bool, error) {
	if len(f) == 0 || !d.Type().IsRegular() {
		return false, nil
	}
	info, err := d.Info()
	if err != nil || f[info.Size()] == nil {
		return false, err
	}
	size, sum, err := hashFile(name)
	return f.contains(size, sum), err
}

// contains reports whether the content with this size and SHA-256 is in the set.
func (f fingerprints) contains(size int64, sum []byte) bool {
	return slices.ContainsFunc(f[size], func(known []byte) bool { return bytes.Equal(known, sum) })
}

func hashFile(name string) (size int64, sum []byte, err error) {
	file, err := os.Open(name)
	if err != nil {
		return 0, nil, err
	}
	defer file.Close()
	hash := sha256.New()
	size, err = io.Copy(hash, file)
	return size, hash.Sum(nil), err
}
