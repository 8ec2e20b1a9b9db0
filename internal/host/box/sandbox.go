package box

// FixedRoot is where every box is in a sandbox. It is short for the sake of sockets, and
// unusual enough that a fork on another driver can safely rewrite it.
const FixedRoot = "/run/journey/box"

// Sandbox is the walls around a worker, as that worker sees them.
type Sandbox interface {
	// Boxes returns the host's folder of boxes.
	Boxes() string
	// Enter mounts the box with that id at FixedRoot, and undoes what the last row did outside its box.
	Enter(id string) error
	// ForWriting returns a path by which the worker, and no step, can write to a path in the host's folder of boxes or its store.
	ForWriting(path string) string
	// Covers reports whether what the sandbox has at a path is not the host's.
	Covers(path string) bool
}
