package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/journey/journey/internal/host/box"
)

// bench is one run of the benchmark, in a folder of its own.
type bench struct {
	rounds, jobs  int
	quick         bool
	journey, self string
	root, dir     string
}

func (b *bench) open() (err error) {
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	b.root = filepath.Dir(strings.TrimSpace(string(module)))
	if b.dir, err = os.MkdirTemp("", "jb"); err != nil || b.journey != "" {
		return err
	}
	b.journey = filepath.Join(b.dir, "journey")
	build := exec.Command("go", "build", "-o", b.journey, "./cmd/journey")
	build.Dir, build.Env, build.Stderr = b.root, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return errors.Join(err, b.close())
	}
	return nil
}

func (b *bench) close() error { return box.RemoveAll(b.dir) }

// size gives the full amount of some work, or under -quick the small one.
func (b *bench) size(full, small int) int {
	if b.quick {
		return small
	}
	return full
}

// write makes a new folder of files.
func (b *bench) write(files map[string]string) (string, error) {
	dir, err := os.MkdirTemp(b.dir, "")
	for name, text := range files {
		path := filepath.Join(dir, name)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return dir, err
}

// A contender is one way to do the work. Each is a process, timed from its start to its exit.
type contender struct {
	name   string
	argv   []string
	slow   bool         // it runs once, with no warm-up
	scale  float64      // when set, it does a sample of the work, and its time is multiplied by this
	before func() error // not timed

	times []time.Duration
	rss   int64 // of its largest process
}

func (b *bench) matrix(name, dir string, flags ...string) *contender {
	return &contender{name: name, argv: append([]string{b.journey, "-C", dir, "matrix", "--no-skips", "-j", strconv.Itoa(b.jobs)}, flags...)}
}

// peer is a contender that this program plays itself.
func (b *bench) peer(name, mode string, args ...string) *contender {
	return &contender{name: name, argv: append([]string{b.self, mode, strconv.Itoa(b.jobs)}, args...)}
}

// once fails unless the contender does, so that no time is that of work which went wrong.
func (b *bench) once(c *contender) error {
	if c.before != nil {
		if err := c.before(); err != nil {
			return err
		}
	}
	// A file, so that we take no turn on the processor while it runs.
	log, err := os.Create(filepath.Join(b.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + b.dir, "TMPDIR=" + b.dir, "LANG=C.UTF-8", "TZ=UTC"}
	syscall.Sync()
	began := time.Now()
	if err := cmd.Run(); err != nil {
		out, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s: %w\n%s", c.name, err, bytes.TrimSpace(out[max(0, len(out)-2000):]))
	}
	c.times = append(c.times, time.Duration(float64(time.Since(began))*cmp.Or(c.scale, 1)))
	c.rss = max(c.rss, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	return nil
}

// race runs the contenders in turn, round after round, so that all meet the same machine.
func (b *bench) race(title string, contenders ...*contender) error {
	fmt.Printf("\n%s\n", title)
	for round := range b.size(b.rounds, 1) + 1 {
		for _, c := range contenders {
			if c.slow && round != 1 {
				continue
			}
			if err := b.once(c); err != nil {
				return err
			}
			if round == 0 {
				c.times = nil
			}
		}
	}
	for _, c := range contenders {
		fmt.Printf("  %-44s %8.3f s  (%.3f to %.3f)\n", c.name, c.seconds(), slices.Min(c.times).Seconds(), slices.Max(c.times).Seconds())
	}
	return nil
}

func (c *contender) seconds() float64 {
	return slices.Sorted(slices.Values(c.times))[len(c.times)/2].Seconds()
}

func (c *contender) mebibytes() float64 {
	if runtime.GOOS == "darwin" {
		return float64(c.rss) / (1 << 20)
	}
	return float64(c.rss) / (1 << 10)
}

func figure(name string, value float64, unit, aim string) {
	if aim != "" {
		aim = "(aim: " + aim + ")"
	}
	fmt.Printf("  => %-58s %7.2f %-3s %s\n", name, value, unit, aim)
}

func ratio(over, under *contender, aim string) {
	figure(over.name+" / "+under.name, over.seconds()/under.seconds(), "x", aim)
}
