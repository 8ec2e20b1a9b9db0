package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/catalogue"
)

// shardOf returns shard index, from 1, of count. It looks only at the files and the selection,
// never at times or at what this machine can run, so every machine divides alike.
//
// A part whose rows are all known to skip would be red, so they go to the first part that runs something.
// Those rows are returned as moved, whatever the index.
func shardOf(rows []*Row, index, count int) (mine, moved []*Row) {
	runsSomething := func(part []*Row) bool {
		return slices.ContainsFunc(part, func(row *Row) bool { return row.skip == nil })
	}
	parts := divide(rows, count)
	if first := slices.IndexFunc(parts, runsSomething); first >= 0 {
		for i, part := range parts {
			if !runsSomething(part) {
				moved = append(moved, part...)
				parts[i] = nil
			}
		}
		parts[first] = append(parts[first], moved...)
	}
	if index <= len(parts) {
		mine = parts[index-1]
	}
	slices.SortFunc(mine, func(a, b *Row) int { return cmp.Compare(a.Order, b.Order) })
	return mine, moved
}

// divide returns count parts, or fewer if some would be empty.
//
// Parts differ by at most one row. Within that, the rows of a checkpoint stay
// together, so that few shards have to build it: the largest groups are placed
// first, each where it fits most tightly, and only one that fits nowhere is split.
func divide(rows []*Row, count int) [][]*Row {
	groups := map[string][]*Row{}
	var names []string
	for _, row := range rows {
		if groups[row.CheckpointName] == nil {
			names = append(names, row.CheckpointName)
		}
		groups[row.CheckpointName] = append(groups[row.CheckpointName], row)
	}
	// Rows with no checkpoint gain nothing by being together, so they fill the gaps.
	weight := func(name string) int { return min(len(name), 1) * len(groups[name]) }
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a, b)) })

	count = min(count, len(rows))
	parts := make([][]*Row, count)
	room := make([]int, count)
	for shard := range room {
		room[shard] = (len(rows) + count - 1 - shard) / count
	}
	for _, name := range names {
		for group := groups[name]; len(group) > 0; {
			shard := bestFit(room, len(group))
			n := min(room[shard], len(group))
			parts[shard] = append(parts[shard], group[:n]...)
			room[shard] -= n
			group = group[n:]
		}
	}
	return parts
}

// bestFit returns the shard with the least room that holds size, else the one with the most.
func bestFit(room []int, size int) (best int) {
	for shard, free := range room {
		if room[best] < size && free > room[best] || free >= size && free < room[best] {
			best = shard
		}
	}
	return best
}

// digestRows lets a merge check that its shards divided the same rows in the same way.
func digestRows(rows, moved []*Row, onlyFailed bool) string {
	hash := sha256.New()
	if onlyFailed { // such a shard cannot stand in for a whole one
		fmt.Fprintln(hash, "--failed")
	}
	for _, row := range rows {
		fmt.Fprintf(hash, "%q %d\n", row.ID, row.Repeat)
	}
	for _, row := range moved {
		fmt.Fprintln(hash, "moved", row.Order)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// digestVars lets a merge check that its shards had the same --var. It returns "" for none.
func digestVars(overrides map[string]string) string {
	if len(overrides) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", overrides))) // fmt sorts a map's keys
}

// CatalogueDigest returns the digest of the TOML files. For a shard, whose digest a merge compares,
// it also covers the data beside them, except golden files and cassettes in a run that updates some.
func (p *Plan) CatalogueDigest(cat *catalogue.Catalogue, updates bool) string {
	if p.Shard == nil {
		return cat.Digest
	}
	globs := []string{"templates/**", "captures/*/metadata.json"}
	if !updates { // else an earlier shard may have rewritten them
		globs = append(globs, "golden/**", "cassettes/**")
	}
	hash, dir := sha256.New(), os.DirFS(cat.Dir)
	fmt.Fprintln(hash, cat.Digest)
	for _, glob := range globs {
		// What cannot be read fails the row that needs it.
		_ = doublestar.GlobWalk(dir, glob, func(path string, entry fs.DirEntry) error {
			if !entry.Type().IsRegular() {
				return nil
			}
			if file, err := dir.Open(path); err == nil {
				size, _ := io.Copy(hash, file)
				fmt.Fprintf(hash, "%q %d\n", path, size)
				file.Close()
			}
			return nil
		}, doublestar.WithNoFollow())
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
