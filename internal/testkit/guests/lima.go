package guests

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

//go:embed limactl.bash
var limactl []byte

// Lima is a stand-in for limactl, whose machines are folders behind an sshd.
type Lima struct {
	Env      []string // puts it on PATH
	Machines string   // has a folder for each
}

// Lima makes a stand-in with no machines. It goes when the server is stopped.
func (s *SSHD) Lima() (*Lima, error) {
	dir, err := os.MkdirTemp(s.dir, "")
	if err != nil {
		return nil, err
	}
	l := &Lima{Machines: filepath.Join(dir, "m")}
	l.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "LIMA_HOME=" + l.Machines, "STAND_IN_SSH_CONFIG=" + s.Options[1]}
	syscall.ForkLock.Lock() // a fork elsewhere would hold the file open for writing
	defer syscall.ForkLock.Unlock()
	return l, errors.Join(os.Mkdir(l.Machines, 0o700), os.WriteFile(filepath.Join(dir, "limactl"), limactl, 0o755))
}
