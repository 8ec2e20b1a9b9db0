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
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil, nil
})

// HasProgram says whether a scenario's program is there for w's open box.
func HasProgram(ctx context.Context, w *worker.Client, program string) (bool, error) {
	return findOp.Call(ctx, w, program)
}
