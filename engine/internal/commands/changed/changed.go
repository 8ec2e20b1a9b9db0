// Package changed picks the rows that changed files can affect.
//
// [Plan] serves --changed-since, and asks git what differs from a ref. [Watch] serves
// --watch, and learns of each file as it is saved. Both keep a row if:
//
//   - a file that it depends on has changed, as package reads lists them;
//   - a file of the catalogue that no row names has changed, such as a helper that a script sources;
//   - a fixture has changed, and it uses a script of the catalogue, which may read any;
//   - its journey has no covers, and a file outside the catalogue has changed; or
//   - its journey picks checkpoints by preconditions, and a changed checkpoint may have been its choice.
//
// Row.Changed tells the user which of these applied.
package changed

import (
	"context"
	"fmt"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/run"
)

// Plan returns the rows that a selection picks, with or without Selection.ChangedSince.
func Plan(s *run.Session, sel plan.Selection) (*plan.Plan, error) {
	planner := s.Planner()
	planner.KeepChanged = func(rows []*plan.Row, ref string) ([]*plan.Row, error) {
		changes, err := changesSince(context.Background(), s.Catalogue.Root, ref)
		if err != nil {
			return nil, fmt.Errorf("--changed-since: %w", err)
		}
		return keepAffected(s, rows, changes), nil
	}
	return planner.New(sel)
}

// change is a file that differs.
type change struct {
	path string // absolute, with no symlink among its folders
	kind changeKind
	// oldContent returns what the file held before. It is nil if that is not known.
	oldContent func() (string, error)
}

// changeKind is what happened to a file, in the words that follow its name in a message.
type changeKind string

const (
	added    changeKind = "is new"
	modified changeKind = "changed"
	deleted  changeKind = "was deleted"
)
