// Package api_test guards the shape of the module: the exported API that api.txt pins, and the rules for which
// package may import which.
package api_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/journey/journey"

// listedPackage is the part of `go list -json` that these tests read.
type listedPackage struct {
	ImportPath string
	Name       string
	Export     string // the file that holds the compiler's description of the package
	GoFiles    []string
}

// isPublic reports whether a program in another module can import the package.
func (p listedPackage) isPublic() bool {
	path, ours := strings.CutPrefix(p.ImportPath, module+"/")
	internal := slices.Contains(strings.Split(path, "/"), "internal")
	return ours && !internal && p.Name != "main" && len(p.GoFiles) > 0
}

// goList returns the packages that `go list` prints for args in dir.
func goList(t *testing.T, dir string, args ...string) []listedPackage {
	t.Helper()
	cmd := exec.Command("go", append([]string{"list", "-buildvcs=false", "-json=ImportPath,Name,Export,GoFiles"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	var packages []listedPackage
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}
