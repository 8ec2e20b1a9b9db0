// Bench measures journey against other tools that do the same work, and prints the ratios.
//
//	go run ./bench [-rounds N] [-quick] [CASE...]
//
// Each case writes one piece of work in the form that each tool needs. The tools, called contenders, then take turns
// for several rounds, and the median times are compared. docs/contributing/performance.md describes the cases.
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
	{"edit", benchEdit},
	{"terminal", benchTerminal},
	{"challenge", benchChallenge},
	{"drivers", benchDrivers},
	{"sandbox", benchSandbox},
	{"forks", benchForks},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if len(os.Args) > 2 && peerModes[os.Args[1]] != nil {
		return runPeer(os.Args[1], os.Args[2], os.Args[3:])
	}
	b := &bench{}
	flag.IntVar(&b.rounds, "rounds", 5, "how often each contender runs; the slow ones run once")
	flag.IntVar(&b.jobs, "j", runtime.NumCPU(), "the parallelism of every contender")
	flag.BoolVar(&b.quick, "quick", false, "do a tiny part of the work, to show that the benchmark itself runs")
	flag.StringVar(&b.journey, "journey", "", "measure this binary instead of building one")
	flag.Parse()
	return b.runCases(flag.Args())
}

// runCases runs the named cases, or all of them if there are no names. A case that fails does not stop the others.
func (b *bench) runCases(names []string) (err error) {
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
		if len(names) > 0 && !slices.Contains(names, c.name) {
			continue
		}
		if failure := c.run(b); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", c.name, failure))
		}
	}
	return err
}
