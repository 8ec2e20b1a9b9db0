package main

import (
	"context"
	"os"
	"strings"

	"charm.land/fantasy"
)

type readArgs struct {
	Path string `json:"path"`
}

func (f *fixer) read(_ context.Context, args readArgs, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
	text, err := os.ReadFile(args.Path)
	if err != nil {
		return fantasy.NewTextErrorResponse(err.Error()), nil
	}
	return fantasy.NewTextResponse(string(text)), nil
}

type editArgs struct {
	Path string `json:"path"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

func (f *fixer) edit(_ context.Context, args editArgs, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
	if f.user != nil {
		if answer, _ := f.ask("Edit " + args.Path + "? [y/n] "); answer != "y" {
			return fantasy.NewTextErrorResponse("the user said no"), nil
		}
	}
	text, err := os.ReadFile(args.Path)
	if err != nil {
		return fantasy.NewTextErrorResponse(err.Error()), nil
	}
	before, after, found := strings.Cut(string(text), args.Old)
	if !found {
		return fantasy.NewTextErrorResponse("the file does not contain that text"), nil
	}
	return fantasy.NewTextResponse("ok"), os.WriteFile(args.Path, []byte(before+args.New+after), 0o644)
}
