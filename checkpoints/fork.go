package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/snapshots"
)

// Fork makes w's open box a copy of b, and gives b's variables with their paths moved there.
// When it gives ErrDamaged for a checkpoint, Get rebuilds it.
func (c *Cache) Fork(ctx context.Context, w *worker.Client, b *Built) (vars map[string]any, err error) {
	if b == nil {
		return map[string]any{}, nil
	}
	if err := b.forkInto(ctx, w); err != nil {
		if errors.Is(err, ErrDamaged) && b.Key != "" {
			c.spoil(b, err)
		}
		return nil, err
	}
	to := snapshots.Roots{Box: w.Box.Root, Stage: w.Box.Stage, Repo: w.Box.RepoRoot}
	return b.info.Roots.Rewrite(b.record.Vars, to).(map[string]any), nil
}

func (b *Built) forkInto(ctx context.Context, w *worker.Client) error {
	request := forkRequest{Digest: b.Digest}
	if !w.Remote {
		request.Store = b.shelf.Dir
	}
	damage, err := forkOp.Call(ctx, w, request)
	if damage != "" && w.Remote { // the guest lacks it, or its copy is damaged
		if err := b.send(ctx, w); err != nil {
			return err
		}
		damage, err = forkOp.Call(ctx, w, request)
	}
	if damage != "" {
		return fmt.Errorf("%w%s", ErrDamaged, strings.TrimPrefix(damage, ErrDamaged.Error()))
	}
	return err
}

func (b *Built) send(ctx context.Context, w *worker.Client) (err error) {
	request := receiveRequest{Digest: b.Digest, Uncached: b.uncached}
	if !b.uncached {
		if request.Has, err = intactOp.Call(ctx, w, b.info.Packs); err != nil {
			return err
		}
	}
	return piped(
		func(out io.Writer) error { return b.shelf.Export(out, b.Digest, request.Has) },
		func(in io.Reader) error { _, err := receiveOp.Stream(ctx, w, request, in, nil); return err },
	)
}

// spoil makes the next Get build b again, and verify its ancestors, whose packs it shares.
func (c *Cache) spoil(b *Built, damage error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b.spoiled.Load() {
		return
	}
	c.rebuilding(b.Name, damage)
	if r, _ := b.shelf.read(b.Key); r != nil && r.Digest == b.Digest {
		_ = b.shelf.remove(b.Key) // if it stays, verifying it finds the damage again
	}
	for _, name := range b.record.Chain {
		if name != b.Name {
			delete(c.got, target{name, b.record.Platform})
		}
	}
	b.spoiled.Store(true)
}
