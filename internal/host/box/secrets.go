package box

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/secrets"
)

// SetSecrets tells the box the secrets that the row holds so far.
func (b *Box) SetSecrets(values map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(values) > 0 && !maps.Equal(values, b.secrets.Values()) {
		b.secrets = secrets.FromValues(values)
	}
}

// Mask hides the row's secrets in text. The runner masks everything that it receives, so a
// step needs this only before it shortens text, which could cut a secret in two.
func (b *Box) Mask(text string) string {
	b.mu.Lock()
	set := b.secrets
	b.mu.Unlock()
	return set.MaskOutput(text)
}

// MaskLine is Mask for a line that is written apart from its neighbours, such as behind a time.
func (b *Box) MaskLine(text string) string {
	b.mu.Lock()
	set := b.secrets
	b.mu.Unlock()
	return set.MaskLine(text)
}

// HasSecrets reports whether the row has secrets. Steps ask before they write evidence that cannot be masked.
func (b *Box) HasSecrets() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.secrets.Empty()
}

// SensitiveList is the file in a box's root that lists its sensitive paths, one on each line.
// It is a file so that the forks of an uncached checkpoint inherit it.
const SensitiveList = ".journey-sensitive"

// LoginList is the file in a box's root that lists the sensitive files which stay there. Package transfer keeps it.
const LoginList = ".journey-logins"

// MarkSensitive marks a file or folder to be removed before the box is kept or captured.
func (b *Box) MarkSensitive(path string) error {
	rel, err := filepath.Rel(b.Root, b.Path(path))
	if err != nil || !filepath.IsLocal(rel) {
		return err // outside the box it is neither kept nor captured
	}
	list, err := os.OpenFile(filepath.Join(b.Root, SensitiveList), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = list.WriteString(rel + "\n")
	return errors.Join(err, list.Close())
}

// Sensitive lists the marked paths, relative to the root, and the list itself.
func (b *Box) Sensitive() []string {
	list, err := os.ReadFile(filepath.Join(b.Root, SensitiveList))
	if err != nil {
		return nil
	}
	paths := append(strings.Split(string(list), "\n"), SensitiveList)
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsLocal(path) || path == "." })
}

// RemoveSensitive removes the marked paths. It follows no symlink out of the box.
func (b *Box) RemoveSensitive() error {
	paths := b.Sensitive()
	if len(paths) == 0 {
		return nil
	}
	if err := b.checkOwnTree(); err != nil {
		return err
	}
	root, err := os.OpenRoot(b.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range paths {
		if root.RemoveAll(path) != nil {
			_ = root.Chmod(filepath.Dir(path), 0o700) // the second removal reports what still fails
			err = errors.Join(err, root.RemoveAll(path))
		}
	}
	return err
}

// removeFilesWithSecrets removes every file in the box that may contain one of the secrets.
func (b *Box) removeFilesWithSecrets(values map[string]string) error {
	if len(values) == 0 {
		return nil
	}
	set := secrets.FromValues(values)
	return filepath.WalkDir(b.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Type().IsRegular() && mayContainSecret(path, set) {
			return os.Remove(path)
		}
		return nil
	})
}

// mayContainSecret reports whether a file contains a secret or cannot be read.
func mayContainSecret(path string, set *secrets.Set) bool {
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	_, found, err := set.Find(io.MultiReader(strings.NewReader(Attributes(path)), file))
	return found || err != nil
}

// Attributes returns the names and values of a file's extended attributes, a line each, to be searched for secrets.
func Attributes(path string) string {
	read := func(get func([]byte) (int, error)) string {
		size, _ := get(nil) // what cannot be read cannot be stored either
		if size <= 0 {
			return ""
		}
		data := make([]byte, size)
		size, _ = get(data)
		return string(data[:max(size, 0)])
	}
	var text strings.Builder
	names := read(func(data []byte) (int, error) { return unix.Llistxattr(path, data) })
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		value := read(func(data []byte) (int, error) { return unix.Lgetxattr(path, name, data) })
		text.WriteString(name + "\n" + value + "\n")
	}
	return text.String()
}
