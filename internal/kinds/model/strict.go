package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/values"
)

// script is the answers that a model has, and how far the agent has come.
type script struct {
	turns  []*scriptedTurn
	asides []*scriptedAside
	env    expression.Env

	awaited   []*awaitedResults
	histories map[string][]message // the conversation up to each Response, by its id
	said      [][]any              // the outline of the conversation up to each answer
	needsSaid bool                 // only a cassette reads said
	broken    error                // the first departure from the script; no turn is played after it
	ended     bool                 // see Server.EndScript

	forwarded int    // how many requests went to the upstream
	recorded  []Turn // those that it has answered
}

type scriptedTurn struct {
	Turn
	expect []*expression.Program
	used   bool
}

type scriptedAside struct {
	Aside
	when *expression.Program
	uses int
}

// choice is the answer that a request gets.
type choice struct {
	label   string // such as "turn 2"
	id      string
	isAside bool
	answer  *Answer
	reply   *reply // nil for an error
}

// awaitedResults are the calls of one answer whose results have not come back.
type awaitedResults struct {
	label  string
	wanted bool
	calls  []awaitedCall
}

type awaitedCall struct {
	toolCall
	// earlier is how many results of the same tool come before this call's. It finds a result that has no id.
	earlier int
}

func (sc *script) extend(turns []Turn, asides []Aside, env expression.Env) error {
	sc.env = env
	for _, turn := range turns {
		scripted := &scriptedTurn{Turn: turn}
		err := errors.Join(turn.Validate(""), turn.checkWords())
		for _, source := range turn.Expect {
			program, compileErr := expression.Compile(source)
			err = errors.Join(err, compileErr)
			scripted.expect = append(scripted.expect, program)
		}
		if err != nil {
			return fmt.Errorf("turn %d: %w", len(sc.turns)+1, err)
		}
		sc.turns = append(sc.turns, scripted)
	}
	sc.asides = nil
	for i, aside := range asides {
		when, err := expression.Compile(aside.When)
		if err = errors.Join(err, aside.Validate(""), aside.checkWords()); err != nil {
			return fmt.Errorf("aside %d: %w", i+1, err)
		}
		sc.asides = append(sc.asides, &scriptedAside{Aside: aside, when: when})
	}
	return nil
}

// matchAside returns the answer of the first aside that matches a request, or nil.
func (sc *script) matchAside(asked object) (*choice, error) {
	for i, aside := range sc.asides {
		matches, err := aside.when.Matches(sc.env.With("request", asked))
		if err != nil {
			return nil, fmt.Errorf("could not evaluate aside %d: %w", i+1, err)
		}
		if matches {
			aside.uses++
			id := fmt.Sprintf("aside%d_%d", i+1, aside.uses)
			return &choice{label: "aside " + strconv.Itoa(i+1), id: id, isAside: true, answer: &aside.Answer}, nil
		}
	}
	return nil, nil
}

// nextTurn uses up the turn that answers a request, and checks the request against it.
func (sc *script) nextTurn(req *request, asked object, scrubber *Scrubber) (*choice, error) {
	i := slices.IndexFunc(sc.turns, func(t *scriptedTurn) bool { return !t.used })
	if i < 0 {
		return nil, fmt.Errorf("got a request beyond its %s, with %s: add a turn, or an aside", count(len(sc.turns), "turn"), sc.summary(req))
	}
	answer := &sc.turns[i].Answer
	if sc.turns[i].asked != nil {
		var err error
		if i, err = sc.findRecorded(scrubber.describe(req)); err != nil {
			return nil, err
		}
		answer = scrubber.restore(sc.turns[i].Answer)
	}
	sc.turns[i].used = true
	chosen := turnChoice(i+1, answer)
	for _, program := range sc.turns[i].expect {
		if err := program.Check(sc.env.With("request", asked)); err != nil {
			return nil, fmt.Errorf("expected a different request at %s: %s", chosen.label, explain(err))
		}
	}
	return chosen, nil
}

func turnChoice(number int, answer *Answer) *choice {
	return &choice{label: "turn " + strconv.Itoa(number), id: "turn" + strconv.Itoa(number), answer: answer}
}

// explain returns a failed expression with the values that it saw, each on a line.
func explain(err error) string {
	mismatch, ok := errors.AsType[*result.Mismatch](err)
	if !ok {
		return err.Error()
	}
	lines := []string{mismatch.Message}
	if !strings.Contains(mismatch.Message, mismatch.Expected) {
		lines[0] = mismatch.Expected + ": " + mismatch.Message
	}
	for _, operand := range mismatch.Operands {
		if operand.Name != "request" { // The whole request would hide the part that matters.
			lines = append(lines, operand.Name+" = "+operand.Value)
		}
	}
	return strings.Join(lines, "\n")
}

