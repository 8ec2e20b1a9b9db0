package importing

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/lang/wildcard"
)

// lineWidth is the length above which a list is wrapped.
const lineWidth = 120

// writer builds the text of a journey.
type writer struct {
	strings.Builder
	names  *variables.Names
	shared map[string]string // the environment of the whole journey
}

func (t *translator) write() string {
	w := &writer{names: t.variableNames(), shared: t.sharedEnv()}
	if t.Schema != "" {
		w.line("#:schema " + t.Schema)
	}
	disposition, reason := t.disposition()
	w.set("disposition", disposition)
	w.set("reason", reason)
	w.list("requires", t.requires, true)
	var allow []string
	files := slices.DeleteFunc(t.files, func(f file) bool { return f.inlined })
	for _, f := range files {
		allow = append(allow, pathWarnings(f.path)...)
	}
	w.allow(allow)
	w.table("env", w.shared, w.text)
	w.probes(t.usedProbes())
	for i, s := range t.steps {
		if i == 0 {
			w.blank()
		}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(s.files)), []string{s.dir, s.stdinFile, s.ttyFile}) {
			s.allow = append(s.allow, pathWarnings(name)...)
		}
		w.step(s)
	}
	w.comments(t.comments)
	if len(files) > 0 {
		w.blank()
		w.line("[files]")
	}
	for _, f := range files {
		value := formatText(f.content)
		if !isText(f.content) {
			value = `{ base64 = "` + base64.StdEncoding.EncodeToString([]byte(f.content)) + `" }`
		}
		w.line(tomlfile.FormatKey(w.placeholders(f.path)) + " = " + value)
	}
	return strings.TrimRight(w.String(), "\n") + "\n"
}

func (t *translator) disposition() (disposition, reason string) {
	var lines []string
	for _, o := range t.Omitted {
		lines = append(lines, fmt.Sprintf("line %d, `%s`: %s", o.Line, o.Text, o.Why))
	}
	switch {
	case len(lines) > 0:
		return "unimplemented", "not imported: " + strings.Join(lines, "; ")
	case t.skipped != "":
		return "blocked", t.skipped
	case len(t.steps) == 0:
		return "unimplemented", "the script has no command that runs on Linux or macOS"
	}
	return "", ""
}

func (t *translator) variableNames() *variables.Names {
	names := slices.Clone(t.Vars)
	for _, p := range t.usedProbes() {
		names = append(names, p.name)
	}
	for _, s := range t.steps {
		names = slices.AppendSeq(names, maps.Keys(s.save))
	}
	return variables.Builtin().With(names...)
}

// usedProbes returns the probes that some step reads. Others served only a requirement, or a line that never applies.
func (t *translator) usedProbes() []probe {
	var all strings.Builder
	for _, s := range t.steps {
		fmt.Fprintln(&all, *s, s.guard.String())
		if s.stdin != nil {
			all.WriteString(*s.stdin)
		}
	}
	return slices.DeleteFunc(slices.Clone(t.probes), func(p probe) bool {
		return !regexp.MustCompile(`\b` + p.name + `\b`).MatchString(all.String())
	})
}

// sharedEnv returns the variables that every command has alike, and that are known before the first step.
func (t *translator) sharedEnv() map[string]string {
	var shared map[string]string
	for _, s := range t.steps {
		if s.env == nil {
			continue
		}
		if shared == nil {
			shared = maps.Clone(s.env)
		}
		maps.DeleteFunc(shared, func(name, value string) bool {
			own, found := s.env[name]
			isSaved := hasVariable(strings.ReplaceAll(value, variable("project"), ""))
			// The steps that stand for cp and the like need the box's own PATH, and a probe its own value.
			return !found || own != value || isSaved || name == "PATH" || t.HasEnv != nil && t.HasEnv(name)
		})
	}
	return shared
}

// pathWarnings returns the warnings that a path would get, though the script means it as it is.
func pathWarnings(name string) (allow []string) {
	name = mapParts(name, func(part string) string { return part }, func(string) string { return "" })
	if strings.ContainsAny(name, "*?[$") || name != strings.TrimSpace(name) {
		allow = append(allow, string(warning.LiteralPath))
	}
	if strings.Contains(name, "{") {
		allow = append(allow, string(warning.UnknownPlaceholder))
	}
	return allow
}

func (w *writer) probes(probes []probe) {
	for _, p := range probes {
		w.blank()
		w.line("[[setup]]")
		w.set("type", "shell")
		w.set("run", p.script)
		w.table("save", map[string]string{p.name: p.value}, tomlfile.FormatString)
	}
}

