package main

import (
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// The program of the terminal case, and the size of its screen, which is a step's default.
const (
	answeringScript            = `while printf '> '; read line; do echo "got $line"; done`
	terminalCols, terminalRows = 200, 50
	turnsPerRow                = 3
)

// benchTerminal measures a row of three turns, against a bare pseudo-terminal with the same emulator, and tmux.
func benchTerminal(b *bench) error {
	count := b.size(40, b.jobs)
	rowsOf := func(kind string) (*contender, error) {
		journey := fmt.Sprintf("[[steps]]\ntype = %q\nargv = ['-c', %q]\n", kind, answeringScript)
		for turn := range turnsPerRow {
			journey += fmt.Sprintf("[[steps.turns]]\nprompt = 'word%d'\nexpect_regex = 'got word%[1]d'\n", turn)
		}
		files := map[string]string{"journey.toml": "[cli]\nargv = ['/bin/sh']\n"}
		for i := range count {
			files[fmt.Sprintf("e2e/journeys/j%d.toml", i)] = journey
		}
		dir, err := b.writeFolder(files)
		return b.journeyMatrix(kind+" steps", dir), err
	}
	terminal, err := rowsOf("terminal")
	if err != nil {
		return err
	}
	tmux, err := rowsOf("tmux")
	if err != nil {
		return err
	}
	bare := b.peer("bare pseudo-terminals", "_pty", strconv.Itoa(count))
	if err := b.compare(fmt.Sprintf("terminal: %d rows of %d turns", count, turnsPerRow), terminal, bare, tmux); err != nil {
		return err
	}
	printRatio(terminal, bare, "at most 2")
	printRatio(tmux, terminal, "at least 5")
	return nil
}

// ptyPeer takes COUNT. It plays the turns that many times, each on a new pseudo-terminal and emulator.
func ptyPeer(jobs int, args []string) error {
	count, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	return inParallel(jobs, count, func(int) error { return playBare() })
}

func playBare() error {
	cmd := exec.Command("/bin/sh", "-c", answeringScript)
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: terminalCols, Rows: terminalRows})
	if err != nil {
		return err
	}
	defer func() {
		master.Close()
		_ = cmd.Wait() // it ends by the hang-up
	}()
	screen := vt.NewEmulator(terminalCols, terminalRows)
	buffer := make([]byte, 4<<10)
	await := func(text string) error {
		for !strings.Contains(screen.String(), text) {
			n, err := master.Read(buffer)
			if err != nil {
				return fmt.Errorf("waiting for %q: %w", text, err)
			}
			if _, err := screen.Write(buffer[:n]); err != nil {
				return err
			}
		}
		return nil
	}
	err = await(">")
	for turn := 0; turn < turnsPerRow && err == nil; turn++ {
		word := "word" + strconv.Itoa(turn)
		if _, err := io.WriteString(master, word+"\r"); err != nil {
			return err
		}
		err = await("got " + word)
	}
	return err
}
