package mock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
)

// Response is what a route answers.
type Response struct {
	Status  int               `toml:"status" help:"The status. Default 200."`
	Headers map[string]string `toml:"headers" help:"Headers of the response."`
	JSON    any               `toml:"json" as:"data" help:"A value to answer with, as JSON."`
	Body    *string           `toml:"body" help:"Text to answer with."`
	Events  []any             `toml:"events" as:"data" help:"Server-sent events: each is its data (text, or a table as JSON), or a table of data, event, id, retry and delay."`
	Delay   keys.Duration     `toml:"delay" help:"How long to wait before answering."`
}

// Validate returns an error for each invalid or conflicting key. prefix is put before the key names.
func (r *Response) Validate(prefix string) error {
	var problems []error
	if r.Status != 0 && (r.Status < 200 || r.Status > 599) {
		problems = append(problems, keys.Invalid(prefix+"status", "status %d is not one from 200 to 599", r.Status))
	}
	bodies := 0
	for _, isSet := range []bool{r.JSON != nil, r.Body != nil, r.Events != nil} {
		if isSet {
			bodies++
		}
	}
	if bodies > 1 {
		problems = append(problems, keys.Invalid(strings.TrimSuffix(prefix, "."), "a route takes one of json, body and events"))
	}
	if err := web.CheckHeaders(r.Headers); err != nil {
		problems = append(problems, keys.Invalid(prefix+"headers", "%v", err))
	}
	if _, err := r.chunks(); err != nil {
		problems = append(problems, keys.Invalid(strings.TrimSuffix(prefix, "."), "%v", err))
	}
	return errors.Join(problems...)
}

// override returns a copy of the response with the keys that a route's Respond function returned.
func (r Response) override(overrides any) (*Response, error) {
	table, isTable := overrides.(map[string]any)
	if !isTable {
		return nil, fmt.Errorf(`it gave %s, not a table such as {"json": …}`, values.Kind(overrides))
	}
	if table["json"] != nil || table["body"] != nil || table["events"] != nil {
		r.JSON, r.Body, r.Events = nil, nil, nil
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		value := table[key]
		ok := true
		switch key {
		case "status":
			var status int64
			status, ok = value.(int64)
			r.Status = int(status)
		case "headers":
			var headers map[string]any
			headers, ok = value.(map[string]any)
			merged := map[string]string{}
			maps.Copy(merged, r.Headers)
			for name, value := range headers {
				merged[name] = variables.Format(value)
			}
			r.Headers = merged
		case "json":
			r.JSON = value
		case "body":
			r.Body = new(variables.Format(value))
		case "events":
			r.Events, ok = value.([]any)
		case "delay":
			ok = r.Delay.UnmarshalTOML(value) == nil
		default:
			return nil, fmt.Errorf("it gave the unknown key %q%s", key, suggest.Hint(key, []string{"status", "headers", "json", "body", "events", "delay"}))
		}
		if !ok {
			return nil, fmt.Errorf("its %s cannot be %s", key, values.Kind(value))
		}
	}
	return &r, r.Validate("")
}

// chunk is a piece of a response body, sent after a delay.
type chunk struct {
	delay time.Duration
	text  string
}

// chunks returns the body: one chunk for JSON or text, or one for each event.
func (r *Response) chunks() (chunks []chunk, err error) {
	switch {
	case r.JSON != nil:
		text, err := web.JSON(r.JSON)
		return []chunk{{text: text}}, err
	case r.Body != nil:
		return []chunk{{text: *r.Body}}, nil
	}
	chunks = make([]chunk, len(r.Events))
	for i, event := range r.Events {
		chunks[i], err = formatEvent(event)
		if err != nil {
			return nil, fmt.Errorf("event %d: %w", i+1, err)
		}
	}
	return chunks, nil
}

// formatEvent encodes one server-sent event. A table that has data or event, and no keys but an event's
// fields, supplies those fields. Any other value is the event's data.
func formatEvent(value any) (chunk, error) {
	fields, _ := value.(map[string]any)
	if !isEventTable(fields) {
		fields = map[string]any{"data": value}
	}
	var text strings.Builder
	for _, name := range []string{"event", "id", "retry"} {
		if fields[name] == nil {
			continue
		}
		line := variables.Format(fields[name])
		if strings.ContainsAny(line, "\r\n") {
			return chunk{}, fmt.Errorf("its %s holds a line break", name)
		}
		text.WriteString(name + ": " + line + "\n")
	}
	var data string
	var delay keys.Duration
	var dataErr, delayErr error
	if fields["data"] != nil {
		data, dataErr = web.TextOrJSON(fields["data"])
	}
	data = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(data)
	for line := range strings.SplitSeq(data, "\n") {
		text.WriteString("data: " + line + "\n")
	}
	if fields["delay"] != nil {
		delayErr = delay.UnmarshalTOML(fields["delay"])
	}
	return chunk{time.Duration(delay), text.String() + "\n"}, errors.Join(dataErr, delayErr)
}

func isEventTable(table map[string]any) bool {
	for key := range table {
		if !slices.Contains([]string{"data", "event", "id", "retry", "delay"}, key) {
			return false
		}
	}
	return table["data"] != nil || table["event"] != nil
}

// write sends the response, which must have passed Validate. It stops if the client disconnects.
func (r *Response) write(ctx context.Context, w http.ResponseWriter) {
	chunks, _ := r.chunks()
	switch {
	case r.JSON != nil:
		w.Header().Set("Content-Type", "application/json")
	case r.Events != nil:
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Cache-Control", "no-cache")
	}
	for name, value := range r.Headers {
		w.Header().Set(name, value)
	}
	sleepOrAbort(ctx, time.Duration(r.Delay))
	w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
	for _, c := range chunks {
		if r.Events != nil {
			_ = http.NewResponseController(w).Flush() // sleepOrAbort notices a client that has left
		}
		sleepOrAbort(ctx, c.delay)
		_, _ = io.WriteString(w, c.text)
	}
}

// sleepOrAbort waits. If ctx ends first, it aborts the connection, so that a partial response does not look
// complete.
func sleepOrAbort(ctx context.Context, length time.Duration) {
	if length == 0 {
		return
	}
	select {
	case <-time.After(length):
	case <-ctx.Done():
		panic(http.ErrAbortHandler)
	}
}
