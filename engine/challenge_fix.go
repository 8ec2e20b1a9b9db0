package engine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/report"
)

// remedy is a check to suggest: the keys of one assertion or of one effect, or else one more expect.
type remedy struct {
	take              *take
	assertion, effect []string // lines of TOML
	expect            string
	advice            string // where there is no check
}

// propose describes the lies that passed, once every secret is known.
func (c *challenge) propose(fooled []*contender) {
	remedies, rowsWith := map[*lie]remedy{}, map[string]int{}
	key := func(k *contender, r remedy) string { return k.out.File + "\n" + strings.Join(r.assertion, "\n") }
	for _, k := range fooled {
		seen := map[string]bool{}
		for _, l := range k.lies {
			if !l.fooled() {
				continue
			}
			remedies[l] = c.remedy(l)
			if text := key(k, remedies[l]); !seen[text] {
				seen[text] = true
				rowsWith[text]++
			}
		}
	}
	for l, r := range remedies {
		k, t := l.of, r.take
		// What one row of a matrix does, another may not.
		if j := k.row.journey; r.assertion != nil && len(j.Matrix) > 0 && rowsWith[key(k, r)] < len(combinations(j.Matrix))*k.row.siblings {
			r.assertion = append(r.assertion, "if = "+tomlText(k.row.condition()))
		}
		l.out.Step, l.out.Pos, l.out.Fix = t.name(), t.step.Pos, c.place(k, r)
		for i, arg := range t.result.Argv {
			if arg = c.s.Mask(arg); i > 0 {
				arg = t.general(arg) // the box that it names is gone
			}
			l.out.Argv = append(l.out.Argv, arg)
		}
		for _, change := range byPlainness(t.changes) {
			l.out.Unchecked = append(l.out.Unchecked, report.FileChange{Path: t.general(c.s.Mask(change.Path)), Kind: change.Kind})
		}
	}
}

// condition gives an expression that holds for this row's matrix values alone.
func (r *Row) condition() string {
	var tests []string
	for _, axis := range r.journey.Matrix {
		value, name := r.params[axis.Name], axis.Name
		if _, isTable := value.(map[string]any); isTable {
			name += ".name"
		}
		tests = append(tests, name+" == "+values.JSON(valueName(value)))
	}
	return strings.Join(tests, " && ")
}

// remedy finds a check that the honest runs pass, and that the lie cannot.
func (c *challenge) remedy(l *lie) remedy {
	k := l.of
	if t := l.hollow; t != nil {
		if r, found := c.checkFiles(t, k.again.takes[t.target]); found {
			return r
		}
		if len(t.changes) > 0 {
			return remedy{take: t, advice: "it did not change the same files when it ran again: if a service wrote them, say so with challenge = false and a reason"}
		}
		return remedy{take: t, advice: "its effects hold although it did nothing: read the state that it changes, with an `after` that only this step makes true"}
	}
	var first *take
	for _, check := range []func(t, again *take) (remedy, bool){c.checkFiles, c.checkOutput} {
		for _, at := range k.targets {
			t := k.honest.takes[at]
			if first = cmp.Or(first, t); t == nil {
				continue
			}
			if r, found := check(t, k.again.takes[at]); found {
				return r
			}
		}
	}
	return remedy{take: first, advice: "no cli step prints anything or changes a file: give this one an effect that reads what it does elsewhere"}
}

// checkOutput asks for a line that the step printed both times, else for any output, else for its return code.
func (c *challenge) checkOutput(t, again *take) (remedy, bool) {
	if again == nil {
		return remedy{}, false
	}
	r, inFlow, step := remedy{take: t}, t.path != "", "step = "+tomlText(t.step.ID)
	for i, stream := range []string{"stdout", "stderr"} {
		if strings.TrimSpace(t.heads[i]) == "" || strings.TrimSpace(again.heads[i]) == "" {
			continue
		}
		if inFlow { // no assertion can name it, and another call of the flow may print something else
			r.expect = stream + ` != ""`
		} else if line := c.commonLine(t, again, i); line != "" && t.step.On == "" { // a lab has other paths
			r.assertion = []string{`kind = "` + stream + `_contains"`, step, "value = " + tomlText(line)}
		} else {
			r.assertion = []string{`kind = "` + stream + `_regex"`, step, `value = '\S'`}
		}
		return r, true
	}
	code := t.result.Returncode
	if inFlow {
		r.expect = fmt.Sprint("returncode == ", code)
	} else {
		r.assertion = []string{`kind = "returncode"`, step, fmt.Sprint("equals = ", code)}
	}
	return r, code != 0 && code == again.result.Returncode
}

