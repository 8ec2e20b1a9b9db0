package sandbox

// Mode is the argument that makes this binary run Main.
const Mode = "__sandbox"

// Job is a sandbox to start, and what to run in it.
type Job struct {
	*Plan
	// Args are the arguments of this binary in the sandbox. With none, the sandbox is only made.
	Args []string
	// Box is the id of the box to run in. If it is empty, Args start a worker, which calls Join.
	Box string
	// Beside is the pid of another sandbox's keeper, whose network this one shares.
	Beside int

	// Capabilities are the bits of those that the processes keep. OuterMounts names the mount
	// namespace that the keeper was started from. This package sets both.
	Capabilities uint64
	OuterMounts  string
}

func (j Job) makesNetwork() bool { return !j.HostNetwork && j.Beside == 0 }
