package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"time"

	"github.com/journey/journey/internal/host/box"
)

// Authority signs the certificates of one row's mocks. Its key never leaves memory.
type Authority struct {
	mu   sync.Mutex
	root *tls.Certificate // nil until Create
}

// AuthorityOf returns the row's authority.
func AuthorityOf(b *box.Box) *Authority {
	return box.State(b, "authority", func() *Authority { return new(Authority) })
}

// Create makes the authority's certificate if it has none, and returns it as PEM.
func (a *Authority) Create() ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.root == nil {
		root, err := issue(&x509.Certificate{
			Subject:               pkix.Name{CommonName: "journey mocks " + rand.Text()},
			IsCA:                  true,
			BasicConstraintsValid: true,
			KeyUsage:              x509.KeyUsageCertSign,
		}, nil)
		if err != nil {
			return nil, err
		}
		a.root = root
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Leaf.Raw}), nil
}

// certificate returns the authority's certificate, or nil before Create.
func (a *Authority) certificate() *x509.Certificate {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.root == nil {
		return nil
	}
	return a.root.Leaf
}

// ServerConfig returns the settings of a server that has a certificate for whichever name or address a client
// reaches it by. Call Create first.
func (a *Authority) ServerConfig() *tls.Config {
	return &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		template := &x509.Certificate{
			Subject:     pkix.Name{CommonName: "journey mock"},
			IPAddresses: []net.IP{hello.Conn.LocalAddr().(*net.TCPAddr).IP},
			DNSNames:    []string{"localhost"},
			KeyUsage:    x509.KeyUsageDigitalSignature,
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		}
		if hello.ServerName != "" {
			template.DNSNames = []string{hello.ServerName}
		}
		return issue(template, a.root)
	}}
}

// issue returns a certificate with a new key. If signer is nil, the certificate signs itself.
func issue(template *x509.Certificate, signer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	template.NotAfter = time.Now().Add(30 * 24 * time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
