package row

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/values"
)

// wantedText is what one row needs an expected text to be.
type wantedText struct {
	catalogue.ExpectedText
	text string
	row  string
}

// TextUpdates collects the expected texts that --update rewrites in journeys' files.
// It is safe for concurrent use, and its zero value is empty.
type TextUpdates struct {
	mu     sync.Mutex
	wanted map[tomlfile.Span][]wantedText // the first text, and the first one that differs from it
}

// add takes the texts of a row. Only one that passed may change a text. A text that
// matched counts in any row, since a change for another row would break this one.
func (u *TextUpdates) add(runs []*StepRun, passed bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.wanted == nil {
		u.wanted = map[tomlfile.Span][]wantedText{}
	}
	for _, run := range runs {
		for _, w := range run.texts {
			if !passed && w.text != w.Written {
				continue
			}
			if earlier := u.wanted[w.Span]; len(earlier) == 0 || len(earlier) == 1 && earlier[0].text != w.text {
				u.wanted[w.Span] = append(earlier, w)
			}
		}
	}
}

// Write rewrites the files, and returns their paths from root. Call it once, after the last row.
// If two rows want different texts in one place, it returns an error and leaves that text as it was.
func (u *TextUpdates) Write(root string) (updated []string, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	byFile := map[string]map[tomlfile.Span]string{}
	var errs []error
	for span, list := range u.wanted {
		first := list[0]
		switch {
		case len(list) > 1:
			diff := values.Mask(nil).Diff(first.row, list[1].row, first.text, list[1].text) // Neither holds a secret.
			errs = append(errs, fmt.Errorf("%s: %s was not rewritten, as the rows that share it disagree: put a placeholder or [..] where they differ\n%s",
				first.Pos, first.Key, strings.TrimSuffix(diff, "\n")))
		case first.text != first.Written:
			if byFile[first.Pos.File] == nil {
				byFile[first.Pos.File] = map[tomlfile.Span]string{}
			}
			byFile[first.Pos.File][span] = first.text
		}
	}
	slices.SortFunc(errs, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		if err := rewriteTexts(paths.Resolve(root, file), byFile[file]); err != nil {
			errs = append(errs, fmt.Errorf("%s was not rewritten: %w", file, err))
			continue
		}
		updated = append(updated, file)
	}
	return updated, errors.Join(errs...)
}

// rewriteTexts replaces a file at once, and keeps its mode and any link to it.
func rewriteTexts(path string, texts map[tomlfile.Span]string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	data, err := tomlfile.ReplaceStrings(old, texts)
	if err != nil {
		return err
	}
	if len(data) > tomlfile.MaxSize {
		return errors.New("it would be over 4 MiB: use golden assertions for long texts")
	}
	if err := durable.WriteFile(filepath.Dir(path), path, data); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm())
}
