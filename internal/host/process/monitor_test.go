package process

import (
	"runtime"
	"testing"
)

// A collection must stop every goroutine, so this hangs where the monitor's sleeper cannot be stopped.
func TestCollectionsGoOnWhileTheMonitorIsCalm(t *testing.T) {
	before := runtime.GOMAXPROCS(0)
	stop := CalmMonitor()
	for range 200 {
		runtime.GC()
	}
	stop()
	if runtime.GOMAXPROCS(0) != before {
		t.Errorf("%d processors are left of %d", runtime.GOMAXPROCS(0), before)
	}
}
