package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
)

// Row is one journey on one checkpoint with one set of matrix values.
type Row struct {
	ID string

	journey    *catalogue.Journey
	checkpoint *catalogue.Checkpoint // nil is the empty box
	base       string                // the checkpoint's name, also of one that is lacking
	params     map[string]any
	declared   *catalogue.Declared
	order      int
	repeat     int
	named      string // how it was asked for, when by name or path
	siblings   int    // the journey's checkpoints
	changed    string // why --changed-since picked it
	up         *Box   // the box to run in, in place of a fork

	skip, outcome string // why it does not run

	liar  liar
	limit time.Duration // bounds every wait
}

// label tells the repeats of a row apart.
func (r *Row) label() string {
	if r.repeat == 0 {
		return r.ID
	}
	return r.ID + " #" + strconv.Itoa(r.repeat)
}

// Plan is the rows of one run, in the catalogue's order.
type Plan struct {
	Rows []*Row

	shard          *report.Shard
	nothingChanged bool
}

// Plan gives the rows that a selection picks. One that picks none is an error,
// unless that is an answer: no row failed last time, or this shard is empty.
func (s *Session) Plan(sel Selection) (*Plan, error) {
	journeys, named, err := s.pickJourneys(sel)
	if err != nil {
		return nil, err
	}
	s.tier1 = s.opts.Driver == drivers.SSH || slices.Contains(sel.Tiers, 1)
	s.noteUnusedVars(journeys)
	var rows []*Row
	for _, j := range journeys {
		more, err := s.rowsOf(j, named[j], sel)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	if rows, err = s.filterRows(rows, sel); err != nil {
		return nil, err
	}
	if rows, err = s.placeInBox(rows, sel); err != nil {
		return nil, err
	}
	if sel.Failed {
		history := s.readHistory()
		rows = slices.DeleteFunc(rows, func(row *Row) bool { return !history.Rows[row.ID].Failed })
	}
	plan := &Plan{}
	if sel.ChangedSince != nil {
		if rows, err = s.changedSince(rows, *sel.ChangedSince); err != nil {
			return nil, err
		}
		plan.nothingChanged = len(rows) == 0
	}
	plan.Rows = repeated(rows, sel.Repeat)
	for i, row := range plan.Rows {
		row.order = i
	}
	if sel.Shards > 0 {
		plan.shard = &report.Shard{Index: sel.Shard, Count: sel.Shards, Plan: planDigest(plan.Rows)}
		plan.Rows = shardOf(plan.Rows, sel.Shard, sel.Shards)
	}
	return plan, nil
}

// noteUnusedVars tells of a --var that no file has a word of, since a typo would quietly test the default.
func (s *Session) noteUnusedVars(journeys []*catalogue.Journey) {
	unused, paths := slices.Sorted(maps.Keys(s.opts.Vars)), []string{"journey.toml"}
	for _, flow := range s.cat.Flows {
		paths = append(paths, flow.Path)
	}
	for _, j := range journeys {
		paths = append(paths, j.Path)
	}
	for _, path := range paths {
		if len(unused) == 0 {
			return
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.cat.Root, path)
		}
		text, _ := os.ReadFile(path) // journeys given by path may have no journey.toml
		unused = slices.DeleteFunc(unused, func(name string) bool { return bytes.Contains(text, []byte(name)) })
	}
	for _, name := range unused {
		s.observer.Notice("--var " + name + " changes nothing: none of these journeys names it" + suggest.Hint(name, s.cat.Names.All()))
	}
}

func repeated(rows []*Row, times int) []*Row {
	if times < 2 {
		return rows
	}
	all := make([]*Row, 0, len(rows)*times)
	for _, row := range rows {
		for n := 1; n <= times; n++ {
			again := *row
			again.repeat = n
			all = append(all, &again)
		}
	}
	return all
}

