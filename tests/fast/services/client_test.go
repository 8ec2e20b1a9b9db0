package services_test

import (
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestCookieJarsAndRedirects(t *testing.T) {
	const routes = `
		{ path = "/login", respond = '{"status": 302, "headers": {"Location": "/next", "Set-Cookie": request.query.set}}' },
		{ path = "/next", status = 307, headers = { Location = "/home?a=1" } },
		{ respond = '{"body": request.headers?.cookie ?? ""}' }`
	check(t,
		passes("two-users", onMock(routes, `
			{ type = "http", url = "{api}/login?set=user=alice", jar = "alice" },
			{ type = "http", url = "{api}/login?set=user=bob", jar = "bob" },
			{ type = "http", url = "{api}/login?set=user=nobody", jar = false, expect = 'stdout == ""' },
			{ type = "http", url = "{api}/", jar = "alice", expect = 'stdout == "user=alice"' },
			{ type = "http", url = "{api}/", jar = "bob", headers = { Cookie = "own=1" }, expect = 'stdout == "own=1; user=bob"' },
			{ type = "http", url = "{api}/login?set=user=new", headers = { Cookie = "user=old; own=1" }, expect = 'stdout == "own=1; user=new"' },
			{ type = "http", url = "{api}/", jar = false, expect = 'stdout == ""' }`)),
		passes("cookies-as-they-came", onMock(routes, `
			{ type = "http", url = "{api}/login", query = { set = ["list=a,b", 'j[0]={"é": 1}', 'q="x y"', "deep=1; Path=/deep"] },
			  expect = '''stdout == 'list=a,b; j[0]={"é": 1}; q="x y"' ''' },
			{ type = "http", url = "{api}/login", query = { set = ["list=; Max-Age=0", "j[0]=; Max-Age=0"] }, expect = '''stdout == 'q="x y"' ''' }`)),
		passes("redirects", onMock(routes, `
			{ type = "http", url = "{api}/login?set=a=1", expect = ['url == api + "/home?a=1"',
				'map(redirects, [.status, .url]) == [[302, api + "/login?set=a=1"], [307, api + "/next"]]',
				'redirects[0].header_values["SET-COOKIE"] == ["a=1"]'] },
			{ type = "http", url = "{api}/next", expect_status = 307, expect = 'url == api + "/next" && redirects == []' }`)),
		passes("a-variable-named-url", onMock(routes, `
			{ type = "http", url = "{api}/", save = { url = '"mine"' } },
			{ id = "last", type = "http", url = "{api}/b", expect = 'url == "mine"' }`)+`
			assertions = [{ kind = "expr", expr = 'url == "mine" && steps.last.url == api + "/b"' }]`),
		passes("repeated-headers", onMock(`{}`, `
			{ type = "http", url = "{api}/", headers = { X-Tag = ["a", "{nonce}"] }, expect = 'requests("api")[0].header_values["x-tag"] == ["a", nonce]' }`)),
	)
}

func TestUploads(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		form, err := r.MultipartReader()
		parts := [][]string{}
		for err == nil {
			part, err := form.NextPart()
			if err != nil {
				break
			}
			content, _ := io.ReadAll(part)
			parts = append(parts, []string{part.FormName(), part.FileName(), part.Header.Get("Content-Type"), string(content)})
		}
		_ = json.NewEncoder(w).Encode(parts)
	}))
	t.Cleanup(server.Close)
	const write = `{ type = "write_file", path = "in/a.json", content = "[1]\r\n" }`
	check(t,
		passes("multipart", `steps = [`+write+`, { type = "http", url = "`+server.URL+`", multipart = { tag = ["{nonce}", 2],
			doc = { file = "in/a.json" }, note = { content = "hi", filename = "n.bin", type = "a/b" } }, expect = '''json == [
			["tag", "", "", nonce], ["tag", "", "", "2"], ["doc", "a.json", "application/json", "[1]\r\n"], ["note", "n.bin", "a/b", "hi"]]''' }]`),
		passes("body-file", onMock(`{}`, write+`, { type = "http", url = "{api}/", body_file = "in/a.json",
			expect = 'let r = requests("api")[0]; [r.method, r.body, r.headers["CONTENT-TYPE"]] == ["POST", "[1]\r\n", "application/json"]' }`)),
		errs("no-such-file", onMock(`{}`, `{ type = "http", url = "{api}/", multipart = { a = { file = "none" } } }`), "multipart", "none"),
	)
}

