package box

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/process"
)

// ShellMode is the argument that makes this binary run ShellMain.
const ShellMode = "__shell"

// Shell is a command that a person runs in a box with `journey ssh`.
// It is passed in a file, to keep the environment off command lines.
type Shell struct {
	Argv []string `json:"argv"`
	Dir  string   `json:"cwd"`
	Env  []string `json:"env"`
}

// PrepareShell writes the file that ShellMain reads. With no argv the command is a shell.
func (b *Box) PrepareShell(argv []string, env map[string]string) (s Shell, path string, err error) {
	s = Shell{Argv: argv, Dir: b.Project, Env: b.Environ(env)}
	if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
		s.Dir = b.Root
	}
	if len(argv) == 0 {
		s.Argv = []string{"sh"}
		if _, err := process.LookPath("bash", s.Env, s.Dir); err == nil {
			// The system's start-up file would replace the prompt that says where this is.
			s.Argv = []string{"bash", "--norc"}
		}
		s.Env = append(s.Env, "PS1=box "+b.ID+" $ ", "HISTFILE=")
	}
	dir, err := b.PrivateDir("shell")
	if err != nil {
		return s, "", err
	}
	data, err := json.Marshal(s)
	path = dir + "/command.json"
	return s, path, errors.Join(err, os.WriteFile(path, data, 0o600))
}

// ShellMain runs the command in the file args[0] on this process's own terminal,
// ends what it leaves running, and returns its exit code.
func ShellMain(args []string) int {
	code, err := runShell(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "journey:", err)
		return result.NotFoundCode
	}
	return code
}

func runShell(args []string) (int, error) {
	if len(args) != 1 {
		return 0, errors.New("use `journey ssh`")
	}
	var s Shell
	data, err := os.ReadFile(args[0])
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil || len(s.Argv) == 0 {
		return 0, fmt.Errorf("reading the command to run: %w", err)
	}
	path, err := process.LookPath(s.Argv[0], s.Env, s.Dir)
	if err != nil {
		return 0, err
	}
	// Ctrl-C and Ctrl-\ are meant for the command, so this process must survive them.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := process.Adopt(ctx, func([]process.Info) {}); err != nil {
		return 0, err
	}
	defer process.EndAll()
	cmd := exec.CommandContext(ctx, path)
	cmd.Args = s.Argv
	cmd.Dir = s.Dir
	cmd.Env = s.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	process.Track(cmd.Process.Pid, cmd.Env)
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	return process.Code(cmd.ProcessState), nil
}
