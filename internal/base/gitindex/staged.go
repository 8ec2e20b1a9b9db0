package gitindex

// Staged gives what the index stages: each path with its mode, object id and flags.
// Two indexes that differ only in the stat data and caches that `git status` refreshes give the same bytes.
func (x *Index) Staged() (staged []byte) {
	const modeAt = 24
	for _, e := range x.Entries {
		staged = append(staged, e.fixed[modeAt:modeAt+4]...)
		staged = append(staged, e.fixed[statSize:]...)
		staged = append(append(staged, e.Path...), 0)
	}
	return staged
}
