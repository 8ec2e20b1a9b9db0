package stub

import (
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
)

// A signal to the spy's pid must be passed on. One to its process group, such as
// Ctrl-C, has reached the program already, and many programs take a second as
// "quit at once". Go does not tell the two apart, so a witness sits in the same
// group: nobody knows its pid, and so what it got too was sent to the group.

// witnessName is the argv[0] that makes a stub a witness.
const witnessName = "journey: signal witness"

// relayed lists the signals to pass on.
func relayed() []os.Signal {
	return []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGALRM, syscall.SIGTERM, syscall.SIGCONT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU,
		syscall.SIGWINCH, syscall.SIGVTALRM, syscall.SIGXCPU, syscall.SIGIO,
	}
}

func relaySignals(signals <-chan os.Signal, pid int, w *witness) {
	for received := range signals {
		sig := received.(syscall.Signal)
		toGroup := w.saw(sig)
		// A program that made its own group would, in the spy's place, have been leading this one.
		group, _ := syscall.Getpgid(pid)
		if !toGroup || group == pid && syscall.Getpgrp() == os.Getpid() {
			_ = syscall.Kill(pid, sig)
		}
	}
}

// witness is the spy's end of one. Without one, which is nil, every signal is passed on.
type witness struct {
	cmd       *exec.Cmd
	questions *os.File
}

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

func (w *witness) saw(sig syscall.Signal) bool {
	if w == nil {
		return false
	}
	message := []byte{byte(sig)}
	if _, err := w.questions.Write(message); err != nil {
		return false
	}
	_, err := w.questions.Read(message)
	return err == nil && message[0] == 1
}

func (w *witness) end() {
	if w != nil {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
	}
}

// runWitness answers, for each signal number on its input, whether it has had that signal since it was last asked.
func runWitness() int {
	runtime.LockOSThread() // on the main thread, a pending signal is handled before a read returns
	signals := make(chan os.Signal, 64)
	signal.Notify(signals, relayed()...)
	releaseFiles()
	seen := map[os.Signal]bool{}
	for message := make([]byte, 1); ; {
		if _, err := os.Stdin.Read(message); err != nil {
			return 0
		}
		asked := syscall.Signal(message[0])
		// Stop returns once every signal that was handled is in its channels.
		barrier := make(chan os.Signal, 1)
		signal.Notify(barrier, asked)
		signal.Stop(barrier)
		for len(signals) > 0 {
			seen[<-signals] = true
		}
		message[0] = 0
		if seen[asked] {
			message[0] = 1
		}
		delete(seen, asked)
		if _, err := os.Stdin.Write(message); err != nil {
			return 0
		}
	}
}
