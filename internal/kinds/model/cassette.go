package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/values"
)

// cassette is the file of a recorded conversation. Its answers have the keys of a turn.
type cassette struct {
	Turns []struct {
		Request asked `toml:"request" required:"true"`
		Answer
	} `toml:"turns" required:"true"`
}

// asked is what a cassette keeps of a request. It leaves out the system prompt and the tools'
// descriptions, which change too often to pay for a new recording each time.
type asked struct {
	Model    string `toml:"model" required:"true"`
	Messages int    `toml:"messages" required:"true"` // how many
	HasTools bool   `toml:"has_tools"`
	// These are compared only if the cassette has them as true, since it may lack both keys.
	HasSystem    bool `toml:"has_system"`
	KeepsHistory bool `toml:"keeps_history"` // see request.keepsHistory
	// These are the texts that follow the model's last answer.
	User        []string `toml:"user"`
	ToolResults []string `toml:"tool_results"`
	// ResultOf has the number of the call that each result answers, if there were several calls. A cassette may lack it.
	ResultOf []int `toml:"result_of"`
}

// difference is one key in which a request is not the recorded one.
type difference struct {
	key       string
	want, got any
}

func (a *asked) differences(got *asked) []difference {
	// Tools that run at once may finish in any order.
	sorted := func(list []string) []any { return anyList(slices.Sorted(slices.Values(list))) }
	results := difference{"tool_results", sorted(a.ToolResults), sorted(got.ToolResults)}
	if len(a.ResultOf) > 0 && len(got.ResultOf) > 0 {
		results.want, results.got = sorted(a.numberedResults()), sorted(got.numberedResults())
	}
	return slices.DeleteFunc([]difference{
		{"model", a.Model, got.Model},
		{"has_tools", a.HasTools, got.HasTools},
		{"has_system", a.HasSystem, a.HasSystem && got.HasSystem},
		{"keeps_history", a.KeepsHistory, a.KeepsHistory && got.KeepsHistory},
		{"user", anyList(a.User), anyList(got.User)},
		results,
		{"messages", a.Messages, got.Messages},
	}, func(d difference) bool { return values.JSON(d.want) == values.JSON(d.got) })
}

// numberedResults returns each result with the number of its call.
func (a *asked) numberedResults() []string {
	list := make([]string, len(a.ToolResults))
	for i, text := range a.ToolResults {
		list[i] = fmt.Sprintf("call %d: %s", a.ResultOf[i], text)
	}
	return list
}

// findRecorded returns the index of the first unused turn that answers a request. It need
// not be the next one, because requests that are sent at once arrive in any order.
func (sc *script) findRecorded(got *asked) (int, error) {
	var nearest int
	var fewest []difference
	for i, turn := range sc.turns {
		if turn.used {
			continue
		}
		found := turn.asked.differences(got)
		if len(found) == 0 {
			return i, nil
		}
		if fewest == nil || len(found) < len(fewest) {
			nearest, fewest = i, found
		}
	}
	lines := []string{fmt.Sprintf("got a request that is not in its cassette, and is most like turn %d: scrub what varies, or record it again with --update-cassettes", nearest+1)}
	for _, d := range fewest {
		lines = append(lines, fmt.Sprintf("request.%s = %s, and was %s", d.key, sc.env.Mask.Show(d.got), sc.env.Mask.Show(d.want)))
	}
	return 0, errors.New(strings.Join(lines, "\n"))
}

// ParseCassette returns the turns of a cassette. name is what errors call the file.
func ParseCassette(text []byte, name string) ([]Turn, error) {
	document, problem := tomlfile.Parse(text, name)
	if problem != nil {
		return nil, problem
	}
	var file cassette
	decoder := tomlfile.Decoder{Types: &tomlfile.Types{}}
	root := document.Root()
	decoder.DecodeTable(tomlfile.Value{Raw: document.Table, At: root}, tomlfile.TableOptions{Name: "a cassette"}, &file)
	if len(decoder.Problems) == 0 && len(file.Turns) == 0 {
		decoder.Errorf(root, "the cassette has no turn: record it with --update-cassettes")
	}
	var turns []Turn
	for i, recorded := range file.Turns {
		err := recorded.Validate("turns." + strconv.Itoa(i))
		if invalid, ok := errors.AsType[*keys.Error](err); ok && len(decoder.Problems) == 0 {
			decoder.Errorf(root.Path(invalid.Key), "%s", invalid.Message)
		}
		if numbers := recorded.Request.ResultOf; len(numbers) > 0 && len(numbers) != len(recorded.Request.ToolResults) {
			decoder.Errorf(root.Path("turns."+strconv.Itoa(i)+".request.result_of"), "result_of needs one number for each of tool_results: correct it, or remove it")
		}
		turns = append(turns, Turn{Answer: recorded.Answer, asked: &recorded.Request})
	}
	if len(decoder.Problems) > 0 {
		first := slices.MinFunc(decoder.Problems, func(a, b tomlfile.Problem) int { return a.Line - b.Line })
		return nil, &first
	}
	return turns, nil
}

