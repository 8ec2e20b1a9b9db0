package refresh

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/steps"
)

// digest returns a hash of the scenario, the flows that it calls and its template, ignoring
// comments and layout. Captures store it, so a change to what is hashed makes them all stale.
func (sc scenario) digest() (string, error) {
	cat := sc.session.Catalogue
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", sc.Definition)
	for step := range cat.Walk(sc.Setup, sc.Audit) {
		caller, isFlow := step.Kind.(steps.FlowCaller)
		if !isFlow {
			continue
		}
		name, _ := caller.Calls()
		if flow := cat.Flows[name]; flow != nil {
			fmt.Fprintf(hash, "%q", flow.Definition)
		}
	}
	dir, builtin := sc.template()
	if builtin != nil {
		fmt.Fprintf(hash, "%q", builtin)
	} else if sc.InitialState.Template != "" {
		if err := hashFolder(hash, dir); err != nil {
			return "", fmt.Errorf("reading the template %s: %w", sc.InitialState.Template, err)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// otboxDigest returns the hash that otbox stores, which is that of the scenario's file.
func (sc scenario) otboxDigest() (string, error) {
	text, err := os.ReadFile(paths.Resolve(sc.session.Catalogue.Root, sc.Path))
	return fmt.Sprintf("%x", sha256.Sum256(text)), err
}

// hashFolder writes the path, link target and content hash of each file under dir.
func hashFolder(hash io.Writer, dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		target, _ := os.Readlink(filepath.Join(dir, path)) // only a symlink has one
		var content []byte
		if entry.Type().IsRegular() {
			if content, err = os.ReadFile(filepath.Join(dir, path)); err != nil {
				return err
			}
		}
		_, err = fmt.Fprintf(hash, "%q %q %x", path, target, sha256.Sum256(content))
		return err
	})
}
