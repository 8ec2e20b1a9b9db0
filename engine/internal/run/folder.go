package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/report"
)

// keptRuns is how many runs stay, with the boxes that they kept.
const keptRuns = 10

// ReportFile is the name of the report in a run's folder.
const ReportFile = "report.json"

// Folder is where a run keeps its report and evidence. It is locked while the run lives.
type Folder struct {
	Name, Dir string

	lock *flock.Flock
}

var folderName = lazy.Regexp(`^\d{8}-\d{6}\.\d{6}-\w+$`)

// IsFolderName reports whether name has the form that BeginRun gives to a run's folder.
func IsFolderName(name string) bool { return folderName().MatchString(name) }

func folderLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// BeginRun makes a folder under .journey/runs. From then on, rows keep evidence and boxes. Call EndRun after them.
func (s *Session) BeginRun() (*Folder, error) {
	name := time.Now().UTC().Format("20060102-150405.000000-") + box.NewID()[:4]
	dir := s.StateDir("runs", name)
	folder := &Folder{Name: name, Dir: dir, lock: folderLock(dir)}
	if err := errors.Join(s.MakeStateDir(), os.MkdirAll(dir, 0o755), folder.lock.Lock()); err != nil {
		return nil, fmt.Errorf("making the run's folder: %w", err)
	}
	s.folder = folder
	s.Pool.RunDir = dir
	return folder, nil
}

// EndRun writes the report, unless doc is nil, and removes the runs that are too old.
func (s *Session) EndRun(ctx context.Context, doc *report.Document) error {
	defer s.folder.lock.Close()
	var err error
	if doc == nil {
		_ = os.Remove(s.folder.Dir) // only an empty folder goes, so that it does not push out a real run
	} else {
		err = s.writeReport(doc)
	}
	_, pruneErr := s.PruneRuns(context.WithoutCancel(ctx))
	return errors.Join(err, pruneErr)
}

func (s *Session) writeReport(doc *report.Document) error {
	// A row needs its own Dir only while it is shown alone. The document has the folder once.
	for _, row := range doc.Rows {
		for try := row; try != nil; try = try.FirstTry {
			try.Dir = ""
		}
	}
	if err := report.WriteFile(filepath.Join(s.folder.Dir, ReportFile), doc, report.WriteJSON); err != nil {
		return fmt.Errorf("the report could not be kept: %w", err)
	}
	return nil
}

// PruneRuns removes all but the last runs, with the boxes that they kept, and returns how many. It spares live runs.
func (s *Session) PruneRuns(ctx context.Context) (removed int, err error) {
	entries, _ := os.ReadDir(s.StateDir("runs")) // the first run makes the folder
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !IsFolderName(entry.Name()) })
	if len(entries) <= keptRuns {
		return 0, nil
	}
	boxes, _ := s.Pool.Records.All() // gc finds a box with an unreadable record by its marker
	for _, entry := range entries[:len(entries)-keptRuns] {
		lock := folderLock(s.StateDir("runs", entry.Name()))
		if free, _ := lock.TryLock(); !free {
			continue
		}
		if removeErr := s.removeRun(ctx, entry.Name(), boxes); removeErr != nil {
			err = errors.Join(err, fmt.Errorf("removing the old run %s: %w", entry.Name(), removeErr))
		} else {
			removed++
		}
		lock.Close()
	}
	return removed, err
}

// removeRun removes a run's folder, once all the boxes that it kept are gone.
func (s *Session) removeRun(ctx context.Context, name string, boxes []*pool.Record) error {
	var err error
	for _, b := range boxes {
		if b.Run == name {
			err = errors.Join(err, s.RemoveBox(ctx, b))
		}
	}
	if err != nil {
		return err
	}
	return box.RemoveAll(s.StateDir("runs", name))
}

// recordRunInBoxes lets `logs` and `artifacts` find this run from the boxes that it ran in.
func (s *Session) recordRunInBoxes(rows []*plan.Row) {
	for _, r := range rows {
		b := r.Box
		if b == nil || slices.Contains(b.Runs, s.folder.Name) {
			continue
		}
		b.Runs = append(b.Runs[max(0, len(b.Runs)-keptRuns+1):], s.folder.Name)
		if _, err := os.Stat(s.Pool.Records.Path(b.ID)); err != nil {
			continue // it was taken down meanwhile
		}
		if err := s.Pool.Records.Store(b); err != nil {
			s.Events.Notice("could not note the run in box " + b.ID + ": " + err.Error())
		}
	}
}
