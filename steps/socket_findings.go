package steps

import (
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/kinds/socket"
	"github.com/journey/journey/internal/lang/expression"
)

// socketFindings collects the warnings of one socket step.
type socketFindings struct {
	raised []warning.Warning
	misses expression.Misses // of never
	// These say what never got, if it reads the event and does not read the line.
	sawText, sawJSON bool
	loose            socket.LooseJSON
}

func (f *socketFindings) add(w warning.Warning) {
	if !slices.Contains(f.raised, w) {
		f.raised = append(f.raised, w)
	}
}

func (f *socketFindings) noteEvent(never *expression.Program, event socket.Event) {
	comparesWhole := never.UsesWhole("event") && !strings.Contains(never.String(), "nil")
	// Without ?. a member that is never there has a warning of its own.
	readsMember := len(never.Members("event")) > 0 && strings.Contains(never.String(), "event?.")
	if (comparesWhole || readsMember) && !never.UsesWhole("line") {
		f.sawText, f.sawJSON = f.sawText || event.Value == nil, f.sawJSON || event.Value != nil
	}
}

func (f *socketFindings) warnings() []warning.Warning {
	if f.sawText && !f.sawJSON {
		f.add(warning.New(warning.NoEvents, "no event was JSON, so event was always nil in never: compare line"))
	}
	return warning.Sorted(f.raised, f.misses.Warnings("never"))
}

// noteAwaited warns if await read the members of a message that has none, and took that for a match.
func (f *socketFindings) noteAwaited(await *expression.Program, event socket.Event) {
	readsOnlyMembers := len(await.Members("event")) > 0 && !slices.ContainsFunc([]string{"event", "line", "sse_event", "sse_id"}, await.UsesWhole)
	if event.Value == nil && readsOnlyMembers {
		f.add(warning.New(warning.NoEvents, "await took a message that is not JSON, where every member of event is nil: ask for a member that the answer has"))
	}
}

// notePassedOver warns if a message that never did not match carries something that it does match.
func (f *socketFindings) notePassedOver(never *expression.Program, event socket.Event, matches func(socket.Event) bool) {
	warn := func(why string) { f.add(warning.New(warning.NoEvents, "never passed over a message %s", why)) }
	if inflated, isCompressed := event.Inflated(); isCompressed {
		if matches(inflated) || hasMatchInside(never, inflated, matches) {
			warn("that matches once it is decompressed: turn the peer's compression off")
		}
		return
	}
	if hasMatchInside(never, event, matches) {
		warn("that has a match inside it, in a list or beside other text: compare line, as in line contains")
	}
	if value := f.loose.Read(event); value != nil && hasMatchAmong([]any{value}, never, event, matches) {
		warn("that would match, but is spread over lines or has NaN or Infinity, and so is no JSON event: compare line, as in line contains")
	}
	// Other names, such as token, are words that a filter may well seek in the data.
	if event.Name != "error" || !never.UsesWhole("line") || never.UsesWhole("sse_event") {
		return
	}
	withLine := func(line string) bool {
		return matches(socket.Event{Line: line, Value: event.Value, Name: event.Name, ID: event.ID})
	}
	// A filter that would match any other word too, as one with != does, is not looking for the name.
	for _, prefix := range []string{"", "event: "} {
		if withLine(prefix+event.Name) && !withLine(prefix+strings.Repeat("q", len(event.Name))) {
			warn("whose name matches, since line has only its data: compare sse_event")
		}
	}
}

// hasMatchInside reports whether a filter matches a JSON value inside a message.
func hasMatchInside(filter *expression.Program, event socket.Event, matches func(socket.Event) bool) bool {
	// A filter that names no member may be about a list itself.
	if !slices.Contains(filter.Names(), "event") || event.Value != nil && len(filter.Members("event")) == 0 {
		return false
	}
	return hasMatchAmong(event.Inner(), filter, event, matches)
}

// hasMatchAmong reports whether a filter matches a message with one of the values in place of its own.
func hasMatchAmong(candidates []any, filter *expression.Program, event socket.Event, matches func(socket.Event) bool) bool {
	matchesValue := func(value any) bool {
		return matches(socket.Event{Line: event.Line, Value: value, Name: event.Name, ID: event.ID})
	}
	// A filter that matches an empty value too, as one with != does, would be met by any brackets in a log line.
	return slices.Contains(filter.Names(), "event") && slices.ContainsFunc(candidates, matchesValue) && !matchesValue(map[string]any{}) && !matchesValue([]any{})
}
