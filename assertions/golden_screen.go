package assertions

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/kinds/terminal"
)

// screenStream is the stream that is a terminal's screen.
const screenStream = "screen"

// screenForm returns the screen of the assertion's step as a golden file stores it.
//
// Lines are scrubbed whole, and then wrapped again. So neither the place where the terminal broke a path, nor the
// length of that path, shows in the file.
func (a *golden) screenForm(s Subject) (goldenText, error) {
	r, err := s.Result("")
	switch {
	case err != nil:
		return goldenText{}, err
	case r.TimedOut || r.NotFound || r.Failure != "":
		return goldenText{}, errors.New("the step did not run to its end, so its screen is neither compared nor kept")
	case r.Picture == nil:
		return goldenText{}, errors.New(`stream = "screen" needs a terminal step, and this step has no screen`)
	}
	// A program can break a secret where no token can stand for it.
	var secretValues map[string]string
	if holder, ok := s.(secretHolder); ok {
		secretValues = holder.Secrets().Values()
	}
	concealer, mend := terminal.NewConcealer(secretValues), brokenPathMender(s.Volatile())
	var scrubErr error
	store := func(text string) string {
		form, err := a.storedForm(s, mend(text))
		scrubErr = cmp.Or(scrubErr, err)
		return concealer.Text(form.text)
	}
	text := r.Picture.Joined()
	stored := picture.Picture{Rows: text.Rewrite(store(text.String()), store).Rows(r.Picture.Cols)}
	if a.Styles {
		return goldenText{text: withStyles(stored.Shown())}, scrubErr
	}
	return goldenText{text: stored.String()}, scrubErr
}

// brokenPathMender returns a function that joins the parts of a box's path which a program has broken across rows
// by itself, also inside a frame.
func brokenPathMender(volatile map[string]string) func(string) string {
	const lineBreak = `(?:[ │┃|]*\n[ │┃|]*)?`
	paths := slices.SortedFunc(maps.Values(volatile), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	paths = slices.DeleteFunc(paths, func(value string) bool { return len(value) < 2 || value[0] != '/' })
	return func(text string) string {
		if !strings.Contains(text, "\n") {
			return text
		}
		for _, path := range paths {
			var chars []string
			for _, char := range path {
				chars = append(chars, regexp.QuoteMeta(string(char)))
			}
			text = regexp.MustCompile(strings.Join(chars, lineBreak)).ReplaceAllLiteralString(text, path)
		}
		return text
	}
}

// withStyles writes each row after a bar, and below it one line for each style in the row, which marks its columns.
func withStyles(text picture.Text) string {
	var file strings.Builder
	for _, row := range text.Lines() {
		file.WriteString(strings.TrimRight("|"+row.String(), " ") + "\n")
		var styles []picture.Style
		marks := map[picture.Style]string{}
		col := 0
		for _, span := range row {
			for char, width := range picture.Characters(span.Text) {
				style := span.Style
				if char == " " {
					style = style.OnBlank()
				}
				if style != (picture.Style{}) {
					if marks[style] == "" {
						styles = append(styles, style)
					}
					marks[style] += strings.Repeat(" ", col-len(marks[style])) + strings.Repeat("^", width)
				}
				col += width
			}
		}
		for _, style := range styles {
			file.WriteString(" " + marks[style] + " " + style.String() + "\n")
		}
	}
	return file.String()
}
