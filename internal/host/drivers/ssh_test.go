package drivers

import (
	"context"
	"errors"
	"os/exec"
	"testing"
	"testing/synctest"
)

func TestWaitingForAnotherCallersLoginEndsWithTheContext(t *testing.T) {
	s := newSSH(deps{}).(*sshDriver)
	// These names are refused before ssh is started, so no machine is contacted.
	busy, other := Guest{ID: "-busy"}, Guest{ID: "-other"}
	if err := s.slot(busy).lock.Lock(t.Context()); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Status(ctx, busy); !errors.Is(err, context.Canceled) {
		t.Errorf("the waiting caller got %v", err)
	}
	if _, err := s.Status(t.Context(), other); err == nil || err.Error() != `"-other" is not a machine's name` {
		t.Errorf("the caller for another machine got %v", err)
	}
}

func TestAGuestsFolderStaysDataThroughTwoShells(t *testing.T) {
	const word = `a 'b' "c" $HOME ` + "`d` \\ ; *\n-e"
	c := &connection{guestShell: guestShell{dir: "/" + word}}
	argv := c.sshArgv("printf %s " + c.pathWord("boxes"))
	// sshd hands the last argument to the user's shell.
	out, err := exec.Command("sh", "-c", argv[len(argv)-1]).Output()
	if err != nil || string(out) != "/"+word+"/boxes" {
		t.Fatalf("got %q, %v", out, err)
	}
}

func TestOnlyTheFirstRowWaitsForAServerThatDropsEveryLogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLogins()
		for _, want := range []int{1 + loginRetries, 1} {
			tries := 0
			err := l.try(t.Context(), func() error {
				tries++
				return errors.New("kex_exchange_identification: Connection closed by remote host")
			})
			if err == nil || tries != want {
				t.Errorf("%d tries, want %d, and the error is %v", tries, want, err)
			}
		}
	})
}
