package captures

import (
	"context"
	"os"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/worker"
)

var findOp = worker.InBox("capture.find", func(_ context.Context, b *box.Box, program string) (bool, error) {
	path, err := process.LookPath(program, b.Environ(nil), b.Project)
	if err != nil {
		return false, nil
	}
	// LookPath does not check a name that is already a path.
	_, err = os.Stat(path)
	return err == nil, nil
})

// HasProgram reports whether w's open box can find a scenario's program.
func HasProgram(ctx context.Context, w *worker.Client, program string) (bool, error) {
	return findOp.Call(ctx, w, program)
}
