// Package importing translates the scripts of testscript into journeys.
//
// [Translate] reads a script line by line, and keeps the state that testscript would keep: the folder, the
// environment, the input of the next command, the output of the last one, and the commands in the background.
// A command becomes a step, and a check becomes a key of the step before it. A line that has no translation
// becomes a step that fails, and gives the journey a disposition.
package importing

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"
)

// Options say what the project adds to a script.
type Options struct {
	Product  string                 // what the scripts call the product
	Programs []string               // the product's other binaries
	Vars     []string               // the project's variables, which the text of a script must not be taken for
	HasEnv   func(name string) bool // reports whether the project gives its boxes this environment variable
	Schema   string                 // the path of the JSON Schema, for editors
}

// Journey is the translation of one script.
type Journey struct {
	Text        string
	Omitted     []Omission
	RunsProduct bool
}

// Omission is a line that has no translation.
type Omission struct {
	Line int    `json:"line"`
	Text string `json:"text"`
	Why  string `json:"why"`
}

// translator holds the state of one script at one line.
type translator struct {
	Options
	Journey
	source  []byte
	archive *txtar.Archive
	script  []string

	guard      guard // of the current line
	remaining  guard // holds unless an earlier line has stopped the script
	stopped    bool
	dir        string
	env        map[string]string // what the script has set
	stdin, tty *input            // of the next command
	outputs    []output          // the last is the newest
	background []*step

	files       []file
	steps       []*step
	probes      []probe
	requires    []string
	skipped     string   // why the whole script is skipped
	comments    []string // those that no step has taken yet; "" is a blank line
	links       []string // the symbolic links that the script has made
	madeNames   int
	changedMode bool
}

// Translate returns the journey for a script. name is what errors call the script.
func Translate(name string, source []byte, o Options) (*Journey, error) {
	source = asWritten(source)
	t := &translator{Options: o, source: source, archive: txtar.Parse(source), env: map[string]string{}}
	t.script = strings.Split(strings.TrimSuffix(string(t.archive.Comment), "\n"), "\n")
	for i, line := range t.script {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 text, or has a NUL byte: save the script as UTF-8", name, i+1)
		}
		if !bytes.Contains(source, []byte("\n")) && strings.Contains(line, "\r") {
			return nil, fmt.Errorf("%s:%d: its lines end in CR alone: save the script with LF", name, i+1)
		}
	}
	t.readFiles()
	for i, line := range t.script {
		line = strings.TrimSpace(line)
		if err := t.translateLine(line); err != nil {
			t.omit(i+1, line, err)
		}
	}
	t.readUnused(t.stdin)
	t.readUnused(t.tty)
	t.Text = t.write()
	return &t.Journey, nil
}

// asWritten undoes what an editor or a checkout does to a whole file. Where only some lines end in CRLF, that is meant.
func asWritten(source []byte) []byte {
	source = bytes.TrimPrefix(source, []byte("\uFEFF"))
	if bytes.Count(source, []byte("\n")) == bytes.Count(source, []byte("\r\n")) {
		return bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
	}
	return source
}

// command is a line without its conditions. Its words are expanded.
type command struct {
	name    string
	args    []string
	negated bool
}

func (t *translator) translateLine(line string) error {
	t.guard = t.remaining
	if line == "" || line[0] == '#' {
		t.comments = append(t.comments, line)
		return nil
	}
	if t.stopped {
		t.comments = append(t.comments, "# not reached: "+line)
		return nil
	}
	words, comment, err := splitLine(line)
	if err != nil {
		return err
	}
	conditions, words := cutConditions(words)
	own, possible, err := t.readConditions(conditions)
	if err != nil {
		return err
	}
	if !possible {
		t.comments = append(t.comments, "# never applies: "+line)
		return nil
	}
	t.guard = slices.Concat(t.remaining, own.without(t.remaining))
	c, err := t.expandCommand(words)
	if err != nil {
		return err
	}
	if comment != "" {
		t.comments = append(t.comments, comment)
	}
	return t.translate(c)
}

func (t *translator) expandCommand(words []word) (c command, err error) {
	args := make([]string, len(words))
	for i, w := range words {
		if args[i], err = t.expandWord(w); err != nil {
			return c, err
		}
	}
	if c.negated = len(args) > 0 && args[0] == "!"; c.negated {
		args = args[1:]
	}
	if len(args) == 0 {
		return c, errors.New("it has no command")
	}
	c.name, c.args = args[0], args[1:]
	return c, nil
}

