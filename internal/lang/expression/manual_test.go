package expression

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the list in docs/reference/expressions.md")

func TestTheManualListsEveryFunction(t *testing.T) {
	const (
		path    = "../../../docs/reference/expressions.md"
		command = "go test ./internal/lang/expression -run TestTheManual -update"
		marker  = "<!-- Generated: " + command + " -->\n"
	)
	have, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page, _, _ := strings.Cut(string(have), marker)
	page += marker + "\n| function | returns |\n| --- | --- |\n"
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		f := functions[name]
		if f.help == "" {
			t.Errorf("%s has no help", name)
		}
		page += fmt.Sprintf("| `%s(%s)` | %s |\n", name, strings.Join(f.params, ", "), f.help)
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(have) != page {
		t.Errorf("docs/reference/expressions.md is stale: run `%s`", command)
	}
}
