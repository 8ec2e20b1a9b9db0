//go:build !linux

package snapshots

func hidesWrites(string) (hides, blind bool) { return false, false }

// cloner does nothing: only Linux can clone a part of a file.
type cloner struct{}

func (*cloner) clone(string, int, int, func() ([]byte, error), int, int64) bool { return false }
func (*cloner) close()                                                          {}
