package scaffold

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/journey/journey/internal/lang/variables"
)

// piece is a part of a text that was seen: literal, the value of a variable, or what the next run will print otherwise.
type piece struct {
	literal  string
	variable string
	pattern  string // a regular expression
}

type pieces []piece

// drift is a kind of text that differs from run to run.
type drift struct {
	seen *regexp.Regexp
	next string // what matches it in any run
}

func drifts() []drift {
	const day, month = `(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)`, `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	var all []drift
	for _, d := range [][2]string{
		{`\btmp\.?\w{6,}`, `[\w.]+`},
		{`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`, `[[:xdigit:]-]{36}`},
		{`\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[-:]\d\d(?:[-:]\d\d)?(?:[.,]\d+)?)?`, `\d{4}[-/][\d/T _:.,-]*\d`},
		{`\b(?:` + day + `,? +)?(?:` + month + ` +\d\d?,?|\d\d? ` + month + `)(?: \d{4})?(?: +\d\d:\d\d(?::\d\d)?(?: UTC)?(?: \d{4})?)?\b`, `\w[\w ,:]+\w`},
		{`\b\d\d?:\d\d:\d\d(?:[.,]\d+)?`, `[\d:.,]+`},
		{`\b20\d{6}[T_-]?\d{4,6}`, `\d{8}[T_-]?\d+`},
		{`\b\d+(?:\.\d+)? ?(?:ns|µs|us|ms|s|seconds?)\b`, `[\d.]+ ?[a-zµ]+`},
		{`\b[0-9a-f]{7,}\b`, `[0-9a-f]+`}, // hashes, and times since 1970
		{`(?i)\bpid\W{1,3}\d+`, `(?i:pid)\W+\d+`},
	} {
		all = append(all, drift{regexp.MustCompile(d[0]), d[1]})
	}
	return all
}

// reader takes apart what one run printed and wrote.
type reader struct {
	*Seen
	drifts []drift
}

// known finds the variables' values in a text, the longest first: {project} before {box_root}.
func (r *reader) known(text string) pieces {
	parts := pieces{{literal: text}}
	for _, name := range slices.SortedFunc(maps.Keys(r.Values), func(a, b string) int {
		return cmp.Or(len(r.Values[b])-len(r.Values[a]), strings.Compare(a, b))
	}) {
		if value := r.Values[name]; len(value) > 3 {
			parts = parts.cut(regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(value, "?"))), piece{variable: name}, nil)
		}
	}
	return parts
}

// read also finds what will differ next time. What the arguments spell out will not.
func (r *reader) read(text string) pieces {
	var parts pieces
	for _, p := range r.known(text) {
		parts = append(parts, r.withoutSecrets(p)...)
	}
	given := func(found string) bool {
		return slices.ContainsFunc(r.Args, func(arg string) bool { return strings.Contains(arg, found) })
	}
	for _, d := range r.drifts {
		parts = parts.cut(d.seen, piece{pattern: d.next}, given)
	}
	// To a regular expression, a byte that is not UTF-8 is the replacement character.
	return parts.cut(regexp.MustCompile(`\x{FFFD}+`), piece{pattern: `.+`}, nil)
}

// withoutSecrets leaves open the stretch of a literal that masking would change.
func (r *reader) withoutSecrets(p piece) pieces {
	text, masked := p.literal, r.Mask(p.literal)
	if masked == text {
		return pieces{p}
	}
	start, end, most := 0, 0, min(len(text), len(masked))
	for start < most && text[start] == masked[start] {
		start++
	}
	for start+end < most && text[len(text)-1-end] == masked[len(masked)-1-end] {
		end++
	}
	head, tail := strings.ToValidUTF8(text[:start], ""), strings.ToValidUTF8(text[len(text)-end:], "")
	return pieces{{literal: head}, {pattern: `(?s:.*)`}, {literal: tail}}
}

// cut puts with in the place of each match in the literals, but for those that spare holds for.
func (ps pieces) cut(re *regexp.Regexp, with piece, spare func(string) bool) (out pieces) {
	for _, p := range ps {
		if p.literal == "" {
			out = append(out, p)
			continue
		}
		from := 0
		for _, at := range re.FindAllStringIndex(p.literal, -1) {
			if spare == nil || !spare(p.literal[at[0]:at[1]]) {
				out, from = append(out, piece{literal: p.literal[from:at[0]]}, with), at[1]
			}
		}
		out = append(out, piece{literal: p.literal[from:]})
	}
	return slices.DeleteFunc(out, func(p piece) bool { return p == piece{} })
}

// head gives at most that many lines and bytes, and says whether that is all.
func (ps pieces) head(lines, size int) (out pieces, whole bool) {
	for i, p := range ps {
		for at, c := range p.literal {
			if size -= utf8.RuneLen(c); lines == 0 || size < 0 {
				return append(ps[:i:i], piece{literal: p.literal[:at]}), false
			} else if c == '\n' {
				lines--
			}
		}
	}
	return ps, true
}

// Names are the variables that a file may name, and how it escapes braces.
type Names struct {
	Known *variables.Names
	Otbox bool
}

const bracedName = `\{[\pL_][\pL\p{Nd}_.-]*\}`

// escape writes a text so that nothing in it is a placeholder.
func (n Names) escape(text string) string {
	if !strings.ContainsAny(text, "{}") {
		return text
	} else if n.Otbox {
		return strings.NewReplacer("{", "{{", "}", "}}").Replace(text)
	}
	return regexp.MustCompile(`[$^@]?`+bracedName).ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '{' && (n.Known.Has(found[1:len(found)-1]) || n.invalid(found)) {
			return "{" + found + "}"
		}
		return found
	})
}

func (n Names) invalid(text string) bool {
	return variables.Check(variables.Field{Text: text}, n.Known, n.Otbox) != nil
}

// Argument gives an argument as a file has it: placeholders stay, and what would be refused as a mistyped one is text.
func (n Names) Argument(arg string) string {
	if !n.invalid(arg) {
		return arg
	} else if n.Otbox {
		return n.escape(arg)
	}
	return regexp.MustCompile(`\{`+bracedName+`\}|[$^@]?`+bracedName).ReplaceAllStringFunc(arg, func(found string) string {
		if n.invalid(found) {
			return "{" + found + "}"
		}
		return found
	})
}

// plain writes the pieces as a text with placeholders. It cannot where one is
// a pattern, or where the character before a placeholder would undo it.
func (r *reader) plain(ps pieces) (string, bool) {
	text := ""
	for _, p := range ps {
		switch {
		case p.pattern != "", p.variable != "" && undoesPlaceholder(text):
			return "", false
		case p.variable != "":
			text += "{" + p.variable + "}"
		default:
			text += r.escape(p.literal)
		}
	}
	return text, true
}

func undoesPlaceholder(before string) bool {
	return strings.TrimRight(before, "$^@{") != before
}

// regexp writes the pieces as a regular expression with placeholders.
func (r *reader) regexp(ps pieces) (text string) {
	for _, p := range ps {
		switch {
		case p.variable != "" && undoesPlaceholder(text):
			text += "(?:{" + p.variable + "})"
		case p.variable != "":
			text += "{" + p.variable + "}"
		default:
			text += r.escape(p.pattern + regexp.QuoteMeta(p.literal))
		}
	}
	return text
}

// glob writes a path so that it matches the same file in any run, and says whether it needed a wildcard.
func (r *reader) glob(path string) (glob string, wild bool) {
	quote := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	for _, p := range r.read(path) {
		switch {
		case p.literal != "":
			glob += r.escape(quote.Replace(p.literal))
		case p.variable != "" && strings.Contains(r.Values[p.variable], "/"):
			glob, wild = glob+"**", true
		case !strings.HasSuffix(glob, "*") || strings.HasSuffix(glob, `\*`):
			glob, wild = glob+"*", true
		}
	}
	return glob, wild
}

// steady gives the longest stretch of a text that will be the same in any run, and can be written plainly.
func (r *reader) steady(ps pieces) (best string) {
	for start := 0; start < len(ps); start++ {
		for end := start + 1; end <= len(ps); end++ {
			text, ok := r.plain(ps[start:end])
			if !ok {
				break
			} else if len(text) > len(best) {
				best = text
			}
		}
	}
	return best
}
