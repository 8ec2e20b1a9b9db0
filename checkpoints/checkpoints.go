// Package checkpoints chooses a journey's checkpoint, builds it once, caches it, and
// forks it into boxes.
//
// [Resolve] picks the checkpoints that a journey runs on, from the catalogue alone.
// [Cache.Get] returns a checkpoint's snapshot, and [Cache.Fork] copies that into a box.
// This package runs no step: when a checkpoint must be built, Get calls the engine's [Builder].
//
// # Keys
//
// A snapshot is cached under a key that covers all that its build can see: the
// definition, flows and files of the checkpoint, the project's variables and
// environment, the product, the platform, its capture, and the keys of its parent and
// labs. No key depends on where the repository is, so checkouts can share a cache.
//
// # Stores
//
// A store is a [snapshots.Store] with a record for each snapshot. There are up to four:
//
//	.journey/snapshots                    the checkpoints
//	.journey/snapshots/named              the snapshots that users save by hand
//	.journey/snapshots/runs/ID/uncached   those that must not outlast their run
//	the --cache folder                    copies for other checkouts
//
// Any number of runs may use them at once. Each run lists the snapshots that it uses in
// its own folder under runs, and [Cache.GC] keeps those for as long as the run lives.
package checkpoints
