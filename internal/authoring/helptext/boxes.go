package helptext

import (
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

var (
	boxTitle = lazy.Regexp(`^[╭┌]─ (.*?) ─*[╮┐]$`)
	// boxedValue matches the column that names a flag's value, such as TEXT, INTEGER RANGE or [a|b].
	boxedValue = lazy.Regexp(`^([A-Z][A-Z_ ]+|\[\S*\|\S*|<\S+)$`)
	wideGap    = lazy.Regexp(`  +`)
)

// withoutBoxes rewrites the help of Typer and rich-click, which draw a box around each list, as click would print it.
// Their authors choose the titles, so a box that has neither flags nor arguments is taken for one of commands.
func withoutBoxes(text string) string {
	if !strings.Contains(text, "│") {
		return text
	}
	var out strings.Builder
	hasCommands := strings.Contains(text, " COMMAND ")
	title := "" // of the box whose first line comes next
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \n")
		if m := boxTitle().FindStringSubmatch(line); m != nil {
			title = m[1]
			continue
		}
		inside, isBoxed := strings.CutPrefix(line, "│")
		if !isBoxed {
			out.WriteString(line + "\n")
			continue
		}
		inside = strings.TrimRight(inside, " │")
		entry := strings.TrimLeft(inside, " *") // A star marks what is required.
		isFlag := flagName().MatchString(entry) && indent(inside) <= maxFlagIndent
		if title != "" && !isFlag && hasCommands && !strings.Contains(title, "Arguments") {
			title = "Commands"
		}
		if title != "" {
			out.WriteString(title + ":\n")
			title = ""
		}
		if isFlag {
			inside = " " + boxedFlag(entry)
		}
		out.WriteString(" " + inside + "\n")
	}
	return out.String()
}

// boxedFlag joins the columns of a flag's names and value, and drops its description.
func boxedFlag(entry string) string {
	var words []string
	for _, column := range wideGap().Split(entry, -1) {
		if !flagName().MatchString(column) {
			if boxedValue().MatchString(column) {
				words = append(words, "VALUE")
			}
			break
		}
		words = append(words, strings.ReplaceAll(column, ",", " "))
	}
	return strings.Join(words, " ")
}
