package process

import (
	"os"
	"testing"
)

func TestAChildIsListedThoughItsParentDiesDuringTheListing(t *testing.T) {
	// No system has pids this high.
	const root, dying = 5000001, 5000002
	orphan := os.Getpid()
	for _, childrenOfRoot := range [][]int{{dying}, nil} { // the parent may be gone before it is listed
		got := walk(root, func(parent int) []int {
			if parent != root {
				return nil
			}
			listed := childrenOfRoot
			childrenOfRoot = []int{orphan}
			return listed
		})
		if len(got) != 1 || got[0].PID != orphan {
			t.Errorf("got %v, want only the process %d", got, orphan)
		}
	}
}
