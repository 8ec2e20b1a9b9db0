package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// systemVCalls has, for each table of System V objects, the system call that removes one.
var systemVCalls = map[string]uintptr{
	"/proc/sysvipc/shm": unix.SYS_SHMCTL,
	"/proc/sysvipc/msg": unix.SYS_MSGCTL,
	"/proc/sysvipc/sem": unix.SYS_SEMCTL,
}

// removeSystemVObjects removes the shared memory, the queues and the semaphores of this
// process's IPC namespace. Only the keeper may call it: elsewhere they would be the host's.
func removeSystemVObjects() error {
	for table, call := range systemVCalls {
		text, err := os.ReadFile(table)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A kernel may be built without them.
			return err
		}
		// Below a heading, each line starts with a key and an id.
		_, objects, _ := strings.Cut(string(text), "\n")
		for line := range strings.Lines(objects) {
			var key, id int
			if _, err := fmt.Sscan(line, &key, &id); err != nil {
				return fmt.Errorf("reading %s: %w", table, err)
			}
			// semctl takes the command third and the others second, but IPC_RMID is 0, as the unused arguments are.
			if _, _, errno := unix.Syscall(call, uintptr(id), unix.IPC_RMID, unix.IPC_RMID); errno != 0 {
				return fmt.Errorf("removing %d of %s: %w", id, table, errno)
			}
		}
	}
	return nil
}

// mountQueues returns the path of a folder that lists the POSIX message queues of this process's
// IPC namespace, or "" if the kernel has none. It is attached nowhere, and lasts as long as the process.
func mountQueues() (string, error) {
	config, err := unix.Fsopen("mqueue", unix.FSOPEN_CLOEXEC)
	if errors.Is(err, unix.ENODEV) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer unix.Close(config)
	if err := unix.FsconfigCreate(config); err != nil {
		return "", err
	}
	fd, err := unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, 0)
	return "/proc/self/fd/" + strconv.Itoa(fd), err
}

// removeQueues empties the folder that mountQueues returned.
func removeQueues(dir string) error {
	if dir == "" {
		return nil
	}
	queues, err := os.ReadDir(dir)
	for _, queue := range queues {
		err = errors.Join(err, os.Remove(dir+"/"+queue.Name()))
	}
	return err
}
