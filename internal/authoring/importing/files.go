package importing

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/shellword"
)

// file is one file of the script's archive.
type file struct {
	path, content string
	inlined       bool // it became an expected text, and is left out of the box
}

func isText(content string) bool {
	return utf8.ValidString(content) && !strings.Contains(content, "\x00")
}

// readFiles takes the files from the archive. Of two with one name, the later counts.
func (t *translator) readFiles() {
	line := len(t.script) + 1
	for _, f := range t.archive.Files {
		name, err := t.expand(f.Name)
		name = t.resolve(name)
		if err == nil && (strings.HasPrefix(name, "/") || name == "." || name == ".." || strings.HasPrefix(name, "../") || !isText(f.Name)) {
			err = errors.New("it is not the name of a file in the test's folders")
		}
		if err != nil {
			t.omit(line, "-- "+f.Name+" --", err)
		} else {
			t.files = slices.DeleteFunc(t.files, func(other file) bool { return other.path == name })
			t.files = append(t.files, file{path: name, content: string(f.Data)})
		}
		line += 1 + bytes.Count(f.Data, []byte("\n"))
	}
}

// textFile returns the archive's file at that path, or nil if there is none or it is binary.
func (t *translator) textFile(name string) *file {
	i := slices.IndexFunc(t.files, func(f file) bool { return f.path == name })
	if i < 0 || !isText(t.files[i].content) {
		return nil
	}
	return &t.files[i]
}

// isOnlyExpected reports whether one comparison is all that uses a file, so that the box can do without it.
// A command that is given a folder above the file may use it too.
func (t *translator) isOnlyExpected(f *file) bool {
	const markerAndComparison = 2
	mentions := 0
	for word := range strings.FieldsFuncSeq(string(t.source), func(r rune) bool { return strings.ContainsRune(" \t\r\n/'\"=:,()", r) }) {
		if word == path.Base(f.path) {
			mentions++
		}
	}
	if name := path.Base(f.path); name == "stdout" || name == "stderr" || mentions != markerAndComparison {
		return false
	}
	for _, line := range t.script {
		words, _, _ := splitLine(line) // A line with an error is reported when it is reached.
		for _, w := range words {
			dir := path.Clean(strings.TrimSuffix(strings.Join(w, ""), "/..."))
			isPattern := len(words) > 1 && slices.Contains([]string{"stdout", "stderr", "ttyout"}, words[len(words)-2][0])
			if !isPattern && (dir == "." || dir == "$WORK" || strings.HasPrefix(f.path, dir+"/")) {
				return false
			}
		}
	}
	return true
}

// commandLine returns expanded words as a shell reads them.
func commandLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = w
		if plain := strings.ReplaceAll(w, mark, ""); shellword.Join("x", plain) != "x "+plain {
			quoted[i] = shellword.Quote(w)
		}
	}
	return strings.Join(quoted, " ")
}

// addScript adds lines to the shell step that the last lines made, or to a new one.
func (t *translator) addScript(lines ...string) {
	if n := len(t.steps); n > 0 && !slices.Contains(t.comments, "") {
		s := t.steps[n-1]
		isRead := len(s.expect)+len(s.files)+len(s.save) > 0 || s.stdin != nil || t.stdin != nil || t.tty != nil
		if s.script != nil && !isRead && slices.Equal(s.guard, t.guard) {
			s.script, t.comments = slices.Concat(s.script, t.comments, lines), nil
			return
		}
	}
	t.addStep(&step{kind: "shell", script: lines})
}

func (t *translator) resolveAll(names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = t.resolve(name)
	}
	return paths
}

// change adds a line that runs program, which has its flags, on files.
func (t *translator) change(program string, names ...string) error {
	t.addScript(program + " " + commandLine(t.resolveAll(names)...))
	return nil
}

func (t *translator) mkdir(c command) error { return t.change("mkdir -p", c.args...) }

func (t *translator) mv(c command) error {
	t.refuseFolder(c.args[1])
	return t.change("mv -f", c.args...)
}

// refuseFolder adds a line that fails if name is a folder. testscript fails there, but mv and ln would put the file inside.
func (t *translator) refuseFolder(name string) {
	t.addScript("test ! -d " + commandLine(t.resolve(name)))
}

func (t *translator) rm(c command) error {
	if t.changedMode { // testscript removes read-only folders too.
		t.addScript("find " + commandLine(t.resolveAll(c.args)...) + ` -type d -exec chmod u+rwx {} \; 2>/dev/null || true`)
	}
	return t.change("rm -rf", c.args...)
}

func (t *translator) chmod(c command) error {
	if mode, err := strconv.ParseUint(c.args[0], 8, 32); err != nil || mode > 0o777 {
		return errUsage
	}
	t.changedMode = true
	return t.change("chmod "+c.args[0], c.args[1:]...)
}

func (t *translator) symlink(c command) error {
	if c.args[1] != "->" {
		return errUsage
	}
	t.refuseFolder(c.args[0])
	t.links = append(t.links, t.resolve(c.args[0]))
	if strings.HasPrefix(c.args[2], "-") {
		return t.change("ln -s -- "+commandLine(c.args[2]), c.args[0])
	}
	return t.change("ln -s "+commandLine(c.args[2]), c.args[0])
}

func (t *translator) cp(c command) error {
	last := len(c.args) - 1
	var paths []string
	for _, name := range c.args[:last] {
		paths = append(paths, t.fileFor(name))
	}
	return t.change("cp "+commandLine(paths...), c.args[last])
}

// rewrite translates unquote and unix2dos.
func (t *translator) rewrite(c command) error {
	filter := `sed 's/^>//'`
	if c.name == "unix2dos" {
		filter = `awk '{ sub(/\r$/, ""); printf "%s\r\n", $0 }'`
	}
	scratch := variable("tmp") + "/rewritten"
	for _, name := range t.resolveAll(c.args) {
		if c.name == "unquote" { // testscript refuses a text that is not quoted.
			t.addScript("test ! -s " + commandLine(name) + " || head -c 1 " + commandLine(name) + " | grep -q '>'")
		}
		t.addScript(filter+" <"+commandLine(name)+" >"+scratch, "cat "+scratch+" >"+commandLine(name))
	}
	return nil
}
