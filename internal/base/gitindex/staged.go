package gitindex

// Staged returns what the index stages: each path with its mode, object id and flags.
// Two indexes that differ only in the stat data and caches that `git status` refreshes give the same bytes.
func (x *Index) Staged() (staged []byte) {
	for _, e := range x.Entries {
		staged = append(staged, e.fixed[modeOffset:modeOffset+4]...)
		staged = append(staged, e.fixed[statSize:]...)
		staged = append(staged, e.Path...)
		staged = append(staged, 0)
	}
	return staged
}