// unsteady matches what may be taken for a placeholder, and dates, times and hashes, which two runs in one second share.
var unsteady = regexp.MustCompile(`\{[\pL_{]|\}\}|[$^@]/|\d[-:/]\d\d|\d{6}|\b[0-9a-f]{7,}\b`)

func (c *challenge) commonLine(t, again *take, stream int) string {
	const longest = 200
	head := c.s.Mask(t.heads[stream])
	if t.sensitive || head != t.heads[stream] || len(head) == headSize && !c.s.secrets.Empty() {
		return "" // a secret may span lines, or the cut
	}
	other := again.general(again.heads[stream])
	for line := range strings.Lines(head) {
		line = strings.TrimSpace(line)
		general := t.general(line)
		switch {
		case line == "" || len(general) > longest || !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }):
		case c.s.cat.Project.Otbox() && strings.ContainsAny(line, "{}"):
		case !unsteady.MatchString(t.without(line)) && strings.Contains(other, general):
			return general
		}
	}
	return ""
}

// general writes the box's paths, the ports and the nonce as their placeholders.
func (t *take) general(text string) string {
	pairs := map[string]string{}
	for name, value := range t.own {
		if was := pairs[value]; len(value) > 1 && (was == "" || was > "{"+name+"}") {
			pairs[value] = "{" + name + "}"
		}
	}
	return newSwaps(pairs).text(text)
}

// without puts a slash where general puts a placeholder.
func (t *take) without(text string) string {
	pairs := map[string]string{}
	for _, value := range t.own {
		pairs[value] = "/"
	}
	return newSwaps(pairs).text(text)
}

// place writes a remedy in the form that its file takes, since TOML cannot add a [[table]] to a list written inline.
func (c *challenge) place(k *contender, r remedy) *report.Fix {
	j, step := k.row.journey, r.take.step
	block := func(header string, lines []string) string { return header + "\n" + strings.Join(lines, "\n") + "\n" }
	inline := func(lines []string) string { return "{ " + strings.Join(lines, ", ") + " }" }
	at := func(pos keys.Pos, toml, where string) *report.Fix {
		return &report.Fix{TOML: toml, Pos: pos, Advice: where + " " + pos.String() + ":"}
	}
	switch {
	case r.assertion != nil && len(j.Assertions) > 0 && c.isInline(j.Assertions[0].Pos):
		return at(j.Assertions[0].Pos, inline(r.assertion)+",\n", "add this to the list of assertions at")
	case r.assertion != nil:
		return &report.Fix{TOML: block("[[assertions]]", r.assertion), Pos: keys.Pos{File: j.Path}, Advice: "add this at the end of " + j.Path + ":"}
	case r.effect != nil && len(step.Effects) > 0 && c.isInline(step.Effects[0].Pos):
		return at(step.Effects[0].Pos, inline(r.effect)+",\n", "add this to the list of effects at")
	case r.effect != nil && c.isInline(step.Pos):
		return at(step.Pos, "effects = ["+inline(r.effect)+"]\n", "add this key to the step at")
	case r.effect != nil:
		return at(step.Pos, block("[[steps.effects]]", r.effect), "add this below the keys of the step at")
	case r.expect != "" && len(step.Expect) > 0:
		return at(step.Pos, "expect = "+tomlList(append(slices.Clone(step.Expect), r.expect))+"\n", "put this in place of the expect of the step at")
	case r.expect != "":
		return at(step.Pos, "expect = "+tomlText(r.expect)+"\n", "add this key to the step at")
	}
	return &report.Fix{Advice: r.advice}
}

// isInline says whether the table at pos is written in braces. A file that is gone is taken to have the usual form.
func (c *challenge) isInline(pos keys.Pos) bool {
	path := pos.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.s.cat.Root, path)
	}
	data, _ := os.ReadFile(path)
	lines := strings.Split(string(data), "\n")
	return len(data) > 0 && pos.Line >= 1 && pos.Line <= len(lines) && !strings.HasPrefix(strings.TrimLeft(lines[pos.Line-1], "\uFEFF \t"), "[[")
}

// tomlText quotes a text, as a literal string where that saves escapes. JSON's escapes are all TOML's too.
func tomlText(text string) string {
	if strings.ContainsAny(text, `"\`) && !strings.Contains(text, "'") && strconv.CanBackquote(text) {
		return "'" + text + "'"
	}
	return values.JSON(text)
}

func tomlList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = tomlText(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
