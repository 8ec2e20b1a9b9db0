package keys

import (
	"math"
	"testing"
	"time"
)

func TestADurationIsSecondsOrAString(t *testing.T) {
	for value, want := range map[any]time.Duration{int64(2): 2 * time.Second, 0.25: 250 * time.Millisecond, "1m30s": 90 * time.Second, "3": 3 * time.Second} {
		var got Duration
		if err := got.UnmarshalTOML(value); err != nil || time.Duration(got) != want {
			t.Errorf("%v: got %v, %v; want %v", value, time.Duration(got), err, want)
		}
	}
	for _, value := range []any{int64(-1), "soon", math.NaN(), 1e9, true} {
		if new(Duration).UnmarshalTOML(value) == nil {
			t.Errorf("%v was accepted", value)
		}
	}
}

func TestAModeIsOctalAndMayBeZero(t *testing.T) {
	for value, want := range map[any]uint32{"0755": 0o755, int64(0o600): 0o600, "0": 0} {
		var got Mode
		if err := got.UnmarshalTOML(value); err != nil || uint32(got.Or(0o644)) != want {
			t.Errorf("%v: got %v, %v; want %o", value, got, err, want)
		}
	}
	for _, value := range []any{int64(755), "rwx", "8", 1.0} {
		if new(Mode).UnmarshalTOML(value) == nil {
			t.Errorf("%v was accepted", value)
		}
	}
}
