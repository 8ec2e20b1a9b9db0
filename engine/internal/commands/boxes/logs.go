package boxes

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/run"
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

// Logs returns what the runs that are still kept did in a box, oldest first.
func Logs(s *run.Session, b *pool.Record) ([]Log, error) {
	var logs []Log
	for _, name := range slices.Compact(append([]string{b.Run}, b.Runs...)) {
		if !run.IsFolderName(name) {
			continue
		}
		dir := s.StateDir("runs", name)
		rows, err := rowsInBox(dir, b.ID)
		if err != nil {
			return nil, err
		}
		evidence := evidenceOfBox(dir, b.ID)
		if len(rows) > 0 || len(evidence) > 0 {
			logs = append(logs, Log{Run: name, Dir: dir, Rows: rows, Evidence: evidence})
		}
	}
	return logs, nil
}

// rowsInBox returns the rows of a run's report that ran in a box.
func rowsInBox(runDir, boxID string) ([]*report.Row, error) {
	rows := []*report.Row{}
	path := filepath.Join(runDir, run.ReportFile)
	if _, err := os.Stat(path); err != nil {
		return rows, nil // the run was pruned, or has not written its report
	}
	doc, err := report.Read(path)
	if err != nil {
		return nil, err
	}
	for _, r := range doc.Rows {
		for try := r; try != nil; try = try.FirstTry {
			if try.BoxID == boxID {
				rows = append(rows, try)
			}
		}
	}
	return rows, nil
}

// evidenceOfBox returns the paths of a box's evidence, relative to the run's folder.
func evidenceOfBox(runDir, boxID string) []string {
	paths := []string{}
	dir := filepath.Join("evidence", boxID)
	entries, _ := os.ReadDir(filepath.Join(runDir, dir)) // most rows leave none
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
