package importing

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

var notInJourneyName = lazy.Regexp(`^\.|[^\pL\pN_.-]+`)

// Script is a file to import.
type Script struct {
	Path string
	Name string // for its journey, with the folders between the one that was named and the file
}

// IsScriptName reports whether a file's name ends as those of scripts do.
func IsScriptName(name string) bool {
	return filepath.Ext(name) == ".txtar" || filepath.Ext(name) == ".txt"
}

// Find returns the file at path, or the scripts in that folder. Further down, where a .txt file
// is more often data, one counts only in a folder named script or scripts.
func Find(path string) ([]Script, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []Script{{Path: path, Name: journeyName(filepath.Base(path))}}, nil
	}
	var scripts []Script
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		folder := filepath.Base(filepath.Dir(name))
		holdsScripts := folder == "." || folder == "script" || folder == "scripts"
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && (filepath.Ext(name) == ".txtar" || holdsScripts && IsScriptName(name)) {
			scripts = append(scripts, Script{Path: filepath.Join(path, name), Name: journeyName(name)})
		}
		return nil
	})
	if err == nil && len(scripts) == 0 {
		err = fmt.Errorf("%s has no .txtar or .txt file: name the folder that testscript.Params has as Dir", path)
	}
	return scripts, err
}

func journeyName(name string) string {
	parts := strings.Split(strings.TrimSuffix(name, filepath.Ext(name)), "/")
	for i, part := range parts {
		parts[i] = notInJourneyName().ReplaceAllString(part, "-")
	}
	return strings.Join(parts, "/")
}
