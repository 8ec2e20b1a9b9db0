package drivers

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/suggest"
)

// The drivers' names, as flags and files spell them.
const (
	Local   = "local"
	Sandbox = "sandbox"
	Docker  = "docker"
	SSH     = "ssh"
	Lima    = "lima"
)

// Traits are the ways in which drivers differ. Code outside this package asks
// for a trait, and never compares a driver's name.
type Traits struct {
	// GuestPerBox means that each box gets a new guest, since a step may change anything in it.
	// Otherwise the boxes of a run are folders on one shared machine.
	GuestPerBox bool
	// SeesHostFiles means that the repository and the staged product are at the host's own paths,
	// so nothing has to be uploaded.
	SeesHostFiles bool
	// Walled means that a box on this machine has walls, a network of its own, and another path inside than outside.
	Walled bool
	// TakesImage means that guests are made from an image or template, and that a lab gets a guest of its own.
	TakesImage bool
	// Tier1 means that tier 1 journeys run on it without being asked for.
	Tier1 bool
	// Publishes means that a lab's ports can be published on the host.
	Publishes bool
	// BootTime is how long a guest may take to start. It is added to the default timeout of a step that starts or stops one.
	BootTime time.Duration
}

// entry is one row of the table of drivers.
type entry struct {
	name   string
	alias  string
	traits Traits
	open   func(deps) Driver
}

// deps is what a driver is made from.
type deps struct {
	config   Config
	repoRoot string
	builds   *builds
	label    func() label
	notice   func(string)
	trace    func() *os.File // returns this driver's trace file: see tracePrefix
}

var table = []entry{
	{name: Local, traits: Traits{SeesHostFiles: true}, open: newLocal},
	{name: Sandbox, traits: Traits{SeesHostFiles: true, Walled: true}, open: newSandbox},
	{name: Docker, traits: Traits{GuestPerBox: true, TakesImage: true, Publishes: true}, open: newDocker},
	{name: SSH, alias: "remote", traits: Traits{Tier1: true}, open: newSSH},
	{name: Lima, traits: Traits{TakesImage: true, BootTime: limaBootTime}, open: newLima},
}

// find returns the row for a name or an alias. The empty name is the first row.
func find(name string) (entry, bool) {
	at := slices.IndexFunc(table, func(e entry) bool { return name == "" || name == e.name || name == e.alias })
	if at < 0 {
		return entry{}, false
	}
	return table[at], true
}

// Names returns the names of all drivers.
func Names() []string {
	names := make([]string, len(table))
	for i, e := range table {
		names[i] = e.name
	}
	return names
}

// Canonical returns a driver's own name for an alias, and local for the empty name.
func Canonical(name string) string {
	if e, found := find(name); found {
		return e.name
	}
	return name
}

// CheckName returns an error unless name is a driver's.
func CheckName(name string) error {
	if _, found := find(name); found {
		return nil
	}
	if name == "podman" {
		return errors.New(`there is no driver "podman": use docker, with command = "podman" under [drivers.docker]`)
	}
	return fmt.Errorf("there is no driver %q%s: the drivers are %s", name, suggest.Hint(name, Names()), strings.Join(Names(), ", "))
}

// TraitsOf returns the traits of a driver. An unknown driver has none.
func TraitsOf(name string) Traits {
	e, _ := find(name)
	return e.traits
}
