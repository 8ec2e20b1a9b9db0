package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// A contender is one way to do the work. Each is a process, timed from its start to its exit.
type contender struct {
	name   string
	argv   []string
	slow   bool                      // if set, it runs once, with no warm-up
	scale  float64                   // when set, it does a sample of the work, and its time is multiplied by this
	before func() error              // runs before each round, and is not timed
	after  func(output []byte) error // gets what each round printed

	times  []time.Duration
	maxRSS int64 // the peak memory of its largest process, in the unit of getrusage
}

// journeyMatrix returns a contender that runs `journey matrix` on the project in dir.
func (b *bench) journeyMatrix(name, dir string, flags ...string) *contender {
	argv := []string{b.journey, "-C", dir, "matrix", "--no-skips", "-j", strconv.Itoa(b.jobs)}
	return &contender{name: name, argv: append(argv, flags...)}
}

// peer returns a contender that runs this program in one of its peerModes.
func (b *bench) peer(name, mode string, args ...string) *contender {
	return &contender{name: name, argv: append([]string{b.self, mode, strconv.Itoa(b.jobs)}, args...)}
}

// measure runs the contender once, and records its time and memory. A run that fails is an error and is not recorded.
func (b *bench) measure(c *contender) error {
	if c.before != nil {
		if err := c.before(); err != nil {
			return err
		}
	}
	// The output goes to a file, because reading a pipe would take processor time from the contender.
	log, err := os.Create(filepath.Join(b.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + b.dir, "TMPDIR=" + b.dir, "LANG=C.UTF-8", "TZ=UTC"}
	syscall.Sync() // The writes of the contender before must not slow this one.
	began := time.Now()
	if err := cmd.Run(); err != nil {
		out, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s: %w\n%s", c.name, err, bytes.TrimSpace(out[max(0, len(out)-2000):]))
	}
	c.times = append(c.times, time.Duration(float64(time.Since(began))*cmp.Or(c.scale, 1)))
	c.maxRSS = max(c.maxRSS, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if c.after == nil {
		return nil
	}
	output, err := os.ReadFile(log.Name())
	if err != nil {
		return err
	}
	return c.after(output)
}

// compare runs the contenders in turn, round after round, and prints their times. Taking turns spreads any change
// in the machine's load over all of them. Round 0 is a warm-up, whose times are dropped.
func (b *bench) compare(title string, contenders ...*contender) error {
	fmt.Printf("\n%s\n", title)
	for round := range b.size(b.rounds, 1) + 1 {
		for _, c := range contenders {
			if c.slow && round != 1 {
				continue
			}
			if err := b.measure(c); err != nil {
				return err
			}
			if round == 0 {
				c.times = nil
			}
		}
	}
	for _, c := range contenders {
		fmt.Printf("  %-44s %8.3f s  (%.3f to %.3f)\n", c.name, c.medianSeconds(), slices.Min(c.times).Seconds(), slices.Max(c.times).Seconds())
	}
	return nil
}

func (c *contender) medianSeconds() float64 {
	return slices.Sorted(slices.Values(c.times))[len(c.times)/2].Seconds()
}

// peakMiB converts maxRSS, which is in bytes on macOS and in KiB on Linux.
func (c *contender) peakMiB() float64 {
	if runtime.GOOS == "darwin" {
		return float64(c.maxRSS) / (1 << 20)
	}
	return float64(c.maxRSS) / (1 << 10)
}

// printFigure prints a result, beside the project's aim for it if there is one.
func printFigure(name string, value float64, unit, aim string) {
	if aim != "" {
		aim = "(aim: " + aim + ")"
	}
	fmt.Printf("  => %-58s %7.2f %-3s %s\n", name, value, unit, aim)
}

func printRatio(numerator, denominator *contender, aim string) {
	printFigure(numerator.name+" / "+denominator.name, numerator.medianSeconds()/denominator.medianSeconds(), "x", aim)
}
