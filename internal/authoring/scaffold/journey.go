// Package scaffold writes a user's first files: a journey.toml for the kind of
// project that it finds, and journeys from what one run of the product did.
package scaffold

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Seen is one run of the product in a box.
type Seen struct {
	Names
	Args           []string // as a file has them
	Stdin          *string
	Timeout        time.Duration // none where it was the default
	Returncode     int
	Stdout, Stderr Stream
	Changes        []Change
	// Restless are paths under the project whose change means nothing.
	Restless []string
	// Values are the variables that another run will have otherwise, secrets among them.
	Values map[string]string
	Mask   func(string) string
}

// Stream is the start of an output.
type Stream struct {
	Text string
	More bool // it goes on
}

// Journey is a journey to write.
type Journey struct {
	Schema      string // the path of its JSON Schema, if there is one
	Description string
	Seed        string
	// Brief checks only the first line of each stream.
	Brief bool
}

// Skeleton gives a journey to fill in. It is skipped until then, so it cannot pass without checking anything.
func (j Journey) Skeleton() string {
	f := j.start()
	f.line(`
# Remove these two lines once the step is written.
disposition = "unimplemented"
reason = "it is still to be written"

[[steps]]
argv = ["--help"] # appended to argv under [cli] in journey.toml
expect = 'lower(stdout + stderr) contains "usage"'

# With no lists, this says that the step changes no file of the project.
[[assertions]]
kind = "files_changed"
# created = ["notes.txt"]`)
	return f.String()
}

func (j Journey) start() *file {
	f := &file{}
	f.schema(j.Schema)
	f.text("description", j.Description)
	f.text("seed", j.Seed)
	return f
}

// Of gives a journey with one step, whose checks hold of what was seen.
func (j Journey) Of(seen *Seen) (string, error) {
	r := &reader{seen, drifts()}
	j.Description = seen.Mask(j.Description)
	f, checks := j.start(), &file{}
	f.line("\n[[steps]]\nargv = %s", list(r.arguments()))
	if seen.Stdin != nil {
		f.line("stdin = %s", quote(r.data(*seen.Stdin)))
	}
	if seen.Timeout > 0 {
		f.text("timeout", seen.Timeout.String())
	}
	f.line("expect_returncode = %d", seen.Returncode)
	f.texts("expect", append(r.output(checks, "stdout", seen.Stdout, j.Brief), r.output(checks, "stderr", seen.Stderr, j.Brief)...))
	r.project(checks)
	r.home(f, checks)
	text := f.String() + checks.String()
	if seen.Mask(text) != text {
		return "", errors.New("the journey would hold a secret: write it as {env.NAME} in the arguments")
	}
	return text, nil
}

// Idle says whether the run cannot be told from that of a program which does nothing.
func (s *Seen) Idle() bool {
	return s.Returncode == 0 && s.Stdout.Text+s.Stderr.Text == "" && len(s.under("project/"))+len(s.inHome()) == 0
}

// ShowsUsage says whether the product told how to call it.
func (s *Seen) ShowsUsage() bool {
	return regexp.MustCompile(`(?im)^\W*usage\b|\busage:`).MatchString(s.Stdout.Text + "\n" + s.Stderr.Text)
}

// arguments gives them with the host's paths and secrets as placeholders.
func (r *reader) arguments() (args []string) {
	for _, arg := range r.Args {
		written := ""
		for _, p := range r.known(arg) {
			if p.variable == "" {
				written += p.literal
			} else if undoesPlaceholder(written) {
				written += r.Values[p.variable]
			} else {
				written += "{" + p.variable + "}"
			}
		}
		args = append(args, written)
	}
	return args
}

// data writes a text that was given to the product as it is.
func (r *reader) data(text string) string {
	if written, ok := r.plain(r.known(text)); ok {
		return written
	}
	return r.escape(text)
}

// The most of a stream that a journey spells out, and the most that reads well in an expression.
const (
	mostLines, mostBytes = 20, 2000
	shortText            = 100
)

// output checks a stream: by the expressions that it gives, or by an assertion.
func (r *reader) output(checks *file, name string, stream Stream, brief bool) (expect []string) {
	text, lines := stream.Text, mostLines
	if brief && strings.TrimSpace(text) != "" {
		text, lines = strings.TrimSpace(text), 1
	}
	ps, whole := r.read(text).head(lines, mostBytes)
	whole = whole && !stream.More && text == stream.Text && !brief
	written, isPlain := r.plain(ps)
	switch {
	case text == "", whole && written == text && len(text) <= shortText && !r.invalid(strconv.Quote(text)):
		return []string{name + " == " + strconv.Quote(text)}
	case isPlain && brief:
		checks.assertion(name+"_contains", "value", strings.TrimSuffix(written, "\n"))
	case isPlain:
		checks.assertion(name+"_contains", "value", written)
	default:
		re := r.regexp(ps)
		if whole {
			re = "^" + r.anchored(ps) + "$"
		}
		checks.assertion(name + "_regex")
		checks.line("# What looked like a time, a hash or an id is left open.")
		checks.text("value", oneLine(re))
	}
	return nil
}

// anchored is regexp for a place after ^, where a placeholder would be left as written.
func (r *reader) anchored(ps pieces) string {
	if ps[0].variable != "" {
		return "(?:" + r.regexp(ps[:1]) + ")" + r.regexp(ps[1:])
	}
	return r.regexp(ps)
}

// oneLine spells out the line end of a regular expression that has only one.
func oneLine(re string) string {
	if strings.Count(re, "\n") > 1 {
		return re
	}
	return strings.Replace(re, "\n", `\n`, 1)
}
