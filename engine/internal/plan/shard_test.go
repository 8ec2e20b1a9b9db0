package plan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func rowsOn(checkpoints []string) (rows []*Row) {
	for i, base := range checkpoints {
		rows = append(rows, &Row{CheckpointName: base, Order: i})
	}
	return rows
}

func TestShardsAreDisjointCompleteAndEven(t *testing.T) {
	property := rapid.MakeFuzz(func(t *rapid.T) {
		rows := rowsOn(rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "b", "c", "d", "e"}), 0, 60).Draw(t, "checkpoints"))
		count := rapid.IntRange(1, 12).Draw(t, "shards")
		var all []*Row
		places, groups := map[[2]any]bool{}, map[string]bool{}
		for index := 1; index <= count; index++ {
			mine, _ := shardOf(rows, index, count)
			again, _ := shardOf(rows, index, count)
			if n := len(mine); n < len(rows)/count || n > (len(rows)+count-1)/count {
				t.Fatalf("shard %d has %d of %d rows", index, n, len(rows))
			}
			if !slices.Equal(mine, again) || !slices.IsSortedFunc(mine, byOrder) {
				t.Fatalf("shard %d varies, or is out of order", index)
			}
			for _, row := range mine {
				if all = append(all, row); row.CheckpointName != "" {
					places[[2]any{row.CheckpointName, index}], groups[row.CheckpointName] = true, true
				}
			}
		}
		if slices.SortFunc(all, byOrder); !slices.Equal(all, rows) {
			t.Fatal("the shards together are not the rows")
		}
		// A checkpoint is split only to fill a shard.
		if len(places) > len(groups)+count-1 {
			t.Fatalf("%d checkpoints are built %d times on %d shards", len(groups), len(places), count)
		}
	})
	random, seed := rand.NewChaCha8([32]byte{}), make([]byte, 4096)
	for range 300 {
		_, _ = random.Read(seed)
		property(t, seed)
	}
}

func byOrder(a, b *Row) int { return a.Order - b.Order }

func TestShardsKeepACheckpointsRowsTogether(t *testing.T) {
	rows := rowsOn([]string{"a", "b", "", "c", "a", "b", "c", "a", ""})
	for index, want := range []string{"aaa", "bb", "cc"} {
		got := ""
		mine, _ := shardOf(rows, index+1, 3)
		for _, row := range mine {
			got += row.CheckpointName
		}
		if got != want {
			t.Errorf("shard %d has %q, want %q", index+1, got, want)
		}
	}
}

// Shards on different drivers skip different rows, and their reports must still merge.
func TestASkipBesideARowThatRunsChangesNeitherTheShardNorThePlan(t *testing.T) {
	rows := rowsOn([]string{"", "", "", ""})
	want, _ := shardOf(rows, 2, 2)
	digest := digestRows(rows, nil, false)
	rows[0].skip, rows[3].skip = &Skip{}, &Skip{}
	got, moved := shardOf(rows, 2, 2)
	if !slices.Equal(got, want) || digestRows(rows, moved, false) != digest {
		t.Errorf("the shard is %v, was %v; moved: %v", got, want, moved)
	}
}
