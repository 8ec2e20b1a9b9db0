package drivers

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// maxLogins is how many logins we have under way at once. By default sshd begins to drop them at 10.
	maxLogins = 6
	// loginRetries is how often a dropped login is tried again. The pauses add up to about 10 seconds.
	loginRetries = 7
)

// logins paces the logins of one run.
type logins struct {
	underWay chan struct{} // holds one item for each
	// gaveUp is set from a login that was dropped every time until one succeeds. A dead
	// proxy looks like a busy server, and must not cost each row all the pauses.
	gaveUp atomic.Bool
}

func newLogins() *logins { return &logins{underWay: make(chan struct{}, maxLogins)} }

// try calls login when it is its turn, and again while the server drops it before it has begun.
// A server does so past its MaxStartups, which counts the logins of other clients too.
func (l *logins) try(ctx context.Context, login func() error) error {
	select {
	case l.underWay <- struct{}{}:
		defer func() { <-l.underWay }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	pause := 50 * time.Millisecond
	for retries := 0; ; retries++ {
		err := login()
		switch {
		case err == nil:
			l.gaveUp.Store(false)
			return nil
		case !wasDropped(err):
			return err
		case retries == loginRetries || l.gaveUp.Load():
			l.gaveUp.Store(true)
			return err
		}
		select {
		case <-time.After(pause + rand.N(pause)):
			pause *= 2
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// wasDropped reports whether err holds what ssh prints when the server hangs up in place of a greeting.
func wasDropped(err error) bool {
	return slices.ContainsFunc([]string{"_exchange_identification", "Connection closed by", "Connection reset by"}, func(phrase string) bool {
		return strings.Contains(err.Error(), phrase)
	})
}
