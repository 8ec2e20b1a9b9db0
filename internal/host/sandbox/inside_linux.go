package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
)

// These are the descriptors that the keeper gives to the worker. The worker closes them in its children.
const (
	keeperFD  = 3
	boxesPath = "/proc/self/fd/4"
	statePath = "/proc/self/fd/5"
)

// The worker sends the id of a box. The keeper answers with entered, or with the text of an error.
const (
	entered    = "entered"
	maxMessage = 4096
)

// inside is the worker's side of its sandbox.
type inside struct {
	*Plan
	keeper *os.File
}

// Join returns the sandbox of a worker that a keeper started with plan as its last argument.
func Join(plan string) (box.Sandbox, error) {
	in := &inside{keeper: os.NewFile(keeperFD, "keeper")}
	if err := json.Unmarshal([]byte(plan), &in.Plan); err != nil {
		return nil, fmt.Errorf("reading the sandbox's plan: %w", err)
	}
	process.PrepareToResetPeakMemory()
	// Steps have the worker's uid. This keeps them from its memory, its environment and its descriptors.
	return in, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

func (in *inside) Boxes() string { return in.Plan.Boxes }

func (in *inside) Enter(id string) error {
	if _, err := in.keeper.WriteString(id); err != nil {
		return err
	}
	var answer [maxMessage]byte
	n, err := in.keeper.Read(answer[:])
	if err == nil && string(answer[:n]) != entered {
		err = errors.New(string(answer[:n]))
	}
	return err
}

func (in *inside) ForWriting(path string) string {
	if rest, found := paths.Below(in.Plan.Boxes, path); found {
		return filepath.Join(boxesPath, rest)
	}
	if rest, found := paths.Below(in.State, path); found && in.State != "" {
		return filepath.Join(statePath, rest)
	}
	return path
}
