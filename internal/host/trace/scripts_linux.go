//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// scriptFiles returns the resolved files that an interpreter's operand may stand for. Node adds an
// extension, Node and Python run a folder's main file, and bash searches the PATH.
func scriptFiles(tid int, cwd, operand string) []string {
	path := inFolder(cwd, operand)
	if file, _ := resolve(tid, path, false); StampOf(file).IsRegular() {
		return []string{file}
	}
	files := []string{path, path + ".js", path + "/index.js", path + "/__main__.py"}
	var manifest struct{ Main string }
	if json.Unmarshal(headOf(path+"/package.json", 1<<20), &manifest) == nil && manifest.Main != "" {
		main := inFolder(path, manifest.Main)
		files = append(files, main, main+".js", main+"/index.js")
	}
	environ, _ := os.ReadFile(procPath(tid, "environ")) // It is empty for a process that hides itself.
	for _, variable := range strings.Split(string(environ), "\x00") {
		folders, isPath := strings.CutPrefix(variable, "PATH=")
		if isPath && !strings.Contains(operand, "/") {
			for _, folder := range filepath.SplitList(folders) {
				files = append(files, inFolder(cwd, filepath.Join(folder, operand)))
			}
		}
	}
	for i, file := range files {
		files[i], _ = resolve(tid, file, false)
	}
	return files
}

// sourceOf returns path, or the main file of a folder if path is what Python compiled that to and opens in its place.
func sourceOf(path string) string {
	if folder, _, found := strings.Cut(path, "/__pycache__/__main__."); found {
		return folder + "/__main__.py"
	}
	return path
}

// shebangOf returns the interpreter in a file's #! line, or "".
func shebangOf(path string) string {
	line, _, _ := strings.Cut(string(headOf(path, 256)), "\n")
	rest, found := strings.CutPrefix(line, "#!")
	if words := strings.Fields(rest); found && len(words) > 0 {
		return words[0]
	}
	return ""
}

// headOf returns the first bytes of a regular file, or nil if it cannot be read.
func headOf(path string, limit int64) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, limit))
	return head
}
