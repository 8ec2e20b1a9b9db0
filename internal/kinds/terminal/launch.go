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

// LaunchMode is the first argument that makes the binary call Launch.
const LaunchMode = "__terminal"

const (
	// hangUpGrace is how long a program has to exit after a hang-up, before it is killed.
	hangUpGrace = 2 * time.Second
	// exitReport is an escape sequence that tmux ignores. The launcher writes it after the program's last
	// output, to tell the Terminal that the screen is final. It carries the exit code, the peak memory,
	// and the signal that ended the program, or 0.
	exitReport = "\x1b]7770;%d;%d;%d\a"
)

// Program is what runs in a terminal.
type Program struct {
	Argv, Env []string
	Dir       string
	// Stdin is the program's standard input if Piped is set. Otherwise the program reads from the terminal.
	Stdin string
	Piped bool
}

// request is a command from a Terminal to its launcher, sent once the program is running.
type request int

const (
	hangUp  request = iota + 1 // as when a person closes the window
	killAll                    // also kill processes that have detached
)

// createRequestPipe creates the named pipe that carries a Program, and then requests, to a launcher.
func createRequestPipe(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// Launch is the main function of the launcher, the process that tmux starts in a session. It reads a Program
// from the named pipe args[0], runs it, and serves requests until the pipe is closed. It returns an exit code.
func Launch(args []string) int {
	if len(args) != 1 {
		fmt.Fprintln(os.Stderr, "journey starts this mode itself, inside a terminal")
		return 2
	}
	pipe, err := os.Open(args[0])
	if err != nil {
		return 1
	}
	requests := gob.NewDecoder(pipe)
	var program Program
	if err := requests.Decode(&program); err != nil {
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
		var next request
		err := requests.Decode(&next)
		var before []process.Info
		if next == killAll {
			before = process.Below(os.Getpid()) // Without a subreaper, what the hang-up orphans is no longer below us.
		}
		// Every request starts with a hang-up, and so does the closing of the pipe.
		sendHangUp(pid)
		if next == killAll {
			process.EndRecorded(append(before, process.Below(os.Getpid())...))
		}
		select {
		case <-exited:
		case <-time.After(hangUpGrace):
			process.EndRecorded(slices.DeleteFunc(process.Below(os.Getpid()), func(i process.Info) bool { return i.PID != pid }))
		}
		if err != nil {
			return 0
		}
	}
}

// sendHangUp sends SIGHUP to our process group and to the terminal's foreground group. It also signals the
// program if that is in neither group, like an interactive shell that is running a job.
func sendHangUp(program int) {
	targets := []int{-syscall.Getpgrp()}
	foreground, err := unix.IoctlGetInt(int(os.Stdout.Fd()), unix.TIOCGPGRP)
	if err == nil && foreground > 1 && foreground != syscall.Getpgrp() {
		targets = append(targets, -foreground)
	}
	info, found := process.Inspect(program)
	if found && info.Parent == os.Getpid() {
		group, err := syscall.Getpgid(program)
		if err == nil && !slices.Contains(targets, -group) {
			targets = append(targets, program)
		}
	}
	for _, target := range targets {
		_ = syscall.Kill(target, syscall.SIGHUP) // it may have just exited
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
		stdin, err = pipeFrom(p.Stdin)
		if err != nil {
			return 0, err
		}
		defer stdin.Close()
	}
	pid, err = syscall.ForkExec(path, p.Argv, &syscall.ProcAttr{Dir: p.Dir, Env: p.Env, Files: []uintptr{stdin.Fd(), 1, 2}})
	if err != nil {
		return 0, fmt.Errorf("cannot start %s in %s: %w", p.Argv[0], p.Dir, err)
	}
	return pid, nil
}

// pipeFrom returns a pipe from which text can be read.
func pipeFrom(text string) (*os.File, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = write.WriteString(text) // a program need not read all of its input
		write.Close()
	}()
	return read, nil
}

// notStartedCode is the code in the exit report of a program that could not be started. No real exit code is
// this large.
const notStartedCode = 1000 + result.NotFoundCode

// supervise reaps the program and its orphans, and reports the program's exit. failure is the error from
// starting it, if any.
func supervise(program int, failure error, exited chan<- struct{}) {
	report := func(exit process.Exit, signal syscall.Signal) {
		close(exited)
		// The report is repeated, because Ctrl-C discards output that tmux has not read, and Ctrl-S holds it back.
		for {
			resumeOutput(os.Stdout)
			fmt.Printf(exitReport, exit.Code, exit.MaxRSS, signal)
			time.Sleep(500 * time.Millisecond)
		}
	}
	if failure != nil {
		fmt.Println(failure)
		report(process.Exit{Code: notStartedCode}, 0)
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
			var signal syscall.Signal
			if status.Signaled() {
				signal = status.Signal()
				exit.Code = 128 + int(signal)
			}
			go report(exit, signal)
		}
	}
}
