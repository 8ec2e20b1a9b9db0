package terminal

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/process"
)

// LaunchMode is the hidden mode of the binary that serves Launch.
const LaunchMode = "__terminal"

const (
	// hangUpGrace is how long a program has to leave after its terminal is hung up.
	hangUpGrace = 2 * time.Second
	// exitReport is an escape sequence that tmux ignores. Written behind the program's
	// last output, it tells the worker that the screen is final, and how the program ended.
	exitReport = "\x1b]7770;%d;%d\a"
)

// Program is what runs in a terminal.
type Program struct {
	Argv, Env []string
	Dir       string
	// Stdin is its standard input when Piped. Otherwise that is the terminal.
	Stdin string
	Piped bool
}

// order is what the worker asks of the launcher once the program runs.
type order int

const (
	hangUp order = iota + 1 // as when a person closes the window
	endAll                  // also what has detached itself
)

// createOrders makes the named pipe that carries the program, and then orders, to a launcher.
func createOrders(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// Launch is the process of a tmux session. It reads a Program from the named pipe
// args[0], runs it, and stays until that pipe is closed.
func Launch(args []string) int {
	if len(args) != 1 {
		fmt.Fprintln(os.Stderr, "journey starts this mode itself, inside a terminal")
		return 2
	}
	var program Program
	pipe, err := os.Open(args[0])
	orders := gob.NewDecoder(pipe)
	if err != nil || orders.Decode(&program) != nil {
		return 1
	}
	// The program shares our process group, and the signals that it gets are not meant for us.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
	adoptOrphans()

	exited := make(chan struct{})
	pid, err := program.start()
	signal.Ignore(syscall.SIGTTOU)
	go supervise(pid, err, exited)
	for {
		var next order
		err := orders.Decode(&next)
		hangUpOn(pid)
		if next == endAll {
			process.EndRecorded(process.Descendants())
		}
		select {
		case <-exited:
		case <-time.After(hangUpGrace):
			process.EndRecorded(slices.DeleteFunc(process.Descendants(), func(i process.Info) bool { return i.PID != pid }))
		}
		if err != nil {
			return 0
		}
	}
}

// hangUpOn tells our process group and the terminal's foreground group, and the program
// where it is in neither, as an interactive shell that runs a job is.
func hangUpOn(program int) {
	targets := []int{-syscall.Getpgrp()}
	if group, err := unix.IoctlGetInt(int(os.Stdout.Fd()), unix.TIOCGPGRP); err == nil && group > 1 && group != syscall.Getpgrp() {
		targets = append(targets, -group)
	}
	if info, found := process.Inspect(program); found && info.Parent == os.Getpid() {
		if group, err := syscall.Getpgid(program); err == nil && !slices.Contains(targets, -group) {
			targets = append(targets, program)
		}
	}
	for _, target := range targets {
		_ = syscall.Kill(target, syscall.SIGHUP) // one that has just left needs none
		_ = syscall.Kill(target, syscall.SIGCONT)
	}
}

func (p *Program) start() (pid int, err error) {
	path, err := process.LookPath(p.Argv[0], p.Env, p.Dir)
	if err != nil {
		return 0, err
	}
	stdin := os.Stdin
	if p.Piped {
		var feed *os.File
		if stdin, feed, err = os.Pipe(); err != nil {
			return 0, err
		}
		defer stdin.Close()
		go func() {
			_, _ = feed.WriteString(p.Stdin) // a program need not read all of its input
			feed.Close()
		}()
	}
	pid, err = syscall.ForkExec(path, p.Argv, &syscall.ProcAttr{Dir: p.Dir, Env: p.Env, Files: []uintptr{stdin.Fd(), 1, 2}})
	if err != nil {
		return 0, fmt.Errorf("cannot start %s in %s: %w", p.Argv[0], p.Dir, err)
	}
	return pid, nil
}

// notStarted stands in the exit report for a program that could not be started.
const notStarted = 1000 + result.NotFoundCode

// supervise collects the program and the orphans below it, and reports the program's end.
func supervise(program int, failure error, exited chan<- struct{}) {
	report := func(exit process.Exit) {
		close(exited)
		// A Ctrl-C throws away output that tmux has not read, and a Ctrl-S holds it, so once is not enough.
		for ; ; time.Sleep(500 * time.Millisecond) {
			resumeOutput(os.Stdout)
			fmt.Printf(exitReport, exit.Code, exit.MaxRSS)
		}
	}
	if failure != nil {
		fmt.Println(failure)
		report(process.Exit{Code: notStarted})
	}
	for {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		pid, err := syscall.Wait4(-1, &status, 0, &usage)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		if pid == program {
			exit := process.Exit{Code: status.ExitStatus(), MaxRSS: usage.Maxrss * rssUnit}
			if status.Signaled() {
				exit.Code = 128 + int(status.Signal())
			}
			go report(exit)
		}
	}
}
