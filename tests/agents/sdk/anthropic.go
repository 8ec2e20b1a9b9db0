package main

import (
	"context"

	"github.com/anthropics/anthropic-sdk-go"
)

type anthropicClient struct {
	sdk    anthropic.Client
	params anthropic.MessageNewParams
}

func newAnthropic(prompt string) *anthropicClient {
	return &anthropicClient{sdk: anthropic.NewClient(), params: anthropic.MessageNewParams{
		Model:     modelName,
		MaxTokens: 1024,
		System:    []anthropic.TextBlockParam{{Text: systemPrompt}},
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(prompt))},
		Tools: []anthropic.ToolUnionParam{
			anthropic.ToolUnionParamOfTool(anthropic.ToolInputSchemaParam{Properties: toolProperties()}, toolName),
		},
	}}
}

func (c *anthropicClient) ask(ctx context.Context, onText func(string)) (answer, error) {
	m, err := c.message(ctx, onText)
	if err != nil {
		return answer{}, err
	}
	c.params.Messages = append(c.params.Messages, m.ToParam())
	a := answer{id: m.ID, stop: string(m.StopReason), input: m.Usage.InputTokens, output: m.Usage.OutputTokens}
	for _, block := range m.Content {
		switch block := block.AsAny().(type) {
		case anthropic.TextBlock:
			a.text += block.Text
		case anthropic.ThinkingBlock:
			a.think += block.Thinking
		case anthropic.ToolUseBlock:
			a.calls = append(a.calls, call{block.ID, block.Name, string(block.Input)})
		}
	}
	return a, nil
}

func (c *anthropicClient) message(ctx context.Context, onText func(string)) (*anthropic.Message, error) {
	if onText == nil {
		m, err := c.sdk.Messages.New(ctx, c.params)
		if err != nil {
			return nil, err
		}
		return m, require("the message", m.JSON.Container, m.JSON.Model, m.JSON.Role, m.JSON.StopDetails, m.JSON.StopSequence, m.JSON.Type,
			m.Usage.JSON.CacheCreationInputTokens, m.Usage.JSON.CacheReadInputTokens, m.Usage.JSON.ServiceTier)
	}
	stream := c.sdk.Messages.NewStreaming(ctx, c.params)
	defer stream.Close()
	var whole anthropic.Message
	for stream.Next() {
		event := stream.Current()
		if err := whole.Accumulate(event); err != nil {
			return nil, err
		}
		if event.Delta.Text != "" {
			onText(event.Delta.Text)
		}
	}
	return &whole, stream.Err()
}

func (c *anthropicClient) addResults(calls []call) {
	var blocks []anthropic.ContentBlockParamUnion
	for _, call := range calls {
		blocks = append(blocks, anthropic.NewToolResultBlock(call.id, call.result(), false))
	}
	c.params.Messages = append(c.params.Messages, anthropic.NewUserMessage(blocks...))
}

func (c *anthropicClient) around(ctx context.Context) (models []string, one string, tokens int64, err error) {
	pages := c.sdk.Models.ListAutoPaging(ctx, anthropic.ModelListParams{})
	for pages.Next() {
		models = append(models, pages.Current().ID)
	}
	if err := pages.Err(); err != nil {
		return nil, "", 0, err
	}
	model, err := c.sdk.Models.Get(ctx, modelName, anthropic.ModelGetParams{})
	if err != nil {
		return nil, "", 0, err
	}
	count, err := c.sdk.Messages.CountTokens(ctx, anthropic.MessageCountTokensParams{Model: modelName, Messages: c.params.Messages})
	if err != nil {
		return nil, "", 0, err
	}
	return models, model.ID, count.InputTokens, nil
}
