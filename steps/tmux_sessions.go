package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/terminal"
)

// terminals are a box's, for the length of the row.
type terminals struct {
	server     *terminal.Server
	sessions   map[string]*terminalSession
	recordings []*os.File
	concealer  *terminal.Concealer // of the secrets that the last terminal step knew
}

type terminalSession struct {
	*terminal.Terminal
	argv      []string
	dir       string
	evidence  []string
	sensitive bool // its scrollback holds what a sensitive step saw
}

func terminalsOf(b *box.Box) *terminals {
	return box.State(b, "terminals", func() *terminals { return &terminals{sessions: map[string]*terminalSession{}} })
}

// session starts argv in a new terminal, in place of any of the same name. With no argv it finds the step's session.
func (ts *terminals) session(ctx context.Context, c *call, s *tmux, argv []string) (*terminalSession, error) {
	ts.concealer = terminal.NewConcealer(c.Secrets)
	name := cmp.Or(s.Session, c.ID)
	old := ts.sessions[name]
	switch {
	case argv == nil && old == nil:
		return nil, fmt.Errorf("no earlier step started the session %q%s: give argv to start it, which is [] for the product alone",
			name, suggest.Hint(name, slices.Sorted(maps.Keys(ts.sessions))))
	case argv == nil && (len(c.Env) > 0 || c.Cwd != "" || c.Stdin != nil):
		return nil, fmt.Errorf("the program of session %q runs already: put env, cwd and stdin on the step that starts it", name)
	case argv == nil && old.sensitive && !c.Sensitive:
		return nil, fmt.Errorf("session %q shows what a sensitive step saw, and this step's result is its screen: mark this step sensitive too", name)
	case argv == nil:
		if old.sensitive = c.Sensitive; c.Sensitive {
			old.StopRecording()
		}
		return old, nil
	case old != nil:
		// It is closed only once the new one is open, since tmux leaves with its last terminal.
		defer old.Close()
		delete(ts.sessions, name)
		if err := old.HangUp(); err != nil {
			return nil, err
		}
	}
	started, err := ts.start(ctx, c, s, name, argv)
	if err == nil {
		ts.sessions[name] = started
	}
	return started, err
}

func (ts *terminals) start(ctx context.Context, c *call, s *tmux, name string, argv []string) (*terminalSession, error) {
	spec, err := c.spec(argv)
	if err != nil {
		return nil, err
	}
	if _, err := process.LookPath(argv[0], spec.Env, spec.Dir); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(spec.Env, func(entry string) bool { return strings.HasPrefix(entry, "TERM=") }) {
		spec.Env = append(spec.Env, "TERM="+terminal.Type)
	}
	o := terminal.Options{
		Program: terminal.Program{Argv: argv, Env: spec.Env, Dir: spec.Dir},
		Cols:    cmp.Or(s.Cols, defaultCols), Rows: cmp.Or(s.Rows, defaultRows),
	}
	if c.Stdin != nil {
		o.Program.Stdin, o.Program.Piped = *c.Stdin, true
	}
	if err := ts.serve(c.Box); err != nil {
		return nil, err
	}
	session := &terminalSession{sensitive: c.Sensitive, argv: argv, dir: spec.Dir}
	if !c.Sensitive {
		recording, err := ts.record(c.Box, name)
		if err != nil {
			return nil, err
		}
		o.Recording, session.evidence = recording, []string{filepath.Base(recording.Name())}
	}
	session.Terminal, err = ts.server.Open(ctx, o)
	return session, err
}

func (ts *terminals) serve(b *box.Box) error {
	if ts.server != nil {
		return nil
	}
	dir, err := b.Private("tmux")
	if err != nil {
		return err
	}
	// tmux is ours, not the journey's: neither a stub nor the product may stand in for it.
	env := []string{"PATH=" + box.BasePath(), "HOME=" + b.Home, "LANG=C.UTF-8", "SHELL=/bin/sh", "JOURNEY_BOX_ID=" + b.ID}
	ts.server = terminal.NewServer(dir, b.Self, env)
	b.OnClose(func(context.Context) {
		ts.server.Close()
		for _, recording := range ts.recordings {
			recording.Close()
			if ts.concealer.Recording(recording.Name()) != nil {
				os.Remove(recording.Name()) // no recording is better than one that may tell a secret
			}
		}
	})
	return nil
}

// record opens NAME.cast, or for a later terminal of that name NAME-2.cast and so on.
func (ts *terminals) record(b *box.Box, name string) (*os.File, error) {
	file := name + ".cast"
	taken := func(recording *os.File) bool { return filepath.Base(recording.Name()) == box.EvidenceName(file) }
	for n := 2; slices.ContainsFunc(ts.recordings, taken); n++ {
		file = fmt.Sprintf("%s-%d.cast", name, n)
	}
	recording, err := b.Evidence(file)
	if err == nil {
		ts.recordings = append(ts.recordings, recording)
	}
	return recording, err
}
