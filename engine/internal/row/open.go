package row

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/cover"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// OpenOptions say what box to open, and how steps run in it.
type OpenOptions struct {
	// Label names the execution in reports.
	Label string
	// Scope holds its variables.
	Scope *scope.Scope
	// Names are the variables that its file may use. The default is the project's.
	Names *variables.Names
	// Env is a journey's [env], which overrides the project's.
	Env map[string]string
	// Network is its file's network key, which overrides the project's.
	Network string

	// At most one of these is set. With none, the box is new and empty.
	Checkpoint string             // a checkpoint to fork, which is built if need be
	Snapshot   *checkpoints.Built // a snapshot to fork
	Existing   *pool.Record       // a box that is up or kept

	// Interceptor, if set, sees every call of the product in PhaseSteps.
	Interceptor Interceptor
	// MaxWait, if set, bounds every timeout and every retry.
	MaxWait time.Duration

	// onCheckpoint is told which build of Checkpoint is forked.
	onCheckpoint func(*checkpoints.Built)
	tracing      tracing
}

func (o OpenOptions) names(cat *catalogue.Catalogue) *variables.Names {
	if o.Names == nil {
		return cat.Names
	}
	return o.Names
}

// Open opens a box and returns its Execution, which the caller must close.
// If a checkpoint's steps fail, the error is a *BuildError.
func Open(ctx context.Context, deps Deps, o OpenOptions) (*Execution, error) {
	site := pool.Site{Driver: deps.Driver, Network: o.Network}
	if o.Checkpoint == "" {
		return openAt(ctx, deps, site, o, boxOptions{origin: o.Snapshot, existing: o.Existing, env: o.Env})
	}
	var e *Execution
	err := withCheckpoint(ctx, deps, site, o.Checkpoint, func(built *checkpoints.Built) (err error) {
		if o.onCheckpoint != nil {
			o.onCheckpoint(built)
		}
		e, err = openAt(ctx, deps, site, o, boxOptions{origin: built, env: o.Env})
		return err
	})
	return e, err
}

func openAt(ctx context.Context, deps Deps, site pool.Site, o OpenOptions, own boxOptions) (*Execution, error) {
	e := newExecution(deps, o)
	var lease *pool.Lease
	var err error
	if own.existing != nil {
		lease, err = deps.Pool.Reopen(ctx, own.existing, site.Network)
	} else {
		lease, err = deps.Pool.Acquire(ctx, site)
	}
	if err != nil {
		return nil, err
	}
	if e.box, err = e.openBox(ctx, lease, own); err != nil {
		return nil, err
	}
	return e, nil
}

// boxOptions describe one box of an execution.
type boxOptions struct {
	name           string             // empty for the execution's own box
	origin         *checkpoints.Built // what to fork; nil for an empty box
	existing       *pool.Record       // a box that is up, instead of a new one
	env            map[string]string  // the journey's [env]
	onlyFiles      bool               // bring nothing to the existing box, since no step runs there
	withoutProduct bool               // keep the product off its PATH
	guestHome      string             // use the guest's own home folder
}

// openBox opens a box with a lease. On an error it releases the lease.
func (e *Execution) openBox(ctx context.Context, lease *pool.Lease, o boxOptions) (*openBox, error) {
	spec := e.boxSpec(lease, o)
	b := &openBox{
		Box:        workerBox{lease.Worker},
		lease:      lease,
		name:       o.name,
		spec:       spec,
		product:    lease.Product,
		origin:     o.origin,
		existing:   o.existing,
		onlyFiles:  o.onlyFiles,
		repoSynced: o.onlyFiles,
		journeyEnv: o.env,
		hostRepo:   e.cat.Root,
		stepsSeen:  len(e.started),
	}
	if o.name != "" {
		b.portOwner = e.box
	}
	// If this call were cut short, we would not know whether there is a box to remove.
	if _, err := lease.Worker.Open(context.WithoutCancel(ctx), spec); err != nil {
		return nil, errors.Join(err, lease.Release(ctx, pool.Discard))
	}
	if o.existing != nil && !o.onlyFiles {
		e.recordNewProduct(o.existing, lease)
	}
	if err := e.populate(ctx, b); err != nil {
		_, closeErr := e.closeBox(ctx, b, CloseOptions{})
		return nil, errors.Join(err, closeErr)
	}
	return b, nil
}

func (e *Execution) boxSpec(lease *pool.Lease, o boxOptions) box.Spec {
	spec := box.Spec{
		ID:        box.NewID(),
		Stage:     lease.Stage,
		RepoRoot:  lease.RepoRoot,
		Product:   lease.Product,
		Env:       maps.Clone(e.deps.Project.PassedEnv),
		GuestHome: o.guestHome,
	}
	if staged := e.deps.Pool.Product; staged != nil && lease.Traits.SeesHostFiles {
		spec.Program = staged.Program
	}
	if !lease.Traits.SeesHostFiles {
		spec.GuestEnv = e.cat.Project.Drivers.GuestEnv
	}
	if o.withoutProduct {
		spec.Stage, spec.Product = "", nil
	}
	if o.origin != nil {
		spec.Reuse = o.origin.Digest
	}
	if o.existing != nil {
		spec.ID, spec.Existing = o.existing.ID, o.existing.Root
	}
	if e.vars.SeesSecrets {
		maps.Copy(spec.Env, e.deps.Project.SecretEnv)
	}
	if e.cat.Project.Otbox() {
		spec.Env["OTBOX_BOX_ID"] = "otb_" + spec.ID
	}
	lease.RelocateProduct(&spec)
	return spec
}

