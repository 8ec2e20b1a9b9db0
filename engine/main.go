package engine

import (
	"fmt"
	"os"
	"slices"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/commands/boxes"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/authoring/echoagent"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/cover"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/sandbox"
	"github.com/journey/journey/internal/host/trace"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/kinds/standin"
	"github.com/journey/journey/internal/kinds/stub"
	"github.com/journey/journey/internal/kinds/terminal"
	"github.com/journey/journey/steps"
)

// Main must be the first call of a program that opens a Session.
//
// The engine starts the running program again, as a worker, a stub or another helper.
// In such a process Main does that job, and returns true with the code to exit with.
// In any other process it returns false at once.
//
//	if code, done := engine.Main(); done {
//		os.Exit(code)
//	}
func Main() (code int, done bool) {
	if code, isStub := stub.Main(); isStub {
		return code, true
	}
	if code, isStandIn := standin.Main(); isStandIn {
		return code, true
	}
	if len(os.Args) < 2 {
		return 0, false
	}
	args := os.Args[2:]
	switch os.Args[1] {
	case drivers.WorkerMode:
		return workerMain(args), true
	case sandbox.Mode:
		return sandbox.Main(args), true
	case drivers.GuestMode:
		return drivers.GuestMain(args), true
	case trace.LaunchMode:
		return trace.Launch(args), true
	case box.ShellMode:
		return box.ShellMain(args), true
	case terminal.LaunchMode:
		return terminal.Launch(args), true
	case echoagent.Mode:
		return echoagent.Main(args), true
	}
	return 0, false
}

func workerMain(args []string) int {
	if err := serve(args); err != nil {
		fmt.Fprintln(os.Stderr, "journey:", err) // the runner reads this, and puts it in its own error
		return 2
	}
	return 0
}

// serve runs a worker. Only one in a sandbox has an argument.
func serve(args []string) (err error) {
	var walls box.Sandbox
	if len(args) > 0 {
		if walls, err = sandbox.Join(args[0]); err != nil {
			return err
		}
	}
	return worker.Serve(walls, slices.Concat(run.Ops(), boxes.Ops(), steps.Ops(), checkpoints.Ops(), captures.Ops(), transfer.Ops(), standin.Ops(), cover.Ops())...)
}
