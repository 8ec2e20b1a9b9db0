package drivers

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/host/worker"
)

// answerMark starts the line that our own script prints, to tell it from a login's banner.
const answerMark = "journey-guest "

// guestShell runs scripts in a guest's POSIX shell. The ssh and Lima drivers reach their guests this way.
type guestShell struct {
	argv   func(script string, terminal bool) []string // returns the host's command that runs script
	dir    string                                      // the guest's folder for our files, if one is configured
	binary *build                                      // set by installWorker
}

// pathWord returns a shell word for the path name below our folder in the guest.
func (s *guestShell) pathWord(name string) string {
	switch {
	case s.dir == "":
		return `"$HOME"/.cache/journey/` + name
	case strings.HasPrefix(s.dir, "/"):
		return shellword.Quote(s.dir) + "/" + name
	}
	return `"$HOME"/` + shellword.Quote(strings.TrimPrefix(s.dir, "~/")) + "/" + name
}

// uploadScript saves its input as a worker. Its arguments are the folder of workers, the
// size and the file's name. It also removes workers that were not used for two weeks. The
// size is checked because a dropped connection looks to cat like the end of the file.
const uploadScript = `set -e; umask 077; mkdir -p %[1]s; cd %[1]s; trap 'rm -f draft.$$' EXIT; ` +
	`find . -type f -name 'journey-*' -mtime +14 -exec rm -f {} + 2>/dev/null || :; ` +
	`cat >draft.$$; test $(wc -c <draft.$$) -eq %d; chmod 700 draft.$$; mv -f draft.$$ %s`

// installWorker finds the build for the guest's platform, and uploads it unless it is there.
func (s *guestShell) installWorker(ctx context.Context, builds *builds) error {
	workers := s.pathWord("workers")
	probe := `echo; echo ` + answerMark + `$(uname -sm) $(ls ` + workers + ` 2>/dev/null)`
	printed, err := runProgram(ctx, s.argv(probe, false), nil)
	if err != nil {
		return err
	}
	_, answer, _ := strings.Cut(printed, answerMark)
	words := strings.Fields(answer)
	if len(words) < 2 {
		return result.Unavailable(fmt.Errorf("the guest needs sh and uname, and answered %.200q", printed))
	}
	system, machine, installed := words[0], words[1], words[2:]
	s.binary, err = builds.find(ctx, platformOf(system, machine))
	if err != nil {
		return err
	}
	if slices.Contains(installed, s.binary.name) {
		return nil
	}
	script := fmt.Sprintf(uploadScript, workers, s.binary.size, s.binary.name)
	if _, err := runProgram(ctx, s.argv(script, false), s.binary.content()); err != nil {
		return fmt.Errorf("uploading the worker: %w", err)
	}
	return nil
}

// platformOf returns Go's name for what uname prints.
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

// journeyArgv returns the host's command that runs the guest's journey with args.
func (s *guestShell) journeyArgv(terminal bool, args ...string) []string {
	binary := s.pathWord("workers/" + s.binary.name)
	script := "touch -c " + binary + "; " // so that uploadScript does not remove it as unused
	if s.dir != "" {
		script += "export JOURNEY_BOXES=" + s.pathWord("boxes") + "; "
	}
	script += "exec " + binary
	for _, arg := range args {
		script += " " + shellword.Quote(arg)
	}
	return s.argv(script, terminal)
}

// shellLauncher implements Driver's Worker and Command for guests that have a shell.
type shellLauncher struct {
	shellOf func(ctx context.Context, guest Guest) (*guestShell, error)
}

func (l shellLauncher) Worker(ctx context.Context, guest Guest) (*worker.Client, error) {
	shell, err := l.shellOf(ctx, guest)
	if err != nil {
		return nil, err
	}
	return shell.binary.connect(ctx, shell.journeyArgv(false, WorkerMode))
}

func (l shellLauncher) Command(ctx context.Context, guest Guest, terminal bool, args ...string) (*exec.Cmd, error) {
	shell, err := l.shellOf(ctx, guest)
	if err != nil {
		return nil, err
	}
	argv := shell.journeyArgv(terminal, args...)
	return exec.Command(argv[0], argv[1:]...), nil
}
