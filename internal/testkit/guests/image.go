// Package guests creates places for the drivers to run in, for tests and benchmarks. They are made from what this
// machine has installed, so nothing is downloaded: a container image ([MakeImage]), a private SSH server
// ([StartSSHD]), and a fake limactl whose machines are folders on that server ([SSHD.Lima]).
package guests

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/journey/journey/internal/host/box"
)

// User is the image's user besides root. Its home is /home/tester.
const User = "tester"

// Image is a container image that the caller must remove.
type Image struct {
	Name string
	lock *os.File // see ReserveEngine
}

// ImageSpec describes what an image has beyond a static busybox.
type ImageSpec struct {
	Programs []string // programs of this machine, which are copied with their libraries
	Changes  []string // Dockerfile instructions, such as CMD ["httpd", "-f"]
}

// MakeImage creates an image with `docker import`, so that no registry is needed.
func MakeImage(spec ImageSpec) (*Image, error) {
	files, err := rootArchive(spec.Programs)
	if err != nil {
		return nil, fmt.Errorf("making an image: %w", err)
	}
	lock, err := lockEngine(syscall.LOCK_SH)
	if err != nil {
		return nil, err
	}
	image := &Image{Name: "journey-test:" + box.NewID(), lock: lock}
	args := []string{"import", "--change", "ENV PATH=/usr/bin:/bin", "--message", image.Name}
	for _, change := range spec.Changes {
		args = append(args, "--change", change)
	}
	cmd := exec.Command("docker", append(args, "-", image.Name)...)
	cmd.Stdin = files
	if _, err := output(cmd); err != nil {
		image.unlock()
		return nil, err
	}
	return image, nil
}

// Remove removes the image. It fails while a container of it is left.
func (i *Image) Remove() error {
	defer i.unlock()
	_, err := Docker("rmi", i.Name)
	return err
}

// Docker runs docker, and returns its standard output, trimmed.
func Docker(args ...string) (string, error) { return output(exec.Command("docker", args...)) }

// output runs cmd and returns its trimmed standard output. An error includes its standard error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}
