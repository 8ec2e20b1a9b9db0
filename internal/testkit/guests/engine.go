package guests

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// lockEngine locks docker's own binary, which every process can find and none has to remove. Closing the file unlocks it.
func lockEngine(how int) (*os.File, error) {
	path, err := exec.LookPath("docker")
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Alone waits until no image of this package's making exists but the caller's own, and lets
// none be made until release. Test packages run side by side, and share one engine.
func Alone(own ...*Image) (release func() error, err error) {
	for _, image := range own {
		image.unlock()
	}
	lock, err := lockEngine(syscall.LOCK_EX)
	return lock.Close, err
}

func (i *Image) unlock() {
	if i.lock != nil {
		i.lock.Close()
		i.lock = nil
	}
}
