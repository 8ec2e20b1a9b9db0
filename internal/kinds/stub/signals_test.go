package stub

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// countSignals prints each signal that it gets, and ends at TERM.
func countSignals() {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGTERM)
	fmt.Println("ready")
	for sig := range signals {
		fmt.Println(sig)
		if sig == syscall.SIGTERM {
			return
		}
	}
}
