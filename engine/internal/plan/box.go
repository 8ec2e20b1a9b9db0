package plan

import (
	"fmt"

	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/internal/host/drivers"
)

// placeInBox sets Row.Box where a row is to run in a box that is up.
func (p Planner) placeInBox(rows []*Row, sel Selection) ([]*Row, error) {
	if sel.Box != "" {
		box, err := p.Boxes.Find(sel.Box)
		if err != nil {
			return nil, err
		}
		return p.placeAll(rows, box), nil
	}
	if sel.Current {
		p.placeInCurrentBox(rows)
	}
	return rows, nil
}

// placeAll puts every row in one box. Rows that differed only in their checkpoint become one.
func (p Planner) placeAll(rows []*Row, box *pool.Record) []*Row {
	var placed []*Row
	seen := map[string]bool{}
	for _, row := range rows {
		needsState := row.CheckpointName != "" || len(row.Journey.Preconditions) > 0
		if needsState && row.checkpointCount == 1 && row.CheckpointName != box.Checkpoint {
			p.Notice(fmt.Sprintf("box %s is not a fork of the checkpoint that %s asks for, so its preconditions may not hold there", box.ID, row.Journey.Name))
		}
		row.Box = box
		row.Checkpoint, row.CheckpointName, row.checkpointCount = nil, box.Checkpoint, 1
		row.ID = rowID(row.Journey, row.CheckpointName, row.Params)
		if !seen[row.ID] {
			seen[row.ID] = true
			placed = append(placed, row)
		}
	}
	return placed
}

// placeInCurrentBox puts the rows in the current box whose checkpoint that box came from.
func (p Planner) placeInCurrentBox(rows []*Row) {
	boxes, _ := p.Boxes.All() // without a readable record there is no current box, and a fresh fork is right
	current := pool.Current(boxes)
	if current == nil {
		return
	}
	traits := drivers.TraitsOf(p.Driver)
	askedForOtherWalls := (!traits.SeesHostFiles || traits.Walled) && p.Driver != current.Driver
	var passedOver *Row
	for _, row := range rows {
		switch {
		case row.skip != nil:
		case !askedForOtherWalls && !row.amongMany && row.Checkpoint != nil && row.CheckpointName == current.Checkpoint:
			row.Box = current
			p.Notice(fmt.Sprintf("running in the current box %s, which was brought up from %s; after `journey down` it runs in a fresh fork", current.ID, row.CheckpointName))
		case passedOver == nil:
			passedOver = row
		}
	}
	if passedOver != nil {
		p.Notice(fmt.Sprintf("%s runs in a fresh %s box, not in the current one; `journey %[1]s --box %[3]s` runs it there",
			passedOver.Journey.Name, drivers.Canonical(p.Driver), current.ID))
	}
}
