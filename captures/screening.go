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
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/box"
)

const wayOut = "a capture gets committed, so keep the value out of it, or name the file in the scenario's exclude"

// screen fails when anything that would be captured holds a secret.
func (s *selection) screen(ctx context.Context, b *box.Box, declared *secrets.Set, logins fingerprints) error {
	if !declared.Empty() {
		for _, rel := range slices.Sorted(maps.Keys(s.kept)) {
			name, found, err := findInEntry(declared, b.Root, rel, s.kept[rel])
			if err = errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			if found {
				return fmt.Errorf("%s holds the secret %s: %s", declared.Mask(rel), name, wayOut)
			}
		}
	}
	if declared.Empty() && len(logins) == 0 {
		return nil
	}
	for _, rel := range s.gitFolders() {
		if err := screenHistory(ctx, b, rel, declared, logins); err != nil {
			return err
		}
	}
	return nil
}

func findInEntry(declared *secrets.Set, root, rel string, kind fs.FileMode) (name string, found bool, err error) {
	path := filepath.Join(root, rel)
	target, _ := os.Readlink(path) // only a symlink has one
	if name, found, err = declared.Find(strings.NewReader(rel + "\n" + target)); found || err != nil || !kind.IsRegular() {
		return name, found, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	if name, found, err = declared.Find(file); found || err != nil {
		return name, found, err
	}
	// Rotated logs are packed. What does not unpack has been searched as it is.
	if unpacked, err := gzip.NewReader(io.NewSectionReader(file, 0, 1<<62)); err == nil {
		name, found, _ = declared.Find(io.LimitReader(unpacked, 4<<30))
	}
	return name, found, nil
}

// screenHistory reads every object of a repository: git packs them, and keeps a file after it is deleted.
func screenHistory(ctx context.Context, b *box.Box, rel string, declared *secrets.Set, logins fingerprints) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", "--git-dir", filepath.Join(b.Root, rel), "cat-file", "--batch-all-objects", "--unordered", "--batch")
	var complaint bytes.Buffer
	cmd.Env, cmd.Stderr = []string{"HOME=" + b.Home, "GIT_NO_REPLACE_OBJECTS=1"}, &complaint
	objects, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		var id, what string
		if id, what, err = findInObjects(bufio.NewReader(objects), declared, logins); id != "" || err != nil {
			cancel()
		}
		if err = errors.Join(err, cmd.Wait()); id != "" {
			return fmt.Errorf("%s holds %s, in the git object %s: a capture gets committed, so keep it out of git", rel, what, id)
		}
	}
	if err != nil {
		return fmt.Errorf("searching %s for secrets with git: %w %s", rel, err, strings.TrimSpace(complaint.String()))
	}
	return nil
}

func findInObjects(objects *bufio.Reader, declared *secrets.Set, logins fingerprints) (id, what string, err error) {
	for {
		header, err := objects.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return "", "", nil
		}
		var kind string
		var size int64
		if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
			return "", "", fmt.Errorf("git cannot read %q", strings.TrimSpace(header))
		}
		hash := sha256.New()
		content := io.TeeReader(io.LimitReader(objects, size), hash)
		name, found, err := declared.Find(content)
		if found {
			return id, "the secret " + name, nil
		}
		_, drainErr := io.Copy(io.Discard, content)
		_, endErr := objects.ReadByte()
		if err := errors.Join(err, drainErr, endErr); err != nil {
			return "", "", err
		}
		if logins.holds(size, hash.Sum(nil)) {
			return id, "a sensitive or credential file", nil
		}
	}
}
