package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
)

func newExecCommand(a *app) *cobra.Command {
	var f sessionFlags
	var target boxFlags
	var from, timeout string
	var stdin bool
	var copies copyFlag
	command := engine.Command{Stdout: a.stdout, Stderr: a.stderr}
	cmd := &cobra.Command{
		Use:     "exec -- COMMAND...",
		Short:   "Run one command in a temporary box, and pass on its exit code",
		Example: "  journey exec --from c-three-commits -- git log --oneline\n  journey exec --expect usage --timeout 5 -- git help\n  journey exec --copy ~/.config/gh:~/.config/gh -- gh auth status",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, argv []string) (err error) {
			if command.Timeout, err = parseTimeout(timeout); err != nil {
				return err
			}
			if command.Copies, err = copies.parse(a); err != nil {
				return err
			}
			command.Argv = argv
			if target.json {
				command.Stdout, command.Stderr = io.Discard, io.Discard
			}
			if stdin {
				input, err := io.ReadAll(os.Stdin)
				if err != nil {
					return err
				}
				command.Stdin = new(string(input))
			}
			return f.withProduct(a, func(cat *catalogue.Catalogue, s *engine.Session) (err error) {
				if target.box != "" {
					if command.Box, err = s.FindBox(target.box); err != nil {
						return err
					}
				} else if from != "" {
					command.From = resolveOrigin(cat, s, from)
				}
				executed, err := s.Exec(cmd.Context(), command)
				if err == nil && target.json {
					err = a.printJSON(struct {
						Schema int `json:"schema"`
						*engine.Executed
					}{1, executed})
				}
				if err != nil {
					return err
				}
				return execError(command, executed)
			})
		},
	}
	f.add(cmd)
	copies.add(cmd)
	addJSONFlag(cmd, &target.json)
	flags := cmd.Flags()
	flags.StringVar(&target.box, "box", "", "run in the box `ID`, which is up, in place of a temporary one")
	flags.StringVar(&from, "from", "", "fork the checkpoint or snapshot `NAME`")
	flags.StringVar(&command.Expect, "expect", "", "exit 1 unless the output holds `TEXT`")
	flags.StringVar(&timeout, "timeout", "120", "end the command after `TIME`: seconds, or such as 1m30s; 0 is never")
	flags.BoolVar(&stdin, "stdin", false, "pass standard input on to the command")
	flags.SetInterspersed(false)
	cmd.MarkFlagsMutuallyExclusive("box", "from")
	return cmd
}

// execError returns the error that passes on the exit code of a command, or nil if it succeeded.
func execError(command engine.Command, executed *engine.Executed) error {
	switch {
	case executed.OK:
		return nil
	case executed.TimedOut:
		return exitError{code: executed.Returncode, err: fmt.Errorf("the command timed out after %v", command.Timeout)}
	case executed.Found != nil && !*executed.Found:
		return exitError{code: max(1, executed.Returncode), err: fmt.Errorf("the output does not hold %q", command.Expect)}
	}
	return exitError{code: executed.Returncode}
}
