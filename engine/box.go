package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/report"
)

// openBox is a box that a worker has open.
type openBox struct {
	*guest
	name    string // a lab's, or none for the trial's own
	spec    box.Spec
	from    *checkpoints.Built
	up      *Box              // set when it was up already
	env     map[string]string // what the files name
	written map[string]string // the journey's [env], before its placeholders are replaced
	ports   map[string]int
	told    int // how many of the trial's steps it has heard of
}

func (b *openBox) port(ctx context.Context, name string) (int, error) {
	if b.beside != nil {
		return b.beside.port(ctx, name)
	}
	if port, found := b.ports[name]; found {
		return port, nil
	}
	port, err := b.worker.Port(ctx, name)
	if err != nil {
		return 0, fault{err}
	}
	if b.ports == nil {
		b.ports = map[string]int{}
	}
	b.ports[name] = port
	return port, nil
}

// opening says what box to open.
type opening struct {
	from      *checkpoints.Built // to fork; nil is the empty box
	up        *Box               // a box that is up, in place of a new one
	env       map[string]string  // a journey's, over the project's
	unstaged  bool               // the product stays off its PATH
	guestHome string
}

// start opens the trial's own box, on the session's driver or where the box that is up lives.
func (t *trial) start(ctx context.Context, o opening) (err error) {
	var g *guest
	if o.up != nil {
		g, err = t.s.reach(ctx, o.up)
	} else {
		g, err = t.s.acquire(ctx, t.s.opts.Driver)
	}
	if err != nil {
		return err
	}
	t.box, err = t.open(ctx, g, "", o)
	return err
}

// open opens a box in g, as the trial's own when it has no name. On an error g is given up.
func (t *trial) open(ctx context.Context, g *guest, name string, o opening) (*openBox, error) {
	b := &openBox{guest: g, name: name, from: o.from, up: o.up, written: o.env, told: len(t.begun), spec: t.boxSpec(g, o)}
	// A call that is cut short would leave it unknown whether there is a box to remove.
	if _, err := g.worker.Open(context.WithoutCancel(ctx), b.spec); err != nil {
		return nil, errors.Join(err, t.s.vacate(context.WithoutCancel(ctx), g, boxGone))
	}
	// `journey ssh` must then find the product that last ran there. A named box is only visited.
	if o.up != nil && name == "" && t.s.product != nil && o.up.HostStage != t.s.product.Stage {
		o.up.Stage, o.up.Product, o.up.HostStage = g.stage, g.product, t.s.product.Stage
		if err := t.s.store(o.up); err != nil {
			t.s.observer.Notice("could not note the new product in box " + o.up.ID + ": " + err.Error())
		}
	}
	if err := t.furnish(ctx, b, o); err != nil {
		_, closeErr := t.close(ctx, b, closing{})
		return nil, errors.Join(err, closeErr)
	}
	return b, nil
}

func (t *trial) boxSpec(g *guest, o opening) box.Spec {
	spec := box.Spec{ID: box.NewID(), Stage: g.stage, RepoRoot: g.repoRoot, Product: g.product, Env: maps.Clone(t.s.passed), GuestHome: o.guestHome}
	if t.s.product != nil && !g.worker.Remote {
		spec.Program = t.s.product.Program
	}
	if o.unstaged {
		spec.Stage, spec.Product = "", nil
	}
	if o.from != nil {
		spec.Reuse = o.from.Digest
	}
	if o.up != nil {
		spec.ID, spec.Existing = o.up.ID, o.up.Root
	}
	if t.vars.secrets {
		maps.Copy(spec.Env, t.s.declared)
	}
	if t.s.cat.Project.Otbox() {
		spec.Env["OTBOX_BOX_ID"] = "otb_" + spec.ID
	}
	t.s.relocate(g, &spec)
	return spec
}

// furnish forks the checkpoint, and then sets the environment, which may use what that saved.
func (t *trial) furnish(ctx context.Context, b *openBox, o opening) (err error) {
	var saved map[string]any
	if o.up != nil {
		saved = o.up.Vars
	} else if o.from != nil {
		if saved, err = t.s.cache.Fork(ctx, b.worker, o.from); err != nil {
			return fmt.Errorf("forking %s: %w", o.from.Name, err)
		}
	}
	if err := t.s.anticipateTree(ctx, b); err != nil {
		return err
	}
	if b.name == "" {
		t.vars.layers[checkpointLayer].values = saved
		if err := t.vars.override(); err != nil {
			return err
		}
	}
	b.env = map[string]string{}
	if o.up != nil {
		maps.Copy(b.env, o.up.Env)
	}
	scope := t.top.view(ctx, b).placeholders()
	for _, written := range []map[string]string{t.s.cat.Project.Env, o.env} {
		for _, name := range slices.Sorted(maps.Keys(written)) {
			value, err := scope.Text(written[name])
			if err == nil {
				b.env[name] = value
			} else if _, isRow := o.env[name]; isRow || !t.mayLack(err) {
				return fmt.Errorf("%s under [env]: %w", name, err)
			}
		}
	}
	if len(b.env) == 0 {
		return nil
	}
	return b.worker.Configure(ctx, b.env)
}

