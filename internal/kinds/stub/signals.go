package stub

import (
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
)

// A spy must forward a signal that was sent to its pid. It must not forward one that was sent to its process
// group, such as Ctrl-C: the program has received that already, and many programs quit at once on a second. Go
// cannot tell the two apart, so the spy starts a second process, the witness, in the same group. Nobody knows
// its pid, so any signal that it receives was sent to the group.

// witnessName is the argv[0] that makes a stub a witness.
const witnessName = "journey: signal witness"

// relayedSignals returns the signals that a spy forwards.
func relayedSignals() []os.Signal {
	return []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGALRM, syscall.SIGTERM, syscall.SIGCONT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU,
		syscall.SIGWINCH, syscall.SIGVTALRM, syscall.SIGXCPU, syscall.SIGIO,
	}
}

// relaySignals forwards to pid each signal that it has not received itself.
func relaySignals(signals <-chan os.Signal, pid int, w *witness, notify func(syscall.Signal)) {
	for received := range signals {
		sig := received.(syscall.Signal)
		if notify != nil {
			notify(sig)
		}
		toGroup := w.received(sig)
		// Without the spy, the program would have led our group. So it is owed the group's signals
		// even if it has made a group of its own.
		group, _ := syscall.Getpgid(pid)
		leftOurGroup := group == pid && syscall.Getpgrp() == os.Getpid()
		if !toGroup || leftOurGroup {
			_ = syscall.Kill(pid, sig)
		}
	}
}

// witness is the spy's handle on the witness process. A nil witness has received nothing, so every signal is
// forwarded.
type witness struct {
	cmd  *exec.Cmd
	conn *os.File
}

// startWitness starts the witness process. It returns nil if that fails.
func startWitness(self string) *witness {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "witness"), os.NewFile(uintptr(pair[1]), "spy")
	defer theirs.Close()
	cmd := &exec.Cmd{Path: self, Args: []string{witnessName}, Env: []string{}, Dir: "/", Stdin: theirs}
	if cmd.Start() != nil {
		return nil
	}
	return &witness{cmd, ours}
}

// received reports whether the witness has received sig since it was last asked.
func (w *witness) received(sig syscall.Signal) bool {
	if w == nil {
		return false
	}
	message := []byte{byte(sig)}
	if _, err := w.conn.Write(message); err != nil {
		return false
	}
	_, err := w.conn.Read(message)
	return err == nil && message[0] == 1
}

func (w *witness) end() {
	if w != nil {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
	}
}

// runWitness is the main function of the witness. Its standard input is a socket. For each signal number that
// it reads, it writes back 1 if it has received that signal since it was last asked, and otherwise 0.
func runWitness() int {
	runtime.LockOSThread() // on the main thread, a pending signal is handled before a read returns
	signals := make(chan os.Signal, 64)
	signal.Notify(signals, relayedSignals()...)
	releaseFiles()
	seen := map[os.Signal]bool{}
	message := make([]byte, 1)
	for {
		if _, err := os.Stdin.Read(message); err != nil {
			return 0
		}
		sig := syscall.Signal(message[0])
		// signal.Stop returns only after pending signals have been delivered to their channels.
		barrier := make(chan os.Signal, 1)
		signal.Notify(barrier, sig)
		signal.Stop(barrier)
		for len(signals) > 0 {
			seen[<-signals] = true
		}
		message[0] = 0
		if seen[sig] {
			message[0] = 1
		}
		delete(seen, sig)
		if _, err := os.Stdin.Write(message); err != nil {
			return 0
		}
	}
}
