//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"

	"github.com/journey/journey/internal/host/box"
)

var errNotLinux = errors.New("it needs Linux")

// Command returns an error: only Linux has namespaces.
func Command(Job) (*exec.Cmd, error) { return nil, errNotLinux }

// Launcher returns an error: only Linux has namespaces.
func Launcher(Job) (*exec.Cmd, error) { return nil, errNotLinux }

// Join returns an error: only Linux has namespaces.
func Join(string) (box.Sandbox, error) { return nil, errNotLinux }

// Main fails: only Linux has namespaces.
func Main([]string) int { return 2 }
