// Package cover gathers the product's code coverage from boxes.
//
// [Start] sets the variables with which Go, coverage.py, Node and LLVM write their counts into a
// private folder of the box, so that it works on every driver. When the box's processes have ended,
// [Folder.Collect] copies those files to the host. [Folder.Totals] merges them with each language's tool.
package cover

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// The languages, each of which has a folder of that name.
const (
	goName     = "go"
	pythonName = "python"
	nodeName   = "node"
	llvmName   = "llvm"
)

func languages() []string { return []string{goName, pythonName, nodeName, llvmName} }

// Ops returns the operations that a worker must serve for this package.
func Ops() []worker.Handler { return []worker.Handler{startOp} }

// Start makes the programs of w's open box write their counts, and returns the folder that these go to.
//
// Without counted, interpreters are left alone, since a checkpoint's key covers all that they read.
// A program that was built to count still needs a place to write to.
func Start(ctx context.Context, w *worker.Client, counted bool) (dir string, err error) {
	return startOp.Call(ctx, w, counted)
}

//go:embed sitecustomize.py
var siteCustomize []byte

const pythonSettings = `[run]
parallel = true
sigterm = true
disable_warnings = no-data-collected
data_file = %s/.coverage
include =
    %s
omit = */.venv/*
`

var startOp = worker.InBox("cover", func(_ context.Context, b *box.Box, counted bool) (string, error) {
	dir, err := b.PrivateDir("cover")
	if err != nil {
		return "", err
	}
	for _, name := range languages() {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, name), 0o755))
	}
	b.Setenv("GOCOVERDIR", filepath.Join(dir, goName))
	b.Setenv("LLVM_PROFILE_FILE", filepath.Join(dir, llvmName, "%m.profraw"))
	if !counted || err != nil {
		return dir, err
	}
	b.Setenv("NODE_V8_COVERAGE", filepath.Join(dir, nodeName))
	b.Setenv("COVERAGE_PROCESS_START", filepath.Join(dir, "coveragerc"))
	b.Setenv("PYTHONPATH", strings.TrimSuffix(dir+":"+b.Getenv("PYTHONPATH"), ":"))
	include := b.RepoRoot + "/*"
	if b.Stage != "" {
		include += "\n    " + b.Stage + "/*"
	}
	return dir, errors.Join(
		os.WriteFile(filepath.Join(dir, "sitecustomize.py"), siteCustomize, 0o644),
		os.WriteFile(filepath.Join(dir, "coveragerc"), fmt.Appendf(nil, pythonSettings, filepath.Join(dir, pythonName), include), 0o644),
	)
})
