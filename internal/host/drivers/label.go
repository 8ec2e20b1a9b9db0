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

// label is on everything that a driver makes, and says whose it is. An engine may be
// shared by users, machines and containers, where the same pid means another process.
type label struct {
	machine   string // and user
	boot      string
	namespace string
	process   process.Info
	run       string
}

func ownLabel() label {
	// Where one of these is missing, as on macOS, the others still tell.
	host, _ := os.Hostname()
	id, _ := os.ReadFile("/etc/machine-id")
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	self, _ := process.Inspect(os.Getpid())
	machine := sha256.Sum256([]byte(host + "\n" + string(id) + "\n" + strconv.Itoa(os.Getuid())))
	return label{machine: hex.EncodeToString(machine[:8]), boot: strings.TrimSpace(string(boot)), namespace: namespace, process: self}
}

func (l label) of(run string) label {
	l.run = run
	return l
}

func (l label) String() string {
	return url.Values{
		"journey": {labelVersion}, "machine": {l.machine}, "boot": {l.boot}, "namespace": {l.namespace}, "run": {l.run},
		"pid": {strconv.Itoa(l.process.PID)}, "start": {strconv.FormatUint(l.process.Start, 10)},
	}.Encode()
}

func parseLabel(text string) (l label, ours bool) {
	values, err := url.ParseQuery(strings.TrimSpace(text))
	pid, pidErr := strconv.Atoi(values.Get("pid"))
	start, startErr := strconv.ParseUint(values.Get("start"), 10, 64)
	l = label{values.Get("machine"), values.Get("boot"), values.Get("namespace"), process.Info{PID: pid, Start: start}, values.Get("run")}
	return l, errors.Join(err, pidErr, startErr) == nil && values.Get("journey") == labelVersion
}

// outlives says that other's run has surely ended. What cannot be known from here is taken to be alive.
func (l label) outlives(other label) bool {
	return l.machine == other.machine && (l.boot != other.boot || l.namespace == other.namespace && !other.process.Alive())
}

// abandoned says whether nobody can want the guest any more.
func (l label) abandoned(guest listed) bool {
	if guest.term == UntilDown || !l.outlives(guest.label) {
		return false
	}
	if guest.term != WithRun {
		return true
	}
	_, err := os.Stat(guest.label.run)
	return errors.Is(err, fs.ErrNotExist)
}
