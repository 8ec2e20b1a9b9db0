package model

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/keys"
)

// Turn is one request that must come, and its answer.
type Turn struct {
	Expect keys.OneOrMany[string] `toml:"expect" as:"expr" sees:"request" help:"What must be true of the request. It sees request.model, .system, .prompt, .messages, .tools, .tool_results and .json."`
	Answer

	asked *asked // in a cassette, the request that it answers
}

// Aside answers every request that it matches.
type Aside struct {
	When string `toml:"when" as:"expr" sees:"request" required:"true" help:"Which requests it answers: an expression over request."`
	Answer
}

// Answer is what the model does with a request.
type Answer struct {
	Say        *string       `toml:"say" help:"The answer's text. With status, the error's message."`
	Think      string        `toml:"think" help:"Reasoning that comes before the answer. Chat completions send it as reasoning_content."`
	Tool       string        `toml:"tool" help:"A tool to call."`
	Args       any           `toml:"args" as:"data" help:"The tool's arguments: a table, or a string that is sent as it is. Gemini, and Anthropic without streaming, can only send a JSON object."`
	Tools      []Call        `toml:"tools" help:"Several tools to call at once."`
	Offered    *bool         `toml:"offered" help:"false requires that the agent did not offer one of these tools."`
	Answered   *bool         `toml:"answered" help:"false requires that the result of one of these calls never comes back."`
	Stop       string        `toml:"stop" enum:"length,filter" help:"Says that the token limit or a content filter ended the answer."`
	Usage      *Usage        `toml:"usage" help:"The tokens to report. Default one for every four bytes."`
	Status     int           `toml:"status" help:"Answers with an error of this status, from 400 to 599."`
	RetryAfter keys.Duration `toml:"retry_after" help:"With status, how long the client is told to wait."`
	Delay      keys.Duration `toml:"delay" help:"How long to wait before answering."`
	Then       string        `toml:"then" enum:"hang,drop" help:"Leaves the answer unfinished: hang waits until the client leaves, and drop closes the connection. A request that does not stream gets nothing."`
}

// Call is one call of a tool.
type Call struct {
	Tool string `toml:"tool" required:"true" help:"The tool's name."`
	Args any    `toml:"args" as:"data" help:"Its arguments: a table, or a string that is sent as it is."`
}

// Usage is the size of a request and of its answer.
type Usage struct {
	Input  int `toml:"input" required:"true" help:"The request's tokens."`
	Output int `toml:"output" required:"true" help:"The answer's tokens."`
}

// calls returns the calls of both tool and tools.
func (a *Answer) calls() []Call {
	if a.Tool != "" {
		return []Call{{a.Tool, a.Args}}
	}
	return a.Tools
}

func (a *Answer) text() string {
	if a.Say == nil {
		return ""
	}
	return *a.Say
}

// isFalse reports whether a key that is true by default was set to false.
func isFalse(key *bool) bool { return key != nil && !*key }

// Validate returns an error for each key that is invalid or would be ignored. table is the answer's dotted key.
func (a *Answer) Validate(table string) error {
	var problems []error
	refuse := func(wrong bool, key, format string, args ...any) {
		if wrong {
			problems = append(problems, keys.Invalid(strings.TrimSuffix(table+"."+key, "."), format, args...))
		}
	}
	callsTools := len(a.calls()) > 0
	generates := callsTools || a.Think != "" || a.Stop != "" || a.Then != ""
	refuse(!generates && a.Say == nil && a.Status == 0, "", "this gives no answer: add say, tool, tools, think, status or then")
	refuse(a.Tool != "" && a.Tools != nil, "tools", "give tool or tools, not both")
	refuse(a.Tools != nil && len(a.Tools) == 0, "tools", "tools is empty: add a call, or leave it out")
	refuse(a.Args != nil && a.Tool == "", "args", "args needs a tool")
	refuse(!isArgs(a.Args), "args", "args must be a table, or a string that is sent as it is")
	for i, c := range a.Tools {
		key := "tools." + strconv.Itoa(i)
		refuse(c.Tool == "", key, "a call needs the name of a tool")
		refuse(!isArgs(c.Args), key+".args", "args must be a table, or a string that is sent as it is")
	}
	refuse(a.Offered != nil && !callsTools, "offered", "offered needs a tool")
	refuse(a.Answered != nil && !callsTools, "answered", "answered needs a tool")
	refuse(a.Status != 0 && (a.Status < 400 || a.Status > 599), "status", "status %d is not an error's: give one from 400 to 599, or leave it out", a.Status)
	refuse(a.Status != 0 && (generates || a.Usage != nil), "status", "an error takes only say, retry_after and delay: put the answer in the next turn")
	refuse(a.RetryAfter != 0 && a.Status == 0, "retry_after", "retry_after needs a status, such as 429")
	refuse(a.Then != "" && a.Stop != "", "stop", "an answer with then never ends, so it takes no stop")
	refuse(a.Usage != nil && min(a.Usage.Input, a.Usage.Output) < 0, "usage", "a number of tokens cannot be negative")
	return errors.Join(problems...)
}

// checkWords returns an error if a placeholder gave then or stop a value that is not theirs.
func (a *Answer) checkWords() error {
	if !slices.Contains([]string{"", "hang", "drop"}, a.Then) {
		return errors.New("then cannot be " + strconv.Quote(a.Then) + ": it is hang or drop")
	}
	if !slices.Contains([]string{"", stopLength, stopFilter}, a.Stop) {
		return errors.New("stop cannot be " + strconv.Quote(a.Stop) + ": it is length or filter")
	}
	return nil
}

// isArgs reports whether a value can be a call's arguments.
func isArgs(args any) bool {
	switch args := args.(type) {
	case nil, string:
		return true
	case map[string]any:
		_, err := web.JSON(args)
		return err == nil
	}
	return false
}

// arguments returns the call's arguments as they are sent. The call must have passed Validate.
func (c Call) arguments() string {
	if c.Args == nil {
		return "{}"
	}
	text, _ := web.TextOrJSON(c.Args)
	return text
}