func (w *writer) step(s *step) {
	w.comments(s.comments)
	w.line("[[steps]]")
	w.set("id", s.id)
	w.set("type", s.kind)
	w.set("if", s.guard.String())
	w.action(s)
	if s.negated && s.kind != "service" {
		w.set("expect_returncode", "nonzero")
	} else if s.anyCode {
		w.set("expect_returncode", "any")
	}
	w.comments(s.notes)
	w.list("expect", s.expect, false)
	for _, name := range []string{"stdout", "stderr"} {
		if text, found := s.streams[name]; found {
			w.line("expect_" + name + " = " + w.expected(text))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		w.line("expect_files." + tomlfile.FormatKey(w.placeholders(name)) + " = " + w.expected(s.files[name]))
	}
	w.table("save", s.save, tomlfile.FormatString)
	w.allow(s.allow)
}

// action writes the keys that say what a step does.
func (w *writer) action(s *step) {
	if s.isShell {
		w.set("kind", "shell")
	}
	w.set("program", s.program)
	if len(s.argv) > 0 {
		w.line("cmd = " + w.text(commandLine(s.argv...)))
	} else if s.argv != nil {
		w.line("argv = []")
	}
	if line := strings.Join(s.script, "; "); len(line) > lineWidth || strings.Contains(line, "#") {
		w.line("run = " + w.text(strings.Join(s.script, "\n")+"\n"))
	} else if line != "" {
		w.line("run = " + w.text(line))
	}
	w.set("service", s.service)
	w.set("action", s.action)
	w.set("signal", s.signal)
	w.set("cwd", w.placeholders(s.dir))
	env := maps.Clone(s.env)
	maps.DeleteFunc(env, func(name, _ string) bool { _, found := w.shared[name]; return found })
	w.table("env", env, func(value string) string { return tomlfile.FormatString(w.placeholders(value)) })
	if s.stdin != nil {
		w.line("stdin = " + w.text(*s.stdin))
	}
	w.set("stdin_file", w.placeholders(s.stdinFile))
	w.set("stdout_to", w.placeholders(s.stdoutTo))
	w.set("tty_file", w.placeholders(s.ttyFile))
	if s.ttyStdin {
		w.line("tty_stdin = true")
	}
}

// placeholders returns the string that becomes an expanded text when its placeholders are replaced.
func (w *writer) placeholders(text string) string {
	return mapParts(text, w.names.Escape, func(name string) string { return "{" + name + "}" })
}

// text returns the TOML value for an expanded text.
func (w *writer) text(text string) string { return formatText(w.placeholders(text)) }

// expected returns the TOML value for a whole expected text, in which nothing is a wildcard.
func (w *writer) expected(text string) string { return w.text(wildcard.Escape(text)) }

// formatText returns a TOML string. A text of several lines keeps them, whatever is in it.
func formatText(text string) string {
	formatted := tomlfile.FormatMultiline(text)
	if strings.HasPrefix(formatted, "'''") || !strings.Contains(strings.TrimSuffix(text, "\n"), "\n") {
		return formatted
	}
	var out strings.Builder
	for i, r := range text {
		endsLine := strings.HasPrefix(text[i+1:], "\n") // An editor may trim a blank there.
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n' || (r == '\t' || r == ' ') && !endsLine || r != ' ' && unicode.IsPrint(r):
			out.WriteRune(r)
		case r > 0xFFFF:
			fmt.Fprintf(&out, `\U%08X`, r)
		default:
			fmt.Fprintf(&out, `\u%04X`, r)
		}
	}
	return "\"\"\"\n" + out.String() + `"""`
}

func (w *writer) line(text string) { w.WriteString(text + "\n") }

// blank writes an empty line, unless the text starts here or has one.
func (w *writer) blank() {
	if w.Len() > 0 && !strings.HasSuffix(w.String(), "\n\n") {
		w.line("")
	}
}

func (w *writer) comments(lines []string) {
	for _, line := range lines {
		if line == "" {
			w.blank()
			continue
		}
		w.line(strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\t' { // TOML allows none in a comment.
				return ' '
			}
			return r
		}, line))
	}
}

// set writes a key with a string, unless that is empty.
func (w *writer) set(key, value string) {
	if value != "" {
		w.line(key + " = " + tomlfile.FormatString(value))
	}
}

// list writes a key with strings, unless there are none. One string is written alone, unless alwaysList is set.
func (w *writer) list(key string, values []string, alwaysList bool) {
	if len(values) == 0 {
		return
	}
	if len(values) == 1 && !alwaysList {
		w.set(key, values[0])
		return
	}
	line := key + " = [" + tomlfile.FormatString(values[0])
	for _, value := range values[1:] {
		value = tomlfile.FormatString(value)
		if len(line)+len(value) < lineWidth-len(", ]") {
			line += ", " + value
		} else {
			w.line(line + ",")
			line = strings.Repeat(" ", len(key+" = [")) + value
		}
	}
	w.line(line + "]")
}

func (w *writer) allow(names []string) {
	w.list("allow", slices.Compact(slices.Sorted(slices.Values(names))), true)
}

// table writes a key with an inline table, unless that is empty.
func (w *writer) table(key string, values map[string]string, format func(string) string) {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, tomlfile.FormatKey(name)+" = "+format(values[name]))
	}
	if len(pairs) > 0 {
		w.line(key + " = { " + strings.Join(pairs, ", ") + " }")
	}
}
