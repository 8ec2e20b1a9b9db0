package engine

import "errors"

// changedSince keeps the rows that what has changed since ref can affect, and notes why in each.
func (s *Session) changedSince(rows []*Row, ref string) ([]*Row, error) {
	return nil, errors.New("--changed-since is not available")
}
