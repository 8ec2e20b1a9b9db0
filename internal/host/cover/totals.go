package cover

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The merged files in a Folder.
const (
	goProfile   = "go.txt"
	pythonData  = "python.coverage"
	llvmProfile = "llvm.profdata"
	llvmLines   = "llvm.lcov"
)

// Total is the coverage in one language.
type Total struct {
	Language       string
	Covered, Count int
	Unit           string // statements or lines
	Path           string // the merged file, or else the folder of the raw ones
	Err            error  // why there is no total
}

// Totals merges the counts of each language that has some. program is the product's own file.
func (f *Folder) Totals(ctx context.Context, program string) (totals []Total) {
	merge := map[string]func(context.Context, *Total) error{
		goName:     f.mergeGo,
		pythonName: f.mergePython,
		nodeName:   f.countNode,
		llvmName:   func(ctx context.Context, t *Total) error { return f.mergeLLVM(ctx, t, program) },
	}
	for _, language := range languages() {
		t := Total{Language: language, Path: filepath.Join(f.Dir, language)}
		if _, err := os.Stat(t.Path); err != nil {
			continue
		}
		// An interpreter that ran only the tests' own scripts has counted nothing of the product.
		if t.Err = merge[language](ctx, &t); t.Err != nil || t.Count > 0 {
			totals = append(totals, t)
		}
	}
	return totals
}

// run runs a tool in the repository, and returns what it printed.
func (f *Folder) run(ctx context.Context, argv ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = f.RepoRoot
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%s is not on PATH", argv[0])
	}
	if err != nil {
		return out, fmt.Errorf("%s: %w: %s", argv[0], err, bytes.TrimSpace(append(stderr.Bytes(), out...)))
	}
	return out, nil
}

func (f *Folder) mergeGo(ctx context.Context, t *Total) error {
	profile := filepath.Join(f.Dir, goProfile)
	if _, err := f.run(ctx, "go", "tool", "covdata", "textfmt", "-i", t.Path, "-o", profile); err != nil {
		return err
	}
	text, err := os.ReadFile(profile)
	t.Path, t.Unit = profile, "statements"
	// A line is a block, its statements and its count. Each program that shares a block lists it.
	statements, ran := map[string]int{}, map[string]bool{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if last := len(fields) - 1; last >= 2 {
			block := strings.Join(fields[:last-1], " ")
			statements[block], _ = strconv.Atoi(fields[last-1]) // The tool wrote a number.
			ran[block] = ran[block] || fields[last] != "0"
		}
	}
	for block, n := range statements {
		t.Count += n
		if ran[block] {
			t.Covered += n
		}
	}
	return err
}

func (f *Folder) mergePython(ctx context.Context, t *Total) error {
	// A guest has the stage and the repository in other places.
	stages := strings.Join(slices.Sorted(maps.Keys(f.guestStages)), "\n    ")
	data, settings := filepath.Join(f.Dir, pythonData), filepath.Join(t.Path, "coveragerc")
	text := fmt.Sprintf("[run]\ndata_file = %s\n[paths]\nstage =\n    %s\n    %s\nrepo =\n    %s\n    */.journey-repo\n", data, f.Stage, stages, f.RepoRoot)
	raw, err := f.rawFiles(t, ".coverage.")
	if err = errors.Join(err, os.WriteFile(settings, []byte(text), 0o644)); err != nil {
		return err
	}
	tool := []string{"python3", "-m", "coverage"}
	for _, name := range []string{"python3-coverage", "coverage"} {
		if _, err := exec.LookPath(name); err == nil {
			tool = []string{name}
		}
	}
	if _, err := f.run(ctx, slices.Concat(tool, []string{"combine", "--keep", "--rcfile", settings}, raw)...); err != nil {
		return err
	}
	out, err := f.run(ctx, append(tool, "json", "--quiet", "--ignore-errors", "--rcfile", settings, "-o", "-")...)
	if bytes.HasPrefix(out, []byte("No data to report")) {
		return nil
	}
	if err != nil {
		return err
	}
	var report struct {
		Totals struct {
			Covered int `json:"covered_lines"`
			Count   int `json:"num_statements"`
		}
	}
	err = json.Unmarshal(out, &report)
	t.Path, t.Unit, t.Covered, t.Count = data, "statements", report.Totals.Covered, report.Totals.Count
	return err
}

func (f *Folder) mergeLLVM(ctx context.Context, t *Total, program string) error {
	profile, lines := filepath.Join(f.Dir, llvmProfile), filepath.Join(f.Dir, llvmLines)
	if _, err := f.run(ctx, "llvm-profdata", "merge", "-sparse", "-o", profile, t.Path); err != nil {
		return err
	}
	// The lines are written out now, since the profile means nothing without the staged program.
	out, err := f.run(ctx, "llvm-cov", "export", "-format=lcov", "-instr-profile", profile, program)
	if err != nil {
		return err
	}
	t.Path, t.Unit = lines, "lines"
	for line := range strings.Lines(string(out)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		n, _ := strconv.Atoi(value) // These two keys have a number.
		switch key {
		case "LF":
			t.Count += n
		case "LH":
			t.Covered += n
		}
	}
	return os.WriteFile(lines, out, 0o644)
}

// rawFiles returns the paths of a language's files whose names start with prefix.
func (f *Folder) rawFiles(t *Total, prefix string) (files []string, err error) {
	entries, err := os.ReadDir(t.Path)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			files = append(files, filepath.Join(t.Path, entry.Name()))
		}
	}
	return files, err
}
