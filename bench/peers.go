package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sync/errgroup"
)

// peers are the contenders that this program plays. The first argument of each is the parallelism.
var peers = map[string]func(args []string) error{
	"_spawn":      spawnPeer,
	"_each":       eachPeer,
	"_testscript": testscriptPeer,
	"_bats":       batsPeer,
}

func inParallel(jobs, count string, do func(i int) error) error {
	limit, err := strconv.Atoi(jobs)
	n, countErr := strconv.Atoi(count)
	if err != nil || countErr != nil {
		return errors.Join(err, countErr)
	}
	var group errgroup.Group
	for job := range limit {
		group.Go(func() error {
			for i := job; i < n; i += limit {
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// spawnPeer starts /bin/echo from Go, COUNT times, and checks what it prints.
func spawnPeer(args []string) error {
	return inParallel(args[0], args[1], func(i int) error {
		word := "word" + strconv.Itoa(i)
		out, err := exec.Command("/bin/echo", word).Output()
		if err == nil && string(out) != word+"\n" {
			err = fmt.Errorf("echo printed %q", out)
		}
		return err
	})
}

// eachPeer runs the rest of its arguments COUNT times.
func eachPeer(args []string) error {
	return inParallel(args[0], args[1], func(int) error { return passOn(exec.Command(args[2], args[3:]...)) })
}

func passOn(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

// testscriptPeer runs the scripts in DIR as `go test` would, less the compiling, after the script SETUP.
func testscriptPeer(args []string) error {
	if err := setUp(args[1]); err != nil {
		return err
	}
	os.Args = []string{os.Args[0], "-test.parallel=" + args[0]}
	testing.Main(regexp.MatchString, []testing.InternalTest{{Name: "TestScripts", F: func(t *testing.T) {
		testscript.Run(t, testscript.Params{Dir: args[1], Setup: func(env *testscript.Env) error {
			env.Setenv("SUITE", args[1])
			// The others have these too, and a locale costs every program that loads it.
			env.Setenv("LANG", os.Getenv("LANG"))
			env.Setenv("TZ", os.Getenv("TZ"))
			return nil
		}})
	}}}, nil, nil)
	return nil
}

// batsPeer gives each job one file of DIR, which spares bats the cost of GNU parallel.
func batsPeer(args []string) error {
	if err := setUp(args[1]); err != nil {
		return err
	}
	return inParallel(args[0], args[0], func(i int) error {
		cmd := exec.Command("bats", filepath.Join(args[1], strconv.Itoa(i)+".bats"))
		cmd.Env = append(os.Environ(), "SUITE="+args[1])
		return passOn(cmd)
	})
}

// setUp runs a suite's once.sh, if it has one.
func setUp(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "once.sh")); err != nil {
		return nil
	}
	cmd := exec.Command("sh", "-e", "once.sh")
	cmd.Dir = dir
	return passOn(cmd)
}
