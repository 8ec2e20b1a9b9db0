package mock

import (
	"errors"
	"fmt"
	"maps"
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
	Status   int           `toml:"status" help:"The status. Default 200."`
	Headers  web.Header    `toml:"headers" help:"Headers of the response. A list repeats its name."`
	JSON     any           `toml:"json" as:"data" help:"A value to answer with, as JSON."`
	Body     *string       `toml:"body" help:"Text to answer with."`
	BodyFile *string       `toml:"body_file" as:"path" help:"A file of the box to answer with, read when the request comes."`
	Events   []any         `toml:"events" as:"data" help:"Server-sent events: each is its data (text, or a table as JSON), or a table of data, event, id, retry and delay."`
	Delay    keys.Duration `toml:"delay" help:"How long to wait before answering."`
	Fault    string        `toml:"fault" as:"literal" enum:"reset" help:"Resets the connection, after sending any status, headers and body that the route has."`
}

// Validate returns an error for each invalid or conflicting key. prefix is put before the key names.
func (r *Response) Validate(prefix string) error {
	var problems []error
	if r.Status != 0 && (r.Status < 200 || r.Status > 599) {
		problems = append(problems, keys.Invalid(prefix+"status", "status %d is not one from 200 to 599", r.Status))
	}
	bodies := 0
	for _, isSet := range []bool{r.JSON != nil, r.Body != nil, r.BodyFile != nil, r.Events != nil} {
		if isSet {
			bodies++
		}
	}
	if bodies > 1 {
		problems = append(problems, keys.Invalid(strings.TrimSuffix(prefix, "."), "a route takes one of json, body, body_file and events"))
	}
	if r.BodyFile != nil && *r.BodyFile == "" {
		problems = append(problems, keys.Invalid(prefix+"body_file", "body_file names no file"))
	}
	if err := r.Headers.Check(); err != nil {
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
	if table["json"] != nil || table["body"] != nil || table["body_file"] != nil || table["events"] != nil {
		r.JSON, r.Body, r.BodyFile, r.Events = nil, nil, nil, nil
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
			r.Headers = mergeHeaders(r.Headers, headers)
		case "json":
			r.JSON = value
		case "body":
			r.Body = new(variables.Format(value))
		case "body_file":
			r.BodyFile = new(variables.Format(value))
		case "fault":
			if value != nil && value != "reset" {
				return nil, errors.New(`its fault must be "reset" or nil`)
			}
			r.Fault, _ = value.(string)
		case "events":
			r.Events, ok = value.([]any)
		case "delay":
			ok = r.Delay.UnmarshalTOML(value) == nil
		default:
			return nil, fmt.Errorf("it gave the unknown key %q%s", key, suggest.Hint(key, []string{"status", "headers", "json", "body", "body_file", "events", "delay", "fault"}))
		}
		if !ok {
			return nil, fmt.Errorf("its %s cannot be %s", key, values.Kind(value))
		}
	}
	return &r, r.Validate("")
}

// mergeHeaders returns a route's headers, overridden by those that its Respond function gave.
func mergeHeaders(own web.Header, given map[string]any) web.Header {
	merged := web.Header{}
	maps.Copy(merged, own)
	for name := range given {
		maps.DeleteFunc(merged, func(other string, _ keys.OneOrMany[string]) bool { return strings.EqualFold(name, other) })
	}
	for name, value := range given {
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		for _, member := range list {
			merged[name] = append(merged[name], variables.Format(member))
		}
	}
	return merged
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
