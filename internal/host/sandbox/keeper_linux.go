package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/process"
)

// The stages of a job, each of which is a process.
const (
	launcherStage = "launcher"
	keeperStage   = "keeper"
)

const mountNamespace = "/proc/self/ns/mnt"

// Main is the main function of the launcher and of the keeper. It returns the exit code of what they ran.
func Main(args []string) int {
	code, err := runStage(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, failurePrefix+err.Error())
		return 2
	}
	return code
}

func runStage(args []string) (int, error) {
	var job Job
	if len(args) != 2 || json.Unmarshal([]byte(args[1]), &job) != nil || job.Plan == nil {
		return 0, errors.New("use `journey run --driver sandbox`")
	}
	if args[0] == launcherStage {
		return launch(job)
	}
	return keep(job)
}

// launch starts the keeper, and waits for it.
func launch(job Job) (int, error) {
	cmd, err := keeperCommand(job)
	if err != nil {
		return 0, err
	}
	runtime.LockOSThread() // The signal comes when the thread that started the keeper ends.
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	// A shell gives the terminal back to the group that had it, which must be one that it can see.
	if foreground, err := unix.IoctlGetUint32(0, unix.TIOCGPGRP); err == nil && int(foreground) == unix.Getpgrp() {
		cmd.SysProcAttr.Foreground = isTerminal(1) // In a pipeline, a pager may need it.
		defer func() {
			signal.Ignore(syscall.SIGTTOU)
			_ = unix.IoctlSetPointerInt(0, unix.TIOCSPGRP, int(foreground)) // The terminal may be gone.
		}()
	}
	return runChild(cmd)
}

// keep makes the sandbox, runs the job in it, and serves its worker.
func keep(job Job) (int, error) {
	// What follows would make the whole machine read-only, if it were not in a namespace of its own.
	if own, _ := os.Readlink(mountNamespace); os.Getpid() != 1 || job.OuterMounts == "" || own == job.OuterMounts {
		return 0, errors.New("the keeper was not started in namespaces of its own")
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(self, job.Args...)
	if terminal, _ := os.Readlink("/proc/self/fd/0"); job.Box != "" && isTerminal(0) {
		// Programs find the name of their terminal by looking through /dev.
		job.Layers = append(job.Layers, layer{Path: "/dev/console", Kind: shown, Source: terminal})
	}
	m, err := newMounts(job.Plan)
	if err != nil {
		return 0, err
	}
	if job.makesNetwork() {
		if err := startLoopback(); err != nil {
			return 0, fmt.Errorf("starting the loopback interface: %w", err)
		}
	}
	if err := protectKernel(); err != nil {
		return 0, err
	}
	switch {
	case len(job.Args) == 0:
		return 0, nil
	case job.Box != "":
		err = m.enter(job.Box)
		undoSuspends()
	default:
		err = serveWorker(m, cmd)
	}
	if err != nil {
		return 0, err
	}
	runtime.LockOSThread() // Capabilities belong to a thread, and the child gets those of this one.
	if err := limitCapabilities(job.Capabilities); err != nil {
		return 0, fmt.Errorf("giving up capabilities: %w", err)
	}
	return runChild(cmd)
}

// undoSuspends resumes the keeper's process group after each Ctrl-Z, if that group is the sandbox's own.
// The user's shell does not know of it, so nothing else would.
func undoSuspends() {
	if unix.Getpgrp() != os.Getpid() {
		return
	}
	suspends := make(chan os.Signal, 1)
	signal.Notify(suspends, syscall.SIGTSTP)
	go func() {
		for range suspends {
			_ = unix.Kill(0, syscall.SIGCONT) // The keeper itself is in the group.
		}
	}()
}

func isTerminal(fd int) bool {
	_, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	return err == nil
}

// serveWorker gives the worker that cmd starts what Join expects, and answers its requests from then on.
func serveWorker(m *mounts, cmd *exec.Cmd) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	plan, err := json.Marshal(m.plan)
	if err != nil {
		return err
	}
	queues, err := mountQueues()
	if err != nil {
		return fmt.Errorf("mounting the message queues: %w", err)
	}
	cmd.Args = append(cmd.Args, string(plan))
	cmd.ExtraFiles = []*os.File{os.NewFile(uintptr(pair[1]), "keeper"), m.writableBoxes, m.writableState}
	go func() {
		worker := os.NewFile(uintptr(pair[0]), "worker")
		id := make([]byte, maxMessage)
		for {
			n, err := worker.Read(id)
			if err != nil {
				return
			}
			answer := entered
			if err := errors.Join(removeSystemVObjects(), removeQueues(queues), m.enter(string(id[:n]))); err != nil {
				answer = err.Error()
			}
			_, _ = worker.WriteString(answer) // If the worker is gone, so is the next read.
		}
	}()
	return nil
}

// runChild runs cmd on this process's standard streams, passes on the signals that ask it to end, and returns its exit code.
func runChild(cmd *exec.Cmd) (int, error) {
	signals := make(chan os.Signal, 4)
	// A terminal sends Ctrl-C and Ctrl-\ to the child too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			_ = cmd.Process.Signal(received) // It may have ended already.
		}
	}()
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	return process.Code(cmd.ProcessState), nil
}

// limitCapabilities makes sure that no program which this thread starts has, or can gain, any capability but those in keep.
func limitCapabilities(keep uint64) error {
	for capability := range 64 {
		if keep&(1<<capability) != 0 {
			continue
		}
		err := unix.Prctl(unix.PR_CAPBSET_DROP, uintptr(capability), 0, 0, 0)
		if errors.Is(err, unix.EINVAL) {
			break // The kernel has no more.
		}
		if err != nil {
			return err
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // This empties the ambient set too.
	return unix.Capset(&header, &sets[0])
}

// startLoopback brings up the only interface of a new network.
func startLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		return err
	}
	// A closed connection would hold its port for a minute, and so into the next row.
	return os.WriteFile("/proc/sys/net/ipv4/tcp_max_tw_buckets", []byte("0"), 0)
}
