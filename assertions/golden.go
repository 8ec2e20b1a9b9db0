package assertions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

type golden struct {
	File   string  `toml:"file" required:"true" help:"The expected text: a file under the catalogue's golden/. --update writes it."`
	Stream string  `toml:"stream" enum:"stdout,stderr" help:"Which of the step's streams to compare. By default stdout."`
	Path   string  `toml:"path" help:"A file of the box to compare, in place of a stream."`
	Scrub  []scrub `toml:"scrub" help:"What else differs from run to run. Box paths, ports and the nonce are scrubbed already."`
}

type scrub struct {
	Match string `toml:"match" as:"regexp" required:"true" help:"A regular expression."`
	With  string `toml:"with" help:"What replaces each match. ${1} is its first group, and $$ a dollar sign."`
}

func (a *golden) Reads() []string { return []string{filepath.Join("golden", a.File)} }

func (a *golden) Validate() error {
	if a.Stream != "" && a.Path != "" {
		return keys.Invalid("stream", "give stream or path, not both")
	}
	if !filepath.IsLocal(a.File) || filepath.Clean(a.File) == "." || slices.Contains(strings.Split(a.File, "/"), "..") {
		return keys.Invalid("file", `%q is not a file under golden/: give a relative path without ".."`, a.File)
	}
	return nil
}

func (a *golden) Check(_ context.Context, s Subject) error {
	// Again, now that placeholders have their values.
	if err := a.Validate(); err != nil {
		return err
	}
	actual, err := a.actual(s)
	if err != nil {
		return err
	}
	goldens, file := s.Goldens(), filepath.Clean(a.File)
	if goldens.update {
		return goldens.propose(file, actual, s.Row())
	}
	name, source := filepath.Join("golden", file), cmp.Or(a.Path, a.Stream, "stdout")
	expected, err := goldens.read(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return mismatch(name, show(s, actual), "%s does not exist: run again with --update to make it, then read it and commit it", name)
	case err != nil || actual == expected:
		return err
	}
	how := ""
	if slices.Equal(strings.Fields(actual), strings.Fields(expected)) {
		how = " only in blanks or line ends, which an editor may have changed"
	}
	return &result.Mismatch{
		Message:  fmt.Sprintf("%s differs from %s%s: if the change is right, run again with --update", source, name, how),
		Expected: name,
		Diff:     values.Mask(s.Mask).Diff(name, source, expected, actual),
	}
}

// actual gives what is compared, in the form that a golden file has.
func (a *golden) actual(s Subject) (string, error) {
	text, err := a.raw(s)
	if err != nil {
		return "", err
	}
	text = scrubVolatile(plainText(s.Mask(text)), s.Volatile())
	for _, rule := range a.Scrub {
		re, err := regexp.Compile(rule.Match)
		if err != nil {
			return "", err
		}
		text = re.ReplaceAllString(text, rule.With)
	}
	// A replacement can bring in a secret or a line end, or join the halves of one.
	return plainText(s.Mask(text)), nil
}

func (a *golden) raw(s Subject) (string, error) {
	if a.Path != "" {
		e, err := lookAt(s, a.Path)
		if err != nil {
			return "", err
		}
		if !e.found {
			return "", e.missing()
		}
		return expression.ReadText(e.files, a.Path)
	}
	if r, err := s.Result(""); err == nil && (r.TimedOut || r.NotFound) {
		return "", errors.New("the step did not run to its end, so its output is neither compared nor kept")
	}
	out, err := output(s, a.Stream)
	if err != nil {
		return "", err
	}
	return out.Whole()
}

var lineEnd = lazy.Regexp("\r+\n")

// plainText drops what editors and git add to a text: a byte order mark, and CR before LF.
func plainText(text string) string {
	text = strings.TrimLeft(text, "\uFEFF")
	if !strings.Contains(text, "\r\n") {
		return text
	}
	return lineEnd().ReplaceAllString(text, "\n")
}

// scrubVolatile writes each value as its variable's placeholder, the longest first: {project} before {box_root}.
func scrubVolatile(text string, volatile map[string]string) string {
	names := slices.SortedFunc(maps.Keys(volatile), func(a, b string) int {
		return cmp.Or(len(volatile[b])-len(volatile[a]), strings.Compare(a, b))
	})
	const digits = "0123456789"
	for _, name := range names {
		value := volatile[name]
		if len(value) < 2 {
			continue
		}
		// A port is not part of a longer number, nor a folder the start of a longer name.
		notBefore, notAfter := "", ""
		if strings.Trim(value, digits) == "" {
			notBefore, notAfter = digits, digits
		} else if value[0] == '/' {
			notAfter = digits + "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
		}
		text = replaceWhole(text, value, "{"+name+"}", notBefore, notAfter)
	}
	return text
}

// replaceWhole replaces old wherever it has none of the given characters before and after it.
func replaceWhole(text, old, new, notBefore, notAfter string) string {
	var out strings.Builder
	for copied := 0; ; {
		i := strings.Index(text[copied:], old)
		if i < 0 {
			return out.String() + text[copied:]
		}
		start, end := copied+i, copied+i+len(old)
		if strings.ContainsAny(text[max(0, start-1):start], notBefore) || strings.ContainsAny(text[end:min(len(text), end+1)], notAfter) {
			out.WriteString(text[copied:end])
		} else {
			out.WriteString(text[copied:start] + new)
		}
		copied = end
	}
}
