//go:build slow

// Package terminal_test repeats the terminal examples on a machine that has no processor to spare.
package terminal_test

import (
	"runtime"
	"sync"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestTheTerminalExamplesPassFiftyTimesWithEveryCoreBusy(t *testing.T) {
	testkit.Need(t, "tmux", "git", "vim", "less", "python3", "fzf", "htop")
	p := testkit.Example(t, "terminal")
	once := p.Run("matrix", "--json", "--no-skips").Want(0).Report().PassCount

	var spinners sync.WaitGroup
	t.Cleanup(spinners.Wait)
	for range runtime.NumCPU() {
		spinners.Go(func() {
			for t.Context().Err() == nil {
				runtime.Gosched()
			}
		})
	}
	// Each run has its own time limit, so the repeats come in batches.
	const batches, repeats = 10, 5
	passed := 0
	for range batches {
		passed += p.Run("matrix", "--json", "--no-skips", "--repeat", "5").Want(0).Report().PassCount
	}
	if passed != once*batches*repeats {
		t.Errorf("%d rows passed, of %d", passed, once*batches*repeats)
	}
	p.WantNothingLeft()
}
