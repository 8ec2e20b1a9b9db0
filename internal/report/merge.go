package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/report/escape"
)

// part is a document with the file that it came from.
type part struct {
	path string
	*Document
}

// Merge reads the reports of all the shards of one run, and gives the document
// that a run of the whole would have. One report that is no shard is given as it is.
func Merge(paths ...string) (*Document, error) {
	var parts []part
	var problems []error
	for _, path := range paths {
		doc, err := Read(path)
		parts, problems = append(parts, part{path, doc}), append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, errors.New("no report was given")
	}
	if len(parts) == 1 && (parts[0].Shard == nil || *parts[0].Shard == Shard{1, 1, parts[0].Shard.Plan}) {
		return parts[0].Document, nil
	}
	for _, check := range []func([]part) []error{notShards, strangers, gaps, overlaps} {
		if err := errors.Join(check(parts)...); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	return join(parts), nil
}

func notShards(parts []part) (problems []error) {
	for _, p := range parts {
		if p.Shard == nil {
			problems = append(problems, fmt.Errorf("%s: a whole run, not a shard: only reports made with --shard are merged, so give it alone", p.path))
		} else if p.Shard.Index < 1 || p.Shard.Index > p.Shard.Count {
			problems = append(problems, fmt.Errorf("%s: a damaged report: there is no shard %s", p.path, p.Shard))
		}
	}
	return problems
}

// strangers finds the shards that belong to another run than the others.
func strangers(parts []part) (problems []error) {
	traits := []struct {
		name, wayOut string
		of           func(part) string
	}{
		{"number of shards", "give every shard the same N in --shard I/N", func(p part) string { return fmt.Sprint(p.Shard.Count) }},
		{"product", "build it once, and give it to every shard with --product", func(p part) string { return p.Product.SHA256 }},
		{"product", "give every shard the same stage and inputs", func(p part) string { return p.Product.Digest }},
		{"catalogue", "run every shard on the same commit", func(p part) string { return p.Catalogue }},
		{"plan", "give every shard the same filters", func(p part) string { return p.Shard.Plan }},
		{"kind of run", "give --dry-run to every shard or to none", func(p part) string { return map[bool]string{true: "dry", false: "real"}[p.DryRun] }},
		{"kind of run", "give --lying-actions to every shard or to none", func(p part) string { return map[bool]string{true: "lying", false: "honest"}[p.LyingActions] }},
	}
	for _, p := range parts {
		for _, trait := range traits {
			// A shard in which nothing ran has not built the product.
			knows := func(p part) bool { return trait.of(p) != "" || p.PassCount+p.FailCount > 0 }
			if !knows(p) {
				continue
			}
			if first := parts[slices.IndexFunc(parts, knows)]; trait.of(p) != trait.of(first) {
				problems = append(problems, fmt.Errorf("%s: from another %s (%q) than %s (%q): %s",
					p.path, trait.name, abbreviate(trait.of(p)), first.path, abbreviate(trait.of(first)), trait.wayOut))
				break
			}
		}
	}
	return problems
}

// gaps finds the shards that are repeated or missing.
func gaps(parts []part) (problems []error) {
	seen := map[int]string{}
	for _, p := range parts {
		if other, repeated := seen[p.Shard.Index]; repeated {
			problems = append(problems, fmt.Errorf("%s: shard %s is repeated, as %s is that shard too: give each once", p.path, p.Shard, other))
		}
		seen[p.Shard.Index] = p.path
	}
	const mostNamed = 10
	count := parts[0].Shard.Count
	var missing []string
	for index := 1; index <= count && len(missing) < mostNamed; index++ {
		if _, there := seen[index]; !there {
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

// overlaps finds a row that two shards ran, which means that they did not divide the same plan.
func overlaps(parts []part) []error {
	seen := map[RowKey]string{}
	for _, p := range parts {
		for _, row := range p.Rows {
			if other, repeated := seen[KeyOf(row)]; repeated && other != p.path {
				return []error{fmt.Errorf("%s: the row %s is in %s too: run every shard with the same journey and filters", p.path, escape.Line(RowName(row)), other)}
			}
			seen[KeyOf(row)] = p.path
		}
	}
	return nil
}

func join(parts []part) *Document {
	merged := *parts[0].Document
	merged.Shard, merged.Run, merged.Dir = nil, "", ""
	merged.Rows, merged.Notices, merged.Updated = []*Row{}, nil, nil
	var reasons, platforms, drivers []string
	unchanged := true
	for _, p := range parts {
		merged.Rows = append(merged.Rows, p.Rows...)
		merged.Notices = gather(merged.Notices, p.Notices...)
		merged.Updated = gather(merged.Updated, p.Updated...)
		platforms, drivers = gather(platforms, p.Platform), gather(drivers, p.Driver)
		// The lies are judged again, over all the rows.
		if _, ofLies := p.judgeLies(); p.Reason != "" && (!p.LyingActions || p.Reason != ofLies) {
			reasons = append(reasons, fmt.Sprintf("shard %s: %s", p.Shard, p.Reason))
		}
		if !p.Started.IsZero() && p.Started.Before(merged.Started) {
			merged.Started = p.Started
		}
		merged.Product = cmp.Or(merged.Product, p.Product)
		merged.DurationS = max(merged.DurationS, p.DurationS) // they ran side by side
		merged.Dirty = merged.Dirty || p.Dirty
		merged.Interrupted = merged.Interrupted || p.Interrupted
		merged.AllowFlaky = merged.AllowFlaky && p.AllowFlaky
		unchanged = unchanged && p.Verdict == NothingChanged
	}
	slices.SortStableFunc(merged.Rows, func(a, b *Row) int { return cmp.Compare(a.Order, b.Order) })
	merged.Reason = strings.Join(reasons, "; ")
	merged.Platform, merged.Driver = strings.Join(platforms, ", "), strings.Join(drivers, ", ")
	merged.Tally()
	if unchanged {
		merged.Verdict = NothingChanged
	}
	return &merged
}

// gather appends the texts that are neither empty nor there already.
func gather(list []string, texts ...string) []string {
	for _, text := range texts {
		if text != "" && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

// abbreviate shortens a digest for an error message.
func abbreviate(digest string) string { return digest[:min(len(digest), 12)] }
