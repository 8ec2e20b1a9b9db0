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
	labelWidth    = 10
	mostNameWidth = 48
	// A value is cut to this many lines of this many bytes, unless all was asked for.
	mostLines     = 40
	mostLineBytes = 1200
)

// page lays text out for a terminal or a log. Whatever is not ours goes through visible.
type page struct {
	bytes.Buffer
	color bool
	whole bool // cut nothing
	names int  // how wide the rows' names are set, so that their times line up
}

func (p *page) paint(text string, attributes ...color.Attribute) string {
	if !p.color || text == "" {
		return text
	}
	ink := color.New(attributes...)
	ink.EnableColor()
	return ink.Sprint(text)
}

func (p *page) faint(text string) string { return p.paint(text, color.Faint) }

// word colours a verdict, or another of our words, by what it means. It may be padded.
func (p *page) word(text string) string {
	switch strings.TrimSpace(text) {
	case string(report.Pass), string(report.NothingChanged), "AGREES", "ok":
		return p.paint(text, color.FgGreen)
	case string(report.Fail), "DISAGREES", "failed":
		return p.paint(text, color.FgRed, color.Bold)
	case string(report.Error), string(report.NothingChecked):
		return p.paint(text, color.FgMagenta, color.Bold)
	case string(report.Skip), report.OutcomeFlaky, "skipped", "notice", "leaked", "hint":
		return p.paint(text, color.FgYellow)
	case "PLAN", "CHANGED", "UPDATED":
		return p.paint(text, color.FgCyan)
	}
	return p.faint(text)
}

// line writes the parts that are not empty, two spaces apart.
func (p *page) line(indent string, parts ...string) {
	p.WriteString(indent)
	p.WriteString(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  "))
	p.WriteByte('\n')
}

// gap leaves one empty line.
func (p *page) gap() {
	if !bytes.HasSuffix(p.Bytes(), []byte("\n\n")) {
		p.WriteByte('\n')
	}
}

func (p *page) finding(indent string, found finding) {
	p.line(indent, p.paint(escape.Line(found.pos.String()), color.FgCyan), escape.Line(found.title))
	p.command(indent, found.command)
	p.facts(indent, found.facts)
}

func (p *page) command(indent, command string) {
	if command == "" {
		return
	}
	prompt := "$ "
	for _, line := range p.excerpt(command) {
		p.line(indent, p.faint(prompt)+p.paint(line, color.Bold))
		prompt = "> "
	}
}

func (p *page) facts(indent string, all facts) {
	for _, f := range all {
		p.fact(indent, f)
	}
}

func (p *page) fact(indent string, f fact) {
	label := escape.Line(f.label)
	label = p.word(label + strings.Repeat(" ", max(labelWidth-columns(label), 2)))
	text := p.excerpt(f.text)
	switch {
	case f.form == output && len(text) == 1 && len(f.text) <= 100:
		p.line(indent, label+escape.Text(strconv.Quote(f.text)))
		return
	case f.form == prose && len(text) == 1:
		p.line(indent, label+text[0])
		return
	}
	if columns(f.label) > labelWidth-2 {
		p.line(indent, p.word(escape.Line(f.label)))
		label = strings.Repeat(" ", labelWidth)
	}
	// The bar keeps the product's lines from passing for ours, or for a CI system's commands.
	for _, line := range text {
		if f.form == diff {
			line = p.diffLine(line)
		}
		if line != "" {
			line = " " + line
		}
		p.line(indent, label+p.faint("│")+line)
		label = strings.Repeat(" ", labelWidth)
	}
}

func (p *page) diffLine(line string) string {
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

// excerpt gives a text's lines, safe to print; of a long one, its beginning and its end.
func (p *page) excerpt(text string) []string {
	all := lines(text)
	if extra := len(all) - mostLines; extra > 1 && !p.whole {
		all = slices.Replace(all, mostLines/2, mostLines/2+extra, fmt.Sprintf("… %d more lines (-v shows them) …", extra))
	}
	for i, line := range all {
		if !p.whole {
			line = shorten(line, mostLineBytes)
		}
		all[i] = escape.Text(line)
	}
	return all
}

// table writes cells in columns, under a heading. The columns that words names hold our own words.
func (p *page) table(heading []string, body [][]string, words ...int) {
	all := append([][]string{heading}, body...)
	widths := make([]int, len(heading))
	for _, cells := range all {
		for i := range cells {
			cells[i] = escape.Line(cells[i])
			widths[i] = max(widths[i], columns(cells[i]))
		}
	}
	for n, cells := range all {
		var line strings.Builder
		for i, cell := range cells {
			padding := strings.Repeat(" ", widths[i]-columns(cell)+2)
			if n == 0 {
				cell = p.faint(cell)
			} else if slices.Contains(words, i) {
				cell = p.word(cell)
			}
			line.WriteString(cell + padding)
		}
		p.line("  ", strings.TrimRight(line.String(), " "))
	}
}

// columns is how wide a terminal draws a text.
func columns(text string) int {
	n := 0
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
