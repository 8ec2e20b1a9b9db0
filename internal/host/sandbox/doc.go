// Package sandbox puts a worker in Linux namespaces: user, mount, pid, IPC and network.
// It needs no root, no daemon and no image.
//
// The runner describes a sandbox as a [Plan], and starts it with [Command]. The first process
// in the namespaces is the keeper, which is this same binary. It makes the host's files
// read-only, mounts the plan's layers over them, and starts the worker without any capability
// that could undo that. When the worker exits so does the keeper, and the kernel then
// kills whatever else is in the sandbox.
//
// The namespaces last as long as the worker. Before each row the worker asks the keeper, through
// [Join], to mount the row's box at box.FixedRoot and to renew the private folders if the
// last row used them.
//
// The worker must still make boxes and save snapshots, so it holds a descriptor of each of
// those two folders that allows writing. No step can get at them.
package sandbox