// summary returns what tells a request from the others, for a message.
func (sc *script) summary(req *request) string {
	show := sc.env.Mask.Show
	text := fmt.Sprintf("the model %s and the prompt %s", show(req.model), show(req.prompt()))
	if results := texts(req.unanswered(), roleTool); len(results) > 0 {
		text += " after the tool result " + show(results[len(results)-1])
	}
	return text
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// accept makes the reply of a choice, if the request allows it, and notes what must follow.
func (sc *script) accept(f format, req *request, c *choice) error {
	a := c.answer
	if a.Status != 0 {
		return nil
	}
	// An id must be new to the conversation, which may have come from a capture.
	for req.mentions(f.callPrefix()+c.id+"_1") || responsePrefix+c.id == req.previous {
		c.id += "x"
	}
	c.reply = &reply{id: c.id, think: a.Think, say: a.text(), stop: a.Stop}
	size := len(a.Think) + len(a.text())
	for i, given := range a.calls() {
		call := toolCall{fmt.Sprintf("%s%s_%d", f.callPrefix(), c.id, i+1), given.Tool, given.arguments()}
		_, isText := call.value().(string)
		if takesText := f == (chat{}) || f == (responses{}) || f == (anthropic{}) && req.stream; isText && !takesText {
			return fmt.Errorf("cannot send %s in the format %s, where args must be a JSON object", c.label, f.name())
		}
		c.reply.calls = append(c.reply.calls, call)
		size += len(call.name) + len(call.args)
	}
	c.reply.usage = *cmp.Or(a.Usage, &Usage{tokens(req.size), tokens(size)})

	missing := notOffered(req, c.reply)
	switch {
	case missing != "" && !isFalse(a.Offered):
		return fmt.Errorf("calls the tool %q at %s, but the agent offered %s", missing, c.label, values.Shorten(cmp.Or(strings.Join(req.tools, ", "), "none")))
	case missing == "" && isFalse(a.Offered):
		return fmt.Errorf("has offered = false at %s, but the agent offered %q", c.label, c.reply.calls[0].name)
	}
	sc.remember(f, req, c)
	return nil
}

// notOffered returns the first tool that a reply calls and the request does not have, or "".
func notOffered(req *request, r *reply) string {
	for _, c := range r.calls {
		if !slices.Contains(req.tools, c.name) {
			return c.name
		}
	}
	return ""
}

// remember notes the results that a reply calls for, and the conversation that a later request may continue.
func (sc *script) remember(f format, req *request, c *choice) {
	r := c.reply
	history := append(slices.Clip(req.messages), message{role: roleAssistant, text: r.say, calls: r.calls})
	if sc.needsSaid {
		sc.said = append(sc.said, outline(history))
	}
	if f == (responses{}) {
		sc.histories[responsePrefix+r.id] = history
	}
	// An agent need not run the calls of an answer that never ended, unless the turn says so.
	unfinished := c.answer.Then != "" && c.answer.Answered == nil
	if len(r.calls) == 0 || unfinished {
		return
	}
	awaited := &awaitedResults{label: c.label, wanted: !isFalse(c.answer.Answered)}
	earlier := resultsByTool(req)
	for _, call := range r.calls {
		awaited.calls = append(awaited.calls, awaitedCall{call, earlier[call.name]})
		earlier[call.name]++
	}
	sc.awaited = append(sc.awaited, awaited)
}

// resultsByTool counts the results of each tool, in the format that names the tool of a result.
func resultsByTool(req *request) map[string]int {
	counts := map[string]int{}
	for _, m := range req.messages {
		if m.tool != "" {
			counts[m.tool]++
		}
	}
	return counts
}

// takeResults notes the results that a request brings back.
func (sc *script) takeResults(req *request) {
	byTool := resultsByTool(req)
	byID := map[string]bool{}
	for _, m := range req.messages {
		byID[m.callID] = m.callID != ""
	}
	for _, awaited := range sc.awaited {
		awaited.calls = slices.DeleteFunc(awaited.calls, func(c awaitedCall) bool { return byID[c.id] || byTool[c.name] > c.earlier })
	}
}

// leftUndone returns what the script still waits for.
func (sc *script) leftUndone() []string {
	var undone []string
	for _, awaited := range sc.awaited {
		switch {
		case awaited.wanted && len(awaited.calls) > 0:
			undone = append(undone, fmt.Sprintf("called the tool %q at %s, and its result never came back", awaited.calls[0].name, awaited.label))
		case !awaited.wanted && len(awaited.calls) == 0:
			undone = append(undone, fmt.Sprintf("has answered = false at %s, but every result came back", awaited.label))
		}
	}
	if i := slices.IndexFunc(sc.turns, func(t *scriptedTurn) bool { return !t.used }); i >= 0 {
		undone = append(undone, fmt.Sprintf("was never asked for turn %d of %d", i+1, len(sc.turns)))
	}
	if sc.forwarded > len(sc.recorded) {
		undone = append(undone, "was still waiting for its upstream when the row ended")
	}
	return undone
}
