package result

import (
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestEveryResultHasTheCommonFields(t *testing.T) {
	want := []string{"returncode", "stdout", "stderr", "json", "duration_ms"}
	if got := FieldNames(); !slices.Equal(got, want) {
		t.Errorf("FieldNames() = %q, want %q", got, want)
	}
	for _, name := range want {
		if _, found, _ := new(Result).Member(name); !found {
			t.Errorf("an empty result has no %s", name)
		}
	}
	if _, found, _ := new(Result).Member("status"); found {
		t.Error("an empty result has a status")
	}
}

func TestPlainLeavesOutWhatCannotBeRead(t *testing.T) {
	for _, c := range []struct {
		name   string
		result Result
		want   map[string]any
	}{
		{
			"JSON",
			Result{Returncode: 2, Stdout: Text("[1]"), Duration: 1500 * time.Microsecond, Fields: map[string]any{"running": true}},
			map[string]any{"returncode": int64(2), "stdout": "[1]", "stderr": "", "json": []any{int64(1)}, "duration_ms": 1.5, "running": true},
		},
		{
			"prose, and a stream that was cut",
			Result{Stdout: Text("hello"), Stderr: Output{Cut: true}},
			map[string]any{"returncode": int64(0), "stdout": "hello", "duration_ms": 0.0},
		},
	} {
		if got := c.result.Plain(); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
