package steps

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/variables"
)

// httpStep makes one HTTP request. Its return code is the status, and its stdout is the body.
type httpStep struct {
	URL          string            `toml:"url" as:"url" required:"true" help:"Where to send the request. Placeholders are escaped for where they stand."`
	Method       string            `toml:"method" help:"Default GET, or POST with json, form or body."`
	Headers      map[string]string `toml:"headers" help:"Headers of the request."`
	Query        map[string]any    `toml:"query" as:"data" help:"Parameters to add to the URL. A list repeats its name."`
	JSON         any               `toml:"json" as:"data" help:"A value to send as JSON."`
	Form         map[string]any    `toml:"form" as:"data" help:"Fields to send as a URL-encoded form."`
	Body         *string           `toml:"body" help:"Text to send as it is."`
	ExpectStatus any               `toml:"expect_status" as:"data" help:"A status, a class such as \"4xx\", a list of those, or \"any\". Default any 2xx; for http_get, 200."`
	Follow       *bool             `toml:"follow" help:"Whether to follow redirects. Default true, unless expect_status names a 3xx."`
	MaxBytes     *int64            `toml:"max_bytes" help:"How much of the body to read; the rest is cut. Default 16 MiB; for http_get, 65536."`
	UnixSocket   string            `toml:"unix_socket" help:"A Unix socket to connect to, in place of the URL's host."`
	CAFile       string            `toml:"ca_file" help:"A PEM file of the certificates to trust, in place of the system's."`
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
	return nil, []string{"status", "headers"}
}

func (s *httpStep) Validate() error {
	var errs []error
	if s.URL != "" && !s.isSocketPath() {
		errs = append(errs, validateURL("url", s.URL))
	}
	if s.bodyCount() > 1 {
		errs = append(errs, keys.Invalid("", "a request takes one of json, form and body"))
	}
	if err := web.CheckHeaders(s.Headers); err != nil {
		errs = append(errs, keys.Invalid("headers", "%v", err))
	}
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

// bodyCount returns how many of the keys json, form and body are given.
func (s *httpStep) bodyCount() int {
	count := 0
	for _, given := range []bool{s.JSON != nil, s.Form != nil, s.Body != nil} {
		if given {
			count++
		}
	}
	return count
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
	request, err := s.request(ctx)
	if err != nil {
		return nil, err
	}
	client, err := s.client(c.Box, accepted)
	if err != nil {
		return nil, err
	}
	defer client.CloseIdleConnections()
	r := &result.Result{Command: request.Method + " " + request.URL.String(), ReturncodeChecked: true}
	response, err := client.Do(request)
	if err != nil {
		r.Failure = "no response came: " + cmp.Or(errors.Unwrap(err), err).Error()
		return r, nil
	}
	defer response.Body.Close()
	r.Returncode = response.StatusCode
	r.Fields = map[string]any{"status": int64(response.StatusCode), "headers": web.Headers(response.Header)}
	r.Stdout, err = readBody(c.Box, response.Body, maxBytes)

	fits := func(pattern string) bool { return statusMatches(pattern, response.StatusCode) }
	// An unusual status may be accepted only because a returncode assertion checks it.
	// ReturncodeChecked then stays false, so that the step fails if that assertion is skipped.
	r.ReturncodeChecked = s.ExpectStatus != nil || c.Refusal || fits(defaultStatus)
	if !slices.ContainsFunc(accepted, fits) {
		r.Failure = fmt.Sprintf("the status is %s, and expect_status is %s", response.Status, strings.Join(accepted, " or "))
	} else if err != nil {
		r.Failure = fmt.Sprintf("the body broke off after %d bytes: %v", r.Stdout.Size, err)
	}
	return r, nil
}

// readBody reads up to limit bytes, and marks the output as cut if the body is longer.
func readBody(b *box.Box, body io.Reader, limit int64) (result.Output, error) {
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
func (s *httpStep) request(ctx context.Context) (*http.Request, error) {
	if err := web.CheckHeaders(s.Headers); err != nil {
		return nil, err
	}
	body, contentType, err := s.body()
	if err != nil {
		return nil, fmt.Errorf("json: %w", err)
	}
	method := http.MethodGet
	if contentType != "" {
		method = http.MethodPost
	}
	target := s.URL
	if s.isSocketPath() {
		target = "http://localhost" + target
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(cmp.Or(s.Method, method)), target, strings.NewReader(body))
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
	for name, value := range s.Headers {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

// body returns the request's body and its content type. Both are empty if there is no body.
func (s *httpStep) body() (text, contentType string, err error) {
	switch {
	case s.JSON != nil:
		text, err = web.JSON(s.JSON)
		return text, "application/json", err
	case s.Form != nil:
		return encodeFields(s.Form), "application/x-www-form-urlencoded", nil
	case s.Body != nil:
		return *s.Body, "text/plain; charset=utf-8", nil
	}
	return "", "", nil
}

// encodeFields encodes a query or a form. A list repeats its name.
func encodeFields(fields map[string]any) string {
	encoded := url.Values{}
	for name, given := range fields {
		for _, value := range asList(given) {
			encoded.Add(name, variables.Format(value))
		}
	}
	return encoded.Encode()
}

// client returns a client for this step. All steps in a box share their cookies.
func (s *httpStep) client(b *box.Box, accepted []string) (*http.Client, error) {
	socket := s.UnixSocket
	if socket != "" {
		socket = b.Path(socket)
	}
	transport := web.Transport(socket)
	if s.CAFile != "" {
		pem, err := os.ReadFile(b.Path(s.CAFile))
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no PEM certificate", s.CAFile)
		}
	}
	jar := box.State(b, "cookies", func() http.CookieJar {
		jar, _ := cookiejar.New(nil) // New never returns an error.
		return jar
	})
	client := &http.Client{Transport: transport, Jar: jar}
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
