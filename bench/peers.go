package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sync/errgroup"
)

// peerModes are the contenders that this program acts as, when it is started as `bench MODE JOBS ARGS...`.
// Each is a process of its own, so that it is timed in the same way as journey.
var peerModes = map[string]func(jobs int, args []string) error{
	"_spawn":      spawnPeer,
	"_repeat":     repeatPeer,
	"_testscript": testscriptPeer,
	"_pty":        ptyPeer,
	"_bats":       batsPeer,
}

func runPeer(mode, jobsText string, args []string) error {
	jobs, err := strconv.Atoi(jobsText)
	if err != nil {
		return err
	}
	return peerModes[mode](jobs, args)
}

// inParallel calls do for each number below count, from that many goroutines.
func inParallel(jobs, count int, do func(i int) error) error {
	var group errgroup.Group
	for job := range jobs {
		group.Go(func() error {
			for i := job; i < count; i += jobs {
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// spawnPeer takes COUNT. It starts /bin/echo that many times, and checks what it prints.
func spawnPeer(jobs int, args []string) error {
	count, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	return inParallel(jobs, count, func(i int) error {
		word := "word" + strconv.Itoa(i)
		out, err := exec.Command("/bin/echo", word).Output()
		if err != nil {
			return err
		}
		if string(out) != word+"\n" {
			return fmt.Errorf("echo printed %q", out)
		}
		return nil
	})
}

// repeatPeer takes COUNT COMMAND..., and runs the command that many times.
func repeatPeer(jobs int, args []string) error {
	count, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	return inParallel(jobs, count, func(int) error {
		return runWithOutput(exec.Command(args[1], args[2:]...))
	})
}

// testscriptPeer takes DIR. It runs the scripts there as `go test` would, without the time for compiling.
func testscriptPeer(jobs int, args []string) error {
	dir := args[0]
	if err := setUpSuite(dir); err != nil {
		return err
	}
	params := testscript.Params{Dir: dir, Setup: func(env *testscript.Env) error {
		env.Setenv("SUITE", dir)
		// The other contenders have these too, and every program takes time to load a locale.
		env.Setenv("LANG", os.Getenv("LANG"))
		env.Setenv("TZ", os.Getenv("TZ"))
		return nil
	}}
	test := testing.InternalTest{Name: "TestScripts", F: func(t *testing.T) { testscript.Run(t, params) }}
	os.Args = []string{os.Args[0], "-test.parallel=" + strconv.Itoa(jobs)}
	testing.Main(regexp.MatchString, []testing.InternalTest{test}, nil, nil)
	return nil
}

// batsPeer takes DIR, which has one file for each job. Running the files side by side spares bats the cost of
// GNU parallel.
func batsPeer(jobs int, args []string) error {
	dir := args[0]
	if err := setUpSuite(dir); err != nil {
		return err
	}
	return inParallel(jobs, jobs, func(job int) error {
		cmd := exec.Command("bats", filepath.Join(dir, strconv.Itoa(job)+".bats"))
		cmd.Env = append(os.Environ(), "SUITE="+dir)
		return runWithOutput(cmd)
	})
}

// setUpSuite runs the once.sh in dir, if there is one.
func setUpSuite(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "once.sh")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	cmd := exec.Command("sh", "-e", "once.sh")
	cmd.Dir = dir
	return runWithOutput(cmd)
}
