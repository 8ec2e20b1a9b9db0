package report

import (
	"strings"
	"testing"
)

func writeShards(t *testing.T, change func(docs []*Document)) []string {
	t.Helper()
	docs := []*Document{document(passing("a", 0), passing("c", 2)), document(passing("b", 1)), document(skipped("d", "why"))}
	docs[2].Rows[0].Order = 3
	for i, doc := range docs {
		doc.Shard, doc.Catalogue, doc.Product = &Shard{Index: i + 1, Count: 3, Plan: "plan"}, "catalogue", Product{SHA256: "product"}
	}
	change(docs)
	var paths []string
	for _, doc := range docs {
		doc.Tally()
		paths = append(paths, writeTemp(t, doc))
	}
	return paths
}

// lieTo makes shards of a run of --lying-actions, in which only the row b is lied to.
func lieTo(docs []*Document, verdict Verdict) {
	for _, doc := range docs {
		doc.LyingActions = true
	}
	docs[1].Rows[0].Lied, docs[1].Rows[0].Verdict = true, verdict
}

func TestShardsMergeIntoTheRunOfTheWhole(t *testing.T) {
	for name, c := range map[string]struct {
		change func(docs []*Document)
		want   string
	}{
		"one only skipped":      {func([]*Document) {}, "PASS abcd"},
		"one built no product":  {func(d []*Document) { d[0].Rows, d[0].Product = nil, Product{} }, "PASS bd"},
		"one failed":            {func(d []*Document) { d[1].Rows[0].Verdict = Fail }, "FAIL abcd"},
		"one was interrupted":   {func(d []*Document) { d[1].Interrupted = true }, "ERROR abcd"},
		"one's product changed": {func(d []*Document) { d[1].Reason = "the product changed" }, "ERROR abcd"},
		"none checked anything": {func(d []*Document) { d[0].Rows, d[1].Rows = nil, nil }, "NOTHING_CHECKED d"},
		"one was told no lie":   {func(d []*Document) { lieTo(d, Fail) }, "PASS abcd"},
		"one was fooled":        {func(d []*Document) { lieTo(d, Pass) }, "FAIL abcd"},
	} {
		paths := writeShards(t, c.change)
		doc, err := Merge(paths[2], paths[0], paths[1])
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := string(doc.Verdict) + " "
		for _, row := range doc.Rows {
			got += row.ID
		}
		if got != c.want || doc.Shard != nil || doc.Product.SHA256 != "product" {
			t.Errorf("%s: got %s of %q, want %s", name, got, doc.Product.SHA256, c.want)
		}
	}
}

func TestShardsOfDifferentRunsAreRefused(t *testing.T) {
	for want, change := range map[string]func(d []*Document){
		`another product ("other")`: func(d []*Document) { d[1].Product.SHA256 = "other" },
		`another product ("")`:      func(d []*Document) { d[1].Product.SHA256 = "" },
		"same stage and inputs":     func(d []*Document) { d[1].Product.Digest = "other" },
		"another catalogue":         func(d []*Document) { d[2].Catalogue = "other" },
		"another plan":              func(d []*Document) { d[1].Shard.Plan = "other" },
		"another number of shards":  func(d []*Document) { d[1].Shard.Count = 4 },
		"another kind of run":       func(d []*Document) { d[1].DryRun = true },
		"--lying-actions to every":  func(d []*Document) { d[1].LyingActions = true },
		"--require-implemented to":  func(d []*Document) { d[1].RequireImplemented = true },
		"not a shard":               func(d []*Document) { d[1].Shard = nil },
		"no shard 9/3":              func(d []*Document) { d[1].Shard.Index = 9 },
		"shard 1/3 is repeated":     func(d []*Document) { d[1].Shard.Index = 1 },
		"the row a is in":           func(d []*Document) { d[1].Rows[0] = passing("a", 0) },
	} {
		if _, err := Merge(writeShards(t, change)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	paths := writeShards(t, func([]*Document) {})
	for want, given := range map[string][]string{"shard 3/3 is missing": paths[:2], "shards 1/3, 3/3 are missing": paths[1:2]} {
		if _, err := Merge(given...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
