package snapshots

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// inParallel calls do for each of the numbers, from several goroutines, and stops at the first error.
// Neighbours go to the same goroutine, because the kernel lets only one at a time add to a folder.
func inParallel(ctx context.Context, numbers []int, do func(i int, buf *buffers) error) error {
	const (
		batch         = 64
		maxGoroutines = 8
	)
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	work := func() error {
		var buf buffers
		for {
			start := int(next.Add(batch)) - batch
			if start >= len(numbers) || ctx.Err() != nil {
				return context.Cause(ctx)
			}
			for _, i := range numbers[start:min(start+batch, len(numbers))] {
				if err := do(i, &buf); err != nil {
					return err
				}
			}
		}
	}
	batches := (len(numbers) + batch - 1) / batch
	for range min(runtime.GOMAXPROCS(0), maxGoroutines, batches) {
		group.Go(work)
	}
	return group.Wait()
}
