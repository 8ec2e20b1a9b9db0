package web

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/keys"
)

// TLS holds the keys that say whom a client trusts, and who it is.
type TLS struct {
	CAFile   string `toml:"ca_file" as:"path" help:"A PEM file of the certificates to trust, in place of the system's and the mocks'."`
	CertFile string `toml:"cert_file" as:"path" help:"A PEM file with the client's certificate."`
	KeyFile  string `toml:"key_file" as:"path" help:"A PEM file with that certificate's key. Default cert_file."`
	Insecure bool   `toml:"insecure" help:"Accepts any certificate of the server."`
}

// CheckTLS returns an error for keys that do not go together.
func CheckTLS(t TLS) error {
	switch {
	case t.Insecure && t.CAFile != "":
		return keys.Invalid("ca_file", "insecure accepts any certificate, so ca_file would not be checked: give one of the two")
	case t.KeyFile != "" && t.CertFile == "":
		return keys.Invalid("key_file", "key_file is the key of a certificate: add cert_file")
	}
	return nil
}

// ClientConfig reads the files that the keys name. Without ca_file, the row's mocks are trusted too.
func ClientConfig(b *box.Box, t TLS) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: t.Insecure}
	mocks := AuthorityOf(b).certificate()
	switch {
	case t.CAFile != "":
		pem, err := os.ReadFile(b.PathToRead(t.CAFile))
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no PEM certificate", t.CAFile)
		}
	case mocks != nil:
		pool, err := x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("reading the system's certificates: %w", err)
		}
		pool.AddCert(mocks)
		config.RootCAs = pool
	}
	if t.CertFile != "" {
		own, err := tls.LoadX509KeyPair(b.PathToRead(t.CertFile), b.Path(cmp.Or(t.KeyFile, t.CertFile)))
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w", err)
		}
		// Go would withhold a certificate that the server seems not to want, and a test of its refusal would prove nothing.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil }
	}
	return config, nil
}
