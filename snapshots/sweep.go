package snapshots

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/journey/journey/internal/base/durable"
)

// Sweep removes the snapshots for which keep returns false, the packs that no remaining
// snapshot needs, and half-written files. It returns the number of bytes freed. With
// dryRun it only counts them. Nobody may be adding to the store meanwhile.
func (s Store) Sweep(keep func(digest string, written time.Time) bool, dryRun bool) (freed int64, err error) {
	neededPacks := map[string]bool{}
	keepManifest := func(file fs.FileInfo) (bool, error) {
		if !keep(file.Name(), file.ModTime()) {
			return false, nil
		}
		info, err := s.Stat(file.Name())
		if errors.Is(err, ErrDamaged) {
			return true, nil
		}
		for _, digest := range info.Packs {
			neededPacks[digest] = true
		}
		return true, err
	}
	keepPack := func(file fs.FileInfo) (bool, error) { return neededPacks[file.Name()], nil }
	keepNothing := func(fs.FileInfo) (bool, error) { return false, nil }

	// The manifests come first, because they say which packs are needed.
	sweep := sweeper{dryRun: dryRun}
	err = sweep.folder(s.manifestPath(""), keepManifest)
	if err == nil {
		err = sweep.folder(s.packPath(""), keepPack)
	}
	if err == nil {
		err = sweep.folder(s.Scratch(), keepNothing)
	}
	return sweep.freed, err
}

// sweeper removes files, and adds up their sizes.
type sweeper struct {
	dryRun bool
	freed  int64
}

// folder removes the files in dir for which keep returns false.
func (s *sweeper) folder(dir string, keep func(fs.FileInfo) (bool, error)) error {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, file := range files {
		// People may share the folder, so only names that a store makes are removed.
		isOurs := isDigest(file.Name()) || durable.IsTemporary(file.Name())
		info, err := file.Info()
		if !isOurs || err != nil {
			continue
		}
		kept, err := keep(info)
		if err != nil {
			return err
		}
		if kept {
			continue
		}
		if !s.dryRun {
			if err := os.Remove(filepath.Join(dir, file.Name())); err != nil {
				return err
			}
		}
		s.freed += info.Size()
	}
	return nil
}
