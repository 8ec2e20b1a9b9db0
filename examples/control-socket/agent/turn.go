package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
)

// turn calls the model until it has no more to do, and gives the event that ends the turn.
func (a *agent) turn(prompt string) event {
	a.remember("user", prompt)
	for {
		if outcome, why := a.round(); outcome != "" {
			return event{Type: "turn_ended", Outcome: outcome, Text: why}
		}
	}
}

// round is one call of the model. It gives no outcome when the model must be called again.
func (a *agent) round() (outcome, why string) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	request, _ := json.Marshal(map[string][]message{"messages": a.conversation})
	pieces, ended := make(chan event), make(chan error, 1)
	go func() { ended <- stream(ctx, a.model, request, pieces) }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				return "error", err.Error()
			}
			return "done", ""
		case piece := <-pieces:
			if piece.Type != "text" {
				return a.useTool(piece), ""
			}
			a.remember("assistant", piece.Text)
			a.emit(piece)
		case command := <-a.commands:
			switch command.Type {
			case "interrupt":
				return "interrupted", ""
			case "message":
				a.remember("user", command.Text)
				return "", ""
			}
		}
	}
}

// useTool does what the model asks, with the user's consent, and tells the model how it went.
func (a *agent) useTool(call event) (outcome string) {
	a.asked++
	kind := "approval_requested"
	if call.Type == "ask" {
		kind = "question"
	}
	a.emit(event{Type: kind, ID: a.asked, Path: call.Path, Text: call.Text})
	decision := <-a.commands
	for decision.ID != a.asked && decision.Type != "interrupt" {
		decision = <-a.commands
	}
	result := "denied"
	switch {
	case decision.Type == "interrupt":
		return "interrupted"
	case kind == "question":
		result = decision.Text
	case decision.Type == "approve":
		result = "written"
		if err := os.WriteFile(call.Path, []byte(call.Text), 0o644); err != nil {
			result = err.Error()
		}
	}
	a.remember("tool", result)
	a.emit(event{Type: "tool_done", ID: a.asked, Outcome: result})
	return ""
}

// stream reads the model's answer, which comes as server-sent events.
func stream(ctx context.Context, url string, body []byte, pieces chan<- event) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/v1/messages", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("MODEL_API_KEY"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New("the model answered " + response.Status)
	}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		data, isData := strings.CutPrefix(lines.Text(), "data: ")
		if !isData {
			continue
		}
		var piece event
		if err := json.Unmarshal([]byte(data), &piece); err != nil {
			return err
		}
		select {
		case pieces <- piece:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return lines.Err()
}
