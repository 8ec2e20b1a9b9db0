//go:build !linux

package sandbox

import (
	"os/exec"

	"github.com/journey/journey/internal/host/box"
)

// Command returns an error: only Linux has namespaces.
func Command(Job) (*exec.Cmd, error) { return nil, errNotLinux }

// Launcher returns an error: only Linux has namespaces.
func Launcher(Job) (*exec.Cmd, error) { return nil, errNotLinux }

// Join returns an error: only Linux has namespaces.
func Join(string) (box.Sandbox, error) { return nil, errNotLinux }

// Main fails: only Linux has namespaces.
func Main([]string) int { return 2 }
