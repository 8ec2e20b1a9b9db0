//go:build modules

package inventory_test

// A program in testdata is built on this, and `go mod tidy` does not look there.
import _ "github.com/urfave/cli/v2"
