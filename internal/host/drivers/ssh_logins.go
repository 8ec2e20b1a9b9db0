package drivers

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	// maxLogins is how many logins we have under way at once. By default sshd begins to drop them at 10.
	maxLogins = 6
	// loginRetries is how often a dropped login is tried again. The pauses add up to about 10 seconds.
	loginRetries = 7
)

// logins holds one item for each login that is under way.
type logins chan struct{}

// try calls login when it is its turn, and again while the server drops it before it has begun.
// A server does so past its MaxStartups, which counts the logins of other clients too.
func (l logins) try(ctx context.Context, login func() error) error {
	select {
	case l <- struct{}{}:
		defer func() { <-l }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	pause := 50 * time.Millisecond
	for retries := 0; ; retries++ {
		err := login()
		if err == nil || retries == loginRetries || !wasDropped(err) {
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
