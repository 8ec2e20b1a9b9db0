package catalogue

import (
	"fmt"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
)

// suggestOrList returns the end of a message about an unknown name: the nearest of names,
// or else a list of them if that is short.
func suggestOrList(name string, names []string) string {
	hint := suggest.Hint(name, names)
	if hint != "" || len(names) == 0 || len(names) > 20 {
		return hint
	}
	return ": there are " + quoteAll(names)
}

func quoteAll(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = fmt.Sprintf("%q", name)
	}
	return strings.Join(list, ", ")
}
