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
)

// maxText is the size up to which a staged file may be a script that names its stage.
const maxText = 1 << 20

// measure resolves the product in stage and sets its digests. The stage's own
// path and the repository's are left out, so that checkouts agree.
func (p *Product) measure(stage string) error {
	program, err := p.resolve(stage)
	if err != nil {
		return err
	}
	sums := map[string]string{}
	sum := func(path string) (string, error) {
		if sums[path] == "" && path != "" {
			if sums[path], err = fileSum(path); err != nil {
				return "", err
			}
		}
		return sums[path], nil
	}
	if p.SHA256, err = sum(p.Path); err != nil {
		return err
	}
	all := sha256.New()
	neutral := strings.NewReplacer(stage, "{stage}", p.config.Root, "{repo_root}")
	fmt.Fprintf(all, "argv %q\n", neutral.Replace(strings.Join(p.Argv, "\x00")))
	inputs, err := p.inputs()
	if err != nil {
		return err
	}
	for i, path := range append([]string{program, p.Path}, inputs...) {
		if path == "" || strings.HasPrefix(path, stage+"/") {
			continue
		}
		digest, err := sum(path)
		if err != nil {
			return err
		}
		name := neutral.Replace(path)
		if i == 0 {
			name = "program"
		}
		fmt.Fprintf(all, "file %q %s\n", name, digest)
	}
	err = filepath.WalkDir(stage, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == stage {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := namingStage(path, info, stage)
		switch {
		case err != nil:
		case content != "":
			content = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ReplaceAll(content, stage, "{stage}"))))
		case info.Mode().IsRegular():
			content, err = sum(path)
		case info.Mode()&fs.ModeSymlink != 0:
			content, err = os.Readlink(path)
		}
		fmt.Fprintf(all, "staged %q %o %q\n", path[len(stage):], info.Mode()&(fs.ModeType|0o100), content)
		return err
	})
	p.Digest = hex.EncodeToString(all.Sum(nil))
	return err
}

// namingStage gives the target of a symlink, or the content of a text file, that names stage, and else nothing.
func namingStage(path string, info fs.FileInfo, stage string) (content string, err error) {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		content, err = os.Readlink(path)
	case info.Mode().IsRegular() && info.Size() <= maxText:
		var data []byte
		if data, err = os.ReadFile(path); bytes.IndexByte(data, 0) < 0 {
			content = string(data)
		}
	}
	if !strings.Contains(content, stage) {
		return "", err
	}
	return content, err
}

func (p *Product) inputs() (paths []string, err error) {
	for _, pattern := range p.config.Inputs {
		base, rest := doublestar.SplitPattern(filepath.Clean(pattern))
		if !filepath.IsAbs(base) {
			base = filepath.Join(p.config.Root, base)
		}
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
			if !strings.HasPrefix(path, filepath.Dir(p.config.Dir)+"/") && isFile(path) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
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
