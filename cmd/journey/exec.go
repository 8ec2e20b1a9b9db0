package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/lang/keys"
)

func newExecCommand(a *app) *cobra.Command {
	var f sessionFlags
	var where boxFlags
	var from, timeout string
	var stdin bool
	c := engine.Command{Stdout: a.stdout, Stderr: a.stderr}
	cmd := &cobra.Command{
		Use:     "exec -- COMMAND...",
		Short:   "Run one command in a temporary box, and pass on its exit code",
		Example: "  journey exec --from c-three-commits -- git log --oneline\n  journey exec --expect usage --timeout 5 -- git help",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, argv []string) (err error) {
			if c.Timeout, err = parseTimeout(timeout); err != nil {
				return err
			}
			if c.Argv = argv; where.json {
				c.Stdout, c.Stderr = io.Discard, io.Discard
			}
			if stdin {
				input, err := io.ReadAll(os.Stdin)
				if err != nil {
					return err
				}
				c.Stdin = new(string(input))
			}
			return f.withProduct(a, func(cat *catalogue.Catalogue, s *engine.Session) (err error) {
				if where.box != "" {
					if c.Box, err = s.FindBox(where.box); err != nil {
						return err
					}
				} else if from != "" {
					c.From = eitherOrigin(cat, s, from)
				}
				done, err := s.Exec(cmd.Context(), c)
				if err == nil && where.json {
					err = a.printJSON(struct {
						Schema int `json:"schema"`
						*engine.Executed
					}{1, done})
				}
				if err != nil {
					return err
				}
				return execOutcome(c, done)
			})
		},
	}
	f.add(cmd)
	addJSON(cmd, &where.json)
	flags := cmd.Flags()
	flags.StringVar(&where.box, "box", "", "run in the box `ID`, which is up, in place of a temporary one")
	flags.StringVar(&from, "from", "", "fork the checkpoint or snapshot `NAME`")
	flags.StringVar(&c.Expect, "expect", "", "exit 1 unless the output holds `TEXT`")
	flags.StringVar(&timeout, "timeout", "120", "end the command after `TIME`: seconds, or such as 1m30s; 0 is never")
	flags.BoolVar(&stdin, "stdin", false, "give the command our standard input")
	flags.SetInterspersed(false)
	cmd.MarkFlagsMutuallyExclusive("box", "from")
	return cmd
}

func parseTimeout(text string) (time.Duration, error) {
	var written any = text
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		written = seconds
	}
	var d keys.Duration
	if err := d.UnmarshalTOML(written); err != nil {
		return 0, fmt.Errorf("--timeout: %w", err)
	}
	return time.Duration(d), nil
}

func execOutcome(c engine.Command, done *engine.Executed) error {
	switch {
	case done.OK:
		return nil
	case done.TimedOut:
		return exitError{done.Returncode, fmt.Errorf("the command timed out after %v", c.Timeout)}
	case done.Found != nil && !*done.Found:
		return exitError{max(1, done.Returncode), fmt.Errorf("the output does not hold %q", c.Expect)}
	}
	return exitError{code: done.Returncode}
}
