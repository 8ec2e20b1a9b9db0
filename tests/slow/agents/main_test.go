//go:build slow

// Package agents_test runs the programs of the module tests/agents against the model step:
// the providers' own SDKs, and an agent that is built on a real agent library.
package agents_test

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/journey/journey/internal/kinds/model"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunSystemTests(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestRealClients builds the programs once, since even linking them takes seconds.
func TestRealClients(t *testing.T) {
	module, built := filepath.Join(testkit.Root(t), "tests/agents"), t.TempDir()
	// Walking the sources makes `go test` run this again when they change.
	must(t, filepath.WalkDir(module, func(_ string, _ fs.DirEntry, err error) error { return err }))
	testkit.Shell(t, module, `./build.sh "$1" ./sdk ./fixer`, built)

	sdk, fixer := filepath.Join(built, "sdk"), filepath.Join(built, "fixer")
	t.Run("each SDK follows a script", func(t *testing.T) { testScripts(t, sdk) })
	t.Run("each SDK is recorded and replayed", func(t *testing.T) { testCassettes(t, sdk) })
	t.Run("the example agent", func(t *testing.T) { testExample(t, fixer) })
}

// serveUpstream starts a model on the loopback interface, to stand in for a provider. It returns that with its URL.
func serveUpstream(t *testing.T, asides ...model.Aside) (*model.Server, string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := model.Serve(listener, model.Config{ID: "upstream"})
	t.Cleanup(server.Close)
	must(t, server.Extend(nil, asides, expression.Env{}))
	return server, "http://" + listener.Addr().String()
}
