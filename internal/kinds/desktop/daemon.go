package desktop

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/host/process"
)

// daemon is one of the processes that make up the desktop, such as the X server or the session bus.
type daemon struct {
	name string
	log  string // the path of the file that holds its output
	*process.Process
}

// spawn starts a daemon that logs to a file in the desktop's folder. The extra files become descriptors 3 and
// up.
func (d *Desktop) spawn(argv []string, extra ...*os.File) (daemon, error) {
	name := filepath.Base(argv[0])
	log, err := os.CreateTemp(d.config.Dir, name+"-*.log")
	if err != nil {
		return daemon{}, err
	}
	defer log.Close()
	started, err := process.Start(process.Spec{
		Argv: argv, Env: d.daemonEnv(), Dir: d.config.Cwd, Stdout: log, Stderr: log, ExtraFiles: extra,
	})
	if err != nil {
		return daemon{}, err
	}
	p := daemon{name, log.Name(), started}
	d.daemons = append(d.daemons, p)
	return p, nil
}

// spawnReady starts a daemon and waits until it writes a line to descriptor 3, which it does once it is
// listening.
func (d *Desktop) spawnReady(ctx context.Context, argv ...string) error {
	ready, writeEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	p, err := d.spawn(argv, writeEnd)
	writeEnd.Close()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { ready.Close() })()
	var line string
	if _, err := fmt.Fscanln(ready, &line); err != nil {
		p.End()
		d.daemons = d.daemons[:len(d.daemons)-1]
		return fmt.Errorf("%s did not come up%s", p.name, p.logTail())
	}
	return nil
}

// logTail returns the last lines of the daemon's log, formatted to follow an error message.
func (p daemon) logTail() string {
	log, _ := os.ReadFile(p.log)
	lines := strings.FieldsFunc(string(log), func(r rune) bool { return r == '\n' })
	if len(lines) == 0 {
		return ""
	}
	return "; it said:\n  " + strings.Join(lines[max(0, len(lines)-8):], "\n  ")
}

// Health returns an error that names the first daemon that has exited, or nil if all are running.
func (d *Desktop) Health() error {
	for _, p := range d.daemons {
		if p.Ended() {
			return fmt.Errorf("%s ended with code %d%s", p.name, p.Exit().Code, p.logTail())
		}
	}
	return nil
}
