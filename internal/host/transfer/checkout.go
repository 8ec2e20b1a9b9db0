package transfer

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/journey/journey/internal/host/box"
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

// checkOut lays a working tree out at dir from the contents that the guest keeps.
func checkOut(ctx context.Context, dir, contents string, request syncRequest) (updated, deleted int, err error) {
	if info, err := os.Lstat(dir); err == nil && (request.Full || !info.IsDir()) {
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
	deleted = deleteGone(root, record.Paths)
	folders := map[string]bool{".": true}
	for _, file := range request.Files {
		if err := errors.Join(ctx.Err(), makeFolder(root, filepath.Dir(file.Path), folders)); err != nil {
			return updated, deleted, err
		}
		if present, err := describe(root, file.Path); err == nil && present == file {
			continue
		}
		if err := checkOutFile(root, contents, file); err != nil {
			return updated, deleted, err
		}
		updated++
	}
	text, err := json.Marshal(record)
	return updated, deleted, errors.Join(err, makeFolder(root, stateDir, folders), root.WriteFile(recordPath, text, 0o644))
}

func deleteGone(root *os.Root, paths []string) (deleted int) {
	var last syncRecord
	if text, err := root.ReadFile(recordPath); err != nil || json.Unmarshal(text, &last) != nil || last.Version != recordVersion {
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
			if root.Remove(folder) != nil { // it is not empty
				break
			}
		}
	}
	return deleted
}

// makeFolder replaces a file or symlink that stands where a folder belongs.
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
	return (&unpacker{root: root}).write(file.Path, &tar.Header{Mode: int64(file.Mode)}, content)
}
