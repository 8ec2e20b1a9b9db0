package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/report"
)

// keptRuns is how many runs stay, with the boxes that they kept.
const keptRuns = 10

const reportName = "report.json"

// runFolder is where a run keeps its report and evidence. It is locked while the run lives.
type runFolder struct {
	name, dir string
	live      *flock.Flock
}

var runName = lazy.Regexp(`^\d{8}-\d{6}\.\d{6}-\w+$`)

func folderLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

func (s *Session) beginRun() error {
	name := time.Now().UTC().Format("20060102-150405.000000-") + box.NewID()[:4]
	run := &runFolder{name: name, dir: s.stateDir("runs", name)}
	run.live = folderLock(run.dir)
	if err := errors.Join(s.makeStateDir(), os.MkdirAll(run.dir, 0o755), run.live.Lock()); err != nil {
		return fmt.Errorf("making the run's folder: %w", err)
	}
	s.run = run
	return nil
}

// endRun writes the report, if there is one, and removes the runs that are too old.
func (s *Session) endRun(ctx context.Context, doc *report.Document) (err error) {
	defer s.run.live.Close()
	if doc == nil {
		_ = os.Remove(s.run.dir) // only an empty one goes, so that it takes no real run's place
	} else {
		for _, row := range doc.Rows {
			if row.Dir = ""; row.FirstTry != nil {
				row.FirstTry.Dir = ""
			}
		}
		if err = report.WriteFile(filepath.Join(s.run.dir, reportName), doc, report.WriteJSON); err != nil {
			err = fmt.Errorf("the report could not be kept: %w", err)
		}
	}
	_, pruneErr := s.pruneRuns(context.WithoutCancel(ctx))
	return errors.Join(err, pruneErr)
}

// pruneRuns removes all but the last runs, with their kept boxes, and counts them. It spares live ones.
func (s *Session) pruneRuns(ctx context.Context) (removed int, err error) {
	entries, _ := os.ReadDir(s.stateDir("runs")) // none before the first run
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !runName().MatchString(entry.Name()) })
	if len(entries) <= keptRuns {
		return 0, nil
	}
	boxes, _ := s.boxRecords() // the marker of a box whose record is unreadable lets gc find it
	for _, entry := range entries[:len(entries)-keptRuns] {
		dir := s.stateDir("runs", entry.Name())
		live := folderLock(dir)
		if free, _ := live.TryLock(); !free {
			continue
		}
		var failure error
		for _, b := range boxes {
			if b.Run == entry.Name() {
				failure = errors.Join(failure, s.Down(ctx, b))
			}
		}
		if failure == nil {
			removed, failure = removed+1, box.RemoveAll(dir)
		}
		if live.Close(); failure != nil {
			err = errors.Join(err, fmt.Errorf("removing the old run %s: %w", entry.Name(), failure))
		}
	}
	return removed, err
}

// noteRunInBoxes lets `logs` and `artifacts` find this run from the boxes that it used.
func (s *Session) noteRunInBoxes(rows []*Row) {
	for _, row := range rows {
		if b := row.up; b != nil && !slices.Contains(b.Runs, s.run.name) {
			b.Runs = append(b.Runs[max(0, len(b.Runs)-keptRuns+1):], s.run.name)
			if _, err := os.Stat(s.recordPath(b.ID)); err != nil {
				continue // it was taken down meanwhile
			}
			if err := s.store(b); err != nil {
				s.observer.Notice("could not note the run in box " + b.ID + ": " + err.Error())
			}
		}
	}
}

// describeCommit asks git for the repository's commit while the rows run. Outside a repository there is none.
func (s *Session) describeCommit(ctx context.Context) func() (commit string, dirty bool) {
	answer := make(chan []byte, 1)
	go func() {
		defer close(answer)
		for dir := s.cat.Root; ; dir = filepath.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
				break
			} else if dir == filepath.Dir(dir) {
				return
			}
		}
		out, _ := exec.CommandContext(ctx, "git", "-C", s.cat.Root, "--no-optional-locks", "status", "--porcelain=v2", "--branch").Output()
		answer <- out
	}()
	return func() (commit string, dirty bool) {
		for line := range strings.Lines(string(<-answer)) {
			if oid, found := strings.CutPrefix(line, "# branch.oid "); found && !strings.HasPrefix(oid, "(") {
				commit = strings.TrimSpace(oid)
			}
			dirty = dirty || !strings.HasPrefix(line, "#")
		}
		return commit, dirty
	}
}