func TestChecksSeeADecodedBody(t *testing.T) {
	t.Parallel()
	answer := func(headers string) string {
		return onMock(`{ body_file = "{repo_root}/packed", headers = { `+headers+` } }`, `{ type = "http", url = "{api}/" }`) +
			`assertions = [{ kind = "stdout_not_contains", value = "password" }]`
	}
	ask := func(encoding, keys string) string {
		return onMock(`{}`, `{ type = "http", url = "{api}/", body_file = "{repo_root}/packed", headers = { Content-Encoding = "`+encoding+`" } }`) +
			`assertions = [{ kind = "requested", mock = "api", ` + keys + ` }]`
	}
	rows := []row{
		fails("response", answer(`Content-Encoding = "gzip"`), "password"),
		fails("response-unknown", answer(`Content-Encoding = "snappy"`), "its Content-Encoding is snappy"),
		fails("response-untrue", answer(`Content-Encoding = "zstd"`), "not what its headers declare"),
		passes("response-unread", onMock(`{ body = "x", headers = { Content-Encoding = "snappy" } }`, `{ type = "http", url = "{api}/" }`)),
		fails("request", ask("gzip", `times = 0, where = 'request.body contains "password"'`), "once"),
		passes("request-json", ask("gzip", `times = 1, where = 'request.json.password startsWith "aaa"'`)),
		fails("request-unknown", ask("snappy", `times = 0, where = 'request.json?.password != nil'`), "its Content-Encoding is snappy"),
		passes("request-unread", ask("snappy", `times = 1, where = 'request.path == "/"'`)),
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprintf(w, `{"password": "%s"}`, bytes.Repeat([]byte("a"), 500))
	must(t, w.Close())
	p := project(t, "", rows...)
	p.Write(testkit.Files{"packed": packed.String()})
	verify(t, p, rows...)
}

func TestClientCertificatesAndInsecure(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(serveStreams))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.EnableHTTP2 = true
	server.TLS.NextProtos = []string{"h2", "http/1.1"}
	server.StartTLS()
	defer server.Close()
	step := func(keys string) string {
		return fmt.Sprintf("vars = { host = %q }\nsteps = [{ %s }]", server.Listener.Addr(), keys)
	}
	const get, own = `type = "http", url = "https://{host}/", `, `cert_file = "{repo_root}/cert.pem", key_file = "{repo_root}/key.pem"`
	const serve = `type = "service", run = "sleep 600", ready_url = "https://{host}/", `
	rows := []row{
		passes("known", step(get+`ca_file = "{repo_root}/cert.pem", `+own)),
		passes("one-file", step(get+`insecure = true, cert_file = "{repo_root}/both.pem"`)),
		passes("ready", step(serve+`ready_timeout = 120, insecure = true, `+own)),
		passes("wss", step(`type = "socket", address = "wss://{host}/ws", send = "a", await = 'line == "a"', insecure = true, `+own)),
		fails("anonymous", step(get+`insecure = true`), "no response came"),
		fails("untrusted", step(get+own), "certificate"),
		fails("wss-untrusted", step(`type = "socket", address = "wss://{host}/ws", send = "a", `+own), "certificate"),
		fails("never-ready", step(serve+`ready_timeout = 0.3, insecure = true`), "was not ready"),
		errs("no-key", step(get+`cert_file = "{repo_root}/cert.pem"`), "cert_file and key_file"),
	}
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	cert := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	p := project(t, "", rows...)
	p.Write(testkit.Files{"cert.pem": cert, "key.pem": key, "both.pem": cert + key})
	verify(t, p, rows...)
}
