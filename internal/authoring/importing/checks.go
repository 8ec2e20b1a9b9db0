package importing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/warning"
)

// output is what stdout and stderr mean after a line, if its guard held: the output of some steps, joined.
type output struct {
	guard        guard
	steps        []*step
	unlessSilent bool // if the steps print nothing, the output before this one counts
}

func isStream(name string) bool { return name == "stdout" || name == "stderr" || name == "ttyout" }

func (t *translator) setOutput(steps ...*step) {
	t.outputs = append(t.outputs, output{guard: t.guard, steps: steps})
}

// printer returns the one step whose output the current line reads, or nil if it is not that simple.
func (t *translator) printer() *step {
	if len(t.outputs) == 0 {
		return nil
	}
	o := t.outputs[len(t.outputs)-1]
	if len(o.steps) != 1 || o.unlessSilent || !t.guard.implies(o.steps[0].guard) {
		return nil
	}
	return o.steps[0]
}

// stream returns the expression by which the step reader gets stdout, stderr or ttyout.
func (t *translator) stream(name string, reader *step) string {
	return t.streamOf(t.outputs, name, reader)
}

func (t *translator) streamOf(outputs []output, name string, reader *step) string {
	if len(outputs) == 0 {
		return `""`
	}
	o, earlier := outputs[len(outputs)-1], outputs[:len(outputs)-1]
	field := name
	if name == "ttyout" { // It lasts until the next command that has a terminal.
		if len(o.steps) != 1 || o.steps[0].ttyFile == "" {
			return t.streamOf(earlier, name, reader)
		}
		field = "tty"
	}
	var terms []string
	for _, s := range o.steps {
		term := t.fieldOf(s, field, reader)
		if own := s.guard.without(o.guard); len(own) > 0 {
			term = fmt.Sprintf(`(%s ? %s : "")`, own, term)
		}
		terms = append(terms, term)
	}
	text := cmp.Or(strings.Join(terms, " + "), `""`)
	if len(terms) > 1 {
		text = "(" + text + ")"
	}
	var applies []string
	if own := o.guard.without(t.guard); len(own) > 0 {
		applies = append(applies, own.String())
	}
	if o.unlessSilent {
		applies = append(applies, t.fieldOf(o.steps[0], "stdout", reader)+" + "+t.fieldOf(o.steps[0], "stderr", reader)+` != ""`)
	}
	if len(applies) == 0 {
		return text
	}
	return fmt.Sprintf("(%s ? %s : %s)", strings.Join(applies, " && "), text, t.streamOf(earlier, name, reader))
}

// fieldOf returns the expression by which the step reader gets a field of the result of s.
func (t *translator) fieldOf(s *step, field string, reader *step) string {
	if s == reader {
		return field
	}
	if s.id == "" {
		s.id = t.newName("run")
	}
	return "steps." + s.id + "." + field
}

// fileFor returns the path of a file, or of one that has the content of a stream. That is outside the project,
// where the command that prints would see it. It has the stream's name, which a copy into a folder keeps.
func (t *translator) fileFor(name string) string {
	if !isStream(name) {
		return t.resolve(name)
	}
	if s := t.printer(); name == "stdout" && s != nil && s.kind != "service" {
		if s.stdoutTo == "" {
			s.stdoutTo = variable("tmp") + "/" + t.newName("") + "/stdout"
		}
		return s.stdoutTo
	}
	s := t.lastStep()
	text := t.saveValue(s, t.stream(name, s))
	path := variable("tmp") + "/" + name
	t.addStep(&step{kind: "shell", script: []string{"cat >" + path}, stdin: &text})
	return path
}

// checkedStep returns the step that takes the current line's check, and gives it the line's comments.
func (t *translator) checkedStep() *step {
	s := t.lastStep()
	s.notes = append(s.notes, slices.DeleteFunc(t.comments, func(line string) bool { return line == "" })...)
	t.comments = nil
	return s
}

// addCheck adds the expression that build returns for the step which takes it.
func (t *translator) addCheck(build func(reader *step) string) *step {
	s := t.checkedStep()
	expression := build(s)
	if own := t.guard.without(s.guard); len(own) > 0 {
		expression = own.negated().holds + " || " + expression
	}
	if strings.HasPrefix(expression, `""`) {
		s.allow = append(s.allow, string(warning.AlwaysTrue)) // Nothing has printed, and the script checks that.
	}
	s.expect = append(s.expect, expression)
	return s
}

// expectWhole makes text the whole expected content of a stream or a file, and reports whether a step could take that.
func (t *translator) expectWhole(name, text string) bool {
	s := t.lastStep()
	_, streamTaken := s.streams[name]
	_, fileTaken := s.files[t.resolve(name)]
	switch {
	case !s.guard.implies(t.guard):
		return false
	case !isStream(name) && !fileTaken:
		t.checkedStep().files = withKey(s.files, t.resolve(name), text)
	case isStream(name) && name != "ttyout" && !streamTaken && s == t.printer():
		t.checkedStep().streams = withKey(s.streams, name, text)
	default:
		return false
	}
	return true
}

// expectsNothing adds the check that a stream is empty, and reports whether it could.
func (t *translator) expectsNothing(name string) bool {
	if s := t.lastStep(); len(s.expect) > 0 && s == t.printer() {
		t.addCheck(func(reader *step) string { return t.stream(name, reader) + ` == ""` })
		return true
	}
	return t.expectWhole(name, "")
}

