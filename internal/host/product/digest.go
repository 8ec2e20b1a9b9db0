package product

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/rewrite"
)

// maxScriptSize is the size of the largest staged file that is searched for the stage's path.
const maxScriptSize = 1 << 20

// computeDigest resolves the product in stage, and sets SHA256 and Digest. The paths of the
// stage and of the repository are left out, so that two checkouts get the same digest.
func (p *Product) computeDigest(stage string) error {
	if err := p.resolve(stage); err != nil {
		return err
	}
	sums := sumCache{}
	var err error
	if p.SHA256, err = sums.of(p.Path); err != nil {
		return err
	}
	digest := sha256.New()
	if err := p.describeCommand(digest, sums); err != nil {
		return err
	}
	err = describeStage(digest, stage, sums)
	p.Digest = hex.EncodeToString(digest.Sum(nil))
	return err
}

// describeCommand writes a line for argv, and one for each of the product's files outside the stage.
func (p *Product) describeCommand(w io.Writer, sums sumCache) error {
	var placeholders rewrite.Rewriter
	placeholders.Text(p.Stage, "{stage}")
	placeholders.Text(p.config.Root, "{repo_root}")
	fmt.Fprintf(w, "argv %q\n", placeholders.String(strings.Join(p.Argv, "\x00")))
	inputs, err := p.inputs()
	if err != nil {
		return err
	}
	for i, path := range append([]string{p.Program, p.Path}, inputs...) {
		if path == "" || isBelow(p.Stage, path) {
			continue
		}
		sum, err := sums.of(path)
		if err != nil {
			return err
		}
		name := placeholders.String(path)
		if i == 0 {
			name = "program" // where it is installed does not matter
		}
		fmt.Fprintf(w, "file %q %s\n", name, sum)
	}
	return nil
}

// describeStage writes a line for each entry below stage, with its type, its executable bit and its content.
func describeStage(w io.Writer, stage string, sums sumCache) error {
	return filepath.WalkDir(stage, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == stage {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := describeContent(path, info, stage, sums)
		fmt.Fprintf(w, "staged %q %o %q\n", path[len(stage):], info.Mode()&(fs.ModeType|0o100), content)
		return err
	})
}

// describeContent returns a text that stands for a staged entry's content, wherever the stage is.
func describeContent(path string, info fs.FileInfo, stage string, sums sumCache) (string, error) {
	text, err := textMentioning(path, info, stage)
	switch {
	case err != nil:
		return "", err
	case text != "":
		sum := sha256.Sum256([]byte(replaceStage(text, stage, "{stage}")))
		return hex.EncodeToString(sum[:]), nil
	case info.Mode().IsRegular():
		return sums.of(path)
	case info.Mode()&fs.ModeSymlink != 0:
		return os.Readlink(path)
	}
	return "", nil
}

// replaceStage replaces every mention of stage in text. The digest and relocate must
// agree on what a mention is, or moving a stage would change its digest.
func replaceStage(text, stage, with string) string {
	var r rewrite.Rewriter
	r.Text(stage, with)
	return r.String(text)
}

// textMentioning returns a symlink's target or a text file's content if that mentions stage, and else "".
func textMentioning(path string, info fs.FileInfo, stage string) (content string, err error) {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		content, err = os.Readlink(path)
	case info.Mode().IsRegular() && info.Size() <= maxScriptSize:
		var data []byte
		data, err = os.ReadFile(path)
		if isBinary := bytes.IndexByte(data, 0) >= 0; !isBinary {
			content = string(data)
		}
	}
	if !strings.Contains(content, stage) {
		return "", err
	}
	return content, err
}

// inputs returns the files that match Config.Inputs, sorted. It leaves out journey's own state, which holds the stages.
func (p *Product) inputs() (files []string, err error) {
	for _, pattern := range p.config.Inputs {
		base, rest := doublestar.SplitPattern(filepath.Clean(pattern))
		base = paths.Resolve(p.config.Root, base)
		if info, err := os.Stat(filepath.Join(base, rest)); err == nil && info.IsDir() {
			rest += "/**"
		}
		matches, err := doublestar.Glob(os.DirFS(base), rest, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		if err != nil {
			return nil, fmt.Errorf("inputs under [cli]: %q: %w", pattern, err)
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("inputs under [cli]: %q matches no file, so a change there would not rebuild the checkpoints", pattern)
		}
		for _, match := range matches {
			path := filepath.Join(base, match)
			if !isBelow(filepath.Dir(p.config.Dir), path) && isFile(path) {
				files = append(files, path)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// sumCache holds the SHA-256 of files by path, so that a large program is read once.
type sumCache map[string]string

// of returns a file's sum in hex, or "" for an empty path.
func (c sumCache) of(path string) (string, error) {
	if path == "" || c[path] != "" {
		return c[path], nil
	}
	sum, err := fileSum(path)
	if err != nil {
		return "", err
	}
	c[path] = sum
	return sum, nil
}

func fileSum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
