package desktop

import (
	"context"
	"fmt"

	"github.com/journey/journey/internal/base/result"
)

const clipboardLimit = result.MemoryLimit

// Clipboard is the clipboard's text, which is empty when it holds none.
type Clipboard struct {
	Text string `json:"text"`
}

func (c Clipboard) String() string { return c.Text }

// Clipboard asks the clipboard's owner for its text.
func (d *Desktop) Clipboard(ctx context.Context) (Clipboard, error) {
	var text []byte
	var err error
	if d.x != nil {
		err = d.x.withConn(ctx, func(x *xConn) error {
			text, err = x.clipboard()
			return err
		})
	} else {
		remote, remoteErr := d.remoteSession(ctx)
		if remoteErr != nil {
			return Clipboard{}, remoteErr
		}
		text, err = remote.clipboard(ctx)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return Clipboard{}, faultf("the clipboard's owner does not answer: is it frozen?")
	case len(text) > clipboardLimit:
		return Clipboard{}, fmt.Errorf("the clipboard holds more than %d MiB, which is the most that is read", clipboardLimit>>20)
	}
	return Clipboard{string(text)}, err
}
