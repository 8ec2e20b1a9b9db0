// Package echoagent is a stand-in for a coding agent, so that scenarios and captures
// can be tried with nothing installed and no login.
//
// It knows one edit. Like a real agent it changes the project, commits, and keeps a
// transcript in the home folder under a name made from the project's path.
package echoagent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/gitcmd"
	"github.com/journey/journey/internal/base/lazy"
)

const (
	// Name is the name by which a scenario selects this agent.
	Name = "echo"
	// Mode is the hidden first argument that makes the journey binary run Main.
	Mode = "__echo-agent"
	// Version must change whenever the agent leaves different files in a box.
	Version = "echo 1"

	defaultFile  = "src/app.py"
	helperSource = "def farewell(name: str) -> str:\n    return \"Goodbye, \" + name + \"!\"\n"
)

var (
	exitPrompt   = lazy.Regexp(`(?i)^/?(exit|quit|bye)$`)
	commitPrompt = lazy.Regexp(`(?i)^(y|yes|ok|commit)\b`)
	editPrompt   = lazy.Regexp(`(?i)\b(add|farewell)\b`)
	pythonFile   = lazy.Regexp(`[\w./-]+\.py\b`)
)

// Main runs the agent on the standard streams, in the current folder, and returns its exit code.
func Main([]string) int {
	if err := converse(os.Stdin, os.Stdout); err != nil {
		fmt.Println("echo agent:", err)
		return 1
	}
	return 0
}

// converse answers each line of in, until the input ends or asks to leave.
func converse(in io.Reader, out io.Writer) error {
	fmt.Fprint(out, "echo agent, a stand-in for a coding agent. Type exit to leave.\n> ")
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		prompt := strings.TrimSpace(lines.Text())
		reply, err := answer(prompt)
		if err == nil {
			err = appendTranscript(prompt, reply)
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(out, reply)
		if exitPrompt().MatchString(prompt) {
			return nil
		}
		fmt.Fprint(out, "> ")
	}
	return lines.Err()
}

// answer acts on a prompt and returns the reply. The work is done first, so a scenario that sees the reply can rely on it.
func answer(prompt string) (string, error) {
	switch {
	case exitPrompt().MatchString(prompt):
		return "Goodbye.", nil
	case commitPrompt().MatchString(prompt):
		return commit()
	case editPrompt().MatchString(prompt):
		file := pythonFile().FindString(prompt)
		if !filepath.IsLocal(file) {
			file = defaultFile
		}
		return "I'll add a farewell helper to " + file + ". Shall I commit it?", addHelper(file)
	}
	return "You said: " + prompt, nil
}

// addHelper appends the helper to a file, unless the file already has it.
func addHelper(file string) error {
	source, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case strings.Contains(string(source), "def farewell("):
		return nil
	case len(source) > 0:
		return appendTo(file, "\n\n"+helperSource)
	}
	return appendTo(file, helperSource)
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

// commit commits all changes, if there are any, and returns the reply.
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

// git runs git in the current folder.
func git(args ...string) (string, error) {
	out, err := gitcmd.Command(context.Background(), ".", args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), nil
}

// exchange is one line of the transcript.
type exchange struct {
	Cwd    string `json:"cwd"`
	Prompt string `json:"prompt"`
	Reply  string `json:"reply"`
}

// appendTranscript appends a prompt and its reply to the project's transcript.
func appendTranscript(prompt, reply string) error {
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
