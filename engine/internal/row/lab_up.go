package row

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/steps"
)

// ownBoxHost is the host name by which labs reach a row's own box, if that is a container too.
const ownBoxHost = "box"

// defaultImageDriver serves a lab that names an image or a guest to attach, and no driver.
const defaultImageDriver = drivers.Docker

// newLab returns the entry for a lab that is about to come up.
func (a labActions) newLab(name string) (*lab, error) {
	l := a.labs.find(name)
	if l == nil {
		l = &lab{}
		a.labs.all = append(a.labs.all, l)
	} else if l.box != nil {
		return nil, fmt.Errorf("lab %s is up already", name)
	}
	*l = lab{name: name}
	return l, nil
}

func (a labActions) Up(ctx context.Context, name string, spec steps.LabSpec) (steps.LabState, error) {
	l, err := a.newLab(name)
	if err != nil {
		return steps.LabState{}, err
	}
	l.spec = spec
	site, err := a.siteOf(spec)
	if err != nil {
		return steps.LabState{}, err
	}
	open := func(origin *checkpoints.Built) error { return a.openLab(ctx, l, site, origin) }
	if spec.From == "" {
		err = open(nil)
	} else {
		err = withCheckpoint(ctx, a.deps, site, spec.From, open)
	}
	if err != nil {
		return steps.LabState{}, err
	}
	state, err := a.waitUntilReady(ctx, l)
	if err != nil {
		_, removeErr := a.removeLab(ctx, l)
		a.labs.removeErr = errors.Join(a.labs.removeErr, removeErr)
	}
	return state, err
}

func (a labActions) openLab(ctx context.Context, l *lab, site pool.Site, origin *checkpoints.Built) error {
	lease, err := a.leaseFor(ctx, l, site)
	if errors.Is(err, drivers.ErrNotRemoved) && ctx.Err() != nil { // the step itself reports only its timeout
		a.labs.removeErr = errors.Join(a.labs.removeErr, err)
	}
	if err != nil {
		return err
	}
	l.box, err = a.openBox(ctx, lease, boxOptions{name: l.name, origin: origin, env: a.box.journeyEnv})
	return err
}

// siteOf returns where a lab goes: by default on the driver of the row's own box.
func (a labActions) siteOf(spec steps.LabSpec) (pool.Site, error) {
	needsImage := spec.Image != "" || len(spec.Mounts) > 0 || len(spec.Command) > 0
	driver := a.box.lease.Driver
	if spec.Driver != "" {
		driver = drivers.Canonical(spec.Driver)
	} else if needsImage {
		driver = defaultImageDriver
	}
	if err := drivers.CheckName(driver); err != nil {
		return pool.Site{}, err
	}
	if needsImage && !drivers.TraitsOf(driver).TakesImage {
		return pool.Site{}, fmt.Errorf(`a %s lab is a folder, and takes no image, mounts or command: use driver = %q`, driver, defaultImageDriver)
	}
	if len(spec.Publish) > 0 && !drivers.TraitsOf(driver).Publishes {
		return pool.Site{}, fmt.Errorf(`a %s lab cannot publish a port: leave publish out, or use driver = %q`, driver, defaultImageDriver)
	}
	return pool.Site{Driver: driver, Image: spec.Image}, nil
}

// bootTime returns how long a lab's guest may take to start, given the driver that its step names.
func (e *Execution) bootTime(name, driver string) time.Duration {
	if name == "" {
		return 0
	}
	if l := e.labs.find(name); l != nil && l.box != nil {
		return l.box.lease.Traits.BootTime
	}
	return drivers.TraitsOf(cmp.Or(driver, e.box.lease.Driver)).BootTime
}

// leaseFor returns a guest of the lab's own where the driver makes guests, and else a worker on the shared machine.
func (a labActions) leaseFor(ctx context.Context, l *lab, site pool.Site) (*pool.Lease, error) {
	if !drivers.TraitsOf(site.Driver).TakesImage {
		return a.deps.Pool.AcquireBeside(ctx, site, a.box.lease)
	}
	guest := drivers.Spec{Image: l.spec.Image, Lab: l.name, Command: l.spec.Command, Publish: l.spec.Publish}
	for _, mount := range l.spec.Mounts {
		from, err := a.hostPath(mount.From)
		if err != nil {
			return nil, fmt.Errorf("mounting %s: %w", mount.From, err)
		}
		guest.Mounts = append(guest.Mounts, drivers.Mount{From: from, To: mount.To, Writable: mount.Writable})
	}
	if err := a.deps.Pool.CheckSite(ctx, site); err != nil {
		return nil, err
	}
	if a.deps.Pool.HasNetworks(ctx, site.Driver) {
		if err := a.ensureNetwork(ctx, site.Driver); err != nil {
			return nil, err
		}
		guest.Network = a.labs.network.Guest()
	}
	lease, err := a.deps.Pool.Create(ctx, site.Driver, guest)
	if err != nil {
		return nil, err
	}
	if err := checkCommandExists(ctx, lease, l.spec.Command); err != nil {
		return nil, errors.Join(err, lease.Release(ctx, pool.Discard))
	}
	return lease, nil
}

// checkCommandExists refuses a lab's command that cannot have started, which otherwise only the container's log would show.
// It ignores a relative path, which depends on the image's working folder.
func checkCommandExists(ctx context.Context, lease *pool.Lease, command []string) error {
	if len(command) == 0 || strings.Contains(command[0], "/") && !filepath.IsAbs(command[0]) {
		return nil
	}
	found, err := transfer.Installed(ctx, lease.Worker, command[0])
	if err == nil && found.Path == "" {
		err = fmt.Errorf("the lab's command %q is not in its image or mounts: to run the product there, use a service step with on", command[0])
	}
	return err
}

// hostPath returns the host's path for the source of a mount. A remote box's {repo_root} and {stage} stand for the host's.
func (a labActions) hostPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.cat.Root, path)
	} else if a.box.Remote() {
		dirs := a.box.Paths()
		if rest, inside := paths.Below(dirs.RepoRoot, path); inside {
			path = filepath.Join(a.cat.Root, rest)
		} else if rest, inside := paths.Below(dirs.Stage, path); inside && dirs.Stage != "" {
			path = filepath.Join(a.deps.Pool.Product.Stage, rest)
		} else if paths.Contains(dirs.Root, path) {
			return "", errors.New("it is in a remote box, and only the host's paths can be mounted: use a copy step")
		}
	}
	_, err := os.Stat(path)
	return path, err
}

// ensureNetwork makes the labs' private network once, and puts the row's own box on it.
func (a labActions) ensureNetwork(ctx context.Context, driver string) error {
	if a.labs.network != nil {
		return nil
	}
	network, err := a.deps.Pool.NewNetwork(ctx, driver)
	if err != nil {
		return err
	}
	a.labs.network = network
	return network.Join(ctx, a.box.lease, ownBoxHost)
}
