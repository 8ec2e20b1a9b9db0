package guests

import (
	_ "embed"
	"os"
	"path/filepath"
	"syscall"
)

//go:embed limactl.bash
var limactl []byte

// Lima is a stand-in for limactl, whose machines are folders behind an sshd.
type Lima struct {
	Env      []string // the variables that make journey use it
	Machines string   // the folder that has a folder for each machine
}

// Lima creates a stand-in with no machines. It is removed when the server is stopped.
func (s *SSHD) Lima() (*Lima, error) {
	dir, err := os.MkdirTemp(s.dir, "")
	if err != nil {
		return nil, err
	}
	l := &Lima{Machines: filepath.Join(dir, "m")}
	l.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "LIMA_HOME=" + l.Machines, "STAND_IN_SSH_CONFIG=" + s.Options[1]}
	if err := os.Mkdir(l.Machines, 0o700); err != nil {
		return nil, err
	}
	// A process forked during the write would keep the file open, and it could then not be executed.
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	return l, os.WriteFile(filepath.Join(dir, "limactl"), limactl, 0o755)
}
