package engine

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/steps"
)

func within(dir, path string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// anticipateTree syncs a new remote box whose product, or what its checkpoint left, may name {repo_root}.
func (s *Session) anticipateTree(ctx context.Context, b *openBox) error {
	if b.via == nil {
		return nil
	}
	named := slices.ContainsFunc(b.spec.Product, func(arg string) bool { return strings.Contains(arg, b.worker.Box.RepoRoot) })
	if b.from != nil && s.cat.Checkpoints[b.from.Name] != nil {
		for _, cp := range s.cat.Chain(b.from.Name) {
			named = named || namesTree(&cp.File)
			for step := range s.cat.Walk(cp.Steps, cp.Audit) {
				if caller, ok := step.Kind.(steps.FlowCaller); ok {
					flow, _ := caller.Calls()
					named = named || namesTree(&s.cat.Flows[flow].File)
				}
			}
		}
	}
	if !named {
		return nil
	}
	return s.needTree(ctx, b)
}

func namesTree(file *catalogue.File) bool {
	return bytes.Contains(file.Definition, []byte("{repo_root}")) || bytes.Contains(file.Definition, []byte("{catalogue}"))
}

// needTree syncs a remote box the first time that its {repo_root} is named, so that a journey needs no change to run there.
func (s *Session) needTree(ctx context.Context, b *openBox) error {
	if b == nil || b.via == nil || b.synced {
		return nil
	}
	if _, err := s.syncTree(ctx, b, false); err != nil {
		return fault{err}
	}
	return nil
}

// syncTree brings the working tree to a remote box's {repo_root}, and says what it did.
func (s *Session) syncTree(ctx context.Context, b *openBox, full bool) (string, error) {
	if b.via == nil {
		return "a local box reads the working tree itself", nil
	}
	done, err := transfer.Sync(ctx, b.worker, s.cat.Root, full)
	if err != nil {
		return "", fmt.Errorf("syncing %s: %w", s.cat.Root, err)
	}
	b.synced = true
	return fmt.Sprintf("%d files: %d sent (%d bytes), %d updated, %d deleted", done.Files, done.Sent, done.Bytes, done.Updated, done.Deleted), nil
}
