package render

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"
	"golang.org/x/text/width"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

const (
	labelWidth   = 10
	maxNameWidth = 48
	// Without --verbose, a value is cut to this many lines of this many bytes.
	maxLines     = 40
	maxLineBytes = 1200
	// One line of output up to this size is shown in quotes.
	maxQuotedBytes = 100
)

// printer lays out text for a terminal or a log, in a buffer.
// Text that comes from a document must be escaped on its way in.
type printer struct {
	bytes.Buffer
	color   bool
	verbose bool // show long values in full
	// showsSource is for the terminal only: a file must be the same when it is made from a stored report, which has no source.
	showsSource bool
	nameWidth   int // row names are padded to this width, so that their times line up
}

// paint returns text with the given colours, if colour is on.
func (p *printer) paint(text string, attributes ...color.Attribute) string {
	if !p.color || text == "" {
		return text
	}
	style := color.New(attributes...)
	style.EnableColor()
	return style.Sprint(text)
}

func (p *printer) faint(text string) string { return p.paint(text, color.Faint) }

// keyword colours a verdict, state or label by its meaning. The text may be padded with spaces.
func (p *printer) keyword(text string) string {
	switch strings.TrimSpace(text) {
	case string(report.Pass), string(report.NothingChanged), "AGREES", "ok":
		return p.paint(text, color.FgGreen)
	case string(report.Fail), "DISAGREES", "failed":
		return p.paint(text, color.FgRed, color.Bold)
	case string(report.Error), string(report.NothingChecked):
		return p.paint(text, color.FgMagenta, color.Bold)
	case string(report.Skip), report.OutcomeFlaky, "SLOW", "skipped", "notice", "warning", "leaked", "hint":
		return p.paint(text, color.FgYellow)
	case "PLAN", "CHANGED", "UPDATED":
		return p.paint(text, color.FgCyan)
	}
	return p.faint(text)
}

// line writes the parts that are not empty, two spaces apart.
func (p *printer) line(indent string, parts ...string) {
	p.WriteString(indent)
	p.WriteString(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  "))
	p.WriteByte('\n')
}

// blankLine ends the text with one empty line, unless it already does.
func (p *printer) blankLine() {
	if !bytes.HasSuffix(p.Bytes(), []byte("\n\n")) {
		p.WriteByte('\n')
	}
}

func (p *printer) failure(indent string, failed failure) {
	if !p.showsSource {
		failed.source = nil
	}
	p.line(indent, p.paint(escape.Line(failed.place()), color.FgCyan), escape.Line(failed.title))
	rest := p.source(indent, failed)
	if !failed.sourceShows(failed.command) {
		p.command(indent, failed.command)
	}
	p.fields(indent, rest)
}

// command writes a command as a shell would show it, with a prompt before each line.
func (p *printer) command(indent, command string) {
	if command == "" {
		return
	}
	prompt := "$ "
	for _, line := range p.excerpt(command) {
		p.line(indent, p.faint(prompt)+p.paint(line, color.Bold))
		prompt = "> "
	}
}

func (p *printer) fields(indent string, all fields) {
	for _, f := range all {
		p.field(indent, f)
	}
}

// field writes a short value beside its label, and any other as a block with a bar down its left side.
func (p *printer) field(indent string, f field) {
	label := escape.Line(f.label)
	label = p.keyword(label + strings.Repeat(" ", max(labelWidth-displayWidth(label), 2)))
	text := p.excerpt(f.text)
	if f.kind == listField {
		text = splitLines(f.text)
	}
	switch {
	case f.kind == screenField:
		text = p.screenLines(f.text)
	case f.kind == outputField && len(text) == 1 && len(f.text) <= maxQuotedBytes:
		p.line(indent, label+escape.Text(strconv.Quote(f.text)))
		return
	case (f.kind == textField || f.kind == operandField) && len(text) == 1:
		p.line(indent, label+text[0])
		return
	}
	if displayWidth(f.label) > labelWidth-2 {
		p.line(indent, p.keyword(escape.Line(f.label)))
		label = strings.Repeat(" ", labelWidth)
	}
	// The bar keeps the product's lines from being mistaken for ours, or for commands to a CI system.
	for _, line := range text {
		if f.kind == diffField {
			line = p.diffLine(line)
		}
		if line != "" {
			line = " " + line
		}
		p.line(indent, label+p.faint("│")+line)
		label = strings.Repeat(" ", labelWidth)
	}
}

func (p *printer) diffLine(line string) string {
	switch {
	case strings.HasPrefix(line, "-"):
		return p.paint(line, color.FgRed)
	case strings.HasPrefix(line, "+"):
		return p.paint(line, color.FgGreen)
	case strings.HasPrefix(line, " "):
		return line
	}
	return p.faint(line)
}

// excerpt returns the lines of a text, escaped. Unless the printer is verbose, it leaves out the middle of a long text.
func (p *printer) excerpt(text string) []string {
	all := splitLines(text)
	extra := len(all) - maxLines
	if extra > 1 && !p.verbose {
		all = slices.Replace(all, maxLines/2, maxLines/2+extra, fmt.Sprintf("… %d more lines (-v shows them) …", extra))
	}
	for i, line := range all {
		if !p.verbose {
			line = shorten(line, maxLineBytes)
		}
		all[i] = escape.Text(line)
	}
	return all
}

// table writes cells in columns, under a heading. The cells of keywordColumns are coloured as keywords.
func (p *printer) table(heading []string, body [][]string, keywordColumns ...int) {
	all := append([][]string{heading}, body...)
	widths := make([]int, len(heading))
	for _, cells := range all {
		for i := range cells {
			cells[i] = escape.Line(cells[i])
			widths[i] = max(widths[i], displayWidth(cells[i]))
		}
	}
	for n, cells := range all {
		var line strings.Builder
		for i, cell := range cells {
			padding := strings.Repeat(" ", widths[i]-displayWidth(cell)+2)
			if n == 0 {
				cell = p.faint(cell)
			} else if slices.Contains(keywordColumns, i) {
				cell = p.keyword(cell)
			}
			line.WriteString(cell + padding)
		}
		p.line("  ", strings.TrimRight(line.String(), " "))
	}
}

// displayWidth returns how many columns a text takes on a terminal.
func displayWidth(text string) int {
	n := 0
	for _, r := range text {
		n++
		kind := width.LookupRune(r).Kind()
		if kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
