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

// httpStep makes one request.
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

// httpGet is httpStep with otbox's defaults.
type httpGet struct{ httpStep }

func (s *httpGet) Run(ctx context.Context, c *call) (*result.Result, error) {
	return s.exchange(ctx, c, "200", 64<<10)
}

func (*httpGet) DefaultTimeout() time.Duration { return 10 * time.Second }

func (s *httpStep) Run(ctx context.Context, c *call) (*result.Result, error) {
	return s.exchange(ctx, c, "2xx", result.TextLimit)
}

func (*httpStep) Defines(string) (variables, fields []string) {
	return nil, []string{"status", "headers"}
}

func (s *httpStep) Validate() error {
	var problems []error
	if s.URL != "" && (s.UnixSocket == "" || !strings.HasPrefix(s.URL, "/")) {
		problems = append(problems, validateURL("url", s.URL))
	}
	if s.JSON != nil && s.Form != nil || s.Body != nil && (s.JSON != nil || s.Form != nil) {
		problems = append(problems, keys.Invalid("", "a request takes one of json, form and body"))
	}
	if err := web.CheckHeaders(s.Headers); err != nil {
		problems = append(problems, keys.Invalid("headers", "%v", err))
	}
	if _, err := s.statuses(); err != nil && !slices.ContainsFunc(listOf(s.ExpectStatus), checkedLater) {
		problems = append(problems, keys.Invalid("expect_status", "%v", err))
	}
	if s.MaxBytes != nil && *s.MaxBytes < 0 {
		problems = append(problems, keys.Invalid("max_bytes", "max_bytes cannot be negative"))
	}
	return errors.Join(problems...)
}

func validateURL(key, text string) error {
	for _, start := range []string{"http://", "https://", "{"} {
		if strings.HasPrefix(strings.ToLower(text), start) {
			return nil
		}
	}
	return keys.Invalid(key, "%q is not a URL: begin it with http:// or https://", text)
}

func listOf(value any) []any {
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}

var statusForm = lazy.Regexp(`^([1-5](\d\d|xx)|any)$`)

// statuses gives the statuses that the step accepts, each as 404, 4xx or any.
func (s *httpStep) statuses(fallback ...string) (accepted []string, err error) {
	if s.ExpectStatus == nil {
		return fallback, nil
	}
	for _, value := range listOf(s.ExpectStatus) {
		accepted = append(accepted, variables.Format(value))
	}
	if len(accepted) == 0 || slices.ContainsFunc(accepted, func(form string) bool { return !statusForm().MatchString(form) }) {
		return nil, fmt.Errorf(`%s is not a status: give a number such as 404, a class such as "4xx", a list of those, or "any"`, variables.Format(s.ExpectStatus))
	}
	return accepted, nil
}

func (s *httpStep) exchange(ctx context.Context, c *call, status string, maxBytes int64) (*result.Result, error) {
	fallback := []string{status}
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
	r := &result.Result{Command: request.Method + " " + request.URL.String(), Judged: true}
	response, err := client.Do(request)
	if err != nil {
		r.Failure = "no response came: " + cmp.Or(errors.Unwrap(err), err).Error()
		return r, nil
	}
	defer response.Body.Close()
	r.Returncode = response.StatusCode
	r.Fields = map[string]any{"status": int64(response.StatusCode), "headers": web.Headers(response.Header)}
	r.Stdout, err = readBody(c.Box, response.Body, *cmp.Or(s.MaxBytes, &maxBytes))

	code := strconv.Itoa(response.StatusCode)
	fits := func(form string) bool { return form == "any" || form == code || form == code[:1]+"xx" }
	r.Judged = s.ExpectStatus != nil || c.Refusal || fits(status) // else an assertion must weigh it, and not be skipped
	if !slices.ContainsFunc(accepted, fits) {
		r.Failure = fmt.Sprintf("the status is %s, and expect_status is %s", response.Status, strings.Join(accepted, " or "))
	} else if err != nil {
		r.Failure = fmt.Sprintf("the body broke off after %d bytes: %v", r.Stdout.Size, err)
	}
	return r, nil
}

func readBody(b *box.Box, body io.Reader, limit int64) (result.Output, error) {
	collector := b.NewOutput()
	_, err := io.Copy(collector, io.LimitReader(body, limit))
	out := collector.Output()
	if err == nil && out.Size == limit {
		_, more := io.ReadFull(body, make([]byte, 1))
		out.Cut = out.Cut || !errors.Is(more, io.EOF)
	}
	return out, err
}

func (s *httpStep) request(ctx context.Context) (*http.Request, error) {
	if err := web.CheckHeaders(s.Headers); err != nil {
		return nil, err
	}
	body, contentType, err := s.body()
	if err != nil {
		return nil, fmt.Errorf("json: %w", err)
	}
	method, target := http.MethodGet, s.URL
	if contentType != "" {
		method = http.MethodPost
	}
	if s.UnixSocket != "" && strings.HasPrefix(target, "/") {
		target = "http://localhost" + target
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(cmp.Or(s.Method, method)), target, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if query := encodeFields(s.Query); query != "" {
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+query, "&")
	}
	request.URL.RawQuery = strings.ReplaceAll(request.URL.RawQuery, " ", "%20") // it would end the request's line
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

func encodeFields(fields map[string]any) string {
	encoded := url.Values{}
	for name, given := range fields {
		for _, value := range listOf(given) {
			encoded.Add(name, variables.Format(value))
		}
	}
	return encoded.Encode()
}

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
	client := &http.Client{Transport: transport, Jar: box.State(b, "cookies", func() http.CookieJar {
		jar, _ := cookiejar.New(nil) // it has no error to give
		return jar
	})}
	expectsRedirect := slices.ContainsFunc(accepted, func(form string) bool { return form[0] == '3' })
	if !*cmp.Or(s.Follow, new(!expectsRedirect)) {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	return client, nil
}
