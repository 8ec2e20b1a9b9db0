// Package echoagent is a stand-in for a coding agent, so that scenarios and captures
// can be tried with nothing installed and no login.
//
// It knows one edit. Like a real agent it changes the project, commits, and keeps a
// transcript in the home folder under a name that spells the project's path.
package echoagent

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

const (
	// Name is the agent label that picks it.
	Name = "echo"
	// Mode is the hidden mode of the binary that serves Main.
	Mode = "__echo-agent"
	// Version changes when what it leaves in a box does.
	Version = "echo 1"

	defaultFile = "src/app.py"
	helper      = "def farewell(name: str) -> str:\n    return \"Goodbye, \" + name + \"!\"\n"
)

var (
	leave      = lazy.Regexp(`(?i)^/?(exit|quit|bye)$`)
	agree      = lazy.Regexp(`(?i)^(y|yes|ok|commit)\b`)
	ask        = lazy.Regexp(`(?i)\b(add|farewell)\b`)
	pythonFile = lazy.Regexp(`[\w./-]+\.py\b`)
)

// Main talks on the standard streams, in the current folder.
func Main([]string) int {
	if err := talk(os.Stdin, os.Stdout); err != nil {
		fmt.Println("echo agent:", err)
		return 1
	}
	return 0
}

func talk(in io.Reader, out io.Writer) error {
	fmt.Fprint(out, "echo agent, a stand-in for a coding agent. Type exit to leave.\n> ")
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		prompt := strings.TrimSpace(lines.Text())
		reply, err := answer(prompt)
		if err == nil {
			err = transcribe(prompt, reply)
		}
		if err != nil {
			return err
		}
		if fmt.Fprintln(out, reply); leave().MatchString(prompt) {
			return nil
		}
		fmt.Fprint(out, "> ")
	}
	return lines.Err()
}

// answer does the work before it says so, so that a turn that has matched finds it done.
func answer(prompt string) (string, error) {
	switch {
	case leave().MatchString(prompt):
		return "Goodbye.", nil
	case agree().MatchString(prompt):
		return commit()
	case ask().MatchString(prompt):
		file := pythonFile().FindString(prompt)
		if !filepath.IsLocal(file) {
			file = defaultFile
		}
		return "I'll add a farewell helper to " + file + ". Shall I commit it?", addHelper(file)
	}
	return "You said: " + prompt, nil
}

func addHelper(file string) error {
	source, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case strings.Contains(string(source), "def farewell("):
		return nil
	case len(source) > 0:
		return appendTo(file, "\n\n"+helper)
	}
	return appendTo(file, helper)
}

func appendTo(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func commit() (string, error) {
	if _, err := os.Stat(".git"); err != nil {
		return "Done. This is no git repository, so the change stays in the files.", nil
	}
	changes, err := git("status", "--porcelain")
	if err != nil || changes == "" {
		return "Done. Nothing has changed.", err
	}
	if _, err := git("add", "--all"); err != nil {
		return "", err
	}
	_, err = git("-c", "user.name=Echo Agent", "-c", "user.email=echo@example.invalid", "commit", "--quiet", "--message", "Add a farewell helper")
	return "Done. I have committed the change.", err
}

func git(args ...string) (string, error) {
	out, err := exec.Command("git", args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), nil
}

type exchange struct {
	Cwd    string `json:"cwd"`
	Prompt string `json:"prompt"`
	Reply  string `json:"reply"`
}

func transcribe(prompt, reply string) error {
	project, err := os.Getwd()
	if err != nil {
		return err
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	line, err := json.Marshal(exchange{project, prompt, reply})
	if err != nil {
		return err
	}
	return appendTo(filepath.Join(home, ".echo-agent", "projects", strings.ReplaceAll(project, "/", "-"), "session.jsonl"), string(line)+"\n")
}
