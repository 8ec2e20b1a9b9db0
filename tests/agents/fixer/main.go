// Command fixer is a small coding agent, built on charm.land/fantasy.
//
//	fixer PROMPT      does one task
//	fixer             takes tasks at a prompt, and asks before each edit; Ctrl-C stops an answer
//	fixer -continue   goes on with the last session, in either way
//
// It reads OPENAI_BASE_URL and OPENAI_API_KEY. Like the agents that it stands for, it asks
// a small model for the session's title while the large one works on the first task.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openai"
)

const systemPrompt = "You fix files in the current folder. Read a file before you guess."

func main() {
	resume := flag.Bool("continue", false, "go on with the last session")
	flag.Parse()
	if err := run(context.Background(), *resume, strings.Join(flag.Args(), " ")); err != nil {
		fmt.Fprintln(os.Stderr, "fixer:", err)
		os.Exit(1)
	}
}

// fixer is the agent, with its session.
type fixer struct {
	worker, titler fantasy.Agent
	session        session
	user           *bufio.Scanner // nil if nobody is there to ask
}

func run(ctx context.Context, resume bool, prompt string) error {
	f, err := newFixer(ctx)
	if err != nil {
		return err
	}
	if resume {
		if err := f.session.load(); err != nil {
			return err
		}
		fmt.Println("Continuing:", f.session.Title)
	}
	if prompt != "" {
		return f.do(ctx, prompt)
	}
	f.user = bufio.NewScanner(os.Stdin)
	for {
		prompt, ok := f.ask("> ")
		if !ok {
			return nil
		}
		err := f.do(ctx, prompt)
		if errors.Is(err, context.Canceled) {
			fmt.Println("Stopped.")
		} else if err != nil {
			return err
		}
	}
}

func newFixer(ctx context.Context) (*fixer, error) {
	provider, err := openai.New(openai.WithBaseURL(os.Getenv("OPENAI_BASE_URL")), openai.WithAPIKey(os.Getenv("OPENAI_API_KEY")))
	if err != nil {
		return nil, err
	}
	large, largeErr := provider.LanguageModel(ctx, "large")
	small, smallErr := provider.LanguageModel(ctx, "small")
	f := &fixer{titler: fantasy.NewAgent(small, fantasy.WithSystemPrompt("Give this task a short title."))}
	f.worker = fantasy.NewAgent(large, fantasy.WithSystemPrompt(systemPrompt), fantasy.WithTools(
		fantasy.NewAgentTool("read", "Returns a file's text.", f.read),
		fantasy.NewAgentTool("edit", "Replaces a text in a file.", f.edit),
	))
	return f, errors.Join(largeErr, smallErr)
}

// ask prints a question, and returns the user's next line. It reports whether there was one.
func (f *fixer) ask(question string) (string, bool) {
	fmt.Print(question)
	ok := f.user.Scan()
	return f.user.Text(), ok
}

// do carries out one task, and saves the session.
func (f *fixer) do(ctx context.Context, prompt string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	var titling sync.WaitGroup
	if f.session.Title == "" {
		titling.Go(func() {
			// A session can do without a title.
			if titled, err := f.titler.Generate(ctx, fantasy.AgentCall{Prompt: prompt}); err == nil {
				f.session.Title = titled.Response.Content.Text()
			}
		})
	}
	result, err := f.worker.Stream(ctx, fantasy.AgentStreamCall{
		Prompt:   prompt,
		Messages: f.session.Messages,
		OnTextDelta: func(_, text string) error {
			_, err := fmt.Print(text)
			return err
		},
	})
	titling.Wait()
	fmt.Println()
	if err != nil {
		return errors.Join(err, ctx.Err())
	}
	f.session.Messages = append(f.session.Messages, fantasy.NewUserMessage(prompt))
	for _, step := range result.Steps {
		f.session.Messages = append(f.session.Messages, step.Messages...)
	}
	return f.session.save()
}
