package warning

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the list in docs/reference/warnings.md")

const listHeading = "## The warnings\n\n<!-- Generated: go test ./internal/base/warning -update -->\n\n"

func TestTheManualListsEveryWarning(t *testing.T) {
	const path = "../../../docs/reference/warnings.md"
	have, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page, _, _ := strings.Cut(string(have), listHeading)
	page += listHeading + "| name | when, and what to write |\n| --- | --- |\n"
	for _, entry := range slices.SortedFunc(slices.Values(Table()), func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) }) {
		page += fmt.Sprintf("| `%s` | %s |\n", entry.Name, strings.ReplaceAll(entry.Help, "|", `\|`))
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(have) != page {
		t.Error("docs/reference/warnings.md is stale: run `go test ./internal/base/warning -update`")
	}
}

func TestEveryNameHasOneRow(t *testing.T) {
	source, err := os.ReadFile("table.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []string
	for _, match := range regexp.MustCompile(`Name = "(.*)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, string(match[1]))
	}
	slices.Sort(declared)
	if rows := slices.Sorted(slices.Values(Names())); !slices.Equal(rows, slices.Compact(declared)) {
		t.Errorf("the constants are %q, but Table has rows for %q", declared, rows)
	}
}
