package boxes

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/report"
)

// BundleBox writes a box's record, reports and evidence into one archive, and returns its path.
// If path is empty, the archive goes under .journey/artifacts.
func BundleBox(s *run.Session, b *pool.Record, path string) (string, error) {
	logs, err := Logs(s, b)
	if err != nil {
		return "", err
	}
	if len(logs) == 0 && Commands(s, b) == "" {
		s.Events.Notice("nothing has run in box " + b.ID + ", so the archive only describes it; `journey NAME --box " + b.ID + "` runs a journey there")
	}
	// An archive is made to be shared, so it leaves out what describes the host.
	record := *b
	record.Env = nil
	record.Guest = nil

	path = cmp.Or(path, s.StateDir("artifacts", b.ID+".tar.gz"))
	return path, writeArchive(path, func(a archive) error {
		err := a.addJSON(filepath.Join(b.ID, "box.json"), record)
		if Commands(s, b) != "" {
			err = errors.Join(err, a.addFile(filepath.Join(b.ID, "commands.log"), s.Pool.Records.LogPath(b.ID)))
		}
		for _, log := range logs {
			err = errors.Join(err, a.addLog(filepath.Join(b.ID, log.Run), log))
		}
		return err
	})
}

// BundleRun writes a run's report and evidence into one archive in the run's folder, and returns its path.
func BundleRun(doc *report.Document) (string, error) {
	path := filepath.Join(doc.Dir, "artifacts.tar.gz")
	return path, writeArchive(path, func(a archive) error {
		return fs.WalkDir(os.DirFS(doc.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
			// The archive itself is a temporary file in this folder until it is complete.
			if err != nil || !entry.Type().IsRegular() || durable.IsTemporary(entry.Name()) {
				return err
			}
			return a.addFile(filepath.Join(doc.Run, name), filepath.Join(doc.Dir, name))
		})
	})
}

// archive is a tar file that is being written.
type archive struct{ *tar.Writer }

// writeArchive writes a gzipped tar file with what fill adds. The file appears only once it is complete.
func writeArchive(path string, fill func(archive) error) error {
	file, err := durable.Create(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer file.Discard()
	zipped := gzip.NewWriter(file)
	a := archive{tar.NewWriter(zipped)}
	if err := errors.Join(fill(a), a.Close(), zipped.Close()); err != nil {
		return err
	}
	return file.Commit(path)
}

// addLog adds a report of a log's rows, and its evidence, under dir.
func (a archive) addLog(dir string, log Log) error {
	doc := &report.Document{Schema: report.Schema, Run: log.Run, Rows: log.Rows}
	doc.Tally()
	err := a.addJSON(filepath.Join(dir, run.ReportFile), doc)
	for _, name := range log.Evidence {
		err = errors.Join(err, a.addFile(filepath.Join(dir, name), filepath.Join(log.Dir, name)))
	}
	return err
}

func (a archive) addJSON(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := a.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data)), ModTime: time.Now()}); err != nil {
		return err
	}
	_, err = a.Write(data)
	return err
}

func (a archive) addFile(name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := a.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = io.Copy(a, file)
	return err
}
