package engine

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
	"slices"
	"time"

	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/report"
)

// Log is what one run did in a box. All of it was masked when it was written.
type Log struct {
	Run  string        `json:"run"`
	Dir  string        `json:"dir"`
	Rows []*report.Row `json:"rows"`
	// Evidence are paths below Dir.
	Evidence []string `json:"evidence"`
}

// Logs gives what the runs that are still kept did in a box, oldest first.
func (s *Session) Logs(b *Box) (logs []Log, err error) {
	for _, run := range slices.Compact(append([]string{b.Run}, b.Runs...)) {
		if !runName().MatchString(run) {
			continue
		}
		log := Log{Run: run, Dir: s.stateDir("runs", run), Rows: []*report.Row{}, Evidence: []string{}}
		entries, _ := os.ReadDir(filepath.Join(log.Dir, "evidence", b.ID)) // most rows leave none
		for _, entry := range entries {
			log.Evidence = append(log.Evidence, filepath.Join("evidence", b.ID, entry.Name()))
		}
		path := filepath.Join(log.Dir, reportName)
		if _, err := os.Stat(path); err == nil {
			doc, err := report.Read(path)
			if err != nil {
				return nil, err
			}
			for _, row := range doc.Rows {
				if row.FirstTry != nil && row.FirstTry.BoxID == b.ID {
					row = row.FirstTry
				}
				if row.BoxID == b.ID {
					log.Rows = append(log.Rows, row)
				}
			}
		}
		if len(log.Rows)+len(log.Evidence) > 0 {
			logs = append(logs, log)
		}
	}
	return logs, nil
}

// BundleBox writes a box's record, reports and evidence into one archive, and gives its path.
func (s *Session) BundleBox(b *Box, path string) (string, error) {
	logs, err := s.Logs(b)
	if err != nil {
		return "", err
	}
	path = cmp.Or(path, s.stateDir("artifacts", b.ID+".tar.gz"))
	return path, writeBundle(path, func(w bundle) error {
		shared := *b
		shared.Env, shared.Guest = nil, nil // these tell of the host, not of the test
		err := w.addJSON(filepath.Join(b.ID, "box.json"), shared)
		if s.Commands(b) != "" {
			err = errors.Join(err, w.addFile(filepath.Join(b.ID, "commands.log"), s.commandLog(b)))
		}
		for _, log := range logs {
			doc := &report.Document{Schema: report.Schema, Run: log.Run, Rows: log.Rows}
			doc.Tally()
			err = errors.Join(err, w.addJSON(filepath.Join(b.ID, log.Run, reportName), doc))
			for _, name := range log.Evidence {
				err = errors.Join(err, w.addFile(filepath.Join(b.ID, log.Run, name), filepath.Join(log.Dir, name)))
			}
		}
		return err
	})
}

// BundleRun writes a run's report and evidence into one archive in its folder, and gives its path.
func BundleRun(doc *report.Document) (string, error) {
	path := filepath.Join(doc.Dir, "artifacts.tar.gz")
	return path, writeBundle(path, func(w bundle) error {
		return fs.WalkDir(os.DirFS(doc.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || durable.IsTemporary(entry.Name()) {
				return err
			}
			return w.addFile(filepath.Join(doc.Run, name), filepath.Join(doc.Dir, name))
		})
	})
}

type bundle struct{ *tar.Writer }

func writeBundle(path string, fill func(bundle) error) error {
	file, err := durable.Create(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer file.Discard()
	zipped := gzip.NewWriter(file)
	w := bundle{tar.NewWriter(zipped)}
	if err := errors.Join(fill(w), w.Close(), zipped.Close()); err != nil {
		return err
	}
	return file.Commit(path)
}

func (b bundle) addJSON(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		err = b.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data)), ModTime: time.Now()})
	}
	if err == nil {
		_, err = b.Write(data)
	}
	return err
}

func (b bundle) addFile(name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		err = b.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: info.Size(), ModTime: info.ModTime()})
	}
	if err == nil {
		_, err = io.Copy(b, file)
	}
	return err
}
