package process

import (
	"os"
	"slices"
	"time"
)

// EndRecorded ends those of the processes that still run, and their descendants.
func EndRecorded(recorded []Info) {
	terminate(func() []Info { return treesOf(recorded) })
}

// EndWithEnv ends the other processes that were started with entry, as name=value, in their environment,
// and their descendants. It looks until none is left, since they may start more meanwhile.
func EndWithEnv(entry string) {
	terminate(func() []Info { return treesOf(withEnv(entry)) })
}

// treesOf returns those of the roots that still run, and their descendants.
func treesOf(roots []Info) (all []Info) {
	for _, i := range roots {
		if i.Alive() {
			all = append(all, i)
			all = append(all, withoutZombies(system().below(i.PID))...)
		}
	}
	return all
}

// maxListings bounds withEnv on a machine that starts processes all the time.
const maxListings = 12

// withEnv returns the other processes that have entry in their environment. One listing is not enough: a process
// can fork and exit before it is read, and one in the middle of an exec shows no environment. So it lists them
// again until there is none that it has not read.
func withEnv(entry string) (found []Info) {
	read := map[int]bool{os.Getpid(): true}
	for listing := range maxListings {
		// The table comes first: if a pid is reused before its environment is read, Alive rejects the result.
		unread := slices.DeleteFunc(processTable(), func(i Info) bool { return read[i.PID] })
		if len(unread) == 0 {
			break
		}
		for _, i := range unread {
			wasBusy := system().isBusy(i)
			_, env := argumentsOf(i.PID)
			read[i.PID] = len(env) > 0 && env[0] != "" || !wasBusy
			if slices.Contains(env, entry) {
				found = append(found, i)
			}
		}
		if len(found) > 0 {
			break // the caller comes back once these are gone
		}
		time.Sleep(time.Duration(listing) * time.Millisecond)
	}
	return found
}
