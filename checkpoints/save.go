package checkpoints

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/lang/values"
)

// secretError is the refusal to store a snapshot that holds a secret. found says where the secret is.
type secretError struct{ found string }

func (e *secretError) Error() string {
	return e.found + ", and a snapshot that is kept may hold no secret"
}

// save takes a snapshot of w's box into a store, pins it for this run, and writes its record.
func (c *Cache) save(ctx context.Context, w *worker.Client, to store, r *record, request saveRequest) (*Built, error) {
	if !request.MayHoldSecrets {
		request.Secrets = c.config.Secrets.Values()
		if err := c.checkNoSecrets(r.Vars); err != nil {
			return nil, err
		}
	}
	c.needsGC.Store(true)
	var built *Built
	err := to.withoutGC(ctx, func() error {
		saved, err := saveBox(ctx, w, to, request)
		if saved.Secret != "" {
			return &secretError{saved.Secret}
		}
		if err != nil {
			return err
		}
		info, err := to.Stat(saved.Digest)
		if err != nil {
			return err
		}
		for _, warning := range saved.Warnings {
			c.notice("%s: %s", r.Name, warning)
		}
		if len(saved.LeftOut) > 0 {
			c.notice("%s leaves out the logins, which --copy can bring to a fork: %s", r.Name, strings.Join(saved.LeftOut, ", "))
		}
		r.Digest = saved.Digest
		r.Created = time.Now()
		built = newBuilt(r, to, info)
		if err := c.pin(ctx, r.Digest); err != nil {
			return err
		}
		if request.MayHoldSecrets {
			return nil // The variables may hold secrets too, so the record stays in memory.
		}
		return to.write(r)
	})
	return built, err
}

// checkNoSecrets returns a *secretError if a variable holds one of the declared secrets.
func (c *Cache) checkNoSecrets(vars map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		text := strings.NewReader(values.JSON(vars[name]))
		secret, found, _ := c.config.Secrets.Find(text) // Reading a string cannot fail.
		if found {
			return &secretError{fmt.Sprintf("the variable %s holds the secret %s", name, secret)}
		}
	}
	return nil
}

// saveBox asks w for a snapshot. A local worker writes it into the store, and a remote one sends it as a stream.
func saveBox(ctx context.Context, w *worker.Client, to store, request saveRequest) (saveReply, error) {
	if !w.Remote {
		request.Store = to.Dir
		return saveOp.Call(ctx, w, request)
	}
	var reply saveReply
	var digest string
	send := func(out io.Writer) (err error) {
		reply, err = saveOp.Stream(ctx, w, request, nil, out)
		return err
	}
	receive := func(in io.Reader) (err error) {
		digest, err = to.Import(in, request.Has)
		return err
	}
	err := piped(send, receive)
	reply.Digest = digest // The digest that counts is that of what arrived, not the one that the guest claims.
	return reply, err
}
