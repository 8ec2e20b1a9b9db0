package product

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/journey/journey/internal/host/box"
)

const (
	buildName  = "building"
	lockSuffix = ".lock"
	lockPoll   = 10 * time.Millisecond
)

// publish moves a finished build to the folder named by its digest, unless an intact one is there.
// The caller holds the build's lock, so nothing is published or collected meanwhile.
func (p *Product) publish(building string) error {
	digest := p.Digest
	stage := filepath.Join(p.config.Dir, digest[:16])
	p.inUse = flock.New(stage + lockSuffix)
	if err := p.inUse.RLock(); err != nil {
		return err
	}
	if p.computeDigest(stage) == nil && p.Digest == digest {
		return nil
	}
	if err := errors.Join(box.RemoveAll(stage), relocate(building, stage), os.Rename(building, stage)); err != nil {
		return err
	}
	return errors.Join(makeReadOnly(stage), p.computeDigest(stage))
}

func makeReadOnly(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chmod(path, info.Mode().Perm()&^0o222)
	})
}

// relocate points scripts and symlinks that mention the build's folder at stage. A Python virtual environment has such files.
func relocate(building, stage string) error {
	return filepath.WalkDir(building, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := textMentioning(path, info, building)
		if err != nil || content == "" {
			return err
		}
		content = replaceStage(content, building, stage)
		if err := os.Remove(path); err != nil {
			return err
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			return os.Symlink(content, path)
		}
		return os.WriteFile(path, []byte(content), info.Mode().Perm())
	})
}

// Collect removes the stages in dir that no live run uses and that spared does not list.
// It does nothing while a build is running.
func Collect(dir string, spared func() []string) (err error) {
	entries, _ := os.ReadDir(dir) // none before the first run
	if len(entries) == 0 {
		return nil
	}
	building := flock.New(filepath.Join(dir, buildName+lockSuffix))
	defer building.Close()
	free, err := building.TryLock()
	if !free {
		return err
	}
	for _, entry := range entries {
		name, isLock := strings.CutSuffix(entry.Name(), lockSuffix)
		if !isLock || name == buildName {
			continue
		}
		stage := filepath.Join(dir, name)
		inUse := flock.New(stage + lockSuffix)
		if free, _ := inUse.TryLock(); free && !slices.Contains(spared(), stage) {
			err = errors.Join(err, box.RemoveAll(stage))
			if err == nil {
				err = os.Remove(inUse.Path())
			}
		}
		inUse.Close()
	}
	return errors.Join(err, box.RemoveAll(filepath.Join(dir, buildName)))
}
