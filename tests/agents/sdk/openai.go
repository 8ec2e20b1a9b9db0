package main

import (
	"context"
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
)

type chatClient struct {
	sdk    openai.Client
	prompt string
	params openai.ChatCompletionNewParams
}

func newChat(prompt string) *chatClient {
	return &chatClient{sdk: openai.NewClient(), prompt: prompt, params: openai.ChatCompletionNewParams{
		Model:    modelName,
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(systemPrompt), openai.UserMessage(prompt)},
		Tools: []openai.ChatCompletionToolUnionParam{
			openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: toolName, Parameters: toolSchema()}),
		},
	}}
}

func (c *chatClient) ask(ctx context.Context, onText func(string)) (answer, error) {
	completion, err := c.complete(ctx, onText)
	if err != nil {
		return answer{}, err
	}
	if len(completion.Choices) != 1 {
		return answer{}, errors.New("the completion has no single choice")
	}
	choice := completion.Choices[0]
	c.params.Messages = append(c.params.Messages, choice.Message.ToParam())
	a := answer{
		id: completion.ID, text: choice.Message.Content, stop: choice.FinishReason,
		input: completion.Usage.PromptTokens, output: completion.Usage.CompletionTokens,
	}
	for _, tool := range choice.Message.ToolCalls {
		a.calls = append(a.calls, call{tool.ID, tool.Function.Name, tool.Function.Arguments})
	}
	return a, nil
}

func (c *chatClient) complete(ctx context.Context, onText func(string)) (*openai.ChatCompletion, error) {
	if onText == nil {
		whole, err := c.sdk.Chat.Completions.New(ctx, c.params)
		if err != nil {
			return nil, err
		}
		return whole, require("the completion", whole.JSON.ID, whole.JSON.Choices, whole.JSON.Created, whole.JSON.Model, whole.JSON.Object)
	}
	c.params.StreamOptions.IncludeUsage = openai.Bool(true)
	stream := c.sdk.Chat.Completions.NewStreaming(ctx, c.params)
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		chunk := stream.Current()
		if !whole.AddChunk(chunk) {
			return nil, errors.New("a chunk does not belong to its stream")
		}
		if len(chunk.Choices) > 0 && chunk.Choices[0].Delta.Content != "" {
			onText(chunk.Choices[0].Delta.Content)
		}
	}
	return &whole.ChatCompletion, stream.Err()
}

func (c *chatClient) addResults(calls []call) {
	for _, call := range calls {
		c.params.Messages = append(c.params.Messages, openai.ToolMessage(call.result(), call.id))
	}
}

func (c *chatClient) around(ctx context.Context) ([]string, string, int64, error) {
	return aroundOpenAI(ctx, c.sdk, c.prompt)
}

// responsesClient leaves the conversation with the server, and sends only what is new.
type responsesClient struct {
	sdk    openai.Client
	params responses.ResponseNewParams
}

func newResponses(prompt string) *responsesClient {
	return &responsesClient{sdk: openai.NewClient(), params: responses.ResponseNewParams{
		Model:        modelName,
		Instructions: openai.String(systemPrompt),
		Input:        responses.ResponseNewParamsInputUnion{OfString: openai.String(prompt)},
		Tools:        []responses.ToolUnionParam{responses.ToolParamOfFunction(toolName, toolSchema(), false)},
	}}
}

func (c *responsesClient) ask(ctx context.Context, onText func(string)) (answer, error) {
	r, err := c.respond(ctx, onText)
	if err != nil {
		return answer{}, err
	}
	c.params.PreviousResponseID = openai.String(r.ID)
	a := answer{id: r.ID, text: r.OutputText(), stop: string(r.Status), input: r.Usage.InputTokens, output: r.Usage.OutputTokens}
	if reason := r.IncompleteDetails.Reason; reason != "" {
		a.stop = reason
	}
	for _, item := range r.Output {
		switch item := item.AsAny().(type) {
		case responses.ResponseFunctionToolCall:
			a.calls = append(a.calls, call{item.CallID, item.Name, item.Arguments})
		case responses.ResponseReasoningItem:
			for _, summary := range item.Summary {
				a.think += summary.Text
			}
		}
	}
	return a, require("the response", r.JSON.CreatedAt, r.JSON.Error, r.JSON.IncompleteDetails, r.JSON.Instructions, r.JSON.Metadata,
		r.JSON.Model, r.JSON.Object, r.JSON.ParallelToolCalls, r.JSON.Temperature, r.JSON.ToolChoice, r.JSON.Tools, r.JSON.TopP,
		r.Usage.JSON.InputTokensDetails, r.Usage.JSON.OutputTokensDetails, r.Usage.JSON.TotalTokens)
}

func (c *responsesClient) respond(ctx context.Context, onText func(string)) (*responses.Response, error) {
	if onText == nil {
		return c.sdk.Responses.New(ctx, c.params)
	}
	stream := c.sdk.Responses.NewStreaming(ctx, c.params)
	defer stream.Close()
	for number := int64(0); stream.Next(); number++ {
		event := stream.Current()
		switch {
		case event.SequenceNumber != number || event.AsAny() == nil:
			return nil, errors.New("this event is unknown or out of order: " + event.RawJSON())
		case event.Type == "response.output_text.delta":
			onText(event.Delta)
		case event.Type == "response.completed" || event.Type == "response.incomplete":
			return &event.Response, nil
		}
	}
	return nil, errors.Join(errors.New("the stream ended early"), stream.Err())
}

func (c *responsesClient) addResults(calls []call) {
	var items responses.ResponseInputParam
	for _, call := range calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCallOutput(call.id, call.result()))
	}
	c.params.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: items}
}

func (c *responsesClient) around(ctx context.Context) ([]string, string, int64, error) {
	return aroundOpenAI(ctx, c.sdk, c.params.Input.OfString.Value)
}

func aroundOpenAI(ctx context.Context, sdk openai.Client, prompt string) (models []string, one string, tokens int64, err error) {
	page, err := sdk.Models.List(ctx)
	if err != nil {
		return nil, "", 0, err
	}
	for _, model := range page.Data {
		models = append(models, model.ID)
	}
	model, err := sdk.Models.Get(ctx, modelName)
	if err != nil {
		return nil, "", 0, err
	}
	count, err := sdk.Responses.InputTokens.Count(ctx, responses.InputTokenCountParams{
		Model: openai.String(modelName),
		Input: responses.InputTokenCountParamsInputUnion{OfString: openai.String(prompt)},
	})
	if err != nil {
		return nil, "", 0, err
	}
	return models, model.ID, count.InputTokens, nil
}
