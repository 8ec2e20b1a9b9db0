// Package transfer moves files between the host and boxes.
//
//   - [Copy] copies one file or folder into a box, from the host or from another box.
//   - [Logins] returns what to mask of the sensitive copies that stay in a box.
//   - [Sync] makes a remote box's {repo_root} equal to the host's working tree.
//   - [Stage] sends the built product to a guest, and [Installed] finds one that the guest already has.
//
// Each has a half that runs in the box's worker, which [Ops] lists.
//
// Files travel as a tar stream whose first entry, ".", is the file or folder that
// was asked for. A stream may come from a guest, so its reader trusts nothing in it.
package transfer

import "github.com/journey/journey/internal/host/worker"

// Ops returns the operations that a worker must serve for this package.
func Ops() []worker.Handler {
	return []worker.Handler{getOp, putOp, loginsOp, hasStageOp, putStageOp, planOp, applyOp, programOp}
}
