package assertions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

// golden compares a step's output, a file of the box or an expression's value with a file under golden/.
type golden struct {
	File   string      `toml:"file" operand:"true" required:"true" help:"The expected text: a file under the catalogue's golden/. --update writes it."`
	Stream string      `toml:"stream" enum:"stdout,stderr,screen" help:"Which of the step's streams to compare, or the screen of a terminal step. By default stdout."`
	Styles bool        `toml:"styles" help:"With stream = \"screen\", colours and other styles count too."`
	Path   string      `toml:"path" as:"path" operand:"true" help:"A file of the box to compare instead of a stream; with step, as that step left it. For a folder, file names a folder too: modes and empty folders are ignored, and --update removes nothing."`
	Expr   string      `toml:"expr" as:"expr" help:"An expression whose value to compare, in place of a stream. A list or a table is stored as JSON."`
	Exact  bool        `toml:"exact" help:"Line ends and a byte order mark count too, as they always do in binary output."`
	Scrub  []scrubRule `toml:"scrub" help:"Patterns to replace before comparing, for text that varies between runs. Box paths, ports and the nonce are scrubbed already."`
}

// scrubRule replaces text that differs from run to run, before the comparison.
type scrubRule struct {
	Match string `toml:"match" as:"regexp" operand:"false" required:"true" help:"A regular expression."`
	With  string `toml:"with" operand:"false" help:"What replaces each match. ${1} is its first group, and $$ a dollar sign."`
}

func (a *golden) Reads() []string { return []string{filepath.Join("golden", a.File)} }

func (a *golden) ReadsFile() string { return a.Path }

func (a *golden) Inspects() (field string, finds bool) {
	if a.Path != "" || a.Expr != "" {
		return "", false
	}
	return cmp.Or(a.Stream, "stdout"), false
}

func (a *golden) Validate() error {
	if a.Stream != "" && a.Path != "" {
		return keys.Invalid("stream", "give stream or path, not both")
	}
	if a.Expr != "" && (a.Stream != "" || a.Path != "") {
		return keys.Invalid("expr", "give one of stream, path and expr")
	}
	if a.Styles && a.Stream != screenStream && !strings.Contains(a.Stream, "{") {
		return keys.Invalid("styles", `only a screen has styles: add stream = "screen"`)
	}
	if a.Exact && a.Stream == screenStream {
		return keys.Invalid("exact", "a screen has no line ends or byte order mark to keep: leave exact out")
	}
	hasDotDot := slices.Contains(strings.Split(a.File, "/"), "..")
	if hasDotDot || !filepath.IsLocal(a.File) || filepath.Clean(a.File) == "." {
		return keys.Invalid("file", `%q is not a file under golden/: give a relative path without ".."`, a.File)
	}
	return nil
}

func (a *golden) Check(ctx context.Context, s Subject) error {
	// Validate again, now that the placeholders have been replaced.
	if err := a.Validate(); err != nil {
		return err
	}
	for _, rule := range a.Scrub {
		if rewrite.ErasesEverything(rule.Match, rule.With) {
			warning.Raise(ctx, warning.AlwaysTrue, "the scrub %q replaces any text, so the golden file cannot tell right from wrong: match only what differs from run to run", rule.Match)
		}
		if reference := rewrite.UnknownGroup(rule.Match, rule.With); reference != "" {
			warning.Raise(ctx, warning.MissingReference, "the scrub %q has no group %s, which becomes nothing: write ${1}x for a group before text, or $$ for a dollar sign", rule.Match, reference)
		}
	}
	if a.Path != "" {
		a.warnIfItself(s, a.Path)
		if file, err := statFile(s, a.Path); err == nil && file.Dir {
			return a.checkFolder(ctx, s, file)
		}
	}
	return a.checkText(ctx, s)
}

// warnIfItself warns if a path that the assertion reads is its own golden file. A link or a copy
// that leads there may be what the product was asked to make.
func (a *golden) warnIfItself(s Subject, path string) {
	folder, isGolden := strings.CutSuffix(filepath.Clean(path), "/"+filepath.Join("golden", a.File))
	if !isGolden {
		return
	}
	env := s.Env()
	if catalogue, _, _ := env.Lookup("catalogue"); catalogue == folder {
		warning.Raise(env.Context(), warning.AlwaysTrue, "this compares golden/%s with itself: name the file that the product writes", a.File)
	}
}

