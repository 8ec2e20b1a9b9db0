package main

import (
	"context"
	"encoding/json"
	"iter"
	"strings"

	"google.golang.org/genai"
)

type geminiClient struct {
	sdk      *genai.Client
	config   *genai.GenerateContentConfig
	contents []*genai.Content
}

func newGemini(ctx context.Context, prompt string) (*geminiClient, error) {
	// Unlike the other two, this SDK retries only when it is told to.
	retry := &genai.HTTPRetryOptions{InitialDelay: new(0.05), Jitter: new(0.0)}
	sdk, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI, HTTPOptions: genai.HTTPOptions{RetryOptions: retry}})
	return &geminiClient{sdk: sdk, contents: genai.Text(prompt), config: &genai.GenerateContentConfig{
		SystemInstruction: genai.NewContentFromText(systemPrompt, genai.RoleUser),
		Tools:             []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: toolName, ParametersJsonSchema: toolSchema()}}}},
	}}, err
}

func (c *geminiClient) ask(ctx context.Context, onText func(string)) (answer, error) {
	chunks := c.sdk.Models.GenerateContentStream
	if onText == nil {
		chunks, onText = c.generateWhole, func(string) {}
	}
	var a answer
	whole := &genai.Content{Role: genai.RoleModel}
	for chunk, err := range chunks(ctx, modelName, c.contents, c.config) {
		if err != nil {
			return a, err
		}
		candidate := chunk.Candidates[0]
		a.id, a.stop = chunk.ResponseID, string(candidate.FinishReason)
		a.input, a.output = int64(chunk.UsageMetadata.PromptTokenCount), int64(chunk.UsageMetadata.CandidatesTokenCount)
		whole.Parts = append(whole.Parts, candidate.Content.Parts...)
		for _, part := range candidate.Content.Parts {
			switch {
			case part.FunctionCall != nil:
				args, err := json.Marshal(part.FunctionCall.Args)
				if err != nil {
					return a, err
				}
				a.calls = append(a.calls, call{part.FunctionCall.ID, part.FunctionCall.Name, string(args)})
			case part.Thought:
				a.think += part.Text
			default:
				a.text += part.Text
				onText(part.Text)
			}
		}
	}
	c.contents = append(c.contents, whole)
	return a, ctx.Err()
}

// generateWhole presents a plain answer as a stream of one chunk.
func (c *geminiClient) generateWhole(ctx context.Context, model string, contents []*genai.Content, config *genai.GenerateContentConfig) iter.Seq2[*genai.GenerateContentResponse, error] {
	return func(yield func(*genai.GenerateContentResponse, error) bool) {
		yield(c.sdk.Models.GenerateContent(ctx, model, contents, config))
	}
}

// addResults uses the SDK's helper, which names the function and not the call.
func (c *geminiClient) addResults(calls []call) {
	var parts []*genai.Part
	for _, call := range calls {
		parts = append(parts, genai.NewPartFromFunctionResponse(call.name, map[string]any{"output": call.result()}))
	}
	c.contents = append(c.contents, genai.NewContentFromParts(parts, genai.RoleUser))
}

func (c *geminiClient) around(ctx context.Context) (models []string, one string, tokens int64, err error) {
	for model, err := range c.sdk.Models.All(ctx) {
		if err != nil {
			return nil, "", 0, err
		}
		models = append(models, strings.TrimPrefix(model.Name, "models/"))
	}
	model, err := c.sdk.Models.Get(ctx, modelName, nil)
	if err != nil {
		return nil, "", 0, err
	}
	count, err := c.sdk.Models.CountTokens(ctx, modelName, c.contents, nil)
	if err != nil {
		return nil, "", 0, err
	}
	return models, strings.TrimPrefix(model.Name, "models/"), int64(count.TotalTokens), nil
}
