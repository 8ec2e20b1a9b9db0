package box

import (
	"fmt"
	"slices"

	"github.com/journey/journey/internal/base/paths"
)

// What is mounted in a box belongs to somebody else. So a box's mounts are detached
// before its files are removed, searched for secrets or offered to another row.

// below returns the mount points at or below root, the latest first.
func (t *mountTable) below(root string) (found []string) {
	for _, point := range slices.Backward(t.points()) {
		if paths.Contains(root, point) {
			found = append(found, point)
		}
	}
	return found
}

// unmount detaches all that is mounted at or below root, and reports whether there was anything.
func (t *mountTable) unmount(root string) (found bool, err error) {
	for left := t.below(root); len(left) > 0; found = true {
		// One call may detach several, so the table is read again after each.
		if err := detach(left[0]); err != nil {
			return true, fmt.Errorf("%w (%w)", mountedError(left[0]), err)
		}
		left = t.below(root)
	}
	return found, nil
}

func unmountAll(root string) error {
	var table mountTable
	defer table.close()
	_, err := table.unmount(root)
	return err
}

// CheckNoMounts returns an error if something is mounted below root, where a change would reach files that are not the box's.
func CheckNoMounts(root string) error {
	var table mountTable
	defer table.close()
	for _, point := range table.below(root) {
		if point != root {
			return mountedError(point)
		}
	}
	return nil
}
