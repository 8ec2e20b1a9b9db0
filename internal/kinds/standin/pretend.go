package standin

import (
	"io"
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// pretend tells a hollow or a silent lie, and returns the exit code.
func pretend(a answer) int {
	call := a.Recorded
	if call == nil {
		return 0
	}
	// What writes to the product would otherwise fail on a closed pipe, and pass for a check.
	readInput := func() { _, _ = io.CopyN(io.Discard, os.Stdin, call.InputSize) }
	if a.Mode == Silent {
		readInput()
		return 0
	}
	stop := make(chan os.Signal, 1)
	if call.Stopped {
		signal.Notify(stop, stopSignals()...)
	}
	var reading sync.WaitGroup
	reading.Go(readInput)
	pace := pacer{patience: maxPatience}
	for _, chunk := range call.Output {
		if call.Terminal && pace.waitUntil(chunk.At) {
			_, _ = os.Stdin.Read(make([]byte, 4096)) // What was typed was meant for the product.
		}
		to := os.Stdout
		if chunk.Stderr {
			to = os.Stderr
		}
		_, _ = to.Write(chunk.Data) // The product, too, would have had to go on without a reader.
	}
	switch {
	case call.Stopped:
		<-stop
	case call.Terminal:
		pace.waitUntil(call.Duration)
	default:
		reading.Wait()
	}
	return call.Code
}

const (
	// minPause is the shortest pause in a terminal's output that may have been a wait for a key.
	minPause = 2 * time.Millisecond
	// keyPatience is how much later than in the recording a key may come, and maxPatience bounds the sum of those waits.
	keyPatience = time.Second
	maxPatience = 3 * time.Second
)

// pacer keeps a replay at a terminal in step with whoever types there. An answer that came before
// its question would fail the test, and pass for a check. Typing is not recorded, so any pause may have been for it.
type pacer struct {
	at       time.Duration // in the recording; 0 before its first output
	patience time.Duration
}

// waitUntil waits for a moment of the recording, and reports whether there is input to read.
func (p *pacer) waitUntil(at time.Duration) (typed bool) {
	pause, isFirst := at-p.at, p.at == 0
	p.at = at
	if isFirst || pause < minPause {
		return false
	}
	time.Sleep(pause)
	wait := min(keyPatience, p.patience)
	ready, _ := unix.Poll([]unix.PollFd{{Fd: 0, Events: unix.POLLIN}}, int(wait.Milliseconds()))
	if ready == 0 {
		p.patience -= wait
	}
	return ready > 0
}