// recordNewProduct updates the record of a box that is up, so that `journey ssh` finds the product that last ran there.
func (e *Execution) recordNewProduct(r *pool.Record, lease *pool.Lease) {
	staged := e.deps.Pool.Product
	if staged == nil || r.HostStage == staged.Stage {
		return
	}
	r.Stage, r.Product, r.HostStage = lease.Stage, lease.Product, staged.Stage
	if err := e.deps.Pool.Records.Store(r); err != nil {
		e.deps.Events.Notice("could not note the new product in box " + r.ID + ": " + err.Error())
	}
}

// populate forks the box's checkpoint, and then sets its environment, which may use what the checkpoint saved.
func (e *Execution) populate(ctx context.Context, b *openBox) error {
	var saved map[string]any
	if b.existing != nil {
		saved = b.existing.Vars
		if err := e.maskLogins(ctx, b); err != nil {
			return err
		}
	} else if b.origin != nil {
		e.vars.InheritSecrets(b.origin.Name)
		e.forkWarnings = append(e.forkWarnings, b.origin.Warnings()...)
		var err error
		if saved, err = e.deps.Cache.Fork(ctx, b.lease.Worker, b.origin); err != nil {
			return fmt.Errorf("forking %s: %w", b.origin.Name, err)
		}
	}
	if b.Remote() && e.startsWithRepoPaths(b) {
		if err := b.EnsureRepo(ctx); err != nil {
			return err
		}
	}
	if b.name == "" {
		e.vars.SetCheckpointValues(saved)
		if err := e.vars.ApplyOverrides(); err != nil {
			return err
		}
	}
	if err := e.startTrace(ctx, b); err != nil {
		return err
	}
	if err := e.setEnv(ctx, b); err != nil || e.deps.Cover == nil {
		return err
	}
	// A checkpoint does not count, or the total would depend on what was cached.
	isRow := e.vars.HasNonce()
	dir, err := cover.Start(ctx, b.lease.Worker, isRow)
	if isRow {
		b.coverDir = dir
	}
	return err
}

func (e *Execution) setEnv(ctx context.Context, b *openBox) error {
	b.env = map[string]string{}
	if b.existing != nil {
		maps.Copy(b.env, b.existing.Env)
	}
	placeholders := e.top.resolver(ctx, b).Placeholders()
	for _, table := range []map[string]string{e.cat.Project.Env, b.journeyEnv} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			value, err := placeholders.Text(table[name])
			if err == nil {
				b.env[name] = value
				continue
			}
			_, journeySetsIt := b.journeyEnv[name]
			if journeySetsIt || !e.mayOmitFromEnv(err) {
				return fmt.Errorf("%s under [env]: %w", name, err)
			}
		}
	}
	if len(b.env) == 0 {
		return nil
	}
	return b.lease.Worker.Configure(ctx, b.env)
}

// mayOmitFromEnv reports whether a variable of the project's [env] is just left out for that error:
// it names a secret that this row does not use, or something that a checkpoint may not see.
func (e *Execution) mayOmitFromEnv(err error) bool {
	_, isSecret := errors.AsType[*scope.SecretError](err)
	isCheckpoint := !e.vars.HasNonce()
	return isSecret || isCheckpoint && StatusOf(err) == Failed
}

// startsWithRepoPaths reports whether the product's command line, or the files that the checkpoint left, may point into {repo_root}.
func (e *Execution) startsWithRepoPaths(b *openBox) bool {
	if slices.ContainsFunc(b.spec.Product, func(arg string) bool { return strings.Contains(arg, b.Paths().RepoRoot) }) {
		return true
	}
	if b.origin == nil || e.cat.Checkpoints[b.origin.Name] == nil {
		return false
	}
	for _, cp := range e.cat.Chain(b.origin.Name) {
		if mentionsRepo(&cp.File) {
			return true
		}
		for step := range e.cat.Walk(cp.Steps, cp.Audit) {
			caller, isFlow := step.Kind.(steps.FlowCaller)
			if !isFlow {
				continue
			}
			if name, _ := caller.Calls(); mentionsRepo(&e.cat.Flows[name].File) {
				return true
			}
		}
	}
	return false
}

func mentionsRepo(file *catalogue.File) bool {
	return bytes.Contains(file.Definition, []byte("{repo_root}")) || bytes.Contains(file.Definition, []byte("{catalogue}"))
}
