package steps

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/variables"
)

// httpStep makes one HTTP request. Its return code is the status, and its stdout is the body.
type httpStep struct {
	URL          string         `toml:"url" as:"url" required:"true" help:"Where to send the request. Placeholders are escaped for where they stand."`
	Method       string         `toml:"method" help:"Default GET, or POST with a body."`
	Query        map[string]any `toml:"query" as:"data" help:"Parameters to add to the URL. A list repeats its name."`
	JSON         any            `toml:"json" as:"data" help:"A value to send as JSON."`
	Form         map[string]any `toml:"form" as:"data" help:"Fields to send as a URL-encoded form."`
	Multipart    map[string]any `toml:"multipart" help:"Fields to send as a multipart form. Each is text, a table of file or content with filename and type, or a list of those."`
	Body         *string        `toml:"body" help:"Text to send as it is."`
	BodyFile     *string        `toml:"body_file" as:"path" help:"A file of the box to send as it is."`
	ExpectStatus any            `toml:"expect_status" as:"data" help:"A status, a class such as \"4xx\", a list of those, or \"any\". Default any 2xx; for http_get, 200. A refusal asks for 4xx or 5xx instead, and expect_returncode or a returncode assertion replaces the default."`
	Follow       *bool          `toml:"follow" help:"Whether to follow redirects. Default true, unless expect_status names a 3xx."`
	MaxBytes     *int64         `toml:"max_bytes" help:"How much of the body to read. No check passes on a body that was cut. Default 16 MiB; for http_get, 65536."`
	UnixSocket   string         `toml:"unix_socket" help:"A Unix socket to connect to, in place of the URL's host."`
	clientKeys
}

// httpGet is an httpStep with otbox's defaults: status 200, a 64 KiB body and 10 seconds.
type httpGet struct{ httpStep }

func (s *httpGet) Run(ctx context.Context, c *call) (*result.Result, error) {
	return s.exchange(ctx, c, "200", 64<<10)
}

func (*httpGet) DefaultTimeout() time.Duration { return 10 * time.Second }

func (s *httpStep) Run(ctx context.Context, c *call) (*result.Result, error) {
	return s.exchange(ctx, c, "2xx", result.TextLimit)
}

func (*httpStep) Collects() (stdout, stderr bool) { return true, false }

func (*httpStep) Defines(string) (variables, fields []string) {
	return nil, []string{"status", "headers", "header_values", "url", "redirects"}
}

func (s *httpStep) Validate() error {
	var errs []error
	if s.URL != "" && !s.isSocketPath() {
		errs = append(errs, validateURL("url", s.URL))
	}
	errs = append(errs, s.validateBody(), s.validateClient())
	_, err := s.statuses()
	if err != nil && !slices.ContainsFunc(asList(s.ExpectStatus), isPlaceholderText) {
		errs = append(errs, keys.Invalid("expect_status", "%v", err))
	}
	if s.MaxBytes != nil && *s.MaxBytes < 0 {
		errs = append(errs, keys.Invalid("max_bytes", "max_bytes cannot be negative"))
	}
	return errors.Join(errs...)
}

// isSocketPath reports whether the URL is only a path, which is allowed with unix_socket.
func (s *httpStep) isSocketPath() bool {
	return s.UnixSocket != "" && strings.HasPrefix(s.URL, "/")
}

// asList returns value if it is a list, and otherwise a list that holds only value.
func asList(value any) []any {
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}

var statusPattern = lazy.Regexp(`^([1-5](\d\d|xx)|any)$`)

// statuses returns the patterns in expect_status, such as "404", "4xx" or "any".
// It returns fallback if the key is not given.
func (s *httpStep) statuses(fallback ...string) (accepted []string, err error) {
	if s.ExpectStatus == nil {
		return fallback, nil
	}
	for _, value := range asList(s.ExpectStatus) {
		accepted = append(accepted, variables.Format(value))
	}
	invalid := func(pattern string) bool { return !statusPattern().MatchString(pattern) }
	if len(accepted) == 0 || slices.ContainsFunc(accepted, invalid) {
		return nil, fmt.Errorf(`%s is not a status: give a number such as 404, a class such as "4xx", a list of those, or "any"`, variables.Format(s.ExpectStatus))
	}
	return accepted, nil
}

// statusMatches reports whether a status code fits a pattern such as "404", "4xx" or "any".
func statusMatches(pattern string, status int) bool {
	code := strconv.Itoa(status)
	return pattern == "any" || pattern == code || pattern == code[:1]+"xx"
}

