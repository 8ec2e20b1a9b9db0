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
// finds that out by comparing each file's stat with the [Baseline] of the earlier fork. In a
// sandbox it watches a large tree with inotify, and compares only what was opened or changed.
//
// A file counts as unchanged only when its inode and ctime are those that the fork left, and that
// ctime is from an earlier clock tick than the end of the fork. On tmpfs a write through mmap can
// leave ctime alone, so there every file that was read is restored too, and with noatime all are.
//
// No file is hard-linked into a box. Where the file system has reflinks, one worker's forks share
// the blocks of files from 32 KiB.
//
// Git's indexes are updated in linked work trees, submodules and nested repositories too, for
// versions 2 to 4, SHA-1 and SHA-256. A split index becomes a whole one. A work tree with no .git
// in it is not found.
//
// Paths are also rewritten when spelt with \/ or %20, or with - for each /, as coding agents name
// their folders.
//
// JOURNEY_ROUNDS=5000 makes the seeded test of faithful forks run longer.
package snapshots
