package drivers

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/journey/journey/internal/host/box"
)

// The hidden modes of journey that drivers start, and the verbs of the second.
const (
	workerMode  = "__worker"
	guestMode   = "__guest"
	holdVerb    = "hold"
	presentVerb = "present"
	leaveVerb   = "leave"
)

// stopGrace is how long a container's own command may take to end. The engine waits for longer.
const stopGrace = 5 * time.Second

// GuestMain is `journey __guest`: what a container needs done, with no shell tools in it.
func GuestMain(args []string) int {
	verb := ""
	if len(args) > 0 {
		verb = args[0]
	}
	var err error
	switch verb {
	case holdVerb:
		hold(args[1:])
	case leaveVerb:
		err = leave()
	case presentVerb:
	default:
		err = fmt.Errorf("%s has no verb %q", guestMode, verb)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "journey:", err)
		return 1
	}
	return 0
}

// hold is a container's first process. It runs the image's command, keeps the container
// up whether or not that ends, reaps orphans, and passes on the signal to stop.
func hold(argv []string) {
	stop, children := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	signal.Notify(children, syscall.SIGCHLD)
	command := startCommand(argv)
	var deadline <-chan time.Time
	for deadline == nil || command != 0 {
		select {
		case <-stop:
			if deadline = time.After(stopGrace); command != 0 {
				_ = syscall.Kill(-command, syscall.SIGTERM) // it may just have ended
			}
		case <-deadline:
			return
		case <-children:
			for {
				pid, _ := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
				if pid <= 0 {
					break
				}
				if pid == command {
					command = 0
				}
			}
		}
	}
}

// startCommand gives the command's pid, or 0. A failure goes to the container's log.
func startCommand(argv []string) int {
	if len(argv) == 0 {
		return 0
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "journey:", err)
		return 0
	}
	return cmd.Process.Pid
}

// leave removes the folder that an attachment uploaded this binary to, and no other.
func leave() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir := filepath.Dir(self)
	if filepath.Dir(dir) != "/" || !strings.HasPrefix(dir, containerDir+"-") {
		return fmt.Errorf("%s is not an attachment's folder", dir)
	}
	return box.RemoveAll(dir)
}