// Cassette returns the text of the cassette that the server has recorded.
func (s *Server) Cassette() (string, error) {
	s.scriptMu.Lock()
	defer s.scriptMu.Unlock()
	if len(s.script.recorded) == 0 {
		return "", errors.New(s.named("got no request for its upstream, so there is nothing to record"))
	}
	text := formatCassette(s.script.recorded)
	if len(text) > tomlfile.MaxSize {
		return "", errors.New(s.named("recorded more than the 4 MiB that a cassette may hold: scrub the long results, or shorten the task"))
	}
	_, err := ParseCassette([]byte(text), "the new cassette")
	return text, err
}

func formatCassette(turns []Turn) string {
	var w cassetteWriter
	w.WriteString("# Recorded by journey --update-cassettes.\n")
	for _, turn := range turns {
		w.WriteString("\n[[turns]]\n")
		w.writeRequest(turn.asked)
		w.writeAnswer(&turn.Answer)
	}
	return w.String()
}

// cassetteWriter writes TOML for a person to review: a key on each line, and long texts as they are.
type cassetteWriter struct{ strings.Builder }

// set writes a key, unless its value is the zero of its type.
func (w *cassetteWriter) set(key string, value any) {
	if value != "" && value != 0 && value != false {
		w.write(key, value)
	}
}

func (w *cassetteWriter) write(key string, value any) {
	text := tomlfile.FormatValue(value)
	switch value := value.(type) {
	case string:
		text = tomlfile.FormatMultiline(value)
	case []string:
		if len(value) == 0 {
			return
		}
		members := make([]string, len(value))
		for i, member := range value {
			members[i] = tomlfile.FormatMultiline(member)
		}
		text = "[" + strings.Join(members, ", ") + "]"
	}
	w.WriteString(key + " = " + text + "\n")
}

func (w *cassetteWriter) writeRequest(a *asked) {
	w.write("request.model", a.Model)
	w.write("request.messages", a.Messages)
	w.set("request.has_tools", a.HasTools)
	w.set("request.has_system", a.HasSystem)
	w.set("request.keeps_history", a.KeepsHistory)
	w.write("request.user", a.User)
	w.write("request.tool_results", a.ToolResults)
	if len(a.ResultOf) > 0 {
		numbers := make([]any, len(a.ResultOf))
		for i, number := range a.ResultOf {
			numbers[i] = int64(number)
		}
		w.write("request.result_of", numbers)
	}
}

func (w *cassetteWriter) writeAnswer(a *Answer) {
	w.set("status", a.Status)
	if a.RetryAfter > 0 {
		w.write("retry_after", time.Duration(a.RetryAfter).String())
	}
	w.set("think", a.Think)
	if a.Say != nil {
		w.write("say", *a.Say)
	}
	w.set("stop", a.Stop)
	w.set("then", a.Then)
	if a.Usage != nil {
		w.write("usage", object{"input": a.Usage.Input, "output": a.Usage.Output})
	}
	if isFalse(a.Offered) {
		w.write("offered", false)
	}
	for _, c := range a.Tools {
		if len(a.Tools) > 1 {
			w.WriteString("[[turns.tools]]\n")
		}
		w.write("tool", c.Tool)
		table, isTable := c.Args.(object)
		if !isTable || !fitsTOML(table) {
			w.write("args", c.arguments())
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(table)) {
			w.write("args."+tomlfile.FormatKey(key), table[key])
		}
	}
}

// fitsTOML reports whether TOML can hold a JSON value. It has no null, and no integer beyond 63 bits.
func fitsTOML(value any) bool {
	switch value := value.(type) {
	case nil, uint64:
		return false
	case []any:
		return !slices.ContainsFunc(value, func(member any) bool { return !fitsTOML(member) })
	case object:
		return fitsTOML(slices.Collect(maps.Values(value)))
	}
	return true
}
