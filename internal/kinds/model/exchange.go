package model

import (
	"cmp"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/journey/journey/internal/kinds/web"
)

// requestID is the id that a provider gives a request, for its support desk.
const requestID = "req_scripted"

// exchange is one HTTP request, and the writing of its answer.
type exchange struct {
	server *Server
	w      http.ResponseWriter
	r      *http.Request
	body   []byte
	record object // its entry in Server.Requests, which the server's mu guards
}

// note sets one member of the request's record.
func (x *exchange) note(name string, value any) {
	x.server.mu.Lock()
	defer x.server.mu.Unlock()
	x.record[name] = value
}

// begin sends the status and the headers.
func (x *exchange) begin(status int, contentType string) {
	x.note("status", int64(status))
	x.w.Header().Set("Content-Type", contentType)
	x.w.WriteHeader(status)
}

// write sends a part of the body at once.
func (x *exchange) write(text string) {
	_, err := io.WriteString(x.w, text)
	if err != nil || http.NewResponseController(x.w).Flush() != nil {
		x.abort()
	}
}

// abort notes that the client left, and ends the handler.
func (x *exchange) abort() {
	x.note("aborted", true)
	panic(http.ErrAbortHandler)
}

func (x *exchange) wait(length time.Duration) {
	if length == 0 {
		return
	}
	select {
	case <-time.After(length):
	case <-x.r.Context().Done():
		x.abort()
	}
}

// leaveUnfinished does what the key then says. It returns only if that is empty.
func (x *exchange) leaveUnfinished(then string) {
	switch then {
	case "hang":
		<-x.r.Context().Done()
		x.abort()
	case "drop":
		panic(http.ErrAbortHandler)
	}
}

func (x *exchange) sendJSON(status int, body object) {
	text, _ := web.JSON(body) // Answer.Validate has refused what JSON cannot hold.
	x.w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	x.begin(status, "application/json")
	x.write(text)
}

func (x *exchange) sendError(p provider, status int, message string, retryAfter time.Duration) {
	if retryAfter > 0 {
		x.w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(retryAfter.Seconds()))))
		x.w.Header().Set("Retry-After-Ms", strconv.FormatInt(retryAfter.Milliseconds(), 10))
	}
	x.sendJSON(status, p.errorBody(status, cmp.Or(message, http.StatusText(status), "Error"), retryAfter))
}

// sendAnswer plays an answer. r is nil if the answer is an error.
func (x *exchange) sendAnswer(f format, req *request, a *Answer, r *reply) {
	x.wait(time.Duration(a.Delay))
	x.w.Header().Set("Request-Id", requestID)
	x.w.Header().Set("X-Request-Id", requestID)
	switch {
	case r == nil:
		x.sendError(f, a.Status, a.text(), time.Duration(a.RetryAfter))
	case !req.stream:
		x.leaveUnfinished(a.Then)
		x.sendJSON(http.StatusOK, f.whole(req, r))
	case f == gemini{} && x.r.URL.Query().Get("alt") != "sse":
		content, ending := f.stream(req, r)
		x.sendList(content, ending, a.Then)
	default:
		content, ending := f.stream(req, r)
		x.w.Header().Set("Cache-Control", "no-cache")
		x.begin(http.StatusOK, "text/event-stream")
		x.write(encodeEvents(content))
		x.leaveUnfinished(a.Then)
		x.write(encodeEvents(ending))
	}
}

func encodeEvents(events []event) string {
	var text []byte
	for _, e := range events {
		if e.name != "" {
			text = append(text, "event: "+e.name+"\n"...)
		}
		data, _ := web.TextOrJSON(e.data) // See sendJSON.
		text = append(text, "data: "+data+"\n\n"...)
	}
	return string(text)
}

// sendList streams the events as one JSON list, which Gemini does unless it is asked for server-sent events. ending has one event.
func (x *exchange) sendList(content, ending []event, then string) {
	x.begin(http.StatusOK, "application/json")
	x.write("[")
	for _, e := range content {
		data, _ := web.JSON(e.data) // See sendJSON.
		x.write(data + ",\r\n")
	}
	x.leaveUnfinished(then)
	data, _ := web.JSON(ending[0].data)
	x.write(data + "]")
}
