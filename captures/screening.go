package captures

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/journey/journey/internal/base/gitcmd"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/box"
)

// maxUnpackedSearch is how much of a gzip file's content is searched for secrets.
const maxUnpackedSearch = 4 << 30

const secretAdvice = "a capture gets committed, so keep the value out of it, or name the file in the scenario's exclude"

// checkNoSecrets returns an error if a selected entry holds a declared secret, or if a selected
// git repository holds such a secret or a copy of one of the credentials.
func (s *selection) checkNoSecrets(ctx context.Context, b *box.Box, declared *secrets.Set, credentials fingerprints) error {
	if !declared.Empty() {
		for _, rel := range slices.Sorted(maps.Keys(s.kept)) {
			name, found, err := findInEntry(declared, b.Root, rel, s.kept[rel])
			if err := errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			if found {
				return fmt.Errorf("%s holds the secret %s: %s", declared.Mask(rel), name, secretAdvice)
			}
		}
	}
	if declared.Empty() && len(credentials) == 0 {
		return nil
	}
	for _, rel := range s.gitFolders() {
		if err := checkGitObjects(ctx, b, rel, declared, credentials); err != nil {
			return err
		}
	}
	return nil
}

// findInEntry searches an entry's path, link target, attributes and content, and returns the name of a secret that it finds.
func findInEntry(declared *secrets.Set, root, rel string, kind fs.FileMode) (name string, found bool, err error) {
	path := filepath.Join(root, rel)
	target, _ := os.Readlink(path) // It is empty unless the entry is a symlink.
	name, found, err = declared.Find(strings.NewReader(rel + "\n" + target + "\n" + box.Attributes(path)))
	if found || err != nil || !kind.IsRegular() {
		return name, found, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	name, found, err = declared.Find(file)
	if found || err != nil {
		return name, found, err
	}
	// Rotated logs are compressed, so look inside a gzip file too. An error
	// here only means that it is not one, and its bytes have been searched.
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return "", false, err
	}
	if unpacked, err := gzip.NewReader(file); err == nil {
		name, found, _ = declared.Find(io.LimitReader(unpacked, maxUnpackedSearch))
	}
	return name, found, nil
}

// leak is a git object that must not be captured.
type leak struct {
	objectID string
	what     string // what it holds, in words for the user
}

// checkGitObjects searches every object of the git folder rel. Searching its files is not
// enough: git compresses its objects, and keeps a file's content after the file is deleted.
func checkGitObjects(ctx context.Context, b *box.Box, rel string, declared *secrets.Set, credentials fingerprints) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var stderr bytes.Buffer
	searchFailed := func(err error) error {
		return fmt.Errorf("searching %s for secrets with git: %w %s", rel, err, strings.TrimSpace(stderr.String()))
	}
	git := gitcmd.Command(ctx, b.Root, "--git-dir", filepath.Join(b.Root, rel), "cat-file", "--batch-all-objects", "--unordered", "--batch")
	git.Env = []string{"HOME=" + b.Home, "GIT_NO_REPLACE_OBJECTS=1"}
	git.Stderr = &stderr
	objects, err := git.StdoutPipe()
	if err != nil {
		return searchFailed(err)
	}
	if err := git.Start(); err != nil {
		return searchFailed(err)
	}
	found, err := findInObjects(bufio.NewReader(objects), declared, credentials)
	if found != nil || err != nil {
		cancel() // Nothing reads the rest of git's output.
	}
	err = errors.Join(err, git.Wait())
	if found != nil {
		return fmt.Errorf("%s holds %s, in the git object %s: a capture gets committed, so keep it out of git", rel, found.what, found.objectID)
	}
	if err != nil {
		return searchFailed(err)
	}
	return nil
}

// findInObjects reads the output of `git cat-file --batch`, and returns the first leak in it, or nil.
// Each object is a line "ID TYPE SIZE", that many bytes, and a newline.
func findInObjects(objects *bufio.Reader, declared *secrets.Set, credentials fingerprints) (*leak, error) {
	for {
		header, err := objects.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		var id, kind string
		var size int64
		if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
			return nil, fmt.Errorf("git cannot read %q", strings.TrimSpace(header))
		}
		hash := sha256.New()
		content := io.TeeReader(io.LimitReader(objects, size), hash)
		name, found, findErr := declared.Find(content)
		if found {
			return &leak{objectID: id, what: "the secret " + name}, nil
		}
		_, drainErr := io.Copy(io.Discard, content)
		_, newlineErr := objects.ReadByte()
		if err := errors.Join(findErr, drainErr, newlineErr); err != nil {
			return nil, err
		}
		if credentials.contains(size, hash.Sum(nil)) {
			return &leak{objectID: id, what: "a sensitive or credential file"}, nil
		}
	}
}
