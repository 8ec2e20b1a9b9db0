// Package faults_test interrupts journey, fills its disk and damages its store, at random,
// and then asks that the next run is green, that nothing a person made is lost, and that nothing is left.
//
// JOURNEY_FAULTS=N runs N iterations. Each is made from its own number, so
// -run 'TestFaults/^0123' repeats one (with N above 123), as far as timing allows.
package faults_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// fault does harm to a trial, and says what came of it, for the summary.
type fault struct {
	name string
	do   func(*trial) (outcome string)
}

func faults() []fault {
	var all []fault
	for _, phase := range phases() {
		for _, signal := range signals() {
			all = append(all, fault{signal.name + "_" + phase.name, func(t *trial) string { return t.interrupt(phase, signal) }})
		}
	}
	for _, disk := range disks() {
		all = append(all, fault{"full_" + disk.name, func(t *trial) string { return t.fill(disk) }})
	}
	for _, part := range []string{"packs", "manifests", "records", "state"} {
		all = append(all, fault{"damaged_" + part, func(t *trial) string { return t.damage(part) }})
	}
	return all
}

// requested gives JOURNEY_FAULTS, or the usual count where that is not set.
func requested(t *testing.T, usual int) int {
	text := os.Getenv("JOURNEY_FAULTS")
	if text == "" {
		return usual
	}
	count, err := strconv.Atoi(text)
	must(t, err)
	return count
}

func TestFaults(t *testing.T) {
	testkit.Need(t, "git", "tmux")
	all := faults()
	iterations := requested(t, len(all))
	origin := newOrigin(t)
	var mu sync.Mutex
	outcomes := map[string]int{}
	t.Cleanup(func() {
		t.Logf("%d iterations: %v", iterations, outcomes)
	})
	for n := range iterations {
		f := all[n%len(all)]
		t.Run(fmt.Sprintf("%04d_%s", n, f.name), func(t *testing.T) {
			t.Parallel()
			trial := origin.newTrial(t, rand.New(rand.NewPCG(uint64(n), 0)))
			outcome := f.do(trial)
			trial.wantRecovery()
			mu.Lock()
			defer mu.Unlock()
			outcomes[outcome]++
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