// content returns the expression for a stream or a file.
func (t *translator) content(name string, reader *step) string {
	if isStream(name) {
		return t.stream(name, reader)
	}
	return t.readFile(name)
}

func (t *translator) readFile(name string) string {
	return "read(" + asExpression(t.resolve(name)) + ")"
}

// match translates stdout, stderr, ttyout and grep.
func (t *translator) match(c command) error {
	args, count := c.args, 0
	if text, found := strings.CutPrefix(args[0], "-count="); found {
		if count, _ = strconv.Atoi(text); count < 1 || c.negated {
			return errUsage
		}
		args = args[1:]
	}
	if c.name == "grep" && len(args) != 2 || c.name != "grep" && len(args) != 1 {
		return errUsage
	}
	pattern := args[0]
	sample := strings.ReplaceAll(pattern, mark, "")
	parsed, err := syntax.Parse("(?m)"+sample, syntax.Perl)
	if err != nil {
		return err
	}
	if c.negated && pattern == "." && c.name != "grep" && t.expectsNothing(c.name) {
		return nil
	}
	if pattern == "" {
		pattern = "(?:)"
	}
	if hasLineAnchor(parsed) {
		pattern = "(?m)" + pattern
	}
	operator, operand := "matches", asExpression(pattern)
	if parsed.Op == syntax.OpLiteral && parsed.Flags&syntax.FoldCase == 0 && !hasVariable(pattern) {
		operator, operand = "contains", stringLiteral(string(parsed.Rune))
	}
	if c.negated {
		operator = "not " + operator
	}
	s := t.addCheck(func(reader *step) string {
		subject := t.readFile(args[len(args)-1])
		if c.name != "grep" {
			subject = t.stream(c.name, reader)
		}
		if count > 0 {
			return fmt.Sprintf("count_matches(%s, %s) == %d", asExpression(pattern), subject, count)
		}
		return subject + " " + operator + " " + operand
	})
	if re := regexp.MustCompile("(?m)" + sample); re.MatchString("") && re.MatchString("x") {
		s.allow = append(s.allow, string(warning.AlwaysTrue))
	}
	return nil
}

func hasLineAnchor(re *syntax.Regexp) bool {
	return re.Op == syntax.OpBeginLine || re.Op == syntax.OpEndLine || slices.ContainsFunc(re.Sub, hasLineAnchor)
}

// compare translates cmp and cmpenv.
func (t *translator) compare(c command) error {
	got, want := c.args[0], c.args[1]
	if got == want {
		return errors.New("it compares a file with itself")
	}
	expected := t.readFile(want)
	f := t.textFile(t.resolve(want))
	if f == nil && c.name == "cmpenv" {
		return errors.New("its second file is not a text of the archive, so its variables are not known")
	}
	if f != nil {
		text := f.content
		if c.name == "cmpenv" {
			var err error
			if text, err = t.expand(text); err != nil {
				return err
			}
			expected = t.substitute(expected, f.content, text)
		}
		if !c.negated && t.isOnlyExpected(f) && t.expectWhole(got, text) {
			f.inlined = true
			return nil
		}
	}
	operator := map[bool]string{false: " == ", true: " != "}[c.negated]
	s := t.addCheck(func(reader *step) string { return t.content(got, reader) + operator + expected })
	if c.negated {
		s.allow = append(s.allow, string(warning.NearlyEqual)) // cmp counts a last newline too.
	}
	return nil
}

// substitute returns an expression for expanded, which is content with its environment variables replaced.
// Where it can, it makes the replacements in read, the expression for the file, so that the text is written once.
func (t *translator) substitute(read, content, expanded string) string {
	references := map[string]bool{}
	os.Expand(content, func(name string) string {
		for _, written := range []string{"$" + name, "${" + name + "}"} {
			if strings.Contains(content, written) {
				references[written] = true
			}
		}
		return ""
	})
	// In this order $NAMES comes before $NAME.
	for _, written := range slices.Backward(slices.Sorted(maps.Keys(references))) {
		value, _ := t.expand(written) // The whole text had no error.
		content = strings.ReplaceAll(content, written, value)
		read = fmt.Sprintf("replace(%s, %s, %s)", read, stringLiteral(written), asExpression(value))
	}
	if content != expanded {
		return asExpression(expanded)
	}
	return read
}

func (t *translator) exists(c command) error {
	names, readonly := c.args, c.args[0] == "-readonly"
	if readonly {
		names = names[1:]
	}
	if len(names) == 0 {
		return errUsage
	}
	for _, name := range names {
		name = t.resolve(name)
		if readonly && !c.negated {
			t.addScript("find -L " + commandLine(name) + " -prune ! -perm -200 ! -perm -020 ! -perm -002 | grep .")
			continue
		}
		if slices.Contains(t.links, name) { // exists() is true of a link that leads nowhere.
			t.addScript("test " + map[bool]string{true: "! "}[c.negated] + "-e " + commandLine(name))
			continue
		}
		s := t.addCheck(func(*step) string {
			return map[bool]string{true: "!"}[c.negated] + "exists(" + asExpression(name) + ")"
		})
		s.allow = append(s.allow, pathWarnings(name)...)
	}
	return nil
}
