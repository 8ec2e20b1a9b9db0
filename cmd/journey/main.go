// Journey tests a program the way its users meet it, from TOML files.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/process"
)

// The groups of the help text.
const (
	groupRun   = "Run"
	groupWrite = "Write"
	groupBoxes = "Boxes by hand"
	groupStore = "Captures and the store"
)

var commands = []struct {
	group string
	new   func(*app) *cobra.Command
}{
	{groupRun, newRunCommand},
	{groupRun, newMatrixCommand},
	{groupRun, newChallengeCommand},
	{groupRun, newInventoryCommand},
	{groupRun, newReportCommand},
	{groupWrite, newInitCommand},
	{groupWrite, newNewCommand},
	{groupWrite, newImportCommand},
	{groupWrite, newCheckCommand},
	{groupWrite, newSchemaCommand},
	{groupWrite, newListCommand},
	{groupWrite, newExplainCommand},
	{groupWrite, newDoctorCommand},
	{groupWrite, newVersionCommand},
	{groupBoxes, newUpCommand},
	{groupBoxes, newStatusCommand},
	{groupBoxes, newSSHCommand},
	{groupBoxes, newExecCommand},
	{groupBoxes, newLogsCommand},
	{groupBoxes, newArtifactsCommand},
	{groupBoxes, newSeedCommand},
	{groupBoxes, newSyncCommand},
	{groupBoxes, newWarmupCommand},
	{groupBoxes, newDownCommand},
	{groupStore, newCaptureRefreshCommand},
	{groupStore, newSnapshotCommand},
	{groupStore, newSnapshotRemoveCommand},
	{groupStore, newGCCommand},
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == drivers.WorkerMode {
		process.CalmMonitor() // for as long as the worker lives
	}
	if code, done := engine.Main(); done {
		os.Exit(code)
	}
	if os.Getenv("GOGC") == "" {
		// A run's heap is small and short-lived, so collecting it early costs more than it saves.
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(200 << 20)
	}
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	root := newRootCommand(a)
	args := joinOptionalValues(os.Args[1:])
	preferJourneys(root, args)
	root.SetArgs(args)
	err := root.ExecuteContext(a.trapSignals())
	if code := a.signalExitCode(); code != 0 {
		if exit, ok := errors.AsType[exitError](err); err != nil && (!ok || exit.err != nil) {
			fmt.Fprintln(a.stderr, "journey:", a.mask(err.Error()))
		}
		os.Exit(code)
	}
	os.Exit(exitCode(maskedWriter{a}, err))
}

func newRootCommand(a *app) *cobra.Command {
	root := newRunCommand(a)
	root.Use, root.Aliases = "journey [NAME|PATH|FOLDER|GLOB...]", nil
	root.Short = "End-to-end tests as TOML files, each in a private box forked from a cached checkpoint"
	root.Long = root.Short + ".\nWith names, it runs those journeys, and takes the flags of `journey run`."
	root.Example = "  journey init\n  journey undo-a-commit\n  journey run -j 8"
	root.Version, root.SilenceErrors, root.SilenceUsage = version(), true, true
	root.PersistentFlags().StringVarP(&a.dir, "dir", "C", "", "act as if started in `DIR`")
	root.PersistentPreRunE = refuseEmptyFlags
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(flagError)
	for _, c := range commands {
		if !root.ContainsGroup(c.group) {
			root.AddGroup(&cobra.Group{ID: c.group, Title: c.group + ":"})
		}
		cmd := c.new(a)
		cmd.GroupID = c.group
		root.AddCommand(cmd)
	}
	addCompletion(root, a)
	groupFlagsInHelp(root)
	return root
}
