// Forecast is an MCP server with one tool, which asks the weather service at $WEATHER_URL.
// It speaks on its standard streams, or over HTTP if it is given an address.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "forecast", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "forecast", Description: "Says what the weather will be."}, forecast)
	if len(os.Args) > 1 {
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
		log.Fatal(http.ListenAndServe(os.Args[1], handler))
	}
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

type question struct {
	City string `json:"city,omitempty" jsonschema:"the city; without it, the user is asked"`
}

func forecast(ctx context.Context, call *mcp.CallToolRequest, q question) (*mcp.CallToolResult, any, error) {
	if q.City == "" {
		schema := map[string]any{"type": "object", "properties": map[string]any{"city": map[string]any{"type": "string"}}}
		answer, err := call.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Which city?", RequestedSchema: schema})
		if err != nil {
			return nil, nil, err
		}
		q.City, _ = answer.Content["city"].(string)
	}
	text, err := fetch(ctx, q.City)
	for wait := 50 * time.Millisecond; err != nil && ctx.Err() == nil && wait <= 100*time.Millisecond; wait *= 2 {
		time.Sleep(wait)
		text, err = fetch(ctx, q.City)
	}
	if err != nil {
		return nil, nil, err
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}

func fetch(ctx context.Context, city string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, os.Getenv("WEATHER_URL")+"/?city="+url.QueryEscape(city), nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the weather service answered %s", response.Status)
	}
	text, err := io.ReadAll(response.Body)
	return string(text), err
}