// exchange sends the request and checks the response. defaultStatus and maxBytes apply
// where the step has no expect_status and no max_bytes.
func (s *httpStep) exchange(ctx context.Context, c *call, defaultStatus string, maxBytes int64) (*result.Result, error) {
	if s.MaxBytes != nil {
		maxBytes = *s.MaxBytes
	}
	fallback := []string{defaultStatus}
	if c.Refusal {
		fallback = []string{"4xx", "5xx"}
	} else if c.OwnCodes {
		fallback = []string{"any"}
	}
	accepted, err := s.statuses(fallback...)
	if err != nil {
		return nil, fmt.Errorf("expect_status: %w", err)
	}
	client, err := s.client(c.Box, accepted)
	if err != nil {
		return nil, err
	}
	request, err := s.request(ctx, c.Box)
	if err != nil {
		return nil, err
	}
	r := &result.Result{Command: request.Method + " " + request.URL.String(), ReturncodeChecked: true}
	response, err := client.Do(request)
	if err != nil {
		r.Failure = "no response came: " + cmp.Or(errors.Unwrap(err), err).Error()
		return r, nil
	}
	defer response.Body.Close()
	r.Returncode = response.StatusCode
	r.Fields = responseFields(response)
	if !c.Expects {
		r.Warnings = s.redirectWarnings(request, response)
	}
	r.Stdout, err = readBody(c.Box, response, maxBytes)
	r.AnswersHEAD = request.Method == http.MethodHead
	r.DroppedBody = response.StatusCode == http.StatusNoContent && strings.Trim(response.Header.Get("Content-Length"), "0") != ""
	// A step that names a success means an error in the body, as GraphQL has.
	if c.Refusal && slices.Contains(accepted, "any") && response.StatusCode < http.StatusMultipleChoices {
		r.Warnings = append(r.Warnings, warning.New(warning.UncheckedExit,
			"this refusal has status %d, which is no error: remove expect_status, or if that is meant, write expect_status = %[1]d", response.StatusCode))
	}

	fits := func(pattern string) bool { return statusMatches(pattern, response.StatusCode) }
	// An unusual status may be accepted only because a returncode assertion checks it.
	// ReturncodeChecked then stays false, so that the step fails if that assertion is skipped.
	r.ReturncodeChecked = s.ExpectStatus != nil || c.Refusal || fits(defaultStatus)
	if !slices.ContainsFunc(accepted, fits) {
		r.Failure = fmt.Sprintf("the status is %s, and expect_status is %s", response.Status, strings.Join(accepted, " or "))
	} else if err != nil {
		r.Failure = fmt.Sprintf("the body broke off after %d bytes, or is not what its headers declare: %v", r.Stdout.Size, err)
	}
	return r, nil
}

// redirectWarnings returns a warning if a 301 or a 302 turned a write into a GET, whose status is then the step's.
// A 303 says that the write was done, and by custom so does any redirect of a POST that a browser could send.
func (s *httpStep) redirectWarnings(request *http.Request, response *http.Response) []warning.Warning {
	if s.Follow != nil || request.Method == http.MethodPost && s.JSON == nil {
		return nil
	}
	for to := response.Request; to.Response != nil; to = to.Response.Request {
		if from := to.Response; from.Request.Method != to.Method && from.StatusCode != http.StatusSeeOther {
			return []warning.Warning{warning.New(warning.RedirectedWrite,
				"the %s got status %d, so the status that was checked is that of a GET: check url in expect, or write expect_status = %[2]d or follow = true", request.Method, from.StatusCode)}
		}
	}
	return nil
}

// responseFields returns the fields that a response adds to the step's result.
func responseFields(response *http.Response) map[string]any {
	header := response.Header.Clone()
	if len(response.TransferEncoding) > 0 {
		header["Transfer-Encoding"] = response.TransferEncoding
	}
	redirects := []any{}
	for to := response.Request; to.Response != nil; to = to.Response.Request {
		redirects = append(redirects, map[string]any{
			"url":           to.Response.Request.URL.String(),
			"status":        int64(to.Response.StatusCode),
			"headers":       web.Headers(to.Response.Header),
			"header_values": web.HeaderValues(to.Response.Header),
		})
	}
	slices.Reverse(redirects)
	return map[string]any{
		"status":        int64(response.StatusCode),
		"headers":       web.Headers(header),
		"header_values": web.HeaderValues(header),
		"url":           response.Request.URL.String(),
		"redirects":     redirects,
	}
}

// readBody decodes a response's body, and reads up to limit bytes of that. No check passes on a body that is
// longer, or whose encoding is unknown.
func readBody(b *box.Box, response *http.Response, limit int64) (result.Output, error) {
	body, err := web.Decode(response.Header, response.Body)
	_, unknown := errors.AsType[*web.UnknownEncodingError](err)
	if err != nil && !unknown {
		return result.Output{}, err
	}
	out, readErr := readUpTo(b, body, limit)
	if unknown {
		out.Cut = true
		out.Unreadable = "the body cannot be checked: " + err.Error()
	}
	return out, readErr
}

// readUpTo reads up to limit bytes, and marks the output as cut if there are more.
func readUpTo(b *box.Box, body io.Reader, limit int64) (result.Output, error) {
	collector := b.NewOutput()
	_, err := io.Copy(collector, io.LimitReader(body, limit))
	out := collector.Output()
	if err == nil && out.Size == limit {
		_, nextErr := io.ReadFull(body, make([]byte, 1))
		out.Cut = out.Cut || !errors.Is(nextErr, io.EOF)
	}
	return out, err
}

// request builds the request from the step's keys.
func (s *httpStep) request(ctx context.Context, b *box.Box) (*http.Request, error) {
	body, contentType, err := s.body(b)
	if err != nil {
		return nil, err
	}
	method := http.MethodGet
	if contentType != "" {
		method = http.MethodPost
	}
	target := s.URL
	if s.isSocketPath() {
		target = "http://localhost" + target
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(cmp.Or(s.Method, method)), target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if query := encodeFields(s.Query); query != "" {
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+query, "&")
	}
	// A raw space would end the URL in the request line.
	request.URL.RawQuery = strings.ReplaceAll(request.URL.RawQuery, " ", "%20")
	request.Header.Set("User-Agent", "journey")
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	s.Headers.SetIn(request.Header)
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

// client returns a client for this step.
func (s *httpStep) client(b *box.Box, accepted []string) (*http.Client, error) {
	socket := s.UnixSocket
	if socket != "" {
		socket = b.Path(socket)
	}
	transport, err := s.withKeys(b, web.Transport(socket))
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: transport}
	if !s.followsRedirects(accepted) {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	return client, nil
}

// followsRedirects reports whether to follow redirects. By default a step does, unless it expects one.
func (s *httpStep) followsRedirects(accepted []string) bool {
	if s.Follow != nil {
		return *s.Follow
	}
	return !slices.ContainsFunc(accepted, func(pattern string) bool { return pattern[0] == '3' })
}
