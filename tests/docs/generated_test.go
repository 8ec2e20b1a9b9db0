package docs_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the generated parts of docs/reference/formats.md and limits.md")

// wantGenerated checks that a reference page ends with text, or with -update makes it so.
func wantGenerated(t *testing.T, page, text string) {
	t.Helper()
	const marker = "<!-- Generated: go test ./tests/docs -update -->\n"
	path := filepath.Join(testkit.Root(t), "docs", "reference", page)
	have := read(t, path)
	head, _, _ := strings.Cut(have, marker)
	want := head + marker + "\n" + text
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if have != want {
		t.Errorf("docs/reference/%s is stale: run `go test ./tests/docs -update`", page)
	}
}

func TestTheFormatsPageListsEveryFieldOfTheReport(t *testing.T) {
	type object struct {
		name string
		typ  reflect.Type
	}
	objects := []object{{"The run", reflect.TypeFor[report.Document]()}}
	var text strings.Builder
	for i := 0; i < len(objects); i++ {
		var names []string
		for _, field := range reflect.VisibleFields(objects[i].typ) {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" || name == "-" {
				continue
			}
			if strings.Contains(options, "omit") {
				names = append(names, "*`"+name+"`*")
			} else {
				names = append(names, "`"+name+"`")
			}
			inner := field.Type
			for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
				inner = inner.Elem()
			}
			listed := slices.ContainsFunc(objects, func(o object) bool { return o.typ == inner })
			if inner.Kind() == reflect.Struct && !listed {
				objects = append(objects, object{"`" + name + "`", inner})
			}
		}
		if len(names) > 0 {
			fmt.Fprintf(&text, "- **%s**: %s\n", objects[i].name, strings.Join(names, ", "))
		}
	}
	wantGenerated(t, "formats.md", text.String())
}
