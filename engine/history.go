package engine

import (
	"encoding/json"
	"os"

	"github.com/gofrs/flock"

	"github.com/journey/journey/internal/report"
)

const historyVersion = 1

// history is how each row went the last time that it ran, for --failed and for scheduling.
type history struct {
	Version int                `json:"version"`
	Rows    map[string]pastRow `json:"rows"`
}

type pastRow struct {
	Journey string  `json:"journey"`
	Seconds float64 `json:"seconds"`
	Failed  bool    `json:"failed,omitempty"`
}

// readHistory takes a missing or damaged file for an empty history, which only costs an order.
func (s *Session) readHistory() history {
	var h history
	data, err := os.ReadFile(s.stateDir("history.json"))
	if err != nil || json.Unmarshal(data, &h) != nil || h.Version != historyVersion || h.Rows == nil {
		return history{Version: historyVersion, Rows: map[string]pastRow{}}
	}
	return h
}

func (s *Session) noteHistory(rows []*Row, reports []*report.Row) {
	lock := flock.New(s.stateDir("history.lock"))
	defer lock.Close()
	err := lock.Lock()
	if err == nil {
		err = s.writeHistory(s.mergeHistory(rows, reports))
	}
	if err != nil {
		s.observer.Notice("could not note which rows failed, for --failed: " + err.Error())
	}
}

func (s *Session) mergeHistory(rows []*Row, reports []*report.Row) history {
	h, fresh := s.readHistory(), map[string]bool{}
	for i, out := range reports {
		if id := rows[i].ID; out.Verdict != report.Skip {
			failed := isRed(out) || out.Outcome == report.OutcomeFlaky && !s.opts.AllowFlaky
			// One failure among the repeats of a row counts.
			h.Rows[id], fresh[id] = pastRow{out.Journey, out.DurationS, failed || fresh[id] && h.Rows[id].Failed}, true
		}
	}
	exists := make(map[string]bool, len(s.cat.Journeys))
	for _, j := range s.cat.Journeys {
		exists[j.Name] = true
	}
	for id, past := range h.Rows {
		if !exists[past.Journey] {
			delete(h.Rows, id)
		}
	}
	return h
}

// writeHistory does not sync: every run would wait on the disk, for a file that is safe to lose.
func (s *Session) writeHistory(h history) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	draft := s.stateDir("history.new")
	if err := os.WriteFile(draft, data, 0o644); err != nil {
		return err
	}
	return os.Rename(draft, s.stateDir("history.json"))
}
