//go:build !linux

package snapshots

func detectionFor(string) changeDetection { return detectByCtime }

// cloner does nothing here, because only Linux can clone a part of a file.
type cloner struct{}

func (*cloner) clone(cloneRequest) bool { return false }

func (*cloner) close() {}
