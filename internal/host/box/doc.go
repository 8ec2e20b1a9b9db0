// Package box is the worker's side of a box: the private folders, environment
// and ports in which one row (one run of a journey) takes place.
//
// A box is a folder below [Dir]:
//
//	<id>/project   the working directory of steps
//	<id>/home      HOME
//	<id>/tmp       TMPDIR
//	<id>/run       XDG_RUNTIME_DIR, which also holds journey's own sockets, logs and evidence
//
// A worker has one [Host] and one open box at a time. [Host.Open] makes the box.
// Steps then use the [Box] to read the environment, collect output, keep state
// and register hooks. [Box.Finish] ends the processes that are left, and
// [Host.Release] removes the box, keeps it, or sets it aside for a later row.
//
// Only folders that journey made are removed. A live worker lists its boxes in
// a ledger file, which [Sweep] uses to clean up if the worker dies. A box that
// outlives its worker holds a [Marker], which [Remove] requires.
package box
