// Package snapshots saves the files of a box, and copies them into other boxes.
//
// [Store.Save] takes a snapshot, [Store.Open] opens one, and [Snapshot.Fork] makes a
// folder a faithful copy of it. [Store.Export] and [Store.Import] move a snapshot between
// stores or machines.
//
// # Format
//
// A snapshot is a manifest, which lists the tree, and packs, which hold the content of
// its files as compressed chunks. Each is named by its SHA-256, written once and verified
// when read. A snapshot refers to its parent's packs for what the two have in common.
//
// Captures, which people commit and open with other tools, are tar archives instead:
// see [WriteTar] and [ExtractTar].
//
// # Forks
//
// Each box has different [Roots], so a fork rewrites those paths in text files, in the
// targets of symlinks and in file names. It leaves binary files and files that git tracks
// as they are. It updates git's indexes, so that git does not take the new files for changed.
//
// A fork into a tree that an earlier fork made restores only what has changed since. It
// finds that out by comparing each file's stat with the [Baseline] of the earlier fork.
package snapshots
