package plan

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/suggest"
)

// Selection picks rows. A row must pass every filter, and within one filter any value will do.
type Selection struct {
	Names        []string // journeys by name, path, folder or glob; empty means all
	Journeys     []string // globs
	Checkpoints  []string // globs
	Lanes        []string
	CILanes      []string
	Tiers        []int
	TierLabels   []string
	Tags         []string
	SkipTags     []string // a journey with one of these is left out
	Where        string
	Failed       bool
	ChangedSince *string // a git ref; the empty string is the last release tag
	Manual       bool
	Repeat       int
	Shard        int // from 1
	Shards       int
	Box          string // run in this box
	Current      bool   // a row may run in the current box
}

// selectJourneys returns the journeys that pass the filters, and the name or path by which each was asked for.
// One that a folder or a glob picked has none, so a manual journey does not run by accident.
func (p Planner) selectJourneys(sel Selection) ([]*catalogue.Journey, map[*catalogue.Journey]string, error) {
	cat := p.Project.Catalogue
	askedAs := map[*catalogue.Journey]string{}
	picked := map[*catalogue.Journey]bool{}
	var errs []error
	for _, name := range sel.Names {
		found, err := cat.FindAll(name)
		for _, j := range found {
			askedAs[j] = name
		}
		if err != nil {
			found, err = cat.Match(name)
		}
		for _, j := range found {
			picked[j] = true
		}
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, nil, err
	}
	p.noticeFolders(sel, picked)
	if len(cat.Journeys) == 0 {
		return nil, nil, fmt.Errorf("there is no journey in %s/journeys: write one with `journey new NAME`", cat.Dir)
	}
	candidates := slices.Clone(cat.Journeys)
	if len(sel.Names) > 0 {
		candidates = slices.DeleteFunc(candidates, func(j *catalogue.Journey) bool { return !picked[j] })
	}
	journeys := candidates
	for _, f := range journeyFilters(sel) {
		var err error
		if journeys, err = f.apply(journeys, candidates); err != nil {
			return nil, nil, err
		}
	}
	if len(sel.SkipTags) == 0 {
		return journeys, askedAs, nil
	}
	// The tags are looked for in the whole catalogue, so that a script can give them with any names.
	skip := filter[*catalogue.Journey]{"--skip-tag", sel.SkipTags, func(j *catalogue.Journey) []string { return j.Tags }}
	skipped, err := skip.apply(cat.Journeys, cat.Journeys)
	isSkipped := map[*catalogue.Journey]bool{}
	for _, j := range skipped {
		isSkipped[j] = true
	}
	return slices.DeleteFunc(journeys, func(j *catalogue.Journey) bool { return isSkipped[j] }), askedAs, err
}

// noticeFolders tells of each folder that is left out because a journey has its name.
func (p Planner) noticeFolders(sel Selection, picked map[*catalogue.Journey]bool) {
	cat := p.Project.Catalogue
	notice := func(name, folder, wayOut string, isChosen func(*catalogue.Journey) bool) {
		if slices.ContainsFunc(cat.Journeys, func(j *catalogue.Journey) bool { return strings.HasPrefix(j.FullName, folder+"/") && !isChosen(j) }) {
			p.Notice(fmt.Sprintf("%s is also a folder, whose journeys are left out: add %s to run them", name, wayOut))
		}
	}
	// A name need not have its folders, so the folder may also be the one beside the journey's file.
	foldersOf := func(name string) []string {
		folders := []string{name}
		if found, _ := cat.FindAll(name); len(found) > 0 {
			if full := strings.TrimSuffix(found[0].FullName, "/"+found[0].Case); strings.HasSuffix(full, "/"+name) {
				folders = append(folders, full)
			}
		}
		return folders
	}
	for _, name := range sel.Names {
		for _, folder := range foldersOf(name) {
			notice(name, folder, folder+"/", func(j *catalogue.Journey) bool { return picked[j] })
		}
	}
	byGlob := filter[*catalogue.Journey]{strings: namesOf}
	for _, name := range sel.Journeys {
		for _, folder := range foldersOf(name) {
			notice(name, folder, "--journey '"+folder+"/*'", func(j *catalogue.Journey) bool {
				return slices.ContainsFunc(sel.Journeys, func(glob string) bool { return byGlob.matches(glob, j) })
			})
		}
	}
}

func journeyFilters(sel Selection) []filter[*catalogue.Journey] {
	tiers := make([]string, len(sel.Tiers))
	for i, tier := range sel.Tiers {
		tiers[i] = strconv.Itoa(tier)
	}
	return []filter[*catalogue.Journey]{
		{"--journey", sel.Journeys, namesOf},
		{"--lane", sel.Lanes, func(j *catalogue.Journey) []string { return []string{j.Lane} }},
		{"--ci-lane", sel.CILanes, func(j *catalogue.Journey) []string { return []string{j.CILane} }},
		{"--tier", tiers, func(j *catalogue.Journey) []string { return []string{strconv.Itoa(j.Tier)} }},
		{"--tier-label", sel.TierLabels, func(j *catalogue.Journey) []string { return []string{j.TierLabel} }},
		{"--tag", sel.Tags, func(j *catalogue.Journey) []string { return j.Tags }},
	}
}

// namesOf returns what --journey compares a glob with. A * stops at a slash, so the name of the journey's
// file is among them, and a glob keeps its journeys when they become cases or get a folder in their name.
func namesOf(j *catalogue.Journey) []string {
	file := j.Name
	if j.Case != "" {
		file = path.Dir(file)
	}
	names := []string{j.Name, path.Base(file), path.Join(path.Base(file), j.Case)}
	// A top folder is left out, so that a glob with no slash picks by name alone.
	for name := j.FullName; strings.Contains(name, "/"); name = path.Dir(name) {
		names = append(names, name)
	}
	return names
}

func (p Planner) filterRows(rows []*Row, sel Selection) ([]*Row, error) {
	byCheckpoint := filter[*Row]{"--checkpoint", sel.Checkpoints, func(row *Row) []string { return []string{row.CheckpointName} }}
	rows, err := byCheckpoint.apply(rows, rows)
	if err != nil {
		return nil, err
	}
	if sel.Where != "" {
		if rows, err = p.where(rows, sel.Where); err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
	}
	if len(rows) == 0 {
		return nil, errors.New("no row matches all of the filters: `journey list` shows what there is")
	}
	return rows, nil
}

// filter matches one flag's globs against some strings of a journey or a row.
type filter[T any] struct {
	flag    string
	globs   []string
	strings func(T) []string
}

// apply returns the items that match any glob. A glob that matches none of the
// candidates is an error, since a typo must not quietly test less.
func (f filter[T]) apply(items, candidates []T) ([]T, error) {
	if len(f.globs) == 0 {
		return items, nil
	}
	for _, glob := range f.globs {
		if slices.ContainsFunc(candidates, func(item T) bool { return f.matches(glob, item) }) {
			continue
		}
		var known []string
		for _, item := range candidates {
			known = append(known, f.strings(item)...)
		}
		return nil, fmt.Errorf("%s %s matches nothing%s", f.flag, glob, suggest.Hint(glob, known))
	}
	var kept []T
	for _, item := range items {
		if slices.ContainsFunc(f.globs, func(glob string) bool { return f.matches(glob, item) }) {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

func (f filter[T]) matches(glob string, item T) bool {
	return slices.ContainsFunc(f.strings(item), func(text string) bool {
		ok, _ := path.Match(glob, text) // a malformed glob matches only itself
		return ok || glob == text
	})
}
