package plan

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/pool"
)

// Row is one journey on one checkpoint with one set of matrix values.
type Row struct {
	ID      string
	Journey *catalogue.Journey
	// Checkpoint is nil for an empty box. CheckpointName is set even if the catalogue lacks that checkpoint.
	Checkpoint     *catalogue.Checkpoint
	CheckpointName string
	Params         map[string]any
	// Declared is nil for a journey with no [[declared]] table.
	Declared *catalogue.Declared
	// Box, if set, is a box that is up, which the row runs in instead of a fresh fork.
	Box *pool.Record

	Order   int    // its place among all rows, before sharding
	Repeat  int    // which repetition it is, from 1; 0 without --repeat
	Changed string // why --changed-since picked it

	askedAs         string // the name or path on the command line, if any
	amongMany       bool   // a folder or a glob picked it
	checkpointCount int    // how many checkpoints its journey runs on
	skip            *Skip
}

// Label returns the row's ID, with its number if it is repeated.
func (r *Row) Label() string {
	if r.Repeat == 0 {
		return r.ID
	}
	return r.ID + " #" + strconv.Itoa(r.Repeat)
}

// Support returns what [[declared]] says of the row: full, partial, none, or "" if there is no such table.
func (r *Row) Support() string {
	if r.Declared == nil {
		return ""
	}
	return r.Declared.Support
}

// JourneyRowCount returns how many rows the row's journey has before any filter or --repeat.
func (r *Row) JourneyRowCount() int {
	count := r.checkpointCount
	for _, axis := range r.Journey.Matrix {
		count *= len(axis.Values)
	}
	return count
}

// SelectingArgs returns the journey's name or path, and the flags that pick this one of its rows.
func (r *Row) SelectingArgs() (journey string, flags []string) {
	journey = r.Journey.Name
	switch isFile := strings.EqualFold(filepath.Ext(r.askedAs), ".toml"); {
	case isFile && r.Journey.Case != "":
		journey = r.askedAs + "/" + r.Journey.Case
	case catalogue.IsPath(r.askedAs) && (r.Journey.Case == "" || strings.Contains(r.askedAs, ".toml/")):
		journey = r.askedAs
	}
	if r.Journey.Tier == 1 {
		flags = append(flags, "--tier", "1")
	}
	if r.Box != nil {
		flags = append(flags, "--box", r.Box.ID)
	} else if r.checkpointCount > 1 {
		flags = append(flags, "--checkpoint", r.CheckpointName)
	}
	if len(r.Journey.Matrix) > 0 {
		flags = append(flags, "--where", r.matrixFilter())
	}
	return journey, flags
}
