package mock

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/journey/journey/internal/kinds/web"
)

// write sends the response, which must have passed Validate and have its body_file read into Body. It calls
// answering just before it sends the status. It returns an error if the client left before the end.
func (r *Response) write(ctx context.Context, w http.ResponseWriter, answering func(status int)) error {
	chunks, _ := r.chunks()
	switch {
	case r.JSON != nil:
		w.Header().Set("Content-Type", "application/json")
	case r.BodyFile != nil:
		w.Header().Set("Content-Type", web.FileType(*r.BodyFile))
	case r.Events != nil:
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Cache-Control", "no-cache")
	}
	r.Headers.SetIn(w.Header())
	if err := sleep(ctx, time.Duration(r.Delay)); err != nil {
		return err
	}
	controller := http.NewResponseController(w)
	if r.Fault != "" && r.Status == 0 && len(r.Headers) == 0 && len(chunks) == 0 {
		return reset(controller)
	}
	status := cmp.Or(r.Status, http.StatusOK)
	answering(status)
	w.WriteHeader(status)
	for _, c := range chunks {
		if r.Events != nil {
			_ = controller.Flush() // The next write reports a client that has left.
		}
		if err := sleep(ctx, c.delay); err != nil {
			return err
		}
		// A write also fails where the status allows no body, which is no fault of the client's.
		if _, err := io.WriteString(w, c.text); err != nil && ctx.Err() != nil {
			return err
		}
	}
	if r.Fault == "" {
		return nil
	}
	if err := controller.Flush(); err != nil {
		return err
	}
	return reset(controller)
}

// reset ends the connection with a TCP reset.
func reset(controller *http.ResponseController) error {
	conn, _, err := controller.Hijack()
	if err != nil {
		return err
	}
	tcp := conn.(*connection).tcp
	_ = tcp.SetLinger(0) // It fails only if the connection has ended already.
	return tcp.Close()
}

// sleep waits, and returns an error if ctx ends first.
func sleep(ctx context.Context, length time.Duration) error {
	if length == 0 {
		return nil
	}
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
