package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/platform"
)

// Command returns a command that runs this binary in a new sandbox and in a session of its own.
// Its SysProcAttr makes the namespaces, and must stay.
func Command(job Job) (*exec.Cmd, error) {
	cmd, err := keeperCommand(job)
	if err == nil {
		cmd.SysProcAttr.Setsid = true
	}
	return cmd, err
}

// rootCapabilities are those that root keeps in a sandbox: it can own, read and chown any file in
// its box, become another user and listen on any port, but not mount or change the machine.
const rootCapabilities uint64 = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
	1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

// keeperCommand returns the command that starts the keeper in new namespaces.
func keeperCommand(job Job) (*exec.Cmd, error) {
	attr := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
		// Without these, a user other than root would lose every capability as the keeper starts.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP},
	}
	if job.makesNetwork() {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	var err error
	if os.Getuid() == 0 {
		err = mapEveryone(attr, &job)
	}
	var linkErr error
	job.OuterMounts, linkErr = os.Readlink(mountNamespace)
	if err := errors.Join(err, linkErr); err != nil {
		return nil, err
	}
	cmd, err := job.command(keeperStage)
	if err == nil {
		cmd.SysProcAttr = attr
	}
	return cmd, err
}

// mapEveryone gives root's sandbox all the users and groups that root may become, so that files keep their owners.
func mapEveryone(attr *syscall.SysProcAttr, job *Job) error {
	var own [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &own[0]); err != nil {
		return fmt.Errorf("reading our capabilities: %w", err)
	}
	job.Capabilities = uint64(own[0].Effective) & rootCapabilities
	const needed = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	if job.Capabilities&needed != needed {
		return nil
	}
	var uidErr, gidErr error
	attr.UidMappings, uidErr = identityMap("/proc/self/uid_map")
	attr.GidMappings, gidErr = identityMap("/proc/self/gid_map")
	setgroups, err := os.ReadFile("/proc/self/setgroups")
	attr.GidMappingsEnableSetgroups = strings.TrimSpace(string(setgroups)) == "allow"
	return errors.Join(uidErr, gidErr, err)
}

// identityMap maps each id of this process's own map to itself.
func identityMap(file string) (ranges []syscall.SysProcIDMap, err error) {
	text, err := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
	}
	return ranges, err
}

// Launcher returns a plain command that starts the sandbox and waits for it. It costs one
// more process than Command, but the caller may set its SysProcAttr, and the job may have Beside.
func Launcher(job Job) (*exec.Cmd, error) {
	cmd, err := job.command(launcherStage)
	if err != nil || job.Beside == 0 {
		return cmd, err
	}
	// Only a program with a single thread can join a user namespace, which rules out this one.
	nsenter, err := exec.LookPath("nsenter")
	if err != nil {
		return nil, errors.New("a second box on a sandbox's network needs nsenter: install util-linux")
	}
	join := []string{"--target", strconv.Itoa(job.Beside), "--user", "--net", "--preserve-credentials", "--"}
	return exec.Command(nsenter, append(join, cmd.Args...)...), nil
}

// command returns the command that runs one stage of the job.
func (j Job) command(stage string) (*exec.Cmd, error) {
	if !platform.Current().Namespaces {
		return nil, errNotLinux
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(j)
	return exec.Command(self, Mode, stage, string(text)), err
}