func (s *Session) rowsOf(j *catalogue.Journey, named string, sel Selection) (rows []*Row, err error) {
	choices := checkpoints.Resolve(s.cat, j)
	for _, choice := range choices {
		for _, params := range combinations(j.Matrix) {
			row := &Row{journey: j, checkpoint: choice.Checkpoint, base: choice.Name, params: params, named: named, siblings: len(choices)}
			row.ID = rowID(j, choice.Name, params)
			vars, err := s.rowScope(j, params)
			if err != nil {
				return nil, err
			}
			if row.declared, err = s.claim(row, vars); err != nil {
				return nil, err
			}
			row.skip, row.outcome = s.reasonToSkip(row, choice.Skip, sel)
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// combinations gives every set of values, with the first axis changing slowest.
func combinations(matrix catalogue.Matrix) []map[string]any {
	all := []map[string]any{{}}
	for _, axis := range matrix {
		wider := make([]map[string]any, 0, len(all)*len(axis.Values))
		for _, params := range all {
			for _, value := range axis.Values {
				with := maps.Clone(params)
				with[axis.Name] = value
				wider = append(wider, with)
			}
		}
		all = wider
	}
	return all
}

// valueName gives what a matrix value is called: itself, or a table's name.
func valueName(value any) any {
	if table, ok := value.(map[string]any); ok {
		return table["name"]
	}
	return value
}

func rowID(j *catalogue.Journey, checkpoint string, params map[string]any) string {
	id := j.Name
	if checkpoint != "" {
		id += " @ " + checkpoint
	}
	if len(j.Matrix) == 0 {
		return id
	}
	values := make([]string, len(j.Matrix))
	for i, axis := range j.Matrix {
		values[i] = axis.Name + "=" + variables.Format(valueName(params[axis.Name]))
	}
	return id + " [" + strings.Join(values, ", ") + "]"
}

// claim gives the first of a journey's declarations that is about a row.
func (s *Session) claim(row *Row, vars *scope) (*catalogue.Declared, error) {
	if len(row.journey.Declared) == 0 {
		return nil, nil
	}
	env := s.filterEnv(row, vars)
	for i, declared := range row.journey.Declared {
		program, err := s.cat.Expressions.Compile(cmp.Or(declared.When, "true"))
		matches := false
		if err == nil {
			matches, err = program.Matches(env)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: when, for %s: %w", declared.Pos, row.ID, err)
		}
		if matches {
			return &row.journey.Declared[i], nil
		}
	}
	return &catalogue.Declared{Support: "full"}, nil
}

func (s *Session) reasonToSkip(row *Row, unresolved string, sel Selection) (reason, outcome string) {
	switch j := row.journey; {
	case j.Disposition != "":
		return j.Reason, j.Disposition
	case row.declared != nil && row.declared.Support == "none":
		return cmp.Or(row.declared.Reason, "it is declared as not supported"), report.OutcomeNotAttempted
	case j.Manual && row.named == "" && !sel.Manual:
		reason = "it is manual: name it, or give --manual"
	case j.Tier == 1 && !s.tier1:
		reason = "it is tier 1: give --tier 1, or use the ssh driver"
	case unresolved != "" && sel.Box == "":
		reason = unresolved
	default:
		return "", ""
	}
	return reason, report.OutcomeSkipped
}

// placeInBox puts rows in the box that --box names, or in the current box where that came from their checkpoint.
func (s *Session) placeInBox(rows []*Row, sel Selection) ([]*Row, error) {
	if sel.Box != "" {
		b, err := s.FindBox(sel.Box)
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{}
		return slices.DeleteFunc(rows, func(row *Row) bool {
			if row.siblings == 1 && row.base != b.Checkpoint && (row.base != "" || len(row.journey.Preconditions) > 0) {
				s.observer.Notice(fmt.Sprintf("box %s is not a fork of the checkpoint that %s asks for, so its preconditions may not hold there", b.ID, row.journey.Name))
			}
			row.up, row.checkpoint, row.base, row.siblings = b, nil, b.Checkpoint, 1
			row.ID = rowID(row.journey, row.base, row.params)
			again := seen[row.ID]
			seen[row.ID] = true
			return again
		}), nil
	}
	if !sel.Current {
		return rows, nil
	}
	boxes, _ := s.boxRecords() // without a record there is no current box, and a fresh fork is right
	current := currentBox(boxes)
	for _, row := range rows {
		if current != nil && row.skip == "" && row.checkpoint != nil && row.base == current.Checkpoint &&
			(s.opts.Driver == drivers.Local || s.opts.Driver == current.Driver) {
			row.up = current
			s.observer.Notice(fmt.Sprintf("running in the current box %s, which was brought up from %s; after `journey down` it runs in a fresh fork", current.ID, row.base))
		}
	}
	return rows, nil
}
