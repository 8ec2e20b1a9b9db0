package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/host/box"
)

func newSSHCommand(a *app) *cobra.Command {
	var f boxFlags
	cmd := &cobra.Command{
		Use:   "ssh [-- COMMAND...]",
		Short: "Open a shell in a box, on any driver",
		Long: "Ssh opens a shell, or runs a command, in a box's project with the box's environment, except its secrets.\n" +
			"What it leaves running ends with it. With --json it only says what it would run.",
		Example: "  journey ssh\n  journey ssh --box k3f9x2ab -- git status",
		RunE: func(cmd *cobra.Command, argv []string) error {
			return f.withBox(a, func(s *engine.Session, b *engine.Box) error {
				var terminal *engine.Terminal
				if !f.json {
					tty := term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
					terminal = &engine.Terminal{In: os.Stdin, Out: a.stdout, Err: a.stderr, TTY: tty, Type: os.Getenv("TERM")}
					if tty { // Ctrl-C is for what runs in the box
						signal.Reset(syscall.SIGINT)
						signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT)
					}
				}
				shell, code, err := s.Shell(cmd.Context(), b, argv, terminal)
				if code != 0 {
					return exitError{code: code, err: err}
				}
				if err != nil || !f.json {
					return err
				}
				return a.printJSON(struct {
					boxDocument
					box.Shell
				}{describeBox(b, nil), shell})
			})
		},
	}
	f.add(cmd)
	cmd.Flags().SetInterspersed(false)
	return cmd
}
