package desktop

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"io"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

const cookieScheme = "MIT-MAGIC-COOKIE-1"

// xServer is a running Xvfb.
type xServer struct {
	socket     string
	socketInfo os.FileInfo // identifies the socket that this server created
	cookie     [16]byte
	// remapped lists, oldest first, the spare keys that now type a symbol that the layout lacks.
	remapped []xproto.Keycode
}

// startX starts Xvfb on a free display, protected by a random cookie.
func (d *Desktop) startX(ctx context.Context) error {
	xgb.Logger.SetOutput(io.Discard) // it reports every closed connection on standard error
	server := &xServer{}
	rand.Read(server.cookie[:])
	authority := filepath.Join(d.config.Dir, "Xauthority")
	if err := os.WriteFile(authority, server.authority(), 0o600); err != nil {
		return err
	}
	var err error
	// We pick the display number, because Xvfb would count up from :0 and replace the socket of a server that
	// it cannot see, such as the host's from inside a container. If two desktops pick the same number, one
	// fails to bind and tries again.
	for range 3 {
		number := freeDisplay()
		server.socket = "/tmp/.X11-unix/X" + number
		// With -displayfd it makes no lock file.
		err = d.spawnReady(ctx, "Xvfb", ":"+number, "-displayfd", "3", "-auth", authority, "-nolisten", "tcp",
			"-noreset", "-s", "0", "-dpi", "96", "-screen", "0", d.config.Size+"x24")
		if err == nil {
			server.socketInfo, _ = os.Stat(server.socket)
			d.x = server
			d.env["DISPLAY"] = ":" + number
			d.env["XAUTHORITY"] = authority
			return nil
		}
		if ctx.Err() != nil {
			break
		}
	}
	return err
}

// freeDisplay returns a random display number that has neither a socket nor a lock file.
func freeDisplay() string {
	for {
		number := strconv.Itoa(1000 + mathrand.IntN(50000))
		_, socketErr := os.Lstat("/tmp/.X11-unix/X" + number)
		_, lockErr := os.Lstat("/tmp/.X" + number + "-lock")
		if socketErr != nil && lockErr != nil {
			return number
		}
	}
}

// removeSocket removes the socket that a killed server leaves behind, unless another server has replaced it.
func (s *xServer) removeSocket() {
	current, err := os.Stat(s.socket)
	if err == nil && s.socketInfo != nil && os.SameFile(current, s.socketInfo) {
		os.Remove(s.socket)
	}
}

// authority returns the contents of an Xauthority file whose one entry matches any host and display.
func (s *xServer) authority() []byte {
	entry := []byte{0xff, 0xff}
	for _, field := range []string{"", "", cookieScheme, string(s.cookie[:])} {
		entry = append(binary.BigEndian.AppendUint16(entry, uint16(len(field))), field...)
	}
	return entry
}
