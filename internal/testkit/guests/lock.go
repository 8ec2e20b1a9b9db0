package guests

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Test packages run side by side and share one Docker Engine. Each image holds a shared lock while it exists, so that
// a test that compares the engine's whole listing can take the exclusive lock and see no changes but its own.

// lockEngine locks the docker binary, a file that every process can find and none has to remove.
// The mode is syscall.LOCK_SH or LOCK_EX. Closing the returned file releases the lock.
func lockEngine(mode int) (*os.File, error) {
	path, err := exec.LookPath("docker")
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), mode); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// ReserveEngine waits until the only test images left are the caller's own, and keeps [MakeImage] waiting until
// release is called.
func ReserveEngine(own ...*Image) (release func() error, err error) {
	for _, image := range own {
		image.unlock()
	}
	lock, err := lockEngine(syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	return lock.Close, nil
}

func (i *Image) unlock() {
	if i.lock != nil {
		i.lock.Close()
		i.lock = nil
	}
}
