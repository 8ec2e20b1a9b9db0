package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/steps"
)

// ownHost is how labs reach a row's own box, where that is a container too.
const ownHost = "box"

// enter gives the place of a lab that is about to come up.
func (t labs) enter(name string) (*lab, error) {
	l := t.labs.find(name)
	if l == nil {
		l = &lab{}
		t.labs.all = append(t.labs.all, l)
	} else if l.box != nil {
		return nil, fmt.Errorf("lab %s is up already", name)
	}
	*l = lab{name: name}
	return l, nil
}

func (t labs) Up(ctx context.Context, name string, spec steps.LabSpec) (state steps.LabState, err error) {
	l, err := t.enter(name)
	if err != nil {
		return state, err
	}
	where, err := t.siteOf(spec)
	if err != nil {
		return state, err
	}
	o := opening{env: t.box.written}
	if spec.From != "" {
		if o.from, err = t.s.checkpointAt(ctx, where, spec.From); err != nil {
			return state, err
		}
	}
	g, err := t.labGuest(ctx, name, where, spec)
	if errors.Is(err, drivers.ErrNotRemoved) && ctx.Err() != nil { // the step itself only tells of its timeout
		t.labs.stuck = errors.Join(t.labs.stuck, err)
	}
	if err != nil {
		return state, err
	}
	l.spec, g.beside = spec, t.box
	if l.box, err = t.open(ctx, g, name, o); err != nil {
		return state, err
	}
	if state, err = t.await(ctx, l); err != nil {
		_, downErr := t.takeDown(ctx, l)
		t.labs.stuck = errors.Join(t.labs.stuck, downErr)
	}
	return state, err
}

func (t labs) siteOf(spec steps.LabSpec) (site, error) {
	where := site{cmp.Or(spec.Driver, t.box.driver), spec.Image}
	where.driver = drivers.Canonical(where.driver)
	if spec.Image != "" || len(spec.Mounts)+len(spec.Command) > 0 {
		if spec.Driver == "" {
			where.driver = drivers.Docker
		} else if where.driver == drivers.Local || where.driver == drivers.SSH {
			return where, fmt.Errorf(`a %s lab is a folder, and takes no image, mounts or command: use driver = "docker"`, where.driver)
		}
	}
	return where, drivers.CheckName(where.driver)
}

// checkpointAt gives a checkpoint as it is on a lab's image.
func (s *Session) checkpointAt(ctx context.Context, where site, name string) (*checkpoints.Built, error) {
	if s.cat.Checkpoints[name] == nil {
		return nil, fmt.Errorf("there is no checkpoint %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(s.cat.Checkpoints))))
	}
	platform, err := s.platformAt(ctx, where)
	if err != nil {
		return nil, err
	}
	return s.cache.Get(ctx, name, platform,
		func(ctx context.Context, cp *catalogue.Checkpoint, parent *checkpoints.Built, b *checkpoints.Build) error {
			return s.build(ctx, func(ctx context.Context) (*guest, error) { return s.acquireAt(ctx, where) }, cp, parent, b)
		})
}

func (t labs) labGuest(ctx context.Context, name string, where site, spec steps.LabSpec) (*guest, error) {
	if where.driver == drivers.Local || where.driver == drivers.SSH {
		return t.s.acquireAt(ctx, where)
	}
	wanted := drivers.Spec{Image: spec.Image, Lab: name, Command: spec.Command}
	for _, mount := range spec.Mounts {
		from, err := t.onHost(mount.From)
		if err != nil {
			return nil, fmt.Errorf("mounting %s: %w", mount.From, err)
		}
		wanted.Mounts = append(wanted.Mounts, drivers.Mount{From: from, To: mount.To, Writable: mount.Writable})
	}
	// A missing engine or image shows here, before anything is made.
	via, err := t.s.drivers().Get(ctx, where.driver)
	if err == nil {
		_, err = via.Platform(ctx, where.image)
	}
	if err != nil {
		return nil, err
	}
	if wanted.Network, err = t.network(ctx, where.driver, via); err != nil {
		return nil, err
	}
	g, err := t.s.create(ctx, where.driver, wanted)
	if err != nil {
		return nil, err
	}
	if err := hasCommand(ctx, g, spec.Command); err != nil {
		return nil, errors.Join(err, t.s.vacate(ctx, g, boxGone))
	}
	return g, nil
}

// hasCommand refuses a command that never started, which only the container's log would tell.
// A path that depends on the image's working folder is not looked at.
func hasCommand(ctx context.Context, g *guest, command []string) error {
	if len(command) == 0 || strings.Contains(command[0], "/") && !filepath.IsAbs(command[0]) {
		return nil
	}
	found, err := transfer.Installed(ctx, g.worker, command[0])
	if err == nil && found.Path == "" {
		err = fmt.Errorf("the lab's command %q is not in its image or mounts: to run the product there, use a service step with on", command[0])
	}
	return err
}

// onHost gives the host's path for a mount. A remote box's {repo_root} and {stage} stand for the host's.
func (t labs) onHost(path string) (string, error) {
	switch paths := t.box.worker.Box; {
	case !filepath.IsAbs(path):
		path = filepath.Join(t.s.cat.Root, path)
	case t.box.via == nil:
	case within(paths.RepoRoot, path):
		path = t.s.cat.Root + strings.TrimPrefix(path, paths.RepoRoot)
	case paths.Stage != "" && within(paths.Stage, path):
		path = t.s.product.Stage + strings.TrimPrefix(path, paths.Stage)
	case within(paths.Root, path):
		return "", errors.New("it is in a remote box, and only the host's paths can be mounted: use a copy step")
	}
	_, err := os.Stat(path)
	return path, err
}

// network gives the private network of the trial's labs, where their driver has such a thing.
func (t labs) network(ctx context.Context, driver string, via drivers.Driver) (_ drivers.Guest, err error) {
	networker, has := via.(drivers.Networker)
	if !has {
		return drivers.Guest{}, nil
	}
	if t.labs.via != nil {
		return t.labs.network, nil
	}
	if t.labs.network, err = networker.Network(ctx); err != nil {
		return drivers.Guest{}, err
	}
	if t.labs.via = via; t.box.driver == driver {
		err = networker.Join(ctx, t.labs.network, t.box.at, ownHost)
	}
	return t.labs.network, err
}

func (t labs) Attach(ctx context.Context, name, driver, target, user string) (state steps.LabState, err error) {
	l, err := t.enter(name)
	if err != nil {
		return state, err
	}
	g := &guest{driver: drivers.Canonical(cmp.Or(driver, drivers.Docker)), beside: t.box}
	if g.via, err = t.s.drivers().Get(ctx, g.driver); err != nil {
		return state, err
	}
	if g.at, err = g.via.Attach(ctx, target, user); err != nil {
		return state, err
	}
	if err := g.connect(ctx); err != nil {
		return state, errors.Join(err, t.s.vacate(ctx, g, boxGone))
	}
	if g, err = t.s.supplied(ctx, g); err != nil {
		return state, err
	}
	l.attached = true
	if l.box, err = t.open(ctx, g, name, opening{env: t.box.written, guestHome: cmp.Or(g.worker.Hello.Home, "/")}); err != nil {
		return state, err
	}
	return t.Status(ctx, name)
}
