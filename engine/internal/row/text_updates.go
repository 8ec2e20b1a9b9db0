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
	text    string
	changed bool // text == Written does not tell, since a raw step's Written has the loader's escapes
	row     string
}

// TextUpdates collects the expected texts that --update rewrites in journeys' files.
// It is safe for concurrent use, and its zero value is empty.
type TextUpdates struct {
	mu     sync.Mutex
	wanted map[tomlfile.Span][]wantedText // the first text, and the first one that differs from it
	ran    map[*catalogue.Step]bool
}

// add takes the texts of a row. Only one that passed may change a text. A text that
// matched counts in any row, since a change for another row would break this one.
func (u *TextUpdates) add(runs []*StepRun, passed bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.wanted == nil {
		u.wanted = map[tomlfile.Span][]wantedText{}
		u.ran = map[*catalogue.Step]bool{}
	}
	for _, run := range runs {
		for _, w := range run.texts {
			u.ran[run.Step] = true
			if !passed && w.changed {
				continue
			}
			if earlier := u.wanted[w.Span]; len(earlier) == 0 || len(earlier) == 1 && (earlier[0].text != w.text || earlier[0].changed != w.changed) {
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
		case first.changed:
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

// Untried returns a notice for each text that changes in one of the files, though a case that shares it has not run it.
func (u *TextUpdates) Untried(journeys []*catalogue.Journey, files []string) (notices []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	told := map[tomlfile.Span]bool{}
	for _, j := range journeys {
		if !slices.Contains(files, j.Path) {
			continue
		}
		for _, step := range slices.Concat(j.Setup, j.Steps, j.Cleanup) {
			for _, text := range step.Texts {
				if list := u.wanted[text.Span]; len(list) == 1 && list[0].changed && !u.ran[step] && !told[text.Span] {
					told[text.Span] = true
					notices = append(notices, fmt.Sprintf("%s: %s was rewritten, but not tried in every case that shares it, such as %s: run the whole file", text.Pos, text.Key, j.Name))
				}
			}
		}
	}
	return notices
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
