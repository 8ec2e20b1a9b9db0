// Bench measures journey against its peers, side by side, and prints the ratios.
//
//	go run ./bench [-rounds N] [-quick] [CASE...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
)

// A benchCase is one kind of work, done by journey and by its peers.
type benchCase struct {
	name string
	run  func(*bench) error
}

var cases = []benchCase{
	{"steps", benchSteps},
	{"check", benchCheck},
	{"output", benchOutput},
	{"scale", benchScale},
	{"tree", benchTree},
	{"repository", benchRepository},
	{"challenge", benchChallenge},
	{"drivers", benchDrivers},
}

func main() {
	if len(os.Args) > 1 && peers[os.Args[1]] != nil {
		exit(peers[os.Args[1]](os.Args[2:]))
	}
	b := &bench{}
	flag.IntVar(&b.rounds, "rounds", 5, "how often each contender runs; the slow ones run once")
	flag.IntVar(&b.jobs, "j", runtime.NumCPU(), "the parallelism of every contender")
	flag.BoolVar(&b.quick, "quick", false, "do a sliver of the work, to show that the benchmark itself runs")
	flag.StringVar(&b.journey, "journey", "", "measure this binary, and build none")
	flag.Parse()
	exit(b.run(flag.Args()))
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (b *bench) run(names []string) (err error) {
	var known []string
	for _, c := range cases {
		known = append(known, c.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no case %q: use %s", name, strings.Join(known, ", "))
		}
	}
	if err := b.open(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	fmt.Printf("%s/%s, %d jobs, medians of up to %d interleaved rounds\n", runtime.GOOS, runtime.GOARCH, b.jobs, b.rounds)
	for _, c := range cases {
		if len(names) == 0 || slices.Contains(names, c.name) {
			if failure := c.run(b); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", c.name, failure))
			}
		}
	}
	return err
}
