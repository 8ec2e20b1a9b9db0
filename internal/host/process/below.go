package process

// Below lists the living descendants of a process, parents first.
func Below(pid int) []Info { return withoutZombies(system().below(pid)) }

// EndWithOrphans is like End, but also ends what has detached from the process.
// earlier is what Descendants returned just before the process was started.
func (p *Process) EndWithOrphans(earlier []Info) {
	terminate(func() []Info { return startedBy(p.PID, earlier) })
	<-p.done
}
