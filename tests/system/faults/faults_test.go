// Package faults_test interrupts journey, fills its disk and damages its store, at random,
// and then asks that the next run is green, that nothing a person made is lost, and that nothing is left.
//
// JOURNEY_FAULTS=N runs N iterations. Each is made from its own number, so
// -run 'TestFaults/^0123' repeats one (with N above 123), as far as timing allows.
//
// A fault can miss: the run may end before the signal, or fit in the space that was left. It is then tried
// again, sooner or with less space, and the test fails after ten misses. The full disks are mounts, which need root.
package faults_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// fault is one way to harm a trial. Its function reports whether the harm was done.
type fault struct {
	name string
	do   func(*trial) (hit bool)
}

func faults() []fault {
	var all []fault
	for _, phase := range phases() {
		for _, signal := range signals() {
			all = append(all, fault{signal.name + "_" + phase.name, func(t *trial) bool { return t.interrupt(phase, signal) }})
		}
	}
	for _, disk := range disks() {
		all = append(all, fault{"full_" + disk.name, func(t *trial) bool { return t.fill(disk) }})
	}
	for _, part := range []string{"packs", "manifests", "records", "state"} {
		all = append(all, fault{"damaged_" + part, func(t *trial) bool { return t.damage(part) }})
	}
	return all
}

// requested returns JOURNEY_FAULTS, or the usual count where that is not set.
func requested(t *testing.T, usual int) int {
	text := os.Getenv("JOURNEY_FAULTS")
	if text == "" {
		return usual
	}
	count, err := strconv.Atoi(text)
	must(t, err)
	return count
}

// maxAttempts is how often a fault may miss before its test fails.
const maxAttempts = 10

// untilHit runs try in subtests until it reports that its fault hit. A random fault can miss: the run may end before
// the signal, or fit in the space that was left. So reach, which starts at 1, is halved after each miss, and try
// multiplies its delay or its free space by it. The error says that every attempt missed.
func untilHit(t *testing.T, attempts int, try func(t *testing.T, reach float64) (hit bool)) error {
	reach := 1.0
	for attempt := range attempts {
		var missed, skipped bool
		passed := t.Run(fmt.Sprint("attempt_", attempt+1), func(t *testing.T) {
			defer func() { skipped = t.Skipped() }()
			missed = !try(t, reach)
		})
		if skipped {
			t.SkipNow()
		}
		if !passed || !missed {
			return nil
		}
		reach /= 2
	}
	return fmt.Errorf("the fault missed %d times, so nothing was tested", attempts)
}

// inflict tries the fault on fresh projects until it hits, and checks that each of them recovers.
func (o origin) inflict(t *testing.T, f fault, seed uint64, attempts int) error {
	random := rand.New(rand.NewPCG(seed, 0))
	return untilHit(t, attempts, func(t *testing.T, reach float64) bool {
		trial := o.newTrial(t, random, reach)
		hit := f.do(trial)
		trial.wantRecovery()
		return hit
	})
}

func TestFaults(t *testing.T) {
	testkit.Need(t, "git", "tmux")
	all := faults()
	origin := newOrigin(t)
	for n := range requested(t, testkit.Rounds(1, 4)*len(all)) {
		f := all[n%len(all)]
		t.Run(fmt.Sprintf("%04d_%s", n, f.name), func(t *testing.T) {
			t.Parallel()
			must(t, origin.inflict(t, f, uint64(n), maxAttempts))
		})
	}
}

func TestAFaultThatMissesIsAnError(t *testing.T) {
	testkit.Need(t, "git", "tmux")
	origin := newOrigin(t)
	never := phase{prepare: (*trial).warm, args: []string{"matrix"}, cues: []string{"marks/never"}}
	roomy := disk{name: "store", dir: ".journey", args: []string{"matrix"}, needs: 1 << 30}
	for _, f := range []fault{
		{"late signal", func(t *trial) bool { return t.interrupt(never, signals()[0]) }},
		{"roomy disk", func(t *trial) bool { return t.fill(roomy) }},
	} {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			if origin.inflict(t, f, 0, 1) == nil {
				t.Error("the fault was counted as a hit")
			}
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