// mayLack says whether a variable of the project's [env] is just left out for that error:
// it names what a checkpoint may not see, or a secret that this row does not use.
func (t *trial) mayLack(err error) bool {
	_, isSecret := errors.AsType[*secretError](err)
	return isSecret || t.vars.nonce == "" && statusOf(err) == failed
}

// closing says what becomes of a box.
type closing struct {
	// record, when set, keeps the box, and is filled in and stored.
	record *Box
	// onLeak is the record to use if a process has outlived the cleanup.
	onLeak  *Box
	recycle bool
	// last is called once the processes have ended, while the files are still there.
	last func(context.Context) error
}

// closed is what was found on the way out.
type closed struct {
	leaks []report.Leak
	kept  bool
}

// close ends a box's processes, collects its evidence, removes or keeps it, and gives up its guest.
func (t *trial) close(ctx context.Context, b *openBox, c closing) (out closed, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Minute)
	defer cancel()
	fate := &box.ReleaseOptions{Recycle: c.recycle}
	early := fate
	if c.record != nil || c.last != nil {
		early = nil
	}
	found, released, err := b.worker.Finish(ctx, early)
	for _, leak := range found.Leaks {
		out.leaks, fate.Recycle = append(out.leaks, report.Leak{PID: leak.PID, Command: t.s.Mask(leak.Command)}), false
		if c.onLeak != nil {
			c.record = c.onLeak
		}
	}
	if len(found.Stuck) > 0 {
		err = errors.Join(err, errors.New("these processes would not die: "+strings.Join(found.Stuck, "; ")))
	}
	leave := boxGone
	if !released && !b.worker.Lost() {
		err = errors.Join(err, t.collectEvidence(ctx, b, found.Evidence))
		if c.last != nil && err == nil {
			err = c.last(ctx)
		}
		if c.record != nil && b.up == nil {
			var keepErr error
			fate.Keep, keepErr = t.record(b, c.record)
			if b.from != nil && slices.ContainsFunc(t.s.cat.Chain(b.from.Name), isUncached) {
				fate.Secrets = t.s.secrets.Values() // what such a checkpoint was given must not outlast the run
			}
			err = errors.Join(err, keepErr)
		}
		releaseErr := b.worker.Release(ctx, *fate)
		if err, out.kept = errors.Join(err, releaseErr), fate.Keep != nil && releaseErr == nil; out.kept {
			leave = c.record.vacancy()
		} else if fate.Keep != nil {
			err = errors.Join(err, t.s.forget(c.record))
		}
	}
	if b.up != nil {
		leave = b.up.vacancy()
	}
	if err != nil {
		b.spoiled = true
	}
	return out, errors.Join(err, t.s.vacate(ctx, b.guest, leave))
}

// record stores what is needed to open a box again, and gives its marker.
func (t *trial) record(b *openBox, r *Box) (*box.Marker, error) {
	paths := b.worker.Box
	r.ID, r.Root, r.Project, r.Driver, r.Guest = paths.ID, paths.Root, paths.Project, b.driver, b.handle
	r.Stage, r.RepoRoot, r.Product, r.HostStage = paths.Stage, b.repoRoot, b.spec.Product, t.s.product.Stage
	r.Created = time.Now().UTC()
	if b.from != nil {
		r.Checkpoint, r.Source = b.from.Name, b.from.Source
	}
	r.Env, r.Vars = maps.Clone(b.env), t.vars.state()
	maps.DeleteFunc(r.Env, func(_, value string) bool { return t.s.Mask(value) != value })
	maps.DeleteFunc(r.Vars, func(_ string, value any) bool { return t.s.Mask(fmt.Sprint(value)) != fmt.Sprint(value) })
	if err := t.s.store(r); err != nil {
		return nil, err
	}
	marker := &box.Marker{ID: r.ID}
	if r.Run != "" {
		marker.Run = t.s.stateDir("runs", r.Run)
	}
	return marker, nil
}

// finish closes the trial's labs and then its own box.
func (t *trial) finish(ctx context.Context, c closing) (closed, error) {
	leaks, labErr := t.closeLabs(context.WithoutCancel(ctx))
	if len(leaks) > 0 && c.onLeak != nil {
		c.record = c.onLeak
	}
	out, err := t.close(ctx, t.box, c)
	out.leaks = append(leaks, out.leaks...)
	return out, errors.Join(labErr, err)
}
