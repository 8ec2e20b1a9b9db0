package drivers

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
)

// answerMark sets our answer apart from what a login prints.
const answerMark = "journey-guest "

// login is a guest that is reached through a POSIX shell, which ssh and Lima both give.
type login struct {
	argv   func(script string, terminal bool) []string
	dir    string // the guest's folder, where one is configured
	binary *build
}

// quote makes text one word of a shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// folder gives a shell word for a folder of ours in the guest.
func (l *login) folder(name string) string {
	switch {
	case l.dir == "":
		return `"$HOME"/.cache/journey/` + name
	case strings.HasPrefix(l.dir, "/"):
		return quote(l.dir) + "/" + name
	}
	return `"$HOME"/` + quote(strings.TrimPrefix(l.dir, "~/")) + "/" + name
}

// prepare finds the guest's platform, and uploads the worker unless that digest is there.
func (l *login) prepare(ctx context.Context, builds *builds) error {
	workers := l.folder("workers")
	said, err := output(ctx, l.argv(`echo; echo `+answerMark+`$(uname -sm) $(ls `+workers+` 2>/dev/null)`, false), nil)
	if err != nil {
		return err
	}
	_, answer, _ := strings.Cut(said, answerMark)
	words := strings.Fields(answer)
	if len(words) < 2 {
		return result.Unavailable(fmt.Errorf("the guest needs sh and uname, and answered %.200q", said))
	}
	if l.binary, err = builds.find(platformOf(words[0], words[1])); err != nil || slices.Contains(words, l.binary.name) {
		return err
	}
	// The size is checked because a dropped connection looks to cat like the end of the file.
	script := fmt.Sprintf(`set -e; umask 077; mkdir -p %[1]s; cd %[1]s; trap 'rm -f draft.$$' EXIT; `+
		`find . -type f -name 'journey-*' -mtime +14 -exec rm -f {} + 2>/dev/null || :; `+
		`cat >draft.$$; test $(wc -c <draft.$$) -eq %d; chmod 700 draft.$$; mv -f draft.$$ %s`, workers, l.binary.size, l.binary.name)
	if _, err := output(ctx, l.argv(script, false), l.binary.content()); err != nil {
		return fmt.Errorf("uploading the worker: %w", err)
	}
	return nil
}

// platformOf gives Go's name for what uname prints.
func platformOf(system, machine string) string {
	switch machine {
	case "x86_64":
		machine = "amd64"
	case "aarch64":
		machine = "arm64"
	case "i386", "i686":
		machine = "386"
	case "armv6l", "armv7l":
		machine = "arm"
	}
	return strings.ToLower(system) + "-" + machine
}

func (l *login) journeyArgv(terminal bool, args ...string) []string {
	binary := l.folder("workers/" + l.binary.name)
	script := "touch -c " + binary + "; " // which spares it from being collected
	if l.dir != "" {
		script += "export JOURNEY_BOXES=" + l.folder("boxes") + "; "
	}
	script += "exec " + binary
	for _, arg := range args {
		script += " " + quote(arg)
	}
	return l.argv(script, terminal)
}

// logins is the half of a driver that starts journey in guests which have a login.
type logins struct {
	reach func(ctx context.Context, guest Guest) (*login, error)
}

func (l logins) Worker(ctx context.Context, guest Guest) (*worker.Client, error) {
	in, err := l.reach(ctx, guest)
	if err != nil {
		return nil, err
	}
	return in.binary.connect(ctx, in.journeyArgv(false, workerMode))
}

func (l logins) Command(ctx context.Context, guest Guest, terminal bool, args ...string) (*exec.Cmd, error) {
	in, err := l.reach(ctx, guest)
	if err != nil {
		return nil, err
	}
	argv := in.journeyArgv(terminal, args...)
	return exec.Command(argv[0], argv[1:]...), nil
}
