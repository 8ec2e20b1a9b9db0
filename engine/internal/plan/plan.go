// Package plan turns a selection of journeys into rows.
//
// A row is one journey on one checkpoint with one set of matrix values. New expands
// the journeys into rows, filters them, and takes this machine's shard. skip.go is the
// one place that decides whether a row runs. A plan is a value: making one reads a few
// files, and starts no process.
package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/report"
)

// Plan is the rows of one run, in the catalogue's order.
type Plan struct {
	Rows []*Row
	// Shard is nil unless the rows are one shard of a larger plan.
	Shard *report.Shard
	// NothingChanged is true if --changed-since left no row.
	NothingChanged bool
	// Tier1 is true if tier 1 journeys run.
	Tier1 bool
}

// Planner makes plans for one project.
type Planner struct {
	Project *scope.Project
	Driver  string
	Boxes   pool.Records
	Notice  func(text string)
	// KeepFailed returns the rows that failed when they last ran. It serves Selection.Failed.
	KeepFailed func(rows []*Row) ([]*Row, error)
	// KeepChanged returns the rows that changes since a git ref affect. It serves Selection.ChangedSince.
	KeepChanged func(rows []*Row, ref string) ([]*Row, error)
}

// New returns the rows that a selection picks. Picking none is an error, unless that
// is an answer: no row failed last time, nothing changed, or this shard is empty.
func (p Planner) New(sel Selection) (*Plan, error) {
	journeys, askedAs, err := p.selectJourneys(sel)
	if err != nil {
		return nil, err
	}
	p.noticeUnusedVars(journeys)
	var rows []*Row
	for _, j := range journeys {
		more, err := p.RowsOf(j, askedAs[j], sel)
		if err != nil {
			return nil, err
		}
		for _, row := range more {
			row.amongMany = len(sel.Names) > 0 && row.askedAs == ""
			if row.amongMany && !p.Project.Catalogue.IsListed(j) {
				row.askedAs = paths.Resolve(p.Project.Catalogue.Root, j.Path) // its name would not find it again
			}
		}
		rows = append(rows, more...)
	}
	if rows, err = p.filterRows(rows, sel); err != nil {
		return nil, err
	}
	if rows, err = p.placeInBox(rows, sel); err != nil {
		return nil, err
	}
	plan := &Plan{Tier1: p.runsTier1(sel)}
	if sel.ChangedSince != nil {
		if rows, err = p.KeepChanged(rows, *sel.ChangedSince); err != nil {
			return nil, err
		}
		plan.NothingChanged = len(rows) == 0
	}
	plan.Rows = repeat(rows, sel.Repeat)
	for i, row := range plan.Rows {
		row.Order = i
	}
	if sel.Shards > 0 {
		mine, moved := shardOf(plan.Rows, sel.Shard, sel.Shards)
		plan.Shard = &report.Shard{Index: sel.Shard, Count: sel.Shards, Plan: digestRows(plan.Rows, moved, sel.Failed), Vars: digestVars(p.Project.Overrides)}
		plan.Rows = mine
	}
	// This comes last: each machine has its own history, which must not move a row to another shard.
	if sel.Failed {
		if plan.Rows, err = p.KeepFailed(plan.Rows); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

func (p Planner) runsTier1(sel Selection) bool {
	return drivers.TraitsOf(p.Driver).Tier1 || slices.Contains(sel.Tiers, 1)
}

// RowsOf returns every row of a journey, unfiltered. askedAs is the name or path by which it was asked for, if it was.
func (p Planner) RowsOf(j *catalogue.Journey, askedAs string, sel Selection) ([]*Row, error) {
	var rows []*Row
	choices := checkpoints.Resolve(p.Project.Catalogue, j)
	for _, choice := range choices {
		for _, params := range combinations(overridden(j.Matrix, p.Project.Overrides)) {
			row := &Row{
				ID:              rowID(j, choice.Name, params),
				Journey:         j,
				Checkpoint:      choice.Checkpoint,
				CheckpointName:  choice.Name,
				Params:          params,
				askedAs:         askedAs,
				checkpointCount: len(choices),
			}
			vars, err := p.Project.ForRow(j, params)
			if err != nil {
				return nil, err
			}
			if row.Declared, err = p.declarationFor(row, vars); err != nil {
				return nil, err
			}
			row.skip = skipByFiles(row, choice.Skip, sel, p.runsTier1(sel))
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// declarationFor returns the first of a journey's [[declared]] tables that applies to a row.
func (p Planner) declarationFor(row *Row, vars *scope.Scope) (*catalogue.Declared, error) {
	if len(row.Journey.Declared) == 0 {
		return nil, nil
	}
	env := p.filterEnv(row, vars)
	for i, declared := range row.Journey.Declared {
		program, err := p.Project.Catalogue.Expressions.Compile(cmp.Or(declared.When, "true"))
		matches := false
		if err == nil {
			matches, err = program.Matches(env)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: when, for %s: %w", declared.Pos, row.ID, err)
		}
		if matches {
			return &row.Journey.Declared[i], nil
		}
	}
	return &catalogue.Declared{Support: "full"}, nil
}

// noticeUnusedVars reports a --var that no file mentions, since a typo would quietly test the default.
func (p Planner) noticeUnusedVars(journeys []*catalogue.Journey) {
	cat := p.Project.Catalogue
	unused := slices.Sorted(maps.Keys(p.Project.Overrides))
	files := []string{"journey.toml"}
	for _, flow := range cat.Flows {
		files = append(files, flow.Path)
	}
	known := slices.Collect(maps.Keys(cat.Project.Vars))
	for _, j := range journeys {
		files = append(files, j.Path)
		known = slices.AppendSeq(known, maps.Keys(j.Vars))
	}
	for _, file := range files {
		if len(unused) == 0 {
			return
		}
		text, _ := os.ReadFile(paths.Resolve(cat.Root, file)) // journeys given by path may have no journey.toml
		unused = slices.DeleteFunc(unused, func(name string) bool { return mentions(text, name) })
	}
	slices.Sort(known)
	for _, name := range unused {
		p.Notice("--var " + name + " changes nothing: none of these journeys names it" + suggest.Hint(name, known))
	}
}

// mentions reports whether a file has name as a whole word, outside the lines that are comments.
func mentions(text []byte, name string) bool {
	word := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "?")) + `($|[^\w-])`)
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) && word.Match(line) {
			return true
		}
	}
	return false
}

// repeat returns each row that many times, numbered.
func repeat(rows []*Row, times int) []*Row {
	if times < 2 {
		return rows
	}
	all := make([]*Row, 0, len(rows)*times)
	for _, row := range rows {
		for n := 1; n <= times; n++ {
			again := *row
			again.Repeat = n
			all = append(all, &again)
		}
	}
	return all
}
