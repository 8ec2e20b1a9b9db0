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

// Validate reports keys that do not fit together, below prefix.
func (r *Response) Validate(prefix string) error {
	var problems []error
	if r.Status != 0 && (r.Status < 200 || r.Status > 599) {
		problems = append(problems, keys.Invalid(prefix+"status", "status %d is not one from 200 to 599", r.Status))
	}
	if r.JSON != nil && r.Body != nil || r.Events != nil && (r.JSON != nil || r.Body != nil) {
		problems = append(problems, keys.Invalid(strings.TrimSuffix(prefix, "."), "a route takes one of json, body and events"))
	}
	if err := web.CheckHeaders(r.Headers); err != nil {
		problems = append(problems, keys.Invalid(prefix+"headers", "%v", err))
	}
	if _, err := r.parts(); err != nil {
		problems = append(problems, keys.Invalid(strings.TrimSuffix(prefix, "."), "%v", err))
	}
	return errors.Join(problems...)
}

// with gives the response with the keys of a table, which respond gave, over its own.
func (r Response) with(given any) (*Response, error) {
	table, isTable := given.(map[string]any)
	if !isTable {
		return nil, fmt.Errorf(`it gave %s, not a table such as {"json": …}`, values.Kind(given))
	}
	if table["json"] != nil || table["body"] != nil || table["events"] != nil {
		r.JSON, r.Body, r.Events = nil, nil, nil
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		value, fits := table[key], true
		switch key {
		case "status":
			var status int64
			status, fits = value.(int64)
			r.Status = int(status)
		case "headers":
			var headers map[string]any
			headers, fits = value.(map[string]any)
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
			r.Events, fits = value.([]any)
		case "delay":
			fits = r.Delay.UnmarshalTOML(value) == nil
		default:
			return nil, fmt.Errorf("it gave the unknown key %q%s", key, suggest.Hint(key, []string{"status", "headers", "json", "body", "events", "delay"}))
		}
		if !fits {
			return nil, fmt.Errorf("its %s cannot be %s", key, values.Kind(value))
		}
	}
	return &r, r.Validate("")
}

// part is a piece of a body that is flushed by itself.
type part struct {
	delay time.Duration
	text  string
}

func (r *Response) parts() (parts []part, err error) {
	switch {
	case r.JSON != nil:
		text, err := web.JSON(r.JSON)
		return []part{{text: text}}, err
	case r.Body != nil:
		return []part{{text: *r.Body}}, nil
	}
	parts = make([]part, len(r.Events))
	for i, given := range r.Events {
		if parts[i], err = event(given); err != nil {
			return nil, fmt.Errorf("event %d: %w", i+1, err)
		}
	}
	return parts, nil
}

// event frames one server-sent event. A table is its fields when it has data or event and nothing else but fields.
func event(given any) (part, error) {
	fields, _ := given.(map[string]any)
	foreign := func(key string) bool { return !slices.Contains([]string{"data", "event", "id", "retry", "delay"}, key) }
	if fields["data"] == nil && fields["event"] == nil || slices.ContainsFunc(slices.Collect(maps.Keys(fields)), foreign) {
		fields = map[string]any{"data": given}
	}
	var text strings.Builder
	for _, name := range []string{"event", "id", "retry"} {
		if fields[name] == nil {
			continue
		}
		value := variables.Format(fields[name])
		if strings.ContainsAny(value, "\r\n") {
			return part{}, fmt.Errorf("its %s holds a line break", name)
		}
		text.WriteString(name + ": " + value + "\n")
	}
	var data string
	var delay keys.Duration
	var dataErr, delayErr error
	if fields["data"] != nil {
		data, dataErr = web.TextOrJSON(fields["data"])
	}
	for line := range strings.SplitSeq(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(data), "\n") {
		text.WriteString("data: " + line + "\n")
	}
	if fields["delay"] != nil {
		delayErr = delay.UnmarshalTOML(fields["delay"])
	}
	return part{time.Duration(delay), text.String() + "\n"}, errors.Join(dataErr, delayErr)
}

// write answers with a response that is valid. It stops when the client goes away.
func (r *Response) write(ctx context.Context, w http.ResponseWriter) {
	parts, _ := r.parts()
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
	pause(ctx, time.Duration(r.Delay))
	w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
	for _, p := range parts {
		if r.Events != nil {
			_ = http.NewResponseController(w).Flush() // pause notices a client that left
		}
		pause(ctx, p.delay)
		_, _ = io.WriteString(w, p.text)
	}
}

// pause waits. When ctx ends first it drops the connection, so that half an answer does not look whole.
func pause(ctx context.Context, length time.Duration) {
	if length == 0 {
		return
	}
	select {
	case <-time.After(length):
	case <-ctx.Done():
		panic(http.ErrAbortHandler)
	}
}
