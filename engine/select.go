package engine

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/values"
)

// Selection picks rows. A row must pass every filter, and within one filter any value will do.
type Selection struct {
	Names        []string // journeys by name or path; none is all
	Journeys     []string // globs
	Checkpoints  []string // globs
	Lanes        []string
	CILanes      []string
	Tiers        []int
	TierLabels   []string
	Tags         []string
	Where        string
	Failed       bool
	ChangedSince *string // a git ref; empty is the last release tag
	Manual       bool
	Repeat       int
	Shard        int // from 1
	Shards       int
	Box          string // run in this box
	Current      bool   // a row may run in the current box
}

func (s *Session) pickJourneys(sel Selection) (journeys []*catalogue.Journey, named map[*catalogue.Journey]string, err error) {
	named = map[*catalogue.Journey]string{}
	for _, name := range sel.Names {
		j, failure := s.cat.Find(name)
		named[j], err = name, errors.Join(err, failure)
	}
	if err != nil {
		return nil, nil, err
	}
	if len(s.cat.Journeys) == 0 {
		return nil, nil, fmt.Errorf("there is no journey in %s/journeys: write one with `journey new NAME`", s.cat.Dir)
	}
	journeys = slices.DeleteFunc(slices.Clone(s.cat.Journeys), func(j *catalogue.Journey) bool { return len(named) > 0 && named[j] == "" })
	tiers := make([]string, len(sel.Tiers))
	for i, tier := range sel.Tiers {
		tiers[i] = strconv.Itoa(tier)
	}
	all := slices.Clone(journeys)
	for _, f := range []filter[*catalogue.Journey]{
		{"--journey", sel.Journeys, func(j *catalogue.Journey) []string { return []string{j.Name} }},
		{"--lane", sel.Lanes, func(j *catalogue.Journey) []string { return []string{j.Lane} }},
		{"--ci-lane", sel.CILanes, func(j *catalogue.Journey) []string { return []string{j.CILane} }},
		{"--tier", tiers, func(j *catalogue.Journey) []string { return []string{strconv.Itoa(j.Tier)} }},
		{"--tier-label", sel.TierLabels, func(j *catalogue.Journey) []string { return []string{j.TierLabel} }},
		{"--tag", sel.Tags, func(j *catalogue.Journey) []string { return j.Tags }},
	} {
		if journeys, err = f.apply(journeys, all); err != nil {
			return nil, nil, err
		}
	}
	return journeys, named, nil
}

// filter is one flag's globs over some texts of a journey or a row.
type filter[T any] struct {
	flag  string
	globs []string
	texts func(T) []string
}

// apply refuses a glob that matches none of all, since a typo must not quietly test less.
func (f filter[T]) apply(items, all []T) ([]T, error) {
	if len(f.globs) == 0 {
		return items, nil
	}
	matches := func(glob string, item T) bool {
		return slices.ContainsFunc(f.texts(item), func(text string) bool {
			ok, _ := path.Match(glob, text) // a bad one matches nothing but its own text
			return ok || glob == text
		})
	}
	for _, glob := range f.globs {
		if !slices.ContainsFunc(all, func(item T) bool { return matches(glob, item) }) {
			var known []string
			for _, item := range all {
				known = append(known, f.texts(item)...)
			}
			return nil, fmt.Errorf("%s %s matches nothing%s", f.flag, glob, suggest.Hint(glob, known))
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		return !slices.ContainsFunc(f.globs, func(glob string) bool { return matches(glob, item) })
	}), nil
}

func (s *Session) filterRows(rows []*Row, sel Selection) (_ []*Row, err error) {
	byCheckpoint := filter[*Row]{"--checkpoint", sel.Checkpoints, func(row *Row) []string { return []string{row.base} }}
	if rows, err = byCheckpoint.apply(rows, rows); err != nil {
		return nil, err
	}
	if sel.Where != "" {
		if rows, err = s.where(rows, sel.Where); err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
	}
	if len(rows) == 0 {
		return nil, errors.New("no row matches all of the filters: `journey list` shows what there is")
	}
	return rows, nil
}

// rowFacts are what a filter sees of a row, beside its variables.
func (s *Session) rowFacts(row *Row) map[string]any {
	j := row.journey
	list := func(texts []string) any {
		members, _ := values.Normalize(texts) // a list of texts is always normal
		return members
	}
	return map[string]any{
		"journey": j.Name, "name": j.Name, "checkpoint": row.base, "lane": j.Lane, "ci_lane": j.CILane, "tier": int64(j.Tier),
		"tier_label": j.TierLabel, "persona": j.Persona, "manual": j.Manual, "tags": list(j.Tags), "trajectories": list(j.Trajectories),
		"params": row.params, "driver": s.opts.Driver, "os": runtime.GOOS,
	}
}

func (s *Session) filterEnv(row *Row, vars *scope) expression.Env {
	facts, own := s.rowFacts(row), view{scope: vars, names: row.journey.Names}
	return expression.Env{Lookup: func(name string) (any, bool, error) {
		if value, found, err := own.lookup(name); found || err != nil {
			return value, found, err
		}
		if value, found := facts[name]; found {
			return value, true, nil
		}
		return own.env().Lookup(name)
	}}
}

// where keeps the rows for which an expression holds. A name that a row lacks is nil there.
func (s *Session) where(rows []*Row, source string) (kept []*Row, err error) {
	program, err := s.cat.Expressions.Compile(source)
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, row := range rows {
		vars, err := s.rowScope(row.journey, row.params)
		if err != nil {
			return nil, err
		}
		env, lacking := s.filterEnv(row, vars), false
		for _, name := range program.Names() {
			if _, found, _ := env.Lookup(name); found {
				known[name] = true
			} else {
				env, lacking = env.With(name, nil), true
			}
		}
		matches, err := program.Matches(env)
		if err != nil && !lacking {
			return nil, fmt.Errorf("for %s: %w", row.ID, err)
		}
		if matches {
			kept = append(kept, row)
		}
	}
	for _, name := range program.Names() {
		if !known[name] && len(rows) > 0 {
			names := slices.Collect(maps.Keys(s.rowFacts(rows[0])))
			for _, row := range rows {
				names = slices.AppendSeq(names, maps.Keys(row.params))
			}
			return nil, fmt.Errorf("no row has %q%s", name, suggest.Hint(name, names))
		}
	}
	return kept, nil
}

// rerunCommand gives the command line that runs just this row.
func (s *Session) rerunCommand(row *Row) string {
	if s.opts.Command == nil {
		return ""
	}
	name := row.journey.Name
	if catalogue.IsPath(row.named) {
		name = row.named
	}
	words := s.opts.Command(name)
	if row.journey.Tier == 1 {
		words = append(words, "--tier", "1")
	}
	if row.up != nil {
		words = append(words, "--box", row.up.ID)
	} else if row.siblings > 1 {
		words = append(words, "--checkpoint", row.base)
	}
	var tests []string
	for _, axis := range row.journey.Matrix {
		value, left := row.params[axis.Name], axis.Name
		if _, isTable := value.(map[string]any); isTable {
			left += ".name"
		}
		if text, isText := valueName(value).(string); isText && strings.Contains(text, "{") {
			left = "params." + left // the variable has its placeholders replaced
		}
		tests = append(tests, left+" == "+values.JSON(valueName(value)))
	}
	if len(tests) > 0 {
		words = append(words, "--where", strings.Join(tests, " && "))
	}
	return s.Mask(shellLine(words))
}

var plainWord = lazy.Regexp(`^[\w@%+=:,./-]+$`)

func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord().MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
