package terminal

import (
	"context"
	"encoding/gob"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/emulator"
)

// TmuxType is the value of TERM for programs in tmux. More systems know it than tmux-256color.
const TmuxType = "screen-256color"

// maxSentKeys is how many keys one command of tmux takes.
const maxSentKeys = 500

// tmuxSession is the device that one session of a Server is.
//
// A client in control mode drives it, so typed text travels over a pipe and never appears on a command line.
// The session's process is the launcher: this binary, under any name, running Launch. It starts the program
// and outlives it, so the last screen and the exit code are never lost.
type tmuxSession struct {
	client   *client
	output   *stream
	tty      *os.File
	launcher process.Info
	requests *os.File     // the named pipe to the launcher
	encoder  *gob.Encoder // writes to that pipe
}

// startProgram sends the program to the launcher, whose pid and terminal device tmux has reported.
func (s *tmuxSession) startProgram(pid, tty string, program Program) (err error) {
	number, _ := strconv.Atoi(pid)
	launcher, found := process.Inspect(number)
	if !found {
		return errGone
	}
	s.launcher = launcher
	s.encoder = gob.NewEncoder(s.requests)
	s.tty, err = os.OpenFile(tty, os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	_ = s.requests.SetWriteDeadline(time.Now().Add(tmuxTimeout)) // not every system has deadlines for a named pipe
	defer func() { _ = s.requests.SetWriteDeadline(time.Time{}) }()
	return s.encoder.Encode(program)
}

func (s *tmuxSession) capture(last *screen) (*screen, error) {
	if last != nil {
		// The reply to any command arrives after all the output that tmux has read.
		r, err := s.client.run(`display -p ""`)
		if err != nil || r.at == last.at {
			return last, err
		}
	}
	r, err := s.client.run("capture-pane -pJ -S -", "capture-pane -pJe", "capture-pane -pJaq",
		`display -p "#{history_size} #{pane_width} #{pane_height} #{cursor_y} #{cursor_x} #{cursor_flag}"`,
		`display -p "#{?#{==:#{pane_title},#{host}},,#{pane_title}}"`) // a pane's title starts as the host's name
	if err != nil {
		return nil, err
	}
	withScrollback, view, normal := r.blocks[0], r.blocks[1], r.blocks[2]
	var history, cols, rows, y, x, visible int
	if _, err := fmt.Sscan(strings.Join(r.blocks[3], ""), &history, &cols, &rows, &y, &x, &visible); err != nil {
		return nil, fmt.Errorf("reading the screen's size from tmux: %w", err)
	}
	now := &screen{lines: withoutBlankEnd(withScrollback), normal: withoutBlankEnd(normal), at: r.at}
	now.viewStart = min(len(now.lines), max(0, len(withScrollback)-len(view)))
	full := history > Scrollback-Scrollback/10 // tmux drops a tenth at a time
	now.truncated = full && int64(len(now.lines)+len(now.normal)+1) < now.at.lines
	now.picture = sync.OnceValue(func() *picture.Picture {
		p := &picture.Picture{Cols: cols, Rows: rowsOfView(view, cols, rows), Title: strings.Join(r.blocks[4], "")}
		p.Cursor = picture.Cursor{Row: y + 1, Col: min(x+1, cols), Visible: visible == 1}
		return p
	})
	return now, nil
}

// rowsOfView returns the rows of a screen that tmux has printed with its wrapped lines joined.
func rowsOfView(view []string, cols, rows int) []picture.Row {
	text := emulator.ParseStyled(strings.Join(view, "\n") + "\n")
	laid := text.Rows(cols)
	// tmux takes some emoji for narrower than they are. Its lines then stay whole, so that none falls off the screen.
	if len(laid) > rows {
		laid = text.Rows(math.MaxInt)
	}
	all := make([]picture.Row, rows)
	copy(all, laid)
	return all
}

// send gives the bytes in hexadecimal, which every version of tmux passes on unchanged.
func (s *tmuxSession) send(_ context.Context, input string) error {
	return s.run(sendBytes(input))
}

func sendBytes(input string) (commands []string) {
	for part := range slices.Chunk([]byte(input), maxSentKeys) {
		commands = append(commands, fmt.Sprintf("send-keys -H % x", part))
	}
	return commands
}

func (s *tmuxSession) run(commands []string) error {
	for list := range slices.Chunk(commands, 50) {
		if _, err := s.client.run(list...); err != nil {
			return err
		}
	}
	return nil
}

// tmuxKeyName matches the words that tmux treats as a key and not as text.
var tmuxKeyName = lazy.Regexp(`(?i)^([CMS]-.+|\^.|F\d+|KP.+|Enter|Escape|Tab|BTab|Space|BSpace|Up|Down|Left|Right|Home|End|` +
	`IC|Insert|DC|Delete|NPage|PageDown|PgDn|PPage|PageUp|PgUp)$`)

// IsTmuxKey reports whether tmux presses a key for the word. It types any other word.
func IsTmuxKey(word string) bool { return tmuxKeyName().MatchString(word) }

func (*tmuxSession) typed(key string) (string, bool) {
	if strings.EqualFold(key, "Space") {
		return " ", true
	}
	return key, !IsTmuxKey(key)
}

// press leaves keys to tmux, except those of the extended protocols, which each version of it sends differently.
func (s *tmuxSession) press(_ context.Context, keys []string) error {
	var commands []string
	for _, name := range keys {
		key, err := emulator.ParseKey(name)
		if err != nil || !IsTmuxKey(name) || !key.NeedsProtocol() && !strings.EqualFold(name, "S-Tab") {
			commands = append(commands, "send-keys -- "+quote(name))
			continue
		}
		bytes, err := s.output.currentModes().Key(key)
		if err != nil {
			return refusal{err}
		}
		commands = append(commands, sendBytes(bytes)...)
	}
	return s.run(commands)
}

func (s *tmuxSession) resize(cols, rows int) error {
	s.output.resized(cols, rows)
	return s.run([]string{fmt.Sprintf("resize-window -x %d -y %d", cols, rows)})
}

func (s *tmuxSession) processes() []int { return pidsBelow(s.launcher.PID) }

func pidsBelow(parent int) (pids []int) {
	for _, p := range process.Below(parent) {
		pids = append(pids, p.PID)
	}
	return pids
}

// end sends a request to the launcher, and waits until it has been carried out.
func (s *tmuxSession) end(req request) error {
	if err := s.encoder.Encode(req); err != nil {
		return fmt.Errorf("ending the terminal's program: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), tmuxTimeout)
	defer cancel()
	select {
	case <-s.output.exited:
	case <-s.client.done:
	case <-ctx.Done():
	}
	for req == killAll && len(s.processes()) > 0 && ctx.Err() == nil {
		sleep(ctx, shortQuiet)
	}
	return nil
}

func (s *tmuxSession) close() {
	s.requests.Close()
	began := time.Now()
	for s.launcher.PID != 0 && s.launcher.Alive() {
		// A launcher that has not opened the pipe yet will never see it close.
		if time.Since(began) > 3*hangUpGrace {
			process.EndRecorded([]process.Info{s.launcher})
			break
		}
		time.Sleep(time.Millisecond)
	}
	s.tty.Close()
	if s.client != nil {
		s.client.close()
	}
}