// watchedFiles tells of each file that is read.
type watchedFiles struct {
	box.Files
	onRead func(path string)
}

func (f watchedFiles) Read(path string, w io.Writer) error {
	f.onRead(path)
	return f.Files.Read(path, w)
}

// checkText compares one stream or file.
func (a *golden) checkText(ctx context.Context, s Subject) error {
	output, actual, err := a.actual(s)
	if err != nil {
		return err
	}
	goldens := s.Goldens()
	file := filepath.Clean(a.File)
	if goldens.update {
		return goldens.queueIfRowPasses(s, file, actual)
	}
	name := filepath.Join("golden", file)
	content, err := goldens.read(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return result.Unchecked{Err: mismatch(name, show(s, actual.text), "%s does not exist: run again with --update to make it, then read it and commit it", name)}
	case err != nil:
		return err
	case actual.matches(content):
		return nil
	case a.Stream != screenStream && a.matchesLoosely(s, output, content):
		warning.Raise(ctx, warning.LooseGolden, "%s matches only if secrets are masked, or tokens, line ends or the encoding are ignored: "+
			"if the output is right, run again with --update, and read what changes", name)
		return nil
	}
	return a.difference(s, name, content, actual)
}

// actual returns what is compared: as the product wrote it, unless it is a screen, and as a golden file stores it.
func (a *golden) actual(s Subject) (output string, stored goldenText, err error) {
	if a.Stream == screenStream {
		stored, err = a.screenForm(s)
		return "", stored, err
	}
	output, err = a.raw(s)
	if err != nil {
		return "", stored, err
	}
	stored, err = a.storedForm(s, output)
	return output, stored, err
}

// difference returns the failure for a golden file whose content is not the actual text.
func (a *golden) difference(s Subject, name, content string, actual goldenText) *result.Mismatch {
	source := cmp.Or(a.Expr, a.Path, a.Stream, "stdout")
	if !actual.exact {
		content = normalizeText(decodeByMark(content))
	}
	m := &result.Mismatch{Expected: name}
	binary := isBinary(content) || isBinary(actual.text)
	how := ""
	if !binary {
		m.Diff = values.Mask(s.Mask).Diff(name, source, content, actual.text)
		if slices.Equal(strings.Fields(actual.text), strings.Fields(content)) {
			how = " only in blanks or line ends, which an editor may have changed"
		}
	}
	if binary || actual.exact {
		// A diff would not show such bytes.
		want, got := s.Mask(content), s.Mask(actual.text)
		at := 0
		for at < min(len(want), len(got)) && want[at] == got[at] {
			at++
		}
		const shown = 16
		how += fmt.Sprintf(", from byte %d on, where it has %+q and not %+q", at, got[at:min(len(got), at+shown)], want[at:min(len(want), at+shown)])
	}
	m.Message = fmt.Sprintf("%s differs from %s%s: if the change is right, run again with --update", source, name, how)
	return m
}

// value returns the value of expr: text as it is, and anything else as JSON with a line for each member.
func (a *golden) value(s Subject) (string, error) {
	program, err := s.Compile(a.Expr)
	if err != nil {
		return "", err
	}
	env := maskedEnv(s)
	if env.Files != nil {
		env.Files = watchedFiles{env.Files, func(path string) { a.warnIfItself(s, path) }}
	}
	value, err := program.Value(env)
	if err != nil {
		return "", err
	}
	switch value := value.(type) {
	case nil:
		return "", fmt.Errorf("%s is null, so there is nothing to compare", a.Expr)
	case string:
		return value, nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(value)
	return text.String(), err
}

// raw returns the file, the stream or the value as the product gave it.
func (a *golden) raw(s Subject) (string, error) {
	if a.Expr != "" {
		return a.value(s)
	}
	if a.Path != "" {
		file, err := statFile(s, a.Path)
		if err != nil {
			return "", err
		}
		if !file.found {
			return "", file.missing()
		}
		return expression.ReadText(file.files, a.Path)
	}
	r, err := s.Result("")
	if err != nil {
		return "", err
	}
	if r.TimedOut || r.NotFound {
		return "", errors.New("the step did not run to its end, so its output is neither compared nor kept")
	}
	out, err := stepOutput(s, a.Stream)
	if err != nil {
		return "", err
	}
	return out.Whole()
}
