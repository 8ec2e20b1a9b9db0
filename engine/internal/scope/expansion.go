package scope

import (
	"fmt"

	"github.com/journey/journey/internal/base/result"
)

// maxLookups is how many placeholders may be replaced to get one variable's value.
const maxLookups = 100_000

// expansion counts the work of getting one variable's value. Variables that each name the
// one before twice would otherwise double it with every line.
type expansion struct {
	name    string
	lookups int
	bytes   int
}

// LimitError reports a variable whose value is too large to build.
type LimitError struct{ name string }

func (e *LimitError) Error() string {
	return fmt.Sprintf("the variable %q takes more than 100,000 placeholders or %d MiB to build: make large data in a step", e.name, result.TextLimit>>20)
}

// count records that a placeholder is replaced with value, and returns an error once that is too much.
// value must be as it was written or saved, so that what it expands to is not counted twice.
func (x *expansion) count(value any) error {
	x.lookups++
	x.bytes += sizeOf(value)
	if x.lookups > maxLookups || x.bytes > result.TextLimit {
		return &LimitError{x.name}
	}
	return nil
}

// sizeOf returns roughly how long a value is as text.
func sizeOf(value any) int {
	size := 1
	switch v := value.(type) {
	case string:
		size += len(v)
	case []any:
		for _, member := range v {
			size += sizeOf(member)
		}
	case map[string]any:
		for name, member := range v {
			size += len(name) + sizeOf(member)
		}
	}
	return size
}
