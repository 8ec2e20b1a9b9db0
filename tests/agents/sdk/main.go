// Command sdk talks to a model through one of the providers' own SDKs, which it configures from the environment alone.
//
//	sdk FORMAT plain|stream PROMPT   runs a tool loop, and prints each part of each answer on a line
//	sdk FORMAT cancel PROMPT         streams an answer, and cancels it at its first text
//	sdk FORMAT around PROMPT         lists the models, gets one, and counts the prompt's tokens
//
// FORMAT is chat, responses, anthropic or gemini. The one tool, shout, returns its text in upper case.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

// client is one conversation through one SDK.
type client interface {
	// ask sends the conversation, and adds the answer to it. It streams the answer unless onText is nil.
	ask(ctx context.Context, onText func(string)) (answer, error)
	// addResults adds the result of each call to the conversation.
	addResults(calls []call)
	// around makes the calls that generate nothing.
	around(ctx context.Context) (models []string, one string, tokens int64, err error)
}

type answer struct {
	id, think, text, stop string
	calls                 []call
	input, output         int64
}

type call struct{ id, name, args string }

const (
	modelName    = "big"
	systemPrompt = "Be brief."
	toolName     = "shout"
)

func toolProperties() map[string]any {
	return map[string]any{"text": map[string]any{"type": "string"}}
}

func toolSchema() map[string]any {
	return map[string]any{"type": "object", "properties": toolProperties()}
}

func (c call) result() string {
	var args struct{ Text string }
	if err := json.Unmarshal([]byte(c.args), &args); err != nil {
		return err.Error()
	}
	return strings.ToUpper(args.Text)
}

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: sdk FORMAT MODE PROMPT")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, format, mode, prompt string) error {
	c, err := newClient(ctx, format, prompt)
	if err != nil {
		return err
	}
	switch mode {
	case "plain", "stream":
		return toolLoop(ctx, c, mode == "stream")
	case "cancel":
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		_, err := c.ask(ctx, func(string) { cancel() })
		if !errors.Is(err, context.Canceled) {
			return errors.Join(errors.New("the answer was not cancelled"), err)
		}
		fmt.Println("cancelled")
		return nil
	case "around":
		models, one, tokens, err := c.around(ctx)
		fmt.Printf("models %s\nmodel %s\ntokens %d\n", strings.Join(models, " "), one, tokens)
		return err
	}
	return fmt.Errorf("there is no mode %q", mode)
}

func newClient(ctx context.Context, format, prompt string) (client, error) {
	switch format {
	case "chat":
		return newChat(prompt), nil
	case "responses":
		return newResponses(prompt), nil
	case "anthropic":
		return newAnthropic(prompt), nil
	case "gemini":
		return newGemini(ctx, prompt)
	}
	return nil, fmt.Errorf("there is no format %q", format)
}

func toolLoop(ctx context.Context, c client, streams bool) error {
	for {
		var streamed strings.Builder
		var onText func(string)
		if streams {
			onText = func(text string) { streamed.WriteString(text) }
		}
		a, err := c.ask(ctx, onText)
		switch {
		case err != nil:
			return err
		case a.id == "" || a.stop == "":
			return fmt.Errorf("the answer has no id or no stop reason: %+v", a)
		case streams && streamed.String() != a.text:
			return fmt.Errorf("the stream said %q, and the whole answer %q", streamed.String(), a.text)
		}
		a.print()
		if len(a.calls) == 0 {
			return nil
		}
		c.addResults(a.calls)
	}
}

func (a answer) print() {
	if a.think != "" {
		fmt.Println("think", a.think)
	}
	if a.text != "" {
		fmt.Println("say", a.text)
	}
	for _, c := range a.calls {
		fmt.Println("call", c.name, c.args)
	}
	fmt.Println("stop", a.stop)
	fmt.Println("usage", a.input, a.output)
}

// field is what the SDKs of OpenAI and Anthropic know about a member of the JSON that they decoded.
type field interface{ Raw() string }

// require returns an error if the JSON lacked one of the fields.
func require(what string, fields ...field) error {
	for i, f := range fields {
		if f.Raw() == "" {
			return fmt.Errorf("%s lacks its required field number %d", what, i+1)
		}
	}
	return nil
}
