package engine

import (
	"slices"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/steps"
)

// Serve makes this process a worker, until its standard input closes.
func Serve() error {
	return worker.Serve(slices.Concat([]worker.Handler{buildOp, contentsOp, clearOp, shellOp}, steps.Ops(), checkpoints.Ops(), captures.Ops(), transfer.Ops())...)
}
