package inventory_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestOurOwnCatalogueHasNoGap(t *testing.T) {
	t.Parallel()
	root := testkit.Root(t)
	p := testkit.New(t, nil)
	p.Write(testkit.Files{"journey.toml": p.Read(filepath.Join(root, "journey.toml"))})
	if err := os.CopyFS(filepath.Join(p.Dir, "e2e"), os.DirFS(filepath.Join(root, "e2e"))); err != nil {
		t.Fatal(err)
	}
	p.Run("inventory", "--strict", "--check", "--product", testkit.StaticBinary(t)).Want(0, "Gaps: 0.")
}
