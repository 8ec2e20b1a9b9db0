package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/journey/journey/internal/base/platform"
)

var errNotLinux = errors.New("it needs Linux")

// Probe makes a sandbox with the default walls, and returns an error with the remedy if this machine does not allow that.
func Probe(boxes string) error {
	if !platform.Current().Namespaces {
		return fmt.Errorf(`the sandbox does not work here (%w): use --driver local or docker, or write driver = ["sandbox", "local"] in journey.toml`, errNotLinux)
	}
	plan, err := NewPlan(Settings{Boxes: boxes})
	if err != nil {
		return err
	}
	var printed []byte
	cmd, err := Command(Job{Plan: plan})
	if err == nil {
		printed, err = cmd.CombinedOutput()
	}
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("the kernel made no namespaces: %w", refusal.Err) // It names this binary, which is not at fault.
	}
	cause := cmp.Or(strings.TrimPrefix(strings.TrimSpace(string(printed)), failurePrefix), err.Error())
	self, _ := os.Executable() // NewPlan has checked it.
	// What follows the first colon of one of our errors is what to do.
	return fmt.Errorf("the sandbox does not work here (%s): %s", strings.ReplaceAll(cause, ": ", ", "), remedy(os.DirFS("/"), self, cause))
}

// failurePrefix starts the line in which the keeper says why it failed.
const failurePrefix = "journey: making the sandbox: "

// remedy returns what allows namespaces on the machine whose files are in root. self is the path of this binary.
func remedy(root fs.FS, self, cause string) string {
	setting := func(name string) string {
		text, _ := fs.ReadFile(root, "proc/sys/"+strings.ReplaceAll(name, ".", "/")) // Most kernels lack some of them.
		return strings.TrimSpace(string(text))
	}
	exists := func(name string) bool {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	switch {
	case setting("user.max_user_namespaces") == "0":
		return "user namespaces are turned off: run `sudo sysctl -w user.max_user_namespaces=15000`"
	case setting("kernel.unprivileged_userns_clone") == "0":
		return "user namespaces are for root only: run `sudo sysctl -w kernel.unprivileged_userns_clone=1`"
	case strings.Contains(cause, "function not implemented"):
		return "it needs Linux 5.12 or later"
	case exists(".dockerenv") || exists("run/.containerenv"):
		return "this container forbids namespaces: start it with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
			"--security-opt systempaths=unconfined`, or use --driver local, since the container has walls already"
	case setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
		return fmt.Sprintf("AppArmor forbids user namespaces: run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`, or allow journey alone: "+
			"write `abi <abi/4.0>, profile journey %q flags=(unconfined) { userns, }` to /etc/apparmor.d/journey, "+
			"and run `sudo apparmor_parser -r /etc/apparmor.d/journey`", self)
	}
	return "this process may not make user namespaces, as in a container or in another sandbox: run journey outside it, or use --driver local"
}
