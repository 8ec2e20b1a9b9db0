package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/untar"
)

// syncRecord lists what the last sync wrote, so that the next one deletes nothing that the box made itself.
type syncRecord struct {
	Version int      `json:"version"`
	Paths   []string `json:"paths"`
}

const (
	recordVersion = 1
	recordPath    = stateDir + "/synced.json"
)

// checkOut makes dir hold the request's files, copying them from the guest's folder of contents.
// It returns how many files it wrote and how many it deleted.
func checkOut(ctx context.Context, dir, contents string, request syncRequest) (updated, deleted int, err error) {
	info, err := os.Lstat(dir)
	if err == nil && (request.Full || !info.IsDir()) {
		if err := box.RemoveAll(dir); err != nil {
			return 0, 0, err
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return 0, 0, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, 0, err
	}
	defer root.Close()
	record := syncRecord{Version: recordVersion}
	for _, file := range request.Files {
		record.Paths = append(record.Paths, file.Path)
	}
	deleted = deleteRemoved(root, record.Paths)
	folders := map[string]bool{".": true}
	for _, file := range request.Files {
		if err := errors.Join(ctx.Err(), makeFolder(root, filepath.Dir(file.Path), folders)); err != nil {
			return updated, deleted, err
		}
		present, err := readTreeFile(root, file.Path)
		if err == nil && present == file {
			continue
		}
		if err := checkOutFile(root, contents, file); err != nil {
			return updated, deleted, err
		}
		updated++
	}
	text, err := json.Marshal(record)
	if err != nil {
		return updated, deleted, err
	}
	if err := makeFolder(root, stateDir, folders); err != nil {
		return updated, deleted, err
	}
	return updated, deleted, root.WriteFile(recordPath, text, 0o644)
}

// deleteRemoved deletes the files that the last sync wrote and that are not among paths,
// and the folders that this leaves empty. It returns the number of files.
func deleteRemoved(root *os.Root, paths []string) (deleted int) {
	var last syncRecord
	text, err := root.ReadFile(recordPath)
	if err != nil || json.Unmarshal(text, &last) != nil || last.Version != recordVersion {
		return 0
	}
	stays := map[string]bool{}
	for _, path := range paths {
		stays[path] = true
	}
	for _, path := range last.Paths {
		if stays[path] || root.Remove(path) != nil {
			continue
		}
		deleted++
		for folder := filepath.Dir(path); folder != "."; folder = filepath.Dir(folder) {
			if root.Remove(folder) != nil {
				break // It is not empty.
			}
		}
	}
	return deleted
}

// makeFolder makes a folder and those above it, replacing any file or symlink in their way.
// known holds the folders that are already done.
func makeFolder(root *os.Root, name string, known map[string]bool) error {
	if known[name] {
		return nil
	}
	if err := makeFolder(root, filepath.Dir(name), known); err != nil {
		return err
	}
	known[name] = true
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		return nil
	}
	return errors.Join(root.RemoveAll(name), root.Mkdir(name, 0o755))
}

// checkOutFile replaces whatever is at a file's path with that file.
func checkOutFile(root *os.Root, contents string, file treeFile) error {
	if err := root.RemoveAll(file.Path); err != nil {
		return err
	}
	if file.Link != "" {
		return root.Symlink(file.Link, file.Path)
	}
	content, err := os.Open(filepath.Join(contents, file.Digest))
	if err != nil {
		return err
	}
	defer content.Close()
	return untar.CreateFile(root, file.Path, content, file.Mode.Perm())
}