// builtin is one of testscript's own commands.
type builtin struct {
	usage     string // it starts with [!] if the command can be negated
	min, max  int    // how many arguments it takes; a max of -1 is any number
	translate func(*translator, command) error
}

var builtins = map[string]builtin{
	"cd":       {"cd DIR", 1, 1, (*translator).cd},
	"chmod":    {"chmod MODE PATH...", 2, -1, (*translator).chmod},
	"cmp":      {"[!] cmp FILE FILE", 2, 2, (*translator).compare},
	"cmpenv":   {"[!] cmpenv FILE FILE", 2, 2, (*translator).compare},
	"cp":       {"cp FILE... TO", 2, -1, (*translator).cp},
	"env":      {"env [NAME=VALUE...]", 0, -1, (*translator).setEnv},
	"exec":     {"[!] exec PROGRAM [ARG...] [&]", 1, -1, (*translator).exec},
	"exists":   {"[!] exists [-readonly] FILE...", 1, -1, (*translator).exists},
	"grep":     {"[!] grep [-count=N] PATTERN FILE", 2, 3, (*translator).match},
	"kill":     {"kill [-INT|-KILL] [NAME]", 0, 2, (*translator).kill},
	"mkdir":    {"mkdir DIR...", 1, -1, (*translator).mkdir},
	"mv":       {"mv OLD NEW", 2, 2, (*translator).mv},
	"rm":       {"rm FILE...", 1, -1, (*translator).rm},
	"skip":     {"skip [MESSAGE]", 0, 1, (*translator).stop},
	"stderr":   {"[!] stderr [-count=N] PATTERN", 1, 2, (*translator).match},
	"stdin":    {"stdin FILE", 1, 1, (*translator).setStdin},
	"stdout":   {"[!] stdout [-count=N] PATTERN", 1, 2, (*translator).match},
	"stop":     {"stop [MESSAGE]", 0, 1, (*translator).stop},
	"symlink":  {"symlink FILE -> TARGET", 3, 3, (*translator).symlink},
	"ttyin":    {"ttyin [-stdin] FILE", 1, 2, (*translator).setTerminal},
	"ttyout":   {"[!] ttyout [-count=N] PATTERN", 1, 2, (*translator).match},
	"unix2dos": {"unix2dos FILE...", 1, -1, (*translator).rewrite},
	"unquote":  {"unquote FILE...", 1, -1, (*translator).rewrite},
	"wait":     {"wait [NAME]", 0, 1, (*translator).wait},
}

// errUsage says that a built-in command has arguments which testscript would refuse too.
var errUsage = errors.New("wrong usage")

// customCommand is the error for a command that the suite's Go code defines.
type customCommand struct{ command }

func (c customCommand) Error() string { return c.name + " is not a command of testscript" }

func (t *translator) translate(c command) error {
	b, found := builtins[c.name]
	if !found {
		if c.name != t.Product && !slices.Contains(t.Programs, c.name) {
			return customCommand{c}
		}
		return t.exec(command{args: append([]string{c.name}, c.args...), negated: c.negated})
	}
	err := errUsage
	if len(c.args) >= b.min && (b.max < 0 || len(c.args) <= b.max) && (!c.negated || strings.HasPrefix(b.usage, "[!]")) {
		err = b.translate(t, c)
	}
	if errors.Is(err, errUsage) {
		return errors.New("its usage is: " + b.usage)
	}
	return err
}

// omit records a line that has no translation, and leaves a step in its place that fails until someone mends it.
// A custom command is run as a program, so that a program of that name can take its place.
func (t *translator) omit(number int, line string, why error) {
	t.Omitted = append(t.Omitted, Omission{Line: number, Text: line, Why: why.Error()})
	t.comments = append(t.comments, "# NOT IMPORTED: "+line)
	if c, ok := errors.AsType[customCommand](why); ok {
		before := t.outputs
		if t.exec(command{args: append([]string{c.name}, c.args...), negated: c.negated}) == nil {
			// In testscript, a custom command that prints nothing leaves the last output as it was.
			if last := len(t.outputs) - 1; len(t.outputs[last].steps) == 1 {
				t.outputs[last].unlessSilent = len(before) > 0
			}
			return
		}
	}
	t.addStep(&step{kind: "shell", argv: []string{"false"}})
}

// newName returns a name for a step, a variable or a file, which the journey does not have yet.
func (t *translator) newName(prefix string) string {
	for {
		t.madeNames++
		if name := fmt.Sprint(prefix, t.madeNames); !slices.Contains(t.Vars, name) {
			return name
		}
	}
}
