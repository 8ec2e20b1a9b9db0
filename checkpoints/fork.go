package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/journey/journey/internal/host/worker"
)

// Fork makes w's open box a copy of b, and returns b's variables with their paths rewritten for that box.
// A nil b leaves the box empty. After Fork returns ErrDamaged for a checkpoint, Get rebuilds it.
func (c *Cache) Fork(ctx context.Context, w *worker.Client, b *Built) (vars map[string]any, err error) {
	if b == nil {
		return map[string]any{}, nil
	}
	if err := b.forkInto(ctx, w); err != nil {
		canRebuild := b.Key != "" // A named snapshot has no key.
		if errors.Is(err, ErrDamaged) && canRebuild {
			c.markDamaged(b, err)
		}
		return nil, err
	}
	return b.info.Roots.Rewrite(b.record.Vars, boxRoots(w.Box)).(map[string]any), nil
}

// forkInto asks w to fork the snapshot. A local worker reads the host's store, and a remote one its guest's own.
func (b *Built) forkInto(ctx context.Context, w *worker.Client) error {
	request := forkRequest{Digest: b.Digest}
	if !w.Remote {
		request.Store = b.store.Dir
	}
	damage, err := forkOp.Call(ctx, w, request)
	if damage != "" && w.Remote {
		// The guest lacks the snapshot, or its copy is damaged.
		if err := b.send(ctx, w); err != nil {
			return err
		}
		damage, err = forkOp.Call(ctx, w, request)
	}
	if damage != "" {
		// The worker could only send text, which starts with that of ErrDamaged.
		return fmt.Errorf("%w%s", ErrDamaged, strings.TrimPrefix(damage, ErrDamaged.Error()))
	}
	return err
}

// send copies the snapshot to w's guest, without the packs that the guest already has.
func (b *Built) send(ctx context.Context, w *worker.Client) error {
	request := receiveRequest{Digest: b.Digest, Uncached: b.uncached}
	if !b.uncached {
		intact, err := intactOp.Call(ctx, w, b.info.Packs)
		if err != nil {
			return err
		}
		request.Has = intact
	}
	export := func(out io.Writer) error { return b.store.Export(out, b.Digest, request.Has) }
	receive := func(in io.Reader) error {
		_, err := receiveOp.Stream(ctx, w, request, in, nil)
		return err
	}
	return piped(export, receive)
}

// markDamaged makes the next Get build b again. It also makes Get verify b's ancestors again,
// because the damage may be in a pack that they share.
func (c *Cache) markDamaged(b *Built, damage error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b.damaged.Load() {
		return
	}
	c.noticeRebuild(b.Name, damage)
	// Another run may already have replaced the record with a good one.
	stored, _ := b.store.read(b.Key)
	if stored != nil && stored.Digest == b.Digest {
		_ = b.store.remove(b.Key) // If it stays, the next Get finds the damage again.
	}
	for _, name := range b.record.Chain {
		if name != b.Name {
			delete(c.attempts, target{name, b.record.Platform})
		}
	}
	b.damaged.Store(true)
}
