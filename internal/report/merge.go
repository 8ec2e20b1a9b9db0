package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/report/escape"
)

// shardFile is a document with the file that it came from.
type shardFile struct {
	path string
	*Document
}

func (s shardFile) isWholeRun() bool {
	if s.Shard == nil {
		return true
	}
	return s.Shard.Index == 1 && s.Shard.Count == 1
}

// Merge reads the reports of all the shards of one run, and returns the document that an
// unsharded run would have produced. A single report of a whole run is returned unchanged.
func Merge(paths ...string) (*Document, error) {
	var shards []shardFile
	var problems []error
	for _, path := range paths {
		doc, err := Read(path)
		shards = append(shards, shardFile{path, doc})
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if len(shards) == 0 {
		return nil, errors.New("no report was given")
	}
	if len(shards) == 1 && shards[0].isWholeRun() {
		return shards[0].Document, nil
	}
	// Each check relies on those before it.
	for _, check := range []func([]shardFile) []error{checkAreShards, checkSameRun, checkEachShardOnce, checkEachRowOnce} {
		if err := errors.Join(check(shards)...); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(shards, func(a, b shardFile) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	return join(shards), nil
}

// checkAreShards returns an error for each report that is not a valid shard.
func checkAreShards(shards []shardFile) (problems []error) {
	for _, s := range shards {
		if s.Shard == nil {
			problems = append(problems, fmt.Errorf("%s: a whole run, not a shard: only reports made with --shard are merged, so give it alone", s.path))
		} else if s.Shard.Index < 1 || s.Shard.Index > s.Shard.Count {
			problems = append(problems, fmt.Errorf("%s: a damaged report: there is no shard %s", s.path, s.Shard))
		}
	}
	return problems
}

// runProperty is something that all the shards of one run have in common.
type runProperty struct {
	name   string
	value  func(shardFile) string
	advice string // what to do if it differs
	// optional is true if a shard may not know it, as a machine without git does not know the commit.
	optional bool
}

func runProperties() []runProperty {
	return []runProperty{
		{name: "number of shards", value: func(s shardFile) string { return strconv.Itoa(s.Shard.Count) }, advice: "give every shard the same N in --shard I/N"},
		{name: "product", value: func(s shardFile) string { return s.Product.SHA256 }, advice: "build it once, and give it to every shard with --product"},
		{name: "product", value: func(s shardFile) string { return s.Product.Digest }, advice: "give every shard the same stage and inputs"},
		{name: "catalogue", value: func(s shardFile) string { return s.Catalogue }, advice: "run every shard on the same commit"},
		{name: "plan", value: func(s shardFile) string { return s.Shard.Plan }, advice: "give every shard the same filters"},
		{name: "set of variables", value: func(s shardFile) string { return s.Shard.Vars }, advice: "give every shard the same --var flags"},
		{name: "kind of run", value: dryOrReal, advice: "give --dry-run to every shard or to none"},
		{name: "kind of run", value: lyingOrHonest, advice: "give --lying-actions to every shard or to none"},
		{name: "kind of run", value: strictOrLenient, advice: "give --require-implemented to every shard or to none"},
		{name: "commit", value: func(s shardFile) string { return s.Commit }, advice: "run every shard on the same commit", optional: true},
	}
}

func dryOrReal(s shardFile) string {
	if s.DryRun {
		return "dry"
	}
	return "real"
}

func lyingOrHonest(s shardFile) string {
	if s.LyingActions {
		return "lying"
	}
	return "honest"
}

func strictOrLenient(s shardFile) string {
	if s.RequireImplemented {
		return "strict"
	}
	return "lenient"
}

// checkSameRun returns an error for each shard that belongs to a different run than the first.
func checkSameRun(shards []shardFile) (problems []error) {
	for _, s := range shards {
		for _, property := range runProperties() {
			// A shard in which nothing ran has not built the product, so its empty value proves nothing.
			isKnown := func(s shardFile) bool {
				return property.value(s) != "" || s.PassCount+s.FailCount > 0 && !property.optional
			}
			if !isKnown(s) {
				continue
			}
			first := shards[slices.IndexFunc(shards, isKnown)]
			got, want := property.value(s), property.value(first)
			if got != want {
				problems = append(problems, fmt.Errorf("%s: from another %s (%q) than %s (%q): %s",
					s.path, property.name, abbreviate(got), first.path, abbreviate(want), property.advice))
				break
			}
		}
	}
	return problems
}

// checkEachShardOnce returns an error for each shard that is repeated, and one for those that are missing.
func checkEachShardOnce(shards []shardFile) (problems []error) {
	seen := map[int]string{}
	for _, s := range shards {
		if other, repeated := seen[s.Shard.Index]; repeated {
			problems = append(problems, fmt.Errorf("%s: shard %s is repeated, as %s is that shard too: give each once", s.path, s.Shard, other))
		}
		seen[s.Shard.Index] = s.path
	}
	const maxListed = 10
	count := shards[0].Shard.Count
	var missing []string
	for index := 1; index <= count && len(missing) < maxListed; index++ {
		if _, found := seen[index]; !found {
			missing = append(missing, (&Shard{Index: index, Count: count}).String())
		}
	}
	if extra := count - len(seen) - len(missing); extra > 0 {
		missing = append(missing, fmt.Sprintf("and %d more", extra))
	}
	if len(missing) == 1 {
		problems = append(problems, fmt.Errorf("shard %s is missing: give the report of every shard", missing[0]))
	} else if len(missing) > 1 {
		problems = append(problems, fmt.Errorf("shards %s are missing: give the report of every shard", strings.Join(missing, ", ")))
	}
	return problems
}

// checkEachRowOnce returns an error if two shards ran the same row, which means that they did not divide the same plan.
func checkEachRowOnce(shards []shardFile) []error {
	seen := map[RowKey]string{}
	for _, s := range shards {
		for _, row := range s.Rows {
			if other, repeated := seen[KeyOf(row)]; repeated && other != s.path {
				return []error{fmt.Errorf("%s: the row %s is in %s too: run every shard with the same journey and filters", s.path, escape.Line(RowName(row)), other)}
			}
			seen[KeyOf(row)] = s.path
		}
	}
	return nil
}

// join combines shards that passed the checks, and are in order.
func join(shards []shardFile) *Document {
	merged := *shards[0].Document
	merged.Shard = nil
	merged.Run = ""
	merged.Dir = ""
	merged.Rows = []*Row{}
	merged.Notices = nil
	merged.Updated = nil
	var reasons, platforms, drivers []string
	nothingChanged := true
	for _, s := range shards {
		merged.Rows = append(merged.Rows, s.Rows...)
		merged.Notices = appendNew(merged.Notices, s.Notices...)
		merged.Updated = appendNew(merged.Updated, s.Updated...)
		merged.Warnings = warning.Sorted(merged.Warnings, s.Warnings)
		platforms = appendNew(platforms, s.Platform)
		drivers = appendNew(drivers, s.Driver)
		// A shard's verdict on its lies is dropped, because Tally works it out again for all the rows.
		_, lyingReason := s.lyingVerdict()
		isAboutLies := s.LyingActions && s.Reason == lyingReason
		if s.Reason != "" && !isAboutLies {
			reasons = append(reasons, fmt.Sprintf("shard %s: %s", s.Shard, s.Reason))
		}
		if !s.Started.IsZero() && s.Started.Before(merged.Started) {
			merged.Started = s.Started
		}
		merged.Product = cmp.Or(merged.Product, s.Product)
		merged.DurationS = max(merged.DurationS, s.DurationS) // they ran side by side
		merged.Dirty = merged.Dirty || s.Dirty
		merged.Interrupted = merged.Interrupted || s.Interrupted
		nothingChanged = nothingChanged && s.Verdict == NothingChanged
	}
	slices.SortStableFunc(merged.Rows, func(a, b *Row) int { return cmp.Compare(a.Order, b.Order) })
	merged.Reason = strings.Join(reasons, "; ")
	merged.Platform = strings.Join(platforms, ", ")
	merged.Driver = strings.Join(drivers, ", ")
	merged.AllowFlaky = allowFlaky(shards)
	merged.Tally()
	if nothingChanged {
		merged.Verdict = NothingChanged
	}
	return &merged
}

// appendNew appends the texts that are neither empty nor already in the list.
func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if text != "" && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

// abbreviate shortens a digest for an error message.
func abbreviate(digest string) string { return digest[:min(len(digest), 12)] }

// allowFlaky reports whether some shard allows flaky rows, and none has one that it does not allow.
func allowFlaky(shards []shardFile) bool {
	refuses := func(s shardFile) bool { return slices.ContainsFunc(s.Rows, s.isUnacceptedFlaky) }
	return slices.ContainsFunc(shards, func(s shardFile) bool { return s.AllowFlaky }) && !slices.ContainsFunc(shards, refuses)
}
