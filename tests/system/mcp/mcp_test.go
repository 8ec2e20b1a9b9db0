// Package mcp_test runs the example that drives a server made with the official Go SDK of the Model Context Protocol.
package mcp_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunSystemTests(m)) }

func TestMCPExample(t *testing.T) {
	module, built := filepath.Join(testkit.Root(t), "tests/agents"), t.TempDir()
	// Walking the sources makes `go test` run this again when they change.
	if err := filepath.WalkDir(module, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
		t.Fatal(err)
	}
	testkit.Shell(t, module, `./build.sh "$1" ./forecast`, built)
	p := testkit.Example(t, "mcp")
	product := "--product=" + filepath.Join(built, "forecast")
	p.Run("matrix", "--no-skips", product).Want(0, "4 passed")
	p.WantNothingLeft()

	// With one failure fewer, the server has no cause for a third request.
	const retry = "e2e/journeys/retry.toml"
	p.Write(testkit.Files{retry: strings.Replace(p.Read(retry), `{ times = 1, fault = "reset" }, `, "", 1)})
	p.Run("retry", product).Want(1, "[503,200]")
}
