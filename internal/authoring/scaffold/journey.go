package scaffold

import (
	"errors"
	"strings"

	"github.com/journey/journey/internal/lang/tomlfile"
)

// Journey holds the settings of a journey to write.
type Journey struct {
	Schema      string // the path of its JSON Schema, if there is one
	Description string
	Seed        string
	Brief       bool // check only the first line of each stream
}

// Skeleton returns a journey for the user to fill in. It is skipped until then, so it cannot pass without checking anything.
func (j Journey) Skeleton() string {
	f := j.header()
	f.line(`
# Remove these two lines once the step is written.
disposition = "unimplemented"
reason = "it is still to be written"

[[steps]]
cmd = "--help" # appended to argv under [cli] in journey.toml
expect = 'lower(stdout + stderr) contains "usage"'

# With no lists, this says that the step changes no file of the project.
[[assertions]]
kind = "files_changed"
# created = ["notes.txt"]`)
	return f.String()
}

// header returns a file with the journey's top-level keys.
func (j Journey) header() *tomlBuilder {
	f := &tomlBuilder{}
	f.schema(j.Schema)
	f.set("description", j.Description)
	f.set("seed", j.Seed)
	return f
}

// Of returns a journey with one step that repeats the run, and checks that it does the same again.
func (j Journey) Of(seen *Seen) (string, error) {
	g := newGenerator(seen)
	j.Description = seen.Mask(j.Description)
	file := j.header()
	file.files(seen.Files)
	assertions := &tomlBuilder{known: seen.Known} // these go after the step's keys
	file.line("\n[[steps]]\n%s", formatArguments(g.arguments()))
	if seen.Stdin != nil {
		file.line("stdin = %s", tomlfile.FormatMultiline(g.input(*seen.Stdin)))
	}
	if seen.Timeout > 0 {
		file.set("timeout", seen.Timeout.String())
	}
	if seen.Returncode != 0 {
		file.line("expect_returncode = %d", seen.Returncode)
	}
	g.checkOutput(file, assertions, "stdout", seen.Stdout, j.Brief)
	g.checkOutput(file, assertions, "stderr", seen.Stderr, j.Brief)
	g.checkProjectFiles(file, assertions)
	g.checkHomeFiles(file, assertions)

	text := file.String() + assertions.String()
	if seen.Mask(text) != text {
		return "", errors.New("the journey would hold a secret: write it as {env.NAME} in the arguments")
	}
	return text, nil
}

// generator writes the parts of a journey from one run.
type generator struct {
	*Seen
	volatile []volatilePattern
}

func newGenerator(seen *Seen) *generator {
	g := &generator{Seen: seen, volatile: volatilePatterns()}
	g.volatile = append(g.volatile, g.differences()...)
	return g
}

// arguments returns the run's arguments, with placeholders for the host's paths and for secrets.
func (g *generator) arguments() []string {
	var args []string
	for _, arg := range g.Args {
		written := ""
		for _, s := range g.splitAtVariables(arg) {
			switch {
			case s.variable == "":
				written += s.literal
			case disablesPlaceholder(written):
				written += g.Values[s.variable]
			default:
				written += "{" + s.variable + "}"
			}
		}
		args = append(args, written)
	}
	return args
}

// input returns the run's standard input as a journey has it, with placeholders if they can be used.
func (g *generator) input(text string) string {
	if written, ok := g.asText(g.splitAtVariables(text)); ok {
		return written
	}
	return g.escape(text)
}

const (
	// A journey checks at most this much of a stream or a file.
	maxCheckedLines = 20
	maxCheckedBytes = 2000
)

// checkOutput checks the stream of that name: whole, in a key of the step, or else its start, in an assertion.
func (g *generator) checkOutput(step, assertions *tomlBuilder, name string, stream Stream, brief bool) {
	text := stream.Text
	if whole, ok := g.asExpectedText(text); ok && !stream.Truncated && (!brief || text == "") {
		step.line("expect_%s = %s", name, tomlfile.FormatMultiline(whole))
		return
	}
	lines := maxCheckedLines
	if brief && strings.TrimSpace(text) != "" {
		text = strings.TrimSpace(text)
		lines = 1
	}
	parts, fits := g.split(text).head(lines, maxCheckedBytes)
	complete := fits && !stream.Truncated && !brief // parts cover the whole stream
	written, isPlain := g.asText(parts)
	switch {
	case isPlain && brief && written != "\n":
		assertions.assertion(name+"_contains", "value", strings.TrimSuffix(written, "\n"))
	case isPlain:
		assertions.assertion(name+"_contains", "value", written)
	default:
		re := g.asRegexp(parts)
		if complete {
			re = g.asAnchoredRegexp(parts)
		}
		assertions.assertion(name + "_regex")
		assertions.line("# What looked like a time, a hash or an id is left open.")
		assertions.set("value", escapeSingleNewline(re))
	}
}

// escapeSingleNewline writes the newline of a one-line regular expression as \n, to keep it on one line of TOML.
func escapeSingleNewline(re string) string {
	if strings.Count(re, "\n") > 1 {
		return re
	}
	return strings.Replace(re, "\n", `\n`, 1)
}
