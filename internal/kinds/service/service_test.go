package service

import (
	"os"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/host/process"
)

func TestAServiceHasEndedAsSoonAsItsPidIsGone(t *testing.T) {
	logged := make(chan struct{})
	close(logged)
	// The gap between reaping a process and announcing its exit is short, so it takes many tries to hit.
	for range 200 {
		p, err := process.Start(process.Spec{Argv: []string{"true"}, Env: os.Environ()})
		if err != nil {
			t.Fatal(err)
		}
		s := &Service{current: &instance{Process: p, done: logged}}
		for syscall.Kill(p.PID, 0) == nil {
			continue
		}
		if _, ended := s.Exit(); !ended {
			t.Fatal("the pid is gone, but the service counts as running")
		}
	}
}
