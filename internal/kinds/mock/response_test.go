package mock

import "testing"

func TestATableIsAnEventsFieldsOnlyIfItHasNoOtherKeys(t *testing.T) {
	for _, c := range []struct {
		event any
		want  string
	}{
		{"a\r\nb", "data: a\ndata: b\n\n"},
		{map[string]any{"event": "tick", "id": "7", "data": "x"}, "event: tick\nid: 7\ndata: x\n\n"},
		{map[string]any{"id": "7"}, "data: {\"id\":\"7\"}\n\n"},
		{map[string]any{"data": "x", "other": true}, "data: {\"data\":\"x\",\"other\":true}\n\n"},
	} {
		got, err := formatEvent(c.event)
		if err != nil || got.text != c.want {
			t.Errorf("%v: got %q, %v; want %q", c.event, got.text, err, c.want)
		}
	}
}

func TestAResponseTakesAtMostOneKindOfBody(t *testing.T) {
	for name, c := range map[string]struct {
		response Response
		valid    bool
	}{
		"none":            {Response{}, true},
		"body":            {Response{Body: new("")}, true},
		"json and body":   {Response{JSON: true, Body: new("")}, false},
		"json and events": {Response{JSON: true, Events: []any{}}, false},
		"body and events": {Response{Body: new(""), Events: []any{}}, false},
	} {
		if err := c.response.Validate(""); (err == nil) != c.valid {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
