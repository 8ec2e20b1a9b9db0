package steps

import (
	"errors"
	"net/http"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/keys"
)

// clientKeys say who a step is to an HTTP server. The http and socket steps share them.
type clientKeys struct {
	Headers web.Header `toml:"headers" help:"Headers of the request. A list repeats its name."`
	Jar     any        `toml:"jar" help:"The name of the cookie jar to use, or false for none. Default: one jar for the whole row."`
	web.TLS
}

func (k clientKeys) validateClient() error {
	errs := []error{web.CheckTLS(k.TLS)}
	if err := k.Headers.Check(); err != nil {
		errs = append(errs, keys.Invalid("headers", "%v", err))
	}
	_, _, err := k.jar()
	return errors.Join(append(errs, err)...)
}

// hasClientKeys reports whether any of the keys is given.
func (k clientKeys) hasClientKeys() bool {
	return k.Headers != nil || k.Jar != nil || k.TLS != web.TLS{}
}

// jar returns the name of the step's cookie jar, which is empty for the shared one, and reports whether it has a jar.
func (k clientKeys) jar() (name string, used bool, err error) {
	switch jar := k.Jar.(type) {
	case nil:
		return "", true, nil
	case bool:
		return "", jar, nil
	case string:
		if jar != "" {
			return jar, true, nil
		}
	}
	return "", false, keys.Invalid("jar", `jar is a name, such as "alice", or false for no cookies`)
}

// withKeys gives a transport the step's certificates and cookies.
func (k clientKeys) withKeys(b *box.Box, transport *http.Transport) (http.RoundTripper, error) {
	// Validate again, now that the placeholders have been replaced.
	err := k.validateClient()
	if err != nil {
		return nil, err
	}
	transport.TLSClientConfig, err = web.ClientConfig(b, k.TLS)
	if err != nil {
		return nil, err
	}
	asSent := web.WithSentHeaders(transport)
	if name, used, _ := k.jar(); used {
		return web.WithJar(b, name, asSent), nil
	}
	return asSent, nil
}
