package checkpoints

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/snapshots"
)

const (
	// recordVersion is that of a checkpoint's record. Version 1 has no evidence: named
	// snapshots still use it, and a checkpoint's is listed and collected, but never fresh.
	recordVersion = 2
	recordSuffix  = ".record"
)

// record describes one snapshot in a store. Its file holds a SHA-256 and then the record
// as CBOR, which unlike JSON keeps the types of the variables.
type record struct {
	Version  int
	Name     string
	Chain    []string // the checkpoints that it was built from, root first
	Platform string
	Key      string // none for a named snapshot
	Digest   string
	Source   string
	Created  time.Time
	Vars     map[string]any
	Inputs   inputs
	Evidence *evidence         `cbor:",omitempty"`
	Warnings []warning.Warning `cbor:",omitempty"` // those that its build and its ancestors' raised

	id   string    // the file's name: the key, or a named snapshot's name
	used time.Time // the file's modification time, which each use updates
	err  error     // set by list if the file cannot be read
}

// store is a folder of snapshots with a record for each. A snapshot counts as stored once its
// record is written, which happens last.
type store struct{ snapshots.Store }

func storeAt(dir ...string) store { return store{snapshots.Store{Dir: filepath.Join(dir...)}} }

// exists reports whether the store's folder has been made.
func (s store) exists() bool {
	_, err := os.Stat(s.Dir)
	return err == nil
}

func (s store) recordsDir() string { return filepath.Join(s.Dir, "records") }

func (s store) recordPath(id string) string { return filepath.Join(s.recordsDir(), id+recordSuffix) }

// has reports whether there is a record with that id, even one that cannot be read.
func (s store) has(id string) bool {
	r, err := s.read(id)
	return r != nil || err != nil
}

// read returns the record with that id, or nil if there is none.
func (s store) read(id string) (*record, error) {
	path := s.recordPath(id)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, ignoreNotExist(err)
	}
	r, intact := decodeRecord(id, data)
	if !intact {
		return nil, fmt.Errorf("%w: %s does not match its digest", ErrDamaged, path)
	}
	if r.Version < 1 || r.Version > recordVersion {
		return nil, fmt.Errorf("%s has format version %d, and this journey reads up to version %d", path, r.Version, recordVersion)
	}
	if info, err := os.Stat(path); err == nil {
		r.used = info.ModTime()
	}
	return r, nil
}

// decodeRecord parses a record's file, and reports whether it is undamaged and belongs under that id.
func decodeRecord(id string, data []byte) (r *record, intact bool) {
	if len(data) < sha256.Size {
		return nil, false
	}
	storedSum, body := data[:sha256.Size], data[sha256.Size:]
	sum := sha256.Sum256(body)
	r = &record{id: id}
	if !bytes.Equal(storedSum, sum[:]) || worker.Unmarshal(body, r) != nil {
		return nil, false
	}
	return r, r.Key == id || r.Name == id
}

// write stores a record, whole or not at all.
func (s store) write(r *record) error {
	r.Version = recordVersion
	if r.Evidence == nil {
		r.Version = 1
	}
	body, err := worker.Marshal(r)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(body)
	return durable.WriteFile(s.Scratch(), s.recordPath(r.id), append(sum[:], body...))
}

// touch marks a record as used now. If that fails, the record is merely collected sooner.
func (s store) touch(id string) {
	now := time.Now()
	_ = os.Chtimes(s.recordPath(id), now, now)
}

// remove removes a record. Its content stays until the store is collected.
func (s store) remove(id string) error { return ignoreNotExist(os.Remove(s.recordPath(id))) }

// list returns every record, the most recently used first. One that cannot be read has only its id and err.
func (s store) list() ([]*record, error) { return s.listEndingIn("") }

// listEndingIn is list for the records whose ids have that suffix.
func (s store) listEndingIn(suffix string) ([]*record, error) {
	files, err := os.ReadDir(s.recordsDir())
	if ignoreNotExist(err) != nil {
		return nil, err
	}
	var records []*record
	for _, file := range files {
		id, isRecord := strings.CutSuffix(file.Name(), recordSuffix)
		if !isRecord || !strings.HasSuffix(id, suffix) {
			continue
		}
		r, err := s.read(id)
		if err != nil {
			r = &record{id: id, err: err}
		}
		if r != nil { // It is nil if it was removed since the folder was listed.
			records = append(records, r)
		}
	}
	slices.SortStableFunc(records, func(a, b *record) int { return b.used.Compare(a.used) })
	return records, nil
}

// copyFrom copies a snapshot from another store, verifying it on the way, and then writes its record.
func (s store) copyFrom(source store, r *record) error {
	info, err := source.Stat(r.Digest)
	if err != nil {
		return err
	}
	present := s.Intact(info.Packs)
	export := func(out io.Writer) error { return source.Export(out, r.Digest, present) }
	receive := func(in io.Reader) error {
		_, err := s.Import(in, present)
		return err
	}
	if err := piped(export, receive); err != nil {
		return err
	}
	return s.write(r)
}

func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
