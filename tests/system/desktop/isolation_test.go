package desktop_test

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// wantGone fails the test when a process, a socket in a box, or a file of that X display is left.
func wantGone(t *testing.T, p *testkit.Project, display string) {
	t.Helper()
	number, isDisplay := strings.CutPrefix(strings.TrimSpace(display), ":")
	if !isDisplay {
		t.Fatalf("%q is not a display", display)
	}
	left := p.Processes()
	for _, path := range []string{"/tmp/.X11-unix/X" + number, "/tmp/.X" + number + "-lock"} {
		if _, err := os.Lstat(path); err == nil {
			left = append(left, path)
		}
	}
	err := filepath.WalkDir(p.Boxes, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSocket {
			left = append(left, path)
		}
		return err
	})
	if err != nil || len(left) > 0 {
		t.Errorf("left behind: %q (%v)", left, err)
	}
}

// busy starts a desktop and all that it starts on demand, and prints its display.
func busy(last string) string {
	return journey(`action = "start"`, `action = "launch", argv = ["mousepad"]`,
		`type = "shell", id = "display", run = "notify-send hello; gsettings set org.gnome.desktop.interface clock-format 12h; echo $DISPLAY"`, last)
}

func TestNothingIsLeftAfterAPassOrAFailure(t *testing.T) {
	needDesktops(t, "mousepad", "notify-send")
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/passes.toml": busy(`type = "shell", run = "true"`),
		"e2e/journeys/fails.toml":  busy(`type = "shell", run = "false"`),
	})
	p.Boxes += " with, a space" // an address on the bus is escaped
	doc := p.Run("matrix", "--json", "-j", "2").Want(1).Report()
	if doc.PassCount != 1 || doc.FailCount != 1 || len(p.Left()) == 0 {
		t.Errorf("want a pass, and a failure whose box is kept; got %d, %d and %q", doc.PassCount, doc.FailCount, p.Left())
	}
	for _, row := range doc.Rows {
		if len(row.Leaks) > 0 {
			t.Errorf("%s leaks %v", row.ID, row.Leaks)
		}
		wantGone(t, p, stepOf(t, row, "display").Result.Stdout)
	}
}

func TestNothingIsLeftAfterSIGTERM(t *testing.T) {
	needDesktops(t, "mousepad", "notify-send")
	p := testkit.New(t, testkit.Files{"e2e/journeys/waits.toml": strings.Replace(
		busy(`action = "click", name = "Never there"`), "echo $DISPLAY", "echo $DISPLAY >{repo_root}/display", 1)})
	run := p.Start("waits")
	var display []byte
	testkit.Eventually(t, "the desktop is up", func() bool {
		display, _ = os.ReadFile(filepath.Join(p.Dir, "display"))
		return len(display) > 0
	})
	if err := run.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	run.Wait().Want(143)
	wantGone(t, p, string(display))
}

// decoy stands for a socket of the user's own desktop, and counts who connects.
func decoy(t *testing.T, address string, calls *atomic.Int32) {
	listener, err := net.Listen("unix", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			conn.Close()
		}
	}()
}

func TestTheUsersDesktopIsNeverReachedEvenThroughPassEnv(t *testing.T) {
	needDesktops(t, "mousepad")
	p := testkit.New(t, testkit.Files{
		"journey.toml": `pass_env = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_*", "AT_SPI_*"]`,
		"e2e/journeys/inside.toml": journey(
			`action = "start", session = "{session}"`, `action = "launch", argv = ["mousepad"]`,
			`action = "click", name = "File"`, `type = "shell", id = "env", argv = ["env"]`,
		) + "matrix.session = ['x11-openbox', 'wayland']\n",
	})
	var calls atomic.Int32
	socket, display := filepath.Join(filepath.Dir(p.Boxes), "users-own"), fmt.Sprint(100000+os.Getpid())
	decoy(t, socket, &calls)
	decoy(t, "@/tmp/.X11-unix/X"+display, &calls)
	p.Env = []string{
		"DISPLAY=:" + display, "XAUTHORITY=" + socket + ".cookie", "WAYLAND_DISPLAY=" + socket,
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + socket, "AT_SPI_BUS_ADDRESS=unix:path=" + socket,
	}
	doc := p.Run("inside", "--json").Report()
	wantAllPass(t, doc, 2)
	for _, row := range doc.Rows {
		if env := stepOf(t, row, "env").Result.Stdout; strings.Contains(env, socket) || strings.Contains(env, "DISPLAY=:"+display) {
			t.Errorf("%s sees the user's desktop:\n%s", row.ID, env)
		}
	}
	if calls.Load() > 0 {
		t.Errorf("the user's desktop had %d connections", calls.Load())
	}
}

func TestDesktopsSideBySideShareNothing(t *testing.T) {
	needDesktops(t, "notify-send", "xdotool")
	// Each row waits until the other has made its changes, so both desktops are up when they are read.
	p := testkit.New(t, testkit.Files{"e2e/journeys/twins.toml": journey(
		`action = "start"`,
		`action = "hover", x = "{n}", y = 0`,
		`type = "shell", run = "notify-send {n}; gsettings set org.gnome.desktop.interface cursor-size {n}; touch {repo_root}/{n}"`,
		`type = "shell", run = "cd {repo_root}; until test -e 31 -a -e 32; do sleep 0.02; done"`,
		`action = "read", oracle = "pointer", expect = "json.x == n"`,
		`action = "read", oracle = "notifications", expect = "stdout == string(n)"`,
		`action = "read", oracle = "setting", schema = "org.gnome.desktop.interface", key = "cursor-size", expect = "json.value == n"`,
		`action = "read", oracle = "processes", expect = 'count(json, .name == "Xvfb") == 1'`,
		`type = "shell", run = "XAUTHORITY=/dev/null xdotool getmouselocation", expect_returncode = 1`,
	) + "matrix.n = [31, 32]\n"})
	wantAllPass(t, p.Run("twins", "--json", "-j", "2").Report(), 2)
	p.WantNothingLeft()
}
