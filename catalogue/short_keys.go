package catalogue

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/lang/wildcard"
)

// expandCmd returns a step's table with the argv that its cmd stands for.
func (k *kindDecoder) expandCmd(d *tomlfile.Decoder, v tomlfile.Value) tomlfile.Value {
	table, _ := v.Raw.(map[string]any)
	line, isText := table["cmd"].(string)
	name, _ := table["type"].(string)
	kind, known := k.steps[cmp.Or(name, defaultStepType)]
	if !isText || !known {
		return v
	}
	at := v.At.Key("cmd")
	words, err := shellword.Split(line)
	switch {
	case !hasKey(reflect.TypeOf(kind.create()).Elem(), "argv"):
		d.Errorf(at, "a %s step has no argv, so it takes no cmd", name)
		return v
	case table["argv"] != nil:
		d.Errorf(at, "cmd and argv both give the arguments: keep one")
		return v
	case err != nil:
		d.Errorf(at, `cmd cannot be split, as %v; for a script, use type = "shell" and run`, err)
		words = []string{"cmd"} // so that the step is not also said to lack its command
	}
	argv := make([]any, len(words))
	for i, word := range words {
		argv[i] = word
	}
	// Other cases may share the table.
	table = maps.Clone(table)
	table["argv"] = argv
	v.At.Alias("argv", "cmd")
	return tomlfile.Value{Raw: table, Key: v.Key, At: v.At}
}

// ExpectedText is one whole text that a step must give.
type ExpectedText struct {
	Key     string // expect_stdout, expect_stderr or expect_files
	Path    string // of the file, for expect_files
	Written string
	Pos     keys.Pos
	Span    tomlfile.Span // where --update rewrites it
}

// checkShortKeys checks the keys of a step against each other, and fills in what follows from them.
func (c *checker) checkShortKeys(at tomlfile.Location, step *Step) {
	add := func(at tomlfile.Location, key, path, written string) {
		step.Texts = append(step.Texts, ExpectedText{Key: key, Path: path, Written: written, Pos: at.Pos(), Span: at.Span()})
		if pattern, _ := wildcard.Parse(written, nil); pattern.ChecksNothing() {
			c.Errorf(at, "%s has only wildcards, so it checks nothing: give some of the text, or leave it out", key)
		}
	}
	if step.ExpectStdout != nil {
		add(at.Key("expect_stdout"), "expect_stdout", "", *step.ExpectStdout)
	}
	if step.ExpectStderr != nil {
		add(at.Key("expect_stderr"), "expect_stderr", "", *step.ExpectStderr)
	}
	for _, path := range slices.Sorted(maps.Keys(step.ExpectFiles)) {
		add(at.Key("expect_files").Key(path), "expect_files", path, step.ExpectFiles[path])
	}
	if step.ExpectFiles != nil && len(step.ExpectFiles) == 0 {
		c.Errorf(at.Key("expect_files"), "expect_files names no file, so it checks nothing: name one, or leave it out")
	}
	if step.Stdin != nil && at.Key("stdin_file").Exists() {
		c.Errorf(at.Key("stdin_file"), "stdin and stdin_file both give the input: keep one")
	}
	if at.Key("tty_stdin").Exists() && (step.Stdin != nil || at.Key("stdin_file").Exists()) {
		c.Errorf(at.Key("tty_stdin"), "tty_stdin says where the input comes from, and so does stdin or stdin_file: keep one")
	}
	if text := step.ExpectReturncode.Placeholder; text != "" && len(c.names.Used(variables.Field{Text: text})) == 0 {
		c.Errorf(at.Key("expect_returncode"), "expect_returncode is %s, which is not a variable", text)
	}
	pinsCode := func(source string) bool {
		return strings.Contains(source, "returncode") && expression.Pins(source, "returncode")
	}
	if !step.ExpectReturncode.Given() && slices.ContainsFunc(step.Expect, pinsCode) {
		step.ExpectReturncode.Any = true
	}
}

// escapeRawSteps rewrites the strings of each raw step, so that replacing placeholders gives them back.
func (s *source) escapeRawSteps(names *variables.Names) {
	for step := range walkWithoutFlows(s.allSteps()...) {
		if step.Raw && step.Kind != nil {
			*step = *names.EscapeStruct(step).(*Step)
			step.Kind = names.EscapeStruct(step.Kind)
		}
	}
}

// shortKeyAdvice returns the key that people mean by one that a step does not have, or "".
func shortKeyAdvice(key string) string {
	switch key {
	case "name":
		return "a step is named by id"
	case "stdout", "stderr", "returncode", "files":
		return "to check it, write expect_" + key
	case "output":
		return "to check it, write expect_stdout"
	case "status", "exit_code":
		return "to check it, write expect_returncode"
	case "command", "args":
		return "the arguments are cmd, as one text, or argv, as a list"
	}
	return ""
}

// suggestKey returns a "did you mean" hint from the keys of a table, or "".
func suggestKey(key string, table reflect.Type) string {
	var names []string
	for _, known := range keys.Of(table) {
		names = append(names, known.Name)
	}
	return suggest.Hint(key, names)
}
