package main

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra/doc"
)

// The pages are written by a test so that the binary need not link a Markdown converter.
var manDir = flag.String("man", "", "keep the man pages in this folder")

// markdown escapes what the converter would read as markup in a command's help.
var markdown = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`)

func TestEveryCommandHasAManPage(t *testing.T) {
	dir := cmp.Or(*manDir, t.TempDir())
	root := quietRoot()
	root.DisableAutoGenTag = true
	for _, cmd := range withDescendants(root) {
		cmd.Long = markdown.Replace(cmd.Long)
	}
	if err := doc.GenManTree(root, &doc.GenManHeader{Source: "journey", Manual: "journey manual"}, dir); err != nil {
		t.Fatal(err)
	}
	for _, cmd := range root.Commands() {
		page, err := os.ReadFile(filepath.Join(dir, "journey-"+cmd.Name()+".1"))
		if cmd.IsAvailableCommand() && (err != nil || !strings.Contains(string(page), ".SH EXAMPLE")) {
			t.Errorf("%s has no man page with an example: %v", cmd.Name(), err)
		}
	}
}
