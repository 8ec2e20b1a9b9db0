package drivers

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/host/process"
)

const (
	labelKey     = "dev.journey.owner"
	labelVersion = "1"
)

// label is attached to everything that a driver makes, and identifies the journey process
// that made it. A pid is not enough: a container engine may be shared by several users,
// machines and containers, where the same pid means another process.
type label struct {
	machine   string // a hash of the host and the user
	boot      string // the kernel's boot id
	namespace string // the pid namespace
	process   process.Info
	run       string // see Spec.Run
}

// ownLabel returns the label of this process.
func ownLabel() label {
	// Where one of these is missing, as on macOS, the others are enough.
	host, _ := os.Hostname()
	id, _ := os.ReadFile("/etc/machine-id")
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	self, _ := process.Inspect(os.Getpid())
	machine := sha256.Sum256([]byte(host + "\n" + string(id) + "\n" + strconv.Itoa(os.Getuid())))
	return label{
		machine:   hex.EncodeToString(machine[:8]),
		boot:      strings.TrimSpace(string(boot)),
		namespace: namespace,
		process:   self,
	}
}

func (l label) withRun(run string) label {
	l.run = run
	return l
}

func (l label) String() string {
	return url.Values{
		"journey":   {labelVersion},
		"machine":   {l.machine},
		"boot":      {l.boot},
		"namespace": {l.namespace},
		"run":       {l.run},
		"pid":       {strconv.Itoa(l.process.PID)},
		"start":     {strconv.FormatUint(l.process.Start, 10)},
	}.Encode()
}

// parseLabel reads what String wrote, and reports whether text is a label of ours.
func parseLabel(text string) (l label, ours bool) {
	values, err := url.ParseQuery(strings.TrimSpace(text))
	pid, pidErr := strconv.Atoi(values.Get("pid"))
	start, startErr := strconv.ParseUint(values.Get("start"), 10, 64)
	l = label{
		machine:   values.Get("machine"),
		boot:      values.Get("boot"),
		namespace: values.Get("namespace"),
		process:   process.Info{PID: pid, Start: start},
		run:       values.Get("run"),
	}
	return l, errors.Join(err, pidErr, startErr) == nil && values.Get("journey") == labelVersion
}

// outlives reports whether other's process has certainly ended. One that l cannot see counts as alive.
func (l label) outlives(other label) bool {
	if l.machine != other.machine {
		return false
	}
	if l.boot != other.boot {
		return true
	}
	return l.namespace == other.namespace && !other.process.Alive()
}

// abandoned reports whether a sweep may remove guest: its maker has ended, and it is not being kept.
func (l label) abandoned(guest labelledGuest) bool {
	if guest.term == UntilDown || !l.outlives(guest.label) {
		return false
	}
	if guest.term != WithRun {
		return true
	}
	_, err := os.Stat(guest.label.run)
	return errors.Is(err, fs.ErrNotExist)
}
