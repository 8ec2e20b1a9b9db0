package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/journey/journey/engine"
)

// copyFlag holds the values of --copy.
type copyFlag []string

func (f *copyFlag) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar((*[]string)(f), "copy", nil, "copy a login in, as `FROM:TO`; FROM is a path of yours, or BOX:PATH (repeatable)")
}

// parse reads each value as PATH:TO, host:PATH:TO or BOX:PATH:TO. Only in the last two may PATH hold a colon.
func (f copyFlag) parse(a *app) (copies []engine.Copy, _ error) {
	for _, text := range f {
		at := strings.LastIndex(text, ":")
		c := engine.Copy{From: text[:max(at, 0)], To: text[at+1:]}
		if box, path, found := strings.Cut(c.From, ":"); found {
			c.Box, c.From = box, path
		}
		if c.From == "" || c.To == "" || c.Box == "" && c.From == "host" {
			return nil, fmt.Errorf("--copy takes FROM:TO, as in ~/.netrc:~/.netrc or BOX:~/.netrc:~/.netrc, and not %q", text)
		}
		if c.Box == "" || c.Box == "host" {
			path, err := a.hostPath(c.From)
			if err != nil {
				return nil, err
			}
			c.Box, c.From = "", path
		}
		copies = append(copies, c)
	}
	return copies, nil
}

// hostPath returns the absolute form of a path in which the shell may have left a ~.
func (a *app) hostPath(path string) (string, error) {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(a.resolvePath(path))
}
