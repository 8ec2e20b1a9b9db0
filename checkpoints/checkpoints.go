// Package checkpoints chooses a journey's checkpoint, builds it once, caches it, and
// forks it into boxes.
//
// [Resolve] picks the checkpoints that a journey runs on, from the catalogue alone.
// [Cache.Get] returns a checkpoint's snapshot, and [Cache.Fork] copies that into a box.
// This package runs no step: when a checkpoint must be built, Get calls the engine's [Builder].
//
// # Keys
//
// A recipe covers all that is known before a build: the definition, flows and copied files
// of the checkpoint, the project's variables and environment, the platform, its capture, and
// the recipes of its parent and labs. The evidence covers what only the build can tell: the
// files, folders and programs that its trace shows, or else all that its files declare.
//
// A snapshot is fresh while its recipe is the same and its evidence still holds. One recipe
// can have several snapshots, as for two branches. No key depends on where the repository
// is, so checkouts can share a cache. Files elsewhere in git's work tree, or beside it, go by their
// path from the repository, such as ../lib, unless the work tree lies directly in ~ or /.
// A file is read again only when its size, inode or times have changed.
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
//
// A run waits for another that is building the same checkpoint. Where the locks of a --cache folder
// do not work, both build and the last copy stays. Rows always fork from the local copy. A remote
// guest is sent the packs that it lacks, and keeps them for a day.
package checkpoints
