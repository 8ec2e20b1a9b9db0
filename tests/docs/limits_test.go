package docs_test

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// limits are the rows of docs/reference/limits.md. Each value is read from the constant that enforces it.
var limits = []struct {
	what, pkg, name string
	inBytes         bool
}{
	{"A TOML file", "internal/lang/tomlfile", "MaxSize", true},
	{"Nesting in a TOML file", "internal/lang/tomlfile", "MaxDepth", false},
	{"Wrong names reported for one file", "catalogue", "maxProblems", false},
	{"Rows of one journey", "catalogue", "maxRows", false},
	{"Placeholders expanded for one variable", "engine/internal/scope", "maxLookups", false},
	{"Digits of an integer in arithmetic", "internal/lang/expression", "maxDigits", false},
	{"Text that an expression reads; `stdout_contains` and `file_contains` read more", "internal/base/result", "TextLimit", true},
	{"An expected text that `--update` rewrites", "engine/internal/row", "maxUpdatedText", true},
	{"A terminal's columns or rows", "steps", "maxCells", false},
	{"A terminal's recording", "internal/kinds/terminal", "recordingLimit", true},
	{"A recording that the HTML report plays", "internal/report/render", "maxRecordingBytes", true},
	{"Screenshots in the HTML report", "internal/report/render", "maxScreenshotBytes", true},
	{"Files in a snapshot", "snapshots", "maxEntries", false},
	{"A snapshot, unpacked", "snapshots", "maxBytes", true},
	{"A path in a snapshot or capture", "snapshots", "maxPath", true},
	{"Files in a capture", "snapshots", "maxTarEntries", false},
	{"A capture, unpacked", "snapshots", "maxTarBytes", true},
	{"Nested folders in a capture", "snapshots", "maxTarDepth", false},
}

func TestTheLimitsPageHasTheValuesInTheCode(t *testing.T) {
	var text strings.Builder
	text.WriteString("| what | at most |\n| --- | --- |\n")
	for _, limit := range limits {
		value := constantOf(t, limit.pkg, limit.name)
		shown := withCommas(value)
		if limit.inBytes {
			shown = asBytes(value)
		}
		fmt.Fprintf(&text, "| %s | %s |\n", limit.what, shown)
	}
	wantGenerated(t, "limits.md", text.String())
}

// constantOf returns the value of a package's constant, which must be written with numbers only.
func constantOf(t *testing.T, pkg, name string) int64 {
	t.Helper()
	declaration := regexp.MustCompile(`(?m)^\s*(?:const )?` + name + ` += (\d.*)$`)
	paths, _ := filepath.Glob(filepath.Join(testkit.Root(t), pkg, "*.go"))
	var values []int64
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for _, match := range declaration.FindAllStringSubmatch(read(t, path), -1) {
			result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, match[1])
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			value, _ := constant.Int64Val(result.Value)
			values = append(values, value)
		}
	}
	if len(values) != 1 {
		t.Fatalf("%s has %d constants named %s: correct the table in tests/docs/limits_test.go", pkg, len(values), name)
	}
	return values[0]
}

func withCommas(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

func asBytes(n int64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB"}
	for n%1024 == 0 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return withCommas(n) + " " + units[0]
}
