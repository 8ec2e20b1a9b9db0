package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/gofrs/flock"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/internal/report"
)

const historyVersion = 1

// history is how each row went when it last ran, by its ID. --failed and the order of the queue use it.
type history struct {
	Version int                `json:"version"`
	Rows    map[string]pastRow `json:"rows"`
}

type pastRow struct {
	Journey string  `json:"journey"`
	Seconds float64 `json:"seconds"`
	Failed  bool    `json:"failed,omitempty"`
}

// loadHistory returns the stored history. With an error it returns an empty one.
func (s *Session) loadHistory() (history, error) {
	var h history
	data, err := os.ReadFile(s.StateDir("history.json"))
	if err == nil && (json.Unmarshal(data, &h) != nil || h.Version != historyVersion || h.Rows == nil) {
		err = fmt.Errorf("%s is damaged, or from a later journey", s.StateDir("history.json"))
	}
	if err != nil {
		return history{Version: historyVersion, Rows: map[string]pastRow{}}, err
	}
	return h, nil
}

// readHistory returns an empty history if the file is missing or damaged.
func (s *Session) readHistory() history {
	h, _ := s.loadHistory()
	return h
}

// keepFailed returns the rows that failed when they last ran, and the new rows of a journey whose failed row is gone.
func (s *Session) keepFailed(rows []*plan.Row) ([]*plan.Row, error) {
	h, err := s.loadHistory()
	if errors.Is(err, fs.ErrNotExist) {
		s.Events.Notice("--failed picks nothing, since no run is recorded here")
	} else if err != nil {
		return nil, fmt.Errorf("--failed cannot tell which rows failed: %w: run once without --failed", err)
	}
	lost := s.journeysWithLostFailures(h)
	return slices.DeleteFunc(rows, func(r *plan.Row) bool {
		past, hasRun := h.Rows[r.ID]
		return !past.Failed && (hasRun || !lost[r.Journey.Name])
	}), nil
}

// journeysWithLostFailures returns the names of the journeys with a failed row in h that is no longer among their rows.
func (s *Session) journeysWithLostFailures(h history) map[string]bool {
	failed := map[string][]string{}
	for id, past := range h.Rows {
		if past.Failed {
			failed[past.Journey] = append(failed[past.Journey], id)
		}
	}
	lost := map[string]bool{}
	for _, j := range s.Catalogue.Journeys {
		if failed[j.Name] == nil {
			continue
		}
		rows, _ := s.Planner().RowsOf(j, "", plan.Selection{}) // A journey that cannot be planned has no row to pick.
		exists := map[string]bool{}
		for _, r := range rows {
			exists[r.ID] = true
		}
		lost[j.Name] = slices.ContainsFunc(failed[j.Name], func(id string) bool { return !exists[id] })
	}
	return lost
}

func (s *Session) updateHistory(rows []*plan.Row, reports []*report.Row) {
	lock := flock.New(s.StateDir("history.lock"))
	defer lock.Close()
	err := lock.Lock()
	if err == nil {
		err = s.writeHistory(s.mergeHistory(rows, reports))
	}
	if err != nil {
		s.Events.Notice("could not note which rows failed, for --failed: " + err.Error())
	}
}

// mergeHistory returns the stored history with this run's rows, and without those of deleted journeys.
func (s *Session) mergeHistory(rows []*plan.Row, reports []*report.Row) history {
	thisRun := map[string]pastRow{}
	for i, out := range reports {
		if out.Verdict == report.Skip {
			continue
		}
		id := rows[i].ID
		failed := report.IsRed(out) || out.Outcome == report.OutcomeFlaky && !s.Options.AllowFlaky && rows[i].Journey.Reruns == 0
		// One failure among the repeats of a row counts.
		thisRun[id] = pastRow{Journey: out.Journey, Seconds: out.DurationS, Failed: failed || thisRun[id].Failed}
	}
	h := s.readHistory()
	maps.Copy(h.Rows, thisRun)

	exists := make(map[string]bool, len(s.Catalogue.Journeys))
	for _, j := range s.Catalogue.Journeys {
		exists[j.Name] = true
	}
	maps.DeleteFunc(h.Rows, func(_ string, past pastRow) bool { return !exists[past.Journey] })
	return h
}

// writeHistory does not sync: every run would wait for the disk, for a file that is safe to lose.
func (s *Session) writeHistory(h history) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	draft := s.StateDir("history.new")
	if err := os.WriteFile(draft, data, 0o644); err != nil {
		return err
	}
	return os.Rename(draft, s.StateDir("history.json"))
}
